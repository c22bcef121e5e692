// A flame graph's state is kept in the fragment of the page's URL, so that a link, a reload and Back all keep it.

import {maxBy} from "../../shared/lists.js";

import {pathTo, walk} from "./tree.js";

/** @typedef {import("./tree.js").Frame} Frame */

/**
 * @typedef {object} FlameState each field is empty by default
 * @property {string} focus the name, or else the key, of the function whose callers and callees are shown
 * @property {string} in that function's binary
 * @property {string} zoom the path to the frame that fills the width
 * @property {string} up likewise, among the callers
 * @property {string} search
 * @property {string} inlined "off" if inlined frames are hidden
 */

/** @param {string} prefix of the fields, which tells a page's flame graphs apart */
export function linkedState(prefix) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const field = (/** @type {string} */ name) => fields.get(prefix + name) ?? "";
  return {
    focus: field("focus"),
    in : field("in"),
    zoom: field("zoom"),
    up: field("up"),
    search: field("search"),
    inlined: field("inlined"),
  };
}

/**
 * The page's fragment, with this state in it.
 * @param {string} prefix
 * @param {FlameState} state
 */
export function linkWith(prefix, state) {
  const fields = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(state)) {
    if (value) {
      fields.set(prefix + name, value);
    } else {
      fields.delete(prefix + name);
    }
  }
  return `#${fields}`;
}

/**
 * FNV-1a.
 * @param {string} text
 */
export function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; ++i) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}

/** @param {Frame} frame */
function stepTo({callee}) {
  return (hashOf(`${callee.name}\n${callee.key}`) % 36 ** 5).toString(36);
}

/**
 * Names a frame by hashes of its path, which stay valid while the database grows.
 * @param {Frame} frame
 */
export function pathText(frame) {
  return pathTo(frame).slice(1).map(stepTo).join(".");
}

/**
 * The frame that a path leads to, or as near as it gets. The path may have more or fewer inlined frames than the tree.
 * @param {Frame} root
 * @param {string} path
 */
export function frameAtPath(root, path) {
  let reached = root;
  for (const step of path.split(".").filter(Boolean)) {
    const direct = reached.children.filter((child) => stepTo(child) === step);
    /** @type {Frame[]} */
    const indirect = [];
    for (const child of direct.length > 0 ? [] : reached.children) {
      walk(child, true, (frame) => {
        if (stepTo(frame) === step) indirect.push(frame);
        return frame.callee.isInlined ? true : null;
      });
    }
    reached = direct[0] ?? maxBy(indirect, (frame) => frame.total) ?? reached;
  }
  return reached;
}
