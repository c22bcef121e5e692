// The dashboard's flame graphs: of the selection, and of a comparison. Their frames lead to the explorer.

import {NO_STACKS} from "../../flame/page/parts.js";
import {FlameView} from "../../flame/page/view.js";
import {askServer, failureNote, newRequestSignals, selection, waitingNote} from "../../shared/api.js";
import {byId, closestAttribute, html} from "../../shared/dom.js";

import {whileBusy} from "./parts.js";
import {explorerLink, fieldsOfSide} from "./selection.js";

/** @typedef {import("./selection.js").Field} Field */

/** @type {Map<HTMLElement, FlameView>} */
const views = new Map();
const newSignal = newRequestSignals();

/**
 * @param {HTMLElement} place
 * @param {FlameData} data
 * @param {Field[]} fields change the selection in which a function is opened
 * @param {string} prefix
 */
function drawFlame(place, data, fields, prefix) {
  /** @param {string} key */
  const linkTo = (key) => explorerLink(fields, {f: key});
  const element = html("div");
  place.replaceChildren(element);
  const view = new FlameView(element, data, {linkTo, whyNoLink: "", prefix});
  views.set(place, view);
  // After Back, the browser restores its scroll position before the page has its data.
  if (history.state?.leftFrom === place.id) {
    history.replaceState(null, "");
    place.scrollIntoView({block: "center"});
    view.parts.picture.focus({preventScroll: true});
  }
  element.addEventListener("click", (event) => {
    if (closestAttribute(event, "href") !== null) history.replaceState({leftFrom: place.id}, "");
  });
}

/** After Back or Forward within one selection. */
export function showLinkedFlames() {
  for (const view of views.values()) {
    if (view.element.isConnected) view.showLinked();
  }
}

export async function showFlame() {
  const signal = newSignal();
  const place = byId("flame");
  place.style.minHeight = `${place.offsetHeight}px`;  // or what is below it would jump
  place.replaceChildren(html("small", {}, waitingNote()));
  const reply = await askServer("flame", selection(), signal).catch((/** @type {Error} */ error) => error);
  if (signal.aborted) return;
  place.style.minHeight = "";
  if (reply instanceof Error) {
    place.replaceChildren(html("small", {}, ...failureNote(reply.message, () => whileBusy(showFlame()))));
  } else if (reply) {
    drawFlame(place, reply, [], "");
  } else {
    place.replaceChildren(html("small", {}, NO_STACKS));
  }
}

/** @param {FlameData | null} data */
export function showChangeFlame(data) {
  byId("change-flame").replaceChildren();
  if (data) drawFlame(byId("change-flame"), data, fieldsOfSide("after"), "change.");
}
