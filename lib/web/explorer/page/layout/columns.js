// Orders the slots of each row so that few wires cross, and then gives each slot its x.

import {clamp, getOrInsert, groupedBy, sortedDescending, sumOf} from "../../../shared/lists.js";

import {SLOT_GAP} from "./rows.js";
import {hopsOf, xOf} from "./slots.js";

/** @typedef {import("./slots.js").Link} Link */
/** @typedef {import("./slots.js").Port} Port */
/** @typedef {import("./slots.js").Slot} Slot */

const ORDERING_SWEEPS = 8;
const SETTLING_SWEEPS = 60;
const ALIGNING_PASSES = 3;
const LANE_GAP = 13;
/** How far from a block's centre its lighter wires attach. */
export const MAX_PORT_OFFSET = 42;

/** @typedef {{own: Port, other: Port, weight: number}} Spring pulls a slot towards a neighbour */

/**
 * The springs of each slot. Hops that run together get one spring, with the weight of the heaviest.
 * @param {Link[]} links
 */
function springsOf(links) {
  /** @type {Map<Slot, Spring[]>} */
  const springs = new Map();
  for (const {from, to, link} of links.flatMap(hopsOf)) {
    const isLane = from.slot.kind === "lane" && to.slot.kind === "lane";
    const weight = isLane ? 40 + link.wire.weight : from.slot.row === to.slot.row ? 0.3 : link.wire.weight;
    for (const [own, other] of [[from, to], [to, from]]) {
      const known = getOrInsert(springs, own.slot, () => []);
      if (!known.some((spring) => spring.other.slot === other.slot && spring.other.offset === other.offset)) {
        known.push({own, other, weight});
      }
    }
  }
  return springs;
}

/** @param {Port} port @returns {number} its place in the row, with the ports of one slot in order too */
function rankOf({slot, offset}) {
  return slot.order + offset / (slot.width + 1);
}

/**
 * @param {Slot[][]} rows
 * @param {Map<Slot, Spring[]>} springs
 */
function countCrossings(rows, springs) {
  return sumOf(rows, (row) => {
    const down = row.flatMap((slot) => (springs.get(slot) ?? []).filter((spring) => spring.other.slot.row > slot.row));
    const ends = down.map((spring) => [rankOf(spring.own), rankOf(spring.other)]);
    return sumOf(ends, (a) => sumOf(ends, (b) => Number(a[0] < b[0] && a[1] > b[1])));
  });
}

/**
 * Sorts each row by its neighbours' barycentre, downwards and upwards in turn. Keeps the order with fewest crossings.
 * @param {Slot[][]} rows
 * @param {Map<Slot, Spring[]>} springs
 */
function orderRows(rows, springs) {
  /** @param {Slot[]} row */
  const number = (row) => row.forEach((slot, i) => Object.assign(slot, {order: i}));
  for (const row of rows) number(row.sort((a, b) => a.order - b.order));
  let best = {crossings: Infinity, rows};
  for (let sweep = 0; sweep < ORDERING_SWEEPS && best.crossings > 0; ++sweep) {
    const step = sweep % 2 === 0 ? -1 : 1;
    for (const row of step < 0 ? rows : [...rows].reverse()) {
      /** @type {Map<Slot, number>} */
      const barycentres = new Map();
      for (const slot of row) {
        const near = (springs.get(slot) ?? []).filter((spring) => spring.other.slot.row === slot.row + step);
        if (near.length > 0) barycentres.set(slot, sumOf(near, (spring) => rankOf(spring.other)) / near.length);
      }
      const movers = sortedDescending([...barycentres.keys()], (slot) => -(barycentres.get(slot) ?? 0)).values();
      row.splice(0, row.length, ...row.map((slot) => barycentres.has(slot) ? movers.next().value : slot));
      number(row);
    }
    const crossings = countCrossings(rows, springs);
    if (crossings < best.crossings) best = {crossings, rows: rows.map((row) => [...row])};
  }
  best.rows.forEach((row, i) => number(rows[i] = row));
}

/** @param {Slot} left @param {Slot} right @returns {number} the least distance between their middles */
function spacing(left, right) {
  return (left.width + right.width) / 2 + (left.width > 0 && right.width > 0 ? SLOT_GAP : LANE_GAP);
}

/**
 * Moves a row's slots as near their targets as their order and widths allow, by pooling neighbours that collide.
 * @param {Slot[]} row
 * @param {(slot: Slot) => {x: number, weight: number}} targetOf
 */
function settleRow(row, targetOf) {
  /** @type {{size: number, x: number, weight: number}[]} */
  const pools = [];
  let packed = 0;
  const offsets = row.map((slot, i) => {
    const before = row[i - 1];
    if (before) packed += spacing(before, slot);
    return packed;
  });
  row.forEach((slot, i) => {
    const target = targetOf(slot);
    let pool = {size: 1, x: target.x - offsets[i], weight: target.weight};
    while (pools.length > 0 && pools[pools.length - 1].x > pool.x) {
      const [left] = pools.splice(-1);
      const weight = left.weight + pool.weight;
      pool = {size: left.size + pool.size, x: (left.x * left.weight + pool.x * pool.weight) / weight, weight};
    }
    pools.push(pool);
  });
  pools.flatMap((pool) => Array(pool.size).fill(pool.x)).forEach((x, i) => row[i].x = x + offsets[i]);
}

/**
 * Springs are linear at first. In later sweeps a straighter spring pulls harder, which lines heavy wires up exactly.
 * @param {Slot[][]} rows
 * @param {Map<Slot, Spring[]>} springs
 */
function settleRows(rows, springs) {
  for (const row of rows) settleRow(row, () => ({x: 0, weight: 1}));
  for (let sweep = 0; sweep < SETTLING_SWEEPS; ++sweep) {
    const slack = 400 * 0.88 ** sweep;
    /** @param {Slot} slot */
    const targetOf = (slot) => {
      let weight = 1e-6;
      let sum = slot.x * weight;
      for (const spring of springs.get(slot) ?? []) {
        const x = spring.other.slot.x + spring.other.offset - spring.own.offset;
        const pull = spring.weight / Math.max(Math.abs(x - slot.x), slack);
        sum += x * pull;
        weight += pull;
      }
      return {x: sum / weight, weight};
    };
    for (const row of sweep % 2 === 0 ? rows : [...rows].reverse()) settleRow(row, targetOf);
  }
}

/**
 * Lines up each run of lanes as far as there is room beside it, and with its ends if it can.
 * @param {Slot[][]} rows
 * @param {Link[]} links
 */
function alignLanes(rows, links) {
  /** @type {Set<Slot>} */
  const aligned = new Set();
  for (const link of sortedDescending(links, (each) => each.lanes.length)) {
    const waiting =
      [link.from.slot, ...link.lanes, link.to.slot].filter((slot) => slot.width === 0 && !aligned.has(slot));
    while (waiting.length > 0) {
      let [left, right, length] = [-Infinity, Infinity, 0];
      for (const {row, order} of waiting) {
        const [before, lane, after] = [-1, 0, 1].map((step) => rows[row][order + step]);
        const low = Math.max(left, before ? before.x + spacing(before, lane) : left);
        const high = Math.min(right, after ? after.x - spacing(lane, after) : right);
        if (low > high + 0.01 && length > 0) break;
        [left, right, length] = [low, high, length + 1];
      }
      const run = waiting.splice(0, length);
      const ends = link.isBackEdge ? [] : [link.from, link.to].filter(({slot}) => slot.width > 0).map(xOf);
      const x = ends.find((end) => end >= left && end <= right) ?? clamp(run[length >> 1].x, left, right);
      for (const lane of run) aligned.add(Object.assign(lane, {x}));
    }
  }
}

/**
 * A node's heaviest forward wire leaves at its centre. Other wires leave, and back edges arrive, on the side they face.
 * @param {Link[]} links
 */
function spreadPorts(links) {
  /** @type {(port: Port, side: number) => void} */
  const move = (port, side) => {
    port.offset = (side < 0 ? -1 : 1) * Math.min(MAX_PORT_OFFSET, port.slot.width / 3);
  };
  for (const [slot, leaving] of groupedBy(links.filter((link) => !link.sharesTrunk), (link) => link.from.slot)) {
    if (slot.kind !== "node") continue;
    const main = leaving.find((link) => !link.isBackEdge) ?? leaving[0];
    /** @param {Link} link */
    const heading = (link) => link.isBackEdge ? (link.lanes[0].order - slot.order) * 1e6 : rankOf(hopsOf(link)[0].to);
    for (const link of leaving) {
      if (link !== main) move(link.from, heading(link) - heading(main));
    }
  }
  for (const {isBackEdge, to, lanes} of links) {
    if (isBackEdge && to.slot.kind === "node") move(to, lanes[lanes.length - 1].order - to.slot.order);
  }
}

/**
 * @param {Slot[][]} rows
 * @param {Link[]} links
 * @returns {number} the width, from x = 0
 */
export function arrangeColumns(rows, links) {
  const springs = springsOf(links);
  orderRows(rows, springs);
  spreadPorts(links);
  settleRows(rows, springs);
  // Lanes that are wedged between crooked neighbours get room only once those have been lined up.
  for (let pass = 0; pass < ALIGNING_PASSES; ++pass) alignLanes(rows, links);
  const slots = rows.flat();
  const left = slots.reduce((least, slot) => Math.min(least, slot.x - slot.width / 2), Infinity);
  for (const slot of slots) slot.x -= left;
  return slots.reduce((most, slot) => Math.max(most, slot.x + slot.width / 2), 0);
}
