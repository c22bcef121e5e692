// Assigns each slot to a row, so that every edge but a back edge runs down the page.

import {getOrInsert, groupedBy, sortedDescending, sumOf} from "../../../shared/lists.js";

import {Slot} from "./slots.js";

/** @typedef {import("./slots.js").Link} Link */

/** A row is wrapped at about this width, so that a switch becomes a grid with its hottest cases on top. */
const ROW_WIDTH = 900;
export const SLOT_GAP = 22;

/**
 * Marks the links that close a cycle. The search takes heavy links first, so the hot path runs down the page.
 * @param {Slot[]} slots
 * @param {Link[]} links
 */
function breakCycles(slots, links) {
  const leaving = groupedBy(links, (link) => link.from.slot);
  /** @type {Map<Slot, "open" | "done">} */
  const states = new Map();
  /** @param {Slot} slot */
  const visit = (slot) => {
    slot.order = states.size;
    states.set(slot, "open");
    for (const link of leaving.get(slot) ?? []) {
      link.isBackEdge = states.get(link.to.slot) === "open";
      if (!states.has(link.to.slot)) visit(link.to.slot);
    }
    states.set(slot, "done");
  };
  for (const slot of sortedDescending(slots, (each) => each.isHeader ? 2 : Number(each.kind === "entry"))) {
    if (!states.has(slot)) visit(slot);
  }
}

/**
 * Fills one row after another with the hottest slots whose predecessors all stand higher.
 * @param {Slot[]} slots
 * @param {Link[]} links
 */
function fillRows(slots, links) {
  const entering = groupedBy(links.filter((link) => !link.isBackEdge), (link) => link.to.slot);
  const area = sumOf(slots, (slot) => (slot.width + SLOT_GAP) * (slot.height + 2 * SLOT_GAP));
  const widest = Math.max(ROW_WIDTH, Math.sqrt(area));
  /** @type {Slot[][]} */
  const rows = [];
  /** @param {Slot[]} row */
  const addRow = (row) => {
    for (const slot of row) slot.row = rows.length;
    rows.push(row);
  };

  addRow(slots.filter((slot) => slot.kind === "entry"));
  let waiting = sortedDescending(slots.filter((slot) => slot.width > 0), (slot) => slot.weight);
  while (waiting.length > 0) {
    const ready = waiting.filter((slot) => (entering.get(slot) ?? []).every((link) => link.from.slot.row >= 0));
    let width = 0;
    // Only a switch's cases wait for a later row; moving anything else would separate it from its predecessor.
    addRow(ready.filter((slot) => {
      if (width + slot.width > widest && width > 0 && entering.get(slot)?.some((link) => link.sharesTrunk))
        return false;
      width += slot.width + SLOT_GAP;
      return true;
    }));
    waiting = waiting.filter((slot) => slot.row < 0);
  }
  addRow(slots.filter((slot) => slot.kind === "exit"));
  return rows;
}

/**
 * Gives each link a lane in every row that it passes. Links to one target share theirs, as do those of one trunk.
 * @param {Slot[][]} rows
 * @param {Link[]} links
 */
function addLanes(rows, links) {
  const backward = groupedBy(links.filter((link) => link.isBackEdge), (link) => link.wire.to);
  const forward =
    groupedBy(links.filter((link) => !link.isBackEdge), (link) => link.sharesTrunk ? link.from.slot : link.wire.to);
  for (const bundle of [...backward.values(), ...forward.values()]) {
    /** @type {Map<number, Slot>} */
    const lanes = new Map();
    for (const link of bundle) {
      const [from, to] = [link.from.slot, link.to.slot];
      const length = link.isBackEdge ? from.row - to.row + 1 : to.row - from.row - 1;
      link.lanes = Array.from({length}, (_, i) => link.isBackEdge ? from.row - i : from.row + 1 + i).map((row) => {
        return getOrInsert(lanes, row, () => Object.assign(new Slot("lane"), {row, order: to.order - 0.5}));
      });
    }
    for (const lane of lanes.values()) rows[lane.row].push(lane);
  }
}

/**
 * The first row holds the entries and the last the exits; either may be empty.
 * @param {Slot[]} slots
 * @param {Link[]} links
 */
export function arrangeRows(slots, links) {
  breakCycles(slots, links);
  const rows = fillRows(slots, links);
  addLanes(rows, links);
  return rows;
}
