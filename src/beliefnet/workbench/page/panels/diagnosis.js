/** What to observe next, which findings drive a belief, and which table entries it hangs on. */

import { checkbox, field, select } from "../controls.js";
import { h } from "../dom.js";
import { decimal, percent, signed } from "../numbers.js";
import { asRequest, isEmpty } from "../scenario.js";
import { state } from "../store.js";
import { adjust, answerTo, shown } from "./answers.js";
import { hint, link, section, span } from "./parts.js";

/** @typedef {{name: string, label: string, value: number}} Parameter */

const SPREAD = 0.1;
const LEAST_BITS = 0.00005;
const MOST_OUTCOMES = 12;
const own = { variable: "", state: "", keepZeros: true };

/** @param {Variable} node */
export function testsView(node) {
  const answer = answerTo("next-tests", { ...asRequest(), target: node.name });
  const { chosen, chooser } = hypothesis(node);
  /** @param {{entropy: number, tests: {name: string, information: number, outcomes: any[]}[]}} ranking */
  const view = ({ entropy, tests }) => {
    const telling = tests.filter(({ information }) => information >= LEAST_BITS);
    if (!telling.length) return hint("No further observation would tell anything about it.");
    const items = telling.map(({ name, information, outcomes }) => {
      const possible = outcomes.filter(({ posterior }) => posterior);
      const likeliest = new Set(
        possible.toSorted((a, b) => b.probability - a.probability).slice(0, MOST_OUTCOMES),
      );
      const effects = possible
        .filter((outcome) => likeliest.has(outcome))
        .map((outcome) => `${outcome.state} → ${percent(outcome.posterior[node.name][chosen])}`);
      if (possible.length > effects.length) effects.push(`${possible.length - effects.length} rarer results`);
      return item(
        link(name),
        `${information.toFixed(4)} bits`,
        [span("level", 0, information / entropy)],
        effects.join(" · "),
      );
    });
    return [
      hint(
        `${entropy.toFixed(3)} bits are left to learn. Each bar is the share that a test is expected to reveal; below it is where each result would put the belief.`,
      ),
      h("ol.ranking", {}, items),
    ];
  };
  return [chooser, shown(answer, view)];
}

/** @param {Variable} node */
export function whyView(node) {
  if (isEmpty(state.scenario))
    return hint("Enter some findings, and this shows what each does to the belief.");
  const { chosen, chooser } = hypothesis(node);
  /** @param {{prior: number | null, posterior: number, findings: any[]}} explanation */
  const view = ({ prior, posterior, findings }) => {
    const widest = Math.max(1, ...findings.map(({ weight }) => Math.abs(weight)).filter(Number.isFinite));
    const items = findings.map(({ finding, name, weight, without }) => {
      const label = name === null ? finding : link(name, finding);
      if (weight === null) return item(label, "–", [], "There is no answer without it.");
      const bits = Number(weight);
      const bar = span(
        bits > 0 ? "level" : "against",
        0.5,
        0.5 + Math.max(-1, Math.min(1, bits / widest)) / 2,
      );
      return item(
        label,
        `${signed(bits, 2)} bits`,
        [bar, span("axis", 0.5)],
        `Without it: ${percent(without)}`,
      );
    });
    return [
      h("p.verdict", {}, prior !== null && `${percent(prior)} → `, h("b", {}, percent(posterior))),
      hint("The weight of each finding, given the others: against to the left, for to the right."),
      h("ol.ranking", {}, items),
    ];
  };
  return [chooser, shown(answerTo("explain", { ...asRequest(), target: { [node.name]: chosen } }), view)];
}

/** @param {Variable} node */
export function sensitivityView(node) {
  const { chosen, chooser } = hypothesis(node);
  /** @param {{posterior: number, flip: {parameter: Parameter, value: number} | null, tornado: {parameter: Parameter, values: Point, posteriors: Point}[]}} found */
  const view = ({ posterior, flip, tornado }) => {
    const swings = tornado.filter(({ posteriors: [a, b] }) => Math.abs(a - b) > 1e-9);
    if (!swings.length) return hint("No single table entry moves this belief.");
    const ends = [posterior, ...swings.flatMap((swing) => swing.posteriors)];
    const [least, most] = [Math.min(...ends), Math.max(...ends)];
    const at = (/** @type {number} */ p) => (p - least) / (most - least);
    const items = swings.map(({ parameter, values, posteriors }) =>
      item(
        link(parameter.name, parameter.label),
        "",
        [
          span("against", at(posterior), at(posteriors[0])),
          span("level", at(posterior), at(posteriors[1])),
          span("axis", at(posterior)),
        ],
        [0, 1]
          .map((end) => `at ${Number(values[end].toPrecision(3))}: ${percent(posteriors[end])}`)
          .join(" · "),
      ),
    );
    return [
      h("p.verdict", {}, h("b", {}, percent(posterior))),
      hint(`Where the belief goes when one entry is lowered (hatched) or raised (solid) by ${SPREAD}.`),
      h("ol.ranking", {}, items),
      section(
        "Smallest change that crosses 50%",
        flip
          ? h(
              "p",
              {},
              link(flip.parameter.name, flip.parameter.label),
              ` from ${decimal(flip.parameter.value)} to ${decimal(flip.value)}`,
            )
          : hint("No single entry can do it."),
      ),
    ];
  };
  const question = {
    ...asRequest(),
    target: { [node.name]: chosen },
    spread: SPREAD,
    top: 8,
    keep_zeros: own.keepZeros,
  };
  return [
    chooser,
    checkbox("Leave entries of 0 and 1 as they are", own.keepZeros, (keepZeros) =>
      adjust(own, { keepZeros }),
    ),
    shown(answerTo("sensitivity", question), view),
  ];
}

/** The state that the views are about: the user's choice, or else the most probable. @param {Variable} node */
function hypothesis({ name, states }) {
  const beliefs = state.posterior?.beliefs[name] ?? {};
  const likeliest = states.reduce((a, b) => (beliefs[b] > beliefs[a] ? b : a));
  const chosen = own.variable === name && states.includes(own.state) ? own.state : likeliest;
  const chooser = select(states, chosen, (state) => adjust(own, { variable: name, state }));
  return { chosen, chooser: h("div.inline", {}, field("Belief in", chooser)) };
}

/** @param {Child} label @param {string} figure @param {Child[]} marks @param {string} note */
function item(label, figure, marks, note) {
  return h(
    "li",
    {},
    h("div.row.apart", {}, label, h("b", {}, figure)),
    h("div.gauge", {}, marks),
    h("small", {}, note),
  );
}
