// Chooses the nodes and arrows that stand for a function's shown and folded blocks.

import {getOrInsert, sortedDescending} from "../../../shared/lists.js";

import {ownersOf, shownBlocks} from "./folding.js";

/** @typedef {import("../profile.js").Profile} Profile */

/** A function with at most this many blocks has room for every arrow, and for code in its blocks. */
export const MAX_SMALL_FUNCTION_BLOCKS = 20;
/** A less likely case of a switch gets an arrow only if it is the hottest edge to its target. */
const MIN_CASE_PROBABILITY = 0.02;
/** An arrow to or from a fold must carry this share of the shown block's count, or be the hottest to its target. */
export const NOTABLE_SHARE = 0.1;

/**
 * @typedef {object} GraphNode
 * @property {string} id
 * @property {"block" | "fold" | "outside"} kind
 * @property {number} block itself, or the one that it hangs from
 * @property {number[]} members of a fold, hottest first
 * @property {string} name
 * @property {Edge[]} undrawn
 */

/**
 * @typedef {object} Arrow
 * @property {GraphNode} from
 * @property {GraphNode} to
 * @property {Edge[]} edges hottest first
 * @property {number} count
 * @property {number} probability
 */

/** @typedef {{nodes: GraphNode[], arrows: Arrow[], shown: Set<number>}} Drawing */

/**
 * @param {Profile} profile
 * @param {Arrow} arrow
 * @returns {"always" | "if room" | "never"}
 */
function priorityOf(profile, {from, to, edges, count, probability}) {
  if (edges.some((edge) => edge.inTree)) return "always";
  if (from.kind === "block" && to.kind !== "fold") {
    if (profile.edgesFrom(from.block).length <= 2 || profile.blocks.length <= MAX_SMALL_FUNCTION_BLOCKS)
      return "always";
    return probability >= MIN_CASE_PROBABILITY ? "if room" : "never";
  }
  const shownEnd = profile.blocks[(from.kind === "block" ? from : to).block];
  return count > 0 && count >= NOTABLE_SHARE * shownEnd.count ? "if room" : "never";
}

/**
 * @param {Profile} profile
 * @param {string[]} steps
 * @returns {Drawing}
 */
export function planDrawing(profile, steps) {
  const shown = shownBlocks(profile, steps);
  const owners = ownersOf(profile, shown);
  /** @type {Map<string, GraphNode>} */
  const nodes = new Map();
  /** @type {(id: string, kind: GraphNode["kind"], block: number, name: string) => GraphNode} */
  const node = (id, kind, block, name) =>
    getOrInsert(nodes, id, () => ({id, kind, block, name, members: [], undrawn: []}));
  /** @param {number} id */
  const nodeOf = (id) => shown.has(id) ? node(`B${id}`, "block", id, `B${id}`) :
                                         node(`fold${owners[id]}`, "fold", owners[id], "folded blocks");
  nodeOf(profile.data.entry);
  for (const id of profile.hottestFirst) nodeOf(id).members.push(id);

  /** @type {Map<string, Arrow>} */
  const merged = new Map();
  for (const edge of sortedDescending(profile.data.edges, (each) => each.count)) {
    const from = nodeOf(edge.from);
    if (from.kind === "fold" && (edge.to === null || !shown.has(edge.to))) continue;
    const name = edge.outside ?? "";
    const to = edge.to === null ? node(`outside${edge.from} ${name}`, "outside", edge.from, name) : nodeOf(edge.to);
    const arrow = getOrInsert(merged, `${from.id}>${to.id}`, () => ({from, to, edges: [], count: 0, probability: 0}));
    arrow.edges.push(edge);
    arrow.count += edge.count;
    arrow.probability += edge.probability;
  }

  const arrows = [];
  let room = shown.size;
  for (const arrow of sortedDescending([...merged.values()], (each) => each.count)) {
    const priority = priorityOf(profile, arrow);
    if (priority === "always" || (priority === "if room" && room-- > 0)) {
      arrows.push(arrow);
    } else {
      arrow.from.undrawn = arrow.from.undrawn.concat(arrow.edges);
      if (arrow.to.kind === "outside") nodes.delete(arrow.to.id);
    }
  }
  return {nodes: [...nodes.values()], arrows, shown};
}
