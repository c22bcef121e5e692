// A layered (Sugiyama) graph layout, top down. Each loop is laid out first, alone, and then stands in its parent as one
// box; so its outline is a plain rectangle that holds nothing else. A wire enters a box at its top and leaves at its
// bottom.
//
// Within one box: rows.js gives each item a row, columns.js its place in the row, and wires.js routes between rows.

import {getOrInsert, groupedBy} from "../../../shared/lists.js";

import {arrangeColumns} from "./columns.js";
import {arrangeRows} from "./rows.js";
import {Slot} from "./slots.js";
import {runWires} from "./wires.js";

/** @typedef {import("./slots.js").Link} Link */
/** @typedef {import("./slots.js").Port} Port */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number}} Box */

/**
 * @typedef {object} LayoutNode a node to be placed
 * @property {Box} box the layout sets its x and y
 * @property {number} weight
 * @property {number[]} loops that hold it, outermost first
 * @property {boolean} isHeader it is the entry or a loop's header
 */

/**
 * @typedef {object} Wire an arrow to be routed
 * @property {LayoutNode} from
 * @property {LayoutNode} to
 * @property {number} weight heavier wires are kept shorter and straighter
 * @property {boolean} sharesTrunk it shares a trunk with its source's other wires
 * @property {Point[]} points its route, which the layout sets
 */

const LOOP_PADDING = 14;
const LOOP_TITLE_HEIGHT = 14;
const LOOP_TITLE_WIDTH = 190;

/** The whole graph or one loop, laid out in coordinates of its own. */
class Cluster {
  /**
   * @param {LayoutNode[]} nodes
   * @param {Wire[]} wires those that start or end at one of the nodes
   * @param {number} depth
   */
  constructor(nodes, wires, depth) {
    /** @type {Map<LayoutNode | Cluster, Slot>} */
    this.slots = new Map();
    /** @type {Map<LayoutNode, Cluster>} */
    this.clusterOf = new Map();
    /** @type {Map<LayoutNode, Slot>} where wires cross the outline, by the node that they lead to */
    this.gates = new Map();
    this.loop = depth > 0 ? nodes[0].loops[depth - 1] : -1;
    for (const [loop, members] of groupedBy(nodes, (node) => node.loops[depth] ?? -1)) {
      if (loop < 0) {
        for (const node of members)
          this.addSlot(node, new Slot("node", node.box, node.weight)).isHeader = node.isHeader;
        continue;
      }
      const inside = new Set(members);
      const cluster =
        new Cluster(members, wires.filter((wire) => inside.has(wire.from) || inside.has(wire.to)), depth + 1);
      for (const node of members) this.clusterOf.set(node, cluster);
      this.addSlot(cluster, new Slot("loop", cluster, Math.max(...members.map((node) => node.weight))));
    }
    const within = (/** @type {Wire} */ {from, to}) =>
      this.clusterOf.has(from) && this.clusterOf.get(from) === this.clusterOf.get(to);
    this.links = new Map(wires.filter((wire) => !within(wire)).map((wire) => [wire, this.linkFor(wire)]));

    const links = [...this.links.values()];
    const rows = arrangeRows([...this.slots.values(), ...this.gates.values()], links);
    const width = arrangeColumns(rows, links);
    const height = runWires(rows, links, width);
    /** @type {number} */
    this.width = Math.max(width + 2 * LOOP_PADDING, depth > 0 ? LOOP_TITLE_WIDTH : 0);
    /** @type {number} */
    this.height = height + LOOP_TITLE_HEIGHT;
    /** @type {Point} where its own coordinates start, from its corner */
    this.inset = {x: (this.width - width) / 2, y: LOOP_TITLE_HEIGHT};
  }

  /** @param {LayoutNode | Cluster} content @param {Slot} slot */
  addSlot(content, slot) {
    this.slots.set(content, slot);
    return slot;
  }

  /**
   * @param {Wire} wire
   * @returns {Link}
   */
  linkFor(wire) {
    /** @type {(end: LayoutNode, gateKind: "entry" | "exit") => Port} */
    const port = (end, gateKind) => {
      const cluster = this.clusterOf.get(end);
      const slot = this.slots.get(cluster ?? end) ?? getOrInsert(this.gates, wire.to, () => new Slot(gateKind));
      return {slot, offset: cluster ? cluster.gateOffset(wire.to) : 0};
    };
    const from = port(wire.from, "entry");
    const sharesTrunk = wire.sharesTrunk && from.slot.kind === "node";
    return {wire, from, to: port(wire.to, "exit"), sharesTrunk, isBackEdge: false, lanes: [], points: []};
  }

  /** @param {LayoutNode} target @returns {number} */
  gateOffset(target) {
    return (this.gates.get(target)?.x ?? 0) + this.inset.x - this.width / 2;
  }

  /**
   * Moves the cluster and all that it holds to its final position.
   * @param {Point} corner
   * @param {Map<number, Box>} outlines receives the box of each loop
   */
  place(corner, outlines) {
    outlines.set(this.loop, {...corner, width: this.width, height: this.height});
    /** @param {Point} point */
    const moved = ({x, y}) => ({x: x + corner.x + this.inset.x, y: y + corner.y + this.inset.y});
    for (const link of this.links.values()) link.points = link.points.map(moved);
    for (const [content, slot] of this.slots) {
      const at = moved({x: slot.x - slot.width / 2, y: slot.y});
      if (content instanceof Cluster) {
        content.place(at, outlines);
      } else {
        Object.assign(content.box, at);
      }
    }
  }

  /** @param {Wire} wire @returns {Point[]} */
  route(wire) {
    const before = this.clusterOf.get(wire.from)?.route(wire) ?? [];
    const link = this.links.get(wire);
    return link ? [...before, ...link.points, ...this.clusterOf.get(wire.to)?.route(wire) ?? []] : before;
  }
}

/**
 * Places the nodes and routes the wires.
 * @param {LayoutNode[]} nodes
 * @param {Wire[]} wires heaviest first
 */
export function layOut(nodes, wires) {
  const whole = new Cluster(nodes, wires, 0);
  /** @type {Map<number, Box>} by loop, outer ones first */
  const outlines = new Map();
  whole.place({x: 0, y: 0}, outlines);
  outlines.delete(whole.loop);
  for (const wire of wires) wire.points = whole.route(wire);
  return {width: whole.width, height: whole.height, outlines};
}
