import {sumOf} from "../../shared/lists.js";

import {shareText} from "./figures.js";
import {outermost} from "./tree.js";

/** @typedef {import("./tree.js").Frame} Frame */

/**
 * The functions whose name or binary has every word of one of the search's alternatives; null without a search.
 * @param {FlameData} data
 * @param {string} search
 */
export function matchingFunctions({functions}, search) {
  const alternatives = search.toLowerCase().split("|").map((each) => each.trim()).filter(Boolean);
  if (alternatives.length === 0) return null;
  const wordLists = alternatives.map((each) => each.split(/\s+/));
  return new Set(functions.slice(1).filter(({name, brief, binary}) => {
    const text = `${name} ${brief ?? ""} ${binary}`.toLowerCase();
    return wordLists.some((words) => words.every((word) => text.includes(word)));
  }));
}

/**
 * The share of everything that the matches at or below a frame hold, with each stack counted once; null without any.
 * @param {FlameData} data
 * @param {Frame} root
 * @param {Set<FlameFunction>} matches
 */
export function matchedShare({whole}, root, matches) {
  const frames = outermost(root, (callee) => matches.has(callee));
  if (frames.length === 0) return null;
  return shareText(sumOf(frames, (frame) => frame.total) / whole, sumOf(frames, (frame) => frame.samples));
}
