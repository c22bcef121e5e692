// The elements around a flame graph's picture. A button with data-key does what that key does.

import {html} from "../../shared/dom.js";
import {shortened} from "../../shared/wording.js";

import {figuresOf} from "./figures.js";

/** @typedef {import("./tree.js").Frame} Frame */

/**
 * @typedef {object} Subject a frame that is being described
 * @property {Frame} frame
 * @property {boolean} isCaller
 * @property {string | undefined} link to its graph
 * @property {string} note why it has no graph, if it has none
 */

const MAX_TIP_NAME = 400;
const TIP_GAP = 14;

/**
 * @param {string} key
 * @param {string} text
 * @param {string} title
 */
function button(key, text, title) {
  return html("button", {"data-key": key, title: `${title} (${key})`}, text);
}

/** @param {HTMLElement} element is filled with the parts */
export function buildParts(element) {
  const searchAttributes = {
    type: "search",
    placeholder: "Search frames  /",
    "aria-label": "Search frames",
    autocomplete: "off",
    spellcheck: "false",
  };
  const pictureLabel = "Flame graph. Arrows move, Space zooms, and Enter opens a function's graph.";
  const parts = {
    search: /** @type {HTMLInputElement} */ (html("input", searchAttributes)),
    matched: html("output", {class: "matched"}),
    all: button("a", "← All stacks", "Leave the callers and callees"),
    reset: button("0", "Reset zoom", "Show everything"),
    inlined: button("i", "Inlined", "Show or hide inlined frames"),
    subject: html("div", {class: "subject", "aria-live": "polite"}),
    picture: html("div", {class: "picture", tabindex: 0, role: "application", "aria-label": pictureLabel}),
    scroller: html("div", {class: "scroller"}),
    legend: html("ul", {class: "legend", "aria-label": "Legend"}),
    summary: html("small", {class: "summary"}),
    tip: html("div", {class: "tip", hidden: ""}),
  };
  parts.scroller.append(parts.picture);
  const buttons = html("div", {class: "group"}, parts.all, parts.reset, parts.inlined);
  element.classList.add("flame");
  element.replaceChildren(
    html("div", {class: "tools"}, parts.search, parts.matched, buttons), parts.subject, parts.scroller,
    html("footer", {}, parts.legend, parts.summary), parts.tip
  );
  return parts;
}

/** @param {Frame} frame */
function placeText({callee: {binary, isInlined, kind}}) {
  return [binary, isInlined && "inlined", kind === "jit" && "JIT code"].filter(Boolean).join(", ");
}

export const NO_STACKS = "These samples have no stacks. They were recorded with stacks turned off or by an older " +
  "cfgprof, or imported from a recording without call chains.";

export function usageHint() {
  const strong = (/** @type {string} */ text) => html("b", {}, text);
  return [html(
    "p", {}, "Click a ", strong("name"), " to open the function's control-flow graph, or a ", strong("bar"),
    " to zoom in. Callees are below their callers."
  )];
}

/**
 * The line that describes the selected frame.
 * @param {FlameData} data
 * @param {Subject} subject
 * @param {boolean} canFocus
 */
export function subjectLine(data, {frame, isCaller, link, note}, canFocus) {
  const {name, brief} = frame.callee;
  const figures = figuresOf(data, frame, isCaller).slice(0, 2).map(([title, text]) => `${title} ${text}`);
  const facts = [placeText(frame), ...figures, note].filter(Boolean).join(" · ");
  return [
    html("code", {title: name}, brief ?? name),
    html("p", {title: facts}, facts),
    canFocus && button("c", "Callers and callees", "Show every path to and from this function"),
    link && html("a", {href: link, title: "Open its control-flow graph (Enter)"}, "Open graph →"),
  ];
}

/**
 * @param {HTMLElement} tip
 * @param {FlameData} data
 * @param {Subject} subject
 * @param {MouseEvent} event
 */
export function showTip(tip, data, {frame, isCaller, note}, {target, clientX, clientY}) {
  const graph = frame.callee.isInlined ? "the graph of the function that holds it" : "its graph";
  const isOnLink = target instanceof HTMLAnchorElement;
  const hasLinkedName = target instanceof Element && target.closest(".frame")?.querySelector("a");
  const other = hasLinkedName ? ` Click the name to open ${graph}.` : "";
  const rows =
    figuresOf(data, frame, isCaller).flatMap(([title, text]) => [html("dt", {}, title), html("dd", {}, text)]);
  tip.replaceChildren(
    html("code", {}, shortened(frame.callee.name, MAX_TIP_NAME)), html("small", {}, placeText(frame)),
    html("dl", {}, ...rows), html("p", {}, note),
    html("p", {class: "action"}, isOnLink ? `Click to open ${graph}.` : `Click to zoom.${other}`)
  );
  tip.hidden = false;
  const {width, height} = tip.getBoundingClientRect();
  const {clientWidth} = document.documentElement;
  const fitsBelow = clientY + TIP_GAP + height <= innerHeight;
  tip.style.left = `${Math.max(Math.min(clientX + TIP_GAP, clientWidth - width - 4), 0)}px`;
  tip.style.top = `${Math.max(fitsBelow ? clientY + TIP_GAP : clientY - TIP_GAP - height, 0)}px`;
}
