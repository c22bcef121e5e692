import {pathTo, walk} from "./tree.js";

/** @typedef {import("./tree.js").Frame} Frame */

/**
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {number} left in pixels
 * @property {number} width
 * @property {boolean} isOuter it lies on the way to the zoomed frame, and so is wider than it is drawn
 */

/** Narrower frames are not laid out, so the work follows the size of the window and not that of the tree. */
const MIN_WIDTH = 0.4;

/**
 * The boxes at each depth, from left to right.
 * @param {Frame} zoomed
 * @param {number} width
 * @returns {Box[][]}
 */
export function layOut(zoomed, width) {
  const rows = pathTo(zoomed).slice(0, -1).map((frame) => [{frame, left: 0, width, isOuter: true}]);
  const scale = width / (zoomed.total || 1);
  walk(zoomed, {depth: rows.length, left: 0}, (frame, next) => {
    const box = {frame, left: next.left, width: frame === zoomed ? width : frame.total * scale, isOuter: false};
    if (box.width < MIN_WIDTH) return null;
    next.left += box.width;
    if (next.depth === rows.length) rows.push([]);
    rows[next.depth].push(box);
    return {depth: next.depth + 1, left: box.left};
  });
  return rows;
}
