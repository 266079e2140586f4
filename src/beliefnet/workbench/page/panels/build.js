/** Building a network: its variables, their parents, then their tables. */

import { button, field, iconButton } from "../controls.js";
import { h, withValue } from "../dom.js";
import { edit } from "../editing.js";
import { state, variable } from "../store.js";
import { gestures } from "./overview.js";
import { link, section } from "./parts.js";
import { tableEditor } from "./table-editor.js";

const MOST_OFFERED = 1500;
const STEPS = [
  ["1. Variables", "Double-click the canvas, or use Add variable."],
  ["2. Arcs", "Drag from the dot under a parent to its child."],
  ["3. Tables", "Select a variable, then type or paste its rows."],
];

export function buildView() {
  const node = variable(state.selected);
  return h("div.stack", { key: node ? "variable" : "network" }, node ? variableForm(node) : networkForm());
}

function networkForm() {
  const { title, description } = state.model;
  /** @param {object} change */
  const describe = (change) => edit({ kind: "describe", title, description, ...change });
  return [
    h("h2", {}, "Build a network"),
    gestures(STEPS),
    section(
      "About this network",
      field("Title", h("input", { value: title, onchange: withValue((title) => describe({ title })) })),
      field(
        "Description",
        h("textarea", {
          rows: 4,
          value: description,
          onchange: withValue((description) => describe({ description })),
        }),
      ),
    ),
  ];
}

/** @param {Variable} node */
function variableForm(node) {
  /** @param {string} part @param {string} value @param {(text: string) => unknown} [read] */
  const control = (part, value, read = (text) => text.trim()) => ({
    name: part,
    value,
    autocomplete: "off",
    /** @param {{target: HTMLInputElement}} event */
    async onchange({ target }) {
      if (!(await edit({ kind: "change-variable", variable: node.name, [part]: read(target.value) })))
        target.value = value;
    },
  });
  /** @param {string} text */
  const lines = (text) =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  const rows = Math.min(8, node.states.length + 1);
  return [
    h(
      "div.pair",
      {},
      field("Name", h("input", control("name", node.name))),
      field("Title", h("input", control("title", node.title))),
    ),
    h(
      "div.pair",
      {},
      field(
        "States, one a line",
        h("textarea", { rows, wrap: "off", ...control("states", node.states.join("\n"), lines) }),
      ),
      field("Description", h("textarea", { rows, ...control("description", node.description) })),
    ),
    parentsSection(node),
    section("Table", h("div", { key: node.name }, tableEditor(node))),
    h(
      "section",
      {},
      button("Delete this variable", () => edit({ kind: "remove-variable", variable: node.name }), {
        class: "danger",
      }),
    ),
  ];
}

/** @param {Variable} node */
function parentsSection({ name: child, parents }) {
  const others = state.model.nodes
    .map(({ name }) => name)
    .filter((name) => name !== child && !parents.includes(name));
  const chips = parents.map((parent) =>
    h(
      "span.chip",
      {},
      link(parent),
      iconButton("close", `Remove the arc from ${parent}`, () => edit({ kind: "remove-arc", parent, child })),
    ),
  );
  const control = {
    "aria-label": "Add a parent",
    /** @param {{target: HTMLInputElement | HTMLSelectElement}} event */
    onchange({ target }) {
      void edit({ kind: "add-arc", parent: target.value, child });
      target.value = "";
    },
  };
  const adder =
    others.length > MOST_OFFERED
      ? h("input", { ...control, placeholder: "Type the name of a parent to add" })
      : h(
          "select",
          control,
          h("option", { value: "" }, "Add a parent…"),
          others.map((name) => h("option", { value: name }, name)),
        );
  return section("Parents", h("div.chips", {}, chips), adder);
}
