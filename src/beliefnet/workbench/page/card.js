/** Where a variable and its arcs stand. Only a card that can be read, or is marked, has elements: its face. */

import { h } from "./dom.js";

/** @typedef {import("./viewport.js").Box} Box */
/** @typedef {import("./face.js").Face} Face */

const [MOST_BARS, HEAD, PADDING] = [24, 25, 7];

export class Card {
  /** @param {Variable} node @param {{node: Variable, face?: Face}} [before] The same variable in the last model. */
  constructor(node, before) {
    this.node = node;
    this.centre = node.centre;
    this.box = boxAround(node.centre, node.size);
    /** @type {Arc[]} */
    this.arcs = [];
    /** @type {Face | undefined} */
    this.face = before?.node.card === node.card ? before.face : undefined;
  }

  /** Straightens its arcs too, until the server routes them. @param {Point} centre */
  moveTo(centre) {
    [this.centre, this.box] = [centre, boxAround(centre, this.node.size)];
    for (const arc of this.arcs) arc.follow(`M${arc.parent.centre}L${arc.child.border(arc.parent.centre)}`);
  }

  /** Where a line from a point to the centre meets the card. @param {Point} from */
  border(from) {
    const steps = [from[0] - this.centre[0], from[1] - this.centre[1]];
    const share = Math.min(1, ...steps.map((step, axis) => this.node.size[axis] / 2 / Math.abs(step)));
    return steps.map((step, axis) => Math.round(this.centre[axis] + share * step));
  }

  /** Path data for the card seen from afar. */
  outline() {
    const [width, height] = this.node.size;
    return `M${this.box.left} ${this.box.top}h${width}v${height}h${-width}z`;
  }

  /** Path data for its bars seen from afar. @param {ByState | undefined} posterior */
  bars(posterior) {
    const [{ states, size }, { left, top }] = [this.node, this.box];
    const count = Math.min(states.length, MOST_BARS);
    const row = Math.round((size[1] - HEAD - PADDING) / count);
    let data = "";
    for (let place = 0; place < count; place++) {
      const width = Math.round((posterior?.[states[place]] ?? 0) * (size[0] - 2 * PADDING));
      if (width) data += `M${left + PADDING} ${top + HEAD + row * place}h${width}v${row - 2}h${-width}z`;
    }
    return data;
  }
}

export class Arc {
  /** @param {Card} parent @param {Card} child @param {string} data */
  constructor(parent, child, data) {
    this.parent = parent;
    this.child = child;
    this.data = data;
    this.box = boxOfPath(data);
    /** @type {Element | undefined} */
    this.element = undefined;
    parent.arcs.push(this);
    child.arcs.push(this);
  }

  /** @param {string} data */
  follow(data) {
    [this.data, this.box] = [data, boxOfPath(data)];
    this.element?.setAttribute("d", data);
  }

  /** Its own element, which has an arrowhead. @param {boolean} cut @param {boolean} lit */
  line(cut, lit) {
    this.element ??= h("path.arc", { d: this.data });
    this.element.classList.toggle("cut", cut);
    this.element.classList.toggle("lit", lit);
    return this.element;
  }
}

/** @param {Box} a @param {Box} b */
export function meet(a, b) {
  return a.right >= b.left && a.left <= b.right && a.bottom >= b.top && a.top <= b.bottom;
}

/** @param {Point} centre @param {Point} size @returns {Box} */
function boxAround([x, y], [width, height]) {
  return { left: x - width / 2, top: y - height / 2, right: x + width / 2, bottom: y + height / 2 };
}

/** @param {string} data Commands that take absolute points. @returns {Box} */
function boxOfPath(data) {
  const numbers = (data.match(/[-\d.]+/g) ?? []).map(Number);
  const [xs, ys] = [0, 1].map((axis) => numbers.filter((_, place) => place % 2 === axis));
  return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
}
