/** Changes to the model. The server makes each one, in the order in which they were asked for. */

import { ask, attempt } from "./api.js";
import { asRequest, fromRequest } from "./scenario.js";
import { commit, say, set, state } from "./store.js";
import { centreOfView } from "./viewport.js";

/** @typedef {{kind: string} & Record<string, any>} Change */

let queue = Promise.resolve(true);
/** Renamings that changes still in the queue know nothing of. @type {Map<string, string>} */
const renamed = new Map();
let queued = 0;

/** Resolves to whether the change was made. @param {Change} change @param {Partial<State>} [after] */
export function edit(change, after = {}) {
  if (!queued++) renamed.clear();
  queue = queue.then(() =>
    attempt(async () => {
      const before = state.model;
      for (const role of ["variable", "parent", "child"])
        change[role] = renamed.get(change[role]) ?? change[role];
      /** @type {Model} */
      const model = await ask("edit", { model: before.id, edit: change });
      if (state.model !== before) return;
      // The steps that undo goes back through then share the drawings that are the same.
      const drawings = new Map(before.nodes.map(({ name, card }) => [name, card]));
      for (const node of model.nodes)
        if (drawings.get(node.name) === node.card) node.card = drawings.get(node.name) ?? "";
      if (model.network_id === before.network_id) return commit({ model });
      if (change.kind === "change-variable" && change.name) renamed.set(change.variable, change.name);
      const { scenario, unfit } = fromRequest(model, asRequest());
      commit({ model, scenario, selected: renamed.get(state.selected ?? "") ?? state.selected, ...after });
      if (unfit.length) say(`The finding on ${unfit.join(", ")} no longer fits, and was retracted.`);
    }).finally(() => queued--),
  );
  return queue;
}

/** Add a variable under the first free name, ready to be renamed. @param {Point} [centre] */
export async function addVariable(centre = centreOfView()) {
  await queue;
  const taken = new Set(state.model.nodes.map((node) => node.name));
  let name = "A";
  for (let number = 1; taken.has(name); number++)
    name = number < 26 ? String.fromCharCode(65 + number) : `X${number}`;
  set({ mode: "build" });
  if (await edit({ kind: "add-variable", name, states: ["yes", "no"], centre }, { selected: name }))
    /** @type {HTMLInputElement | null} */ (document.querySelector("#panel [name=name]"))?.select();
}
