// What each button and key does.

import {byId, closestAttribute} from "../../shared/dom.js";
import {toggleTheme} from "../../shared/theme.js";

import {ZOOM_STEP} from "./graph/viewport.js";
import {DETAILS, flameLink} from "./link.js";

/** @typedef {import("./explorer.js").Explorer} Explorer */
/** @typedef {import("./profile.js").Profile} Profile */

const PAN_STEP = 80;

/**
 * @param {Explorer} explorer
 * @param {Profile} profile
 * @returns {Record<string, (() => void) | undefined>}
 */
function pictureKeys(explorer, profile) {
  const {state, viewport} = explorer;
  const {hottestFirst} = profile;
  const block = state.block ?? hottestFirst[0];
  const place = state.block === null ? -1 : hottestFirst.indexOf(block);
  const details = DETAILS.filter((detail) => detail !== "source" || profile.data.lines.length > 0);
  return {
    "+": () => viewport.zoom(ZOOM_STEP),
    "=": () => viewport.zoom(ZOOM_STEP),
    "-": () => viewport.zoom(1 / ZOOM_STEP),
    "0": () => viewport.fit(),
    ArrowLeft: () => viewport.pan(PAN_STEP, 0),
    ArrowRight: () => viewport.pan(-PAN_STEP, 0),
    ArrowUp: () => viewport.pan(0, PAN_STEP),
    ArrowDown: () => viewport.pan(0, -PAN_STEP),
    Escape: () => explorer.select(null),
    Enter: () => {
      const link = profile.calleesOf(block).map((target) => profile.linkTo(target)).find(Boolean);
      if (link) location.hash = link;
    },
    n: () => explorer.select(hottestFirst[place + 1] ?? block),
    N: () => explorer.select(hottestFirst[place - 1] ?? block),
    j: () => explorer.select(profile.edgesFrom(block).find(({to}) => to !== null && to !== block)?.to ?? block),
    k: () => explorer.select(profile.edgesTo(block).find(({from}) => from !== block)?.from ?? block),
    u: () => explorer.unfold(`fold${block}`),
    m: () => explorer.unfold("more"),
    r: () => explorer.redraw({unfolded: []}),
    d: () => explorer.redraw({detail: details[(details.indexOf(state.detail ?? "brief") + 1) % details.length]}),
    s: () => explorer.update({tab: state.tab === "source" ? "function" : "source"}),
    p: () => explorer.update({path: !state.path}),
  };
}

/**
 * @param {Explorer} explorer
 * @param {string} key
 */
function actionFor(explorer, key) {
  if (key === "/") return () => (explorer.flame.searchBox() ?? explorer.list.search).select();
  if (key === "?") return () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal();
  if (key === "t") return toggleTheme;
  if (key === "f" && explorer.page.mayHaveFlame()) return () => byId("to-flame").click();
  if (key === "c" && explorer.state.key && explorer.page.mayHaveFlame()) {
    return () => {
      explorer.saveLink();
      location.hash = flameLink({focus: explorer.state.key});
    };
  }
  return explorer.picture ? pictureKeys(explorer, explorer.picture.profile)[key] : undefined;
}

/** @param {Explorer} explorer */
export function listenToKeys(explorer) {
  window.addEventListener("keydown", (event) => {
    const {target, key} = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
    const isForElement = target.closest("input, dialog") || (key === "Enter" && target.closest("button, a, summary")) ||
      (key.startsWith("Arrow") && target.closest("#panel"));
    const action = isForElement ? undefined : actionFor(explorer, key);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/** @param {Explorer} explorer */
export function listenToClicks(explorer) {
  /** @type {Record<string, (value: string) => void>} */
  const actions = {
    href: () => explorer.saveLink(),
    "data-press": (key) => actionFor(explorer, key)?.(),
    "data-block": (block) => explorer.select(Number(block)),
    "data-unfold": (fold) => explorer.unfold(fold),
    "data-tab": (tab) => explorer.update({tab}),
    "data-detail": (value) => explorer.redraw({detail: DETAILS.find((detail) => detail === value)}),
  };
  document.addEventListener("click", (event) => {
    const name = Object.keys(actions).find((each) => closestAttribute(event, each) !== null);
    if (name) {
      actions[name](closestAttribute(event, name) ?? "");
    } else if (event.target instanceof Element && event.target.closest("#canvas")) {
      explorer.select(null);
    }
  });
}
