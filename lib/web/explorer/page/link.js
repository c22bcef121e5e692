// The page's state is kept in the fragment of its URL, so that a link, a reload and Back all keep the view.

import {MAX_SCALE} from "./graph/viewport.js";

/** @typedef {import("./graph/cards.js").Detail} Detail */
/** @typedef {import("./graph/viewport.js").View} View */

/**
 * @typedef {object} State
 * @property {string} key of the function; empty for the first
 * @property {number | null} block
 * @property {string[]} unfolded
 * @property {Detail | null} detail null to choose by size
 * @property {string} tab
 * @property {boolean} path the hottest path is highlighted
 * @property {View | null} view
 */

/** @type {Detail[]} */
export const DETAILS = ["brief", "code", "source"];
const TABS = ["function", "block", "source", "pipeline"];
const MAX_UNFOLDINGS = 200;

/** @param {string} key */
export function functionLink(key) {
  return `#${new URLSearchParams({f: key})}`;
}

/** @param {Record<string, string>} fields of a FlameState */
export function flameLink(fields = {}) {
  return `#${new URLSearchParams([["flame", ""], ...Object.entries(fields).filter(([, value]) => value)])}`;
}

/** @param {string} hash */
export function isFlameLink(hash) {
  return new URLSearchParams(hash.slice(1)).has("flame");
}

/**
 * Parses a URL's fragment. A field with an invalid value gets its default.
 * @param {string} hash
 * @returns {State}
 */
export function stateOf(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const [x, y, scale] = (fields.get("view") ?? "").split("_").map(Number);
  const block = fields.get("block") ?? "";
  return {
    key: fields.get("f") ?? "",
    block: /^\d+$/.test(block) ? Number(block) : null,
    unfolded: (fields.get("open") ?? "")
                .split(".")
                .filter((step) => /^(B\d+|fold\d+|more)$/.test(step))
                .slice(0, MAX_UNFOLDINGS),
    detail: DETAILS.find((detail) => detail === fields.get("detail")) ?? null,
    tab: TABS.find((tab) => tab === fields.get("tab")) ?? "function",
    path: fields.get("path") !== "off",
    view: Number.isFinite(x + y) && scale >= 0.001 && scale <= MAX_SCALE ? {x, y, scale} : null,
  };
}

/** @param {State} state */
export function linkOf({key, block, unfolded, detail, tab, path, view}) {
  const fields = {
    f: key,
    block: String(block ?? ""),
    open: unfolded.join("."),
    detail: detail ?? "",
    tab: tab === "function" ? "" : tab,
    path: path ? "" : "off",
    view: view ? [Math.round(view.x), Math.round(view.y), view.scale.toPrecision(3)].join("_") : "",
  };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}
