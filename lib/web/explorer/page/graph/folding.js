// Applies the order in which lib/output/shared/folding.cpp reveals blocks, and then what the user has unfolded.

import {clamp} from "../../../shared/lists.js";

/** @typedef {import("../profile.js").Profile} Profile */

const BLOCKS_PER_UNFOLD = 24;
/** More blocks than this take too long to lay out. */
export const MAX_SHOWN = 600;

/**
 * A folded block belongs to the nearest shown block above it in the tree of hottest edges.
 * @param {Profile} profile
 * @param {Set<number>} shown
 * @returns {number[]} the owner of each block; a shown block owns itself
 */
export function ownersOf(profile, shown) {
  const owners = profile.blocks.map((_, id) => shown.has(id) ? id : -1);
  for (const id of owners.keys()) {
    const climbed = [];
    let at = id;
    for (; owners[at] < 0; at = profile.treeEdgeTo.get(at)?.from ?? profile.data.entry) climbed.push(at);
    for (const each of climbed) owners[each] = owners[at];
  }
  return owners;
}

/**
 * @param {Profile} profile
 * @param {string[]} steps what the user unfolded, in order: "B7" a block, "fold7" a fold, "more" the next in order
 */
export function shownBlocks(profile, steps) {
  const {revealOrder, shownAtFirst} = profile.data;
  const shown = new Set(revealOrder.slice(0, Math.min(shownAtFirst, MAX_SHOWN)));
  /** @type {(count: number, candidates: number[]) => void} */
  const reveal = (count, candidates) => {
    const room = clamp(MAX_SHOWN - shown.size, 0, count);
    for (const id of candidates.filter((each) => !shown.has(each)).slice(0, room)) shown.add(id);
  };
  for (const step of steps) {
    const block = Number(step.replace(/^\D+/, ""));
    if (step === "more") {
      reveal(Math.max(shown.size, BLOCKS_PER_UNFOLD), revealOrder);
    } else if (step.startsWith("fold")) {
      const owners = ownersOf(profile, shown);
      reveal(BLOCKS_PER_UNFOLD, revealOrder.filter((id) => owners[id] === block));
    } else if (block in profile.blocks) {
      shown.add(block);
    }
  }
  return shown;
}
