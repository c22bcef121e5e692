// What the mouse and each key do in a flame graph.

import {closestAttribute} from "../../shared/dom.js";

import {showTip} from "./parts.js";

/** @typedef {import("./view.js").FlameView} FlameView */

/**
 * @param {FlameView} view
 * @returns {Record<string, (() => unknown) | undefined>}
 */
function flameKeys(view) {
  const {selected, parts} = view;
  const frame = selected ?? view.zoomed();
  /** @type {(right: number, down: number) => () => void} */
  const move = (right, down) => () => view.moveTo(view.picture.neighbourOf(frame, right, down));
  const link = view.linkTo(frame.callee);
  return {
    ArrowLeft: move(-1, 0),
    ArrowRight: move(1, 0),
    ArrowUp: move(0, -1),
    ArrowDown: move(0, 1),
    Enter: () => link && location.assign(link),
    " ": () => view.zoomTo(frame),
    "+": () => view.zoomTo(frame),
    "=": () => view.zoomTo(frame),
    "-": () => view.zoomOut(),
    "0": () => view.zoomTo(view.callees),
    Escape: () => view.zoomTo(view.callees),
    "/": () => parts.search.select(),
    n: () => view.goToMatch(1),
    N: () => view.goToMatch(-1),
    c: () => view.canFocusOn(frame) && view.focusOn(frame.callee),
    a: () => view.state.focus && view.focusOn(null),
    i: () => parts.inlined.hidden || view.toggleInlined(),
  };
}

/**
 * @param {FlameView} view
 * @param {KeyboardEvent} event
 */
function actionFor(view, {key, target, ctrlKey, metaKey, altKey}) {
  const {search, picture} = view.parts;
  if (ctrlKey || metaKey || altKey) return undefined;
  if (target !== search) return target !== picture && ["Enter", " "].includes(key) ? undefined : flameKeys(view)[key];
  if (key !== "Enter" && key !== "ArrowDown") return undefined;
  return () => {
    picture.focus({preventScroll: true});
    view.goToMatch(1);
  };
}

/** @param {FlameView} view */
export function listenToFlame(view) {
  const {picture, search, scroller, tip} = view.parts;
  search.addEventListener("input", () => view.searchFor(search.value));
  view.element.addEventListener("keydown", (event) => {
    const action = actionFor(view, event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  });
  view.element.addEventListener("click", (event) => {
    const key = closestAttribute(event, "data-key");
    if (key === null) return;
    picture.focus({preventScroll: true});  // the button may be about to go
    flameKeys(view)[key]?.();
  });
  picture.addEventListener("click", (event) => {
    const frame = view.picture.frameAt(event);
    tip.hidden = true;
    if (frame && closestAttribute(event, "href") === null) view.zoomTo(frame);
  });
  picture.addEventListener("pointermove", (event) => {
    const frame = view.picture.frameAt(event);
    tip.hidden = true;
    picture.classList.toggle("on-frame", frame !== null);
    if (frame) showTip(tip, view.data, view.subjectOf(frame), event);
  });
  picture.addEventListener("pointerleave", () => tip.toggleAttribute("hidden", true));
  scroller.addEventListener("scroll", () => tip.toggleAttribute("hidden", true));
}
