// Wires run straight down beside the rows, and sideways only in the channel above each row.

import {groupedBy, sortedDescending} from "../../../shared/lists.js";

import {MAX_PORT_OFFSET} from "./columns.js";
import {hopsOf, xOf} from "./slots.js";

/** @typedef {import("./slots.js").Hop} Hop */
/** @typedef {import("./slots.js").Link} Link */
/** @typedef {import("./slots.js").Port} Port */
/** @typedef {import("./slots.js").Slot} Slot */

const TRACK_GAP = 8;
/** Room for a label, and for an arrowhead. */
const LABEL_ROOM = 20;
const HEAD_ROOM = 13;
const MIN_ROOM = 8;
const SKYLINE_STEP = 4;

/** @typedef {{hops: Hop[], left: number, right: number, upper: number[], lower: number[]}} Net hops on one track */

/** @param {Hop} hop @returns {number} the row that it passes above */
function channelOf({from, link}) {
  return link.isBackEdge && from.slot.kind === "lane" ? from.slot.row : from.slot.row + 1;
}

/**
 * Slides a port along its node where that saves a small jog.
 * @param {Hop[]} hops
 */
function straighten(hops) {
  const forward = hops.filter((hop) => !hop.link.isBackEdge);
  for (const [slot, arriving] of groupedBy(forward, (hop) => hop.to.slot)) {
    const offset = xOf(arriving[0].from) - slot.x;
    if (slot.kind !== "node" || Math.abs(offset) > Math.min(slot.width / 2 - HEAD_ROOM, MAX_PORT_OFFSET - HEAD_ROOM))
      continue;
    for (const hop of arriving) hop.to.offset = offset;
  }
  for (const {from, to, link} of forward) {
    const offset = xOf(to) - from.slot.x;
    const isSmall = Math.abs(offset - from.offset) < HEAD_ROOM && Math.abs(offset) < from.slot.width / 2 - MIN_ROOM;
    if (isSmall && from.slot.kind === "node" && !link.sharesTrunk) from.offset = offset;
  }
}

/**
 * Hops that end at one port, or fan out from one, share a track.
 * @param {Hop[]} hops of one channel
 * @param {number} channel
 * @returns {Net[]}
 */
function netsOf(hops, channel) {
  /** @type {(port: Port, end: string) => string} */
  const nameOf = (port, end) => `${end} ${port.slot.row} ${xOf(port)}`;
  const bent = hops.filter((hop) => Math.abs(xOf(hop.from) - xOf(hop.to)) >= 1);
  const nets = groupedBy(bent, ({from, to, link
                               }) => link.sharesTrunk && !link.isBackEdge ? nameOf(from, "from") : nameOf(to, "to"));
  return [...nets.values()].map((own) => {
    const ports = own.flatMap((hop) => [hop.from, hop.to]);
    const upper = ports.filter((port) => port.slot.row < channel).map(xOf);
    const lower = ports.filter((port) => port.slot.row >= channel).map(xOf);
    return {hops: own, left: Math.min(...ports.map(xOf)), right: Math.max(...ports.map(xOf)), upper, lower};
  });
}

/**
 * Orders nets from the top so that few cross, and so that no wire from above runs into one that goes on below.
 * @param {Net[]} nets
 */
function stacked(nets) {
  /** @param {Net} net */
  const height = ({upper, lower, left, right}) => {
    if (lower.length === 0) return 1e9 - (right - left);
    if (upper.length === 0) return -1e9 + (right - left);
    return upper[0] < lower[0] ? upper[0] : -upper[0];
  };
  /** @type {(a: Net, b: Net) => boolean} */
  const mustBeAbove = (a, b) => a.upper.some((x) => b.lower.some((other) => Math.abs(x - other) < SKYLINE_STEP));
  /** @type {Net[]} */
  const stack = [];
  const waiting = new Set(sortedDescending(nets, height));
  /** @param {Net} net */
  const add = (net) => {
    if (!waiting.delete(net)) return;
    [...waiting].filter((other) => mustBeAbove(other, net)).forEach(add);
    stack.push(net);
  };
  waiting.forEach(add);
  return stack;
}

/** How far down the page is occupied, at each x. */
class Skyline {
  /** @param {number} width */
  constructor(width) {
    this.depths = new Float64Array(Math.ceil(width / SKYLINE_STEP) + 1).fill(MIN_ROOM);
  }

  /** @param {number} left @param {number} right */
  span(left, right) {
    return this.depths.subarray(Math.max(Math.floor(left / SKYLINE_STEP) - 1, 0), Math.ceil(right / SKYLINE_STEP) + 1);
  }

  /**
   * Places an item as high on the page as it fits, and returns its y.
   * @param {number} left
   * @param {number} right
   * @param {number} above the room that it needs above it
   * @param {number} below its height, and the room that it needs below
   */
  raise(left, right, above, below) {
    const span = this.span(left, right);
    const y = span.reduce((deepest, depth) => Math.max(deepest, depth), 0) + above;
    span.fill(y + below);
    return y;
  }
}

/**
 * Gives each slot its y, and each link its points. Everything moves up as far as what is above it
 * allows, so a tall loop does not hold down what stands beside it.
 * @param {Slot[][]} rows
 * @param {Link[]} links
 * @param {number} width
 * @returns {number} the height
 */
export function runWires(rows, links, width) {
  const hops = links.flatMap(hopsOf);
  straighten(hops);
  const channels = groupedBy(hops, channelOf);
  const labelledAbove = new Set(links.filter((link) => link.wire.sharesTrunk).map((link) => link.to.slot));
  const skyline = new Skyline(width);
  /** @type {Map<Hop, number>} */
  const levels = new Map();
  for (let channel = 1; channel < rows.length; ++channel) {
    for (const net of stacked(netsOf(channels.get(channel) ?? [], channel))) {
      const level = skyline.raise(net.left, net.right, 0, TRACK_GAP);
      for (const hop of net.hops) levels.set(hop, level);
    }
    for (const slot of rows[channel].filter((each) => each.width > 0)) {
      const above = slot.kind === "node" && labelledAbove.has(slot) ? LABEL_ROOM : MIN_ROOM;
      const below = slot.height + (slot.kind === "node" ? LABEL_ROOM : TRACK_GAP);
      slot.y = skyline.raise(slot.x - slot.width / 2, slot.x + slot.width / 2, above, below);
    }
  }
  const height = skyline.raise(0, width, 0, 0);
  for (const exit of rows[rows.length - 1]) exit.y = height;

  for (const [link, own] of groupedBy(hops, (hop) => hop.link)) {
    const turns = own.flatMap((hop) => {
      const level = levels.get(hop);
      return level === undefined ? [] : [{x: xOf(hop.from), y: level}, {x: xOf(hop.to), y: level}];
    });
    const {from, to} = link;
    link.points = [{x: xOf(from), y: from.slot.y + from.slot.height}, ...turns, {x: xOf(to), y: to.slot.y}];
  }
  return height;
}
