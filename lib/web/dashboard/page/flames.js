// The dashboard's flame graphs: of the selection, and of a comparison. Their frames lead to the explorer.

import {NO_STACKS} from "../../flame/page/parts.js";
import {FlameView} from "../../flame/page/view.js";
import {askServer} from "../../shared/api.js";
import {byId, closestAttribute, html} from "../../shared/dom.js";

import {pageFields, selection} from "./selection.js";

/** @typedef {import("./selection.js").Field} Field */

/**
 * @param {HTMLElement} place
 * @param {FlameData} data
 * @param {Field[]} fields the selection in which a function is opened
 * @param {string} prefix
 */
function drawFlame(place, data, fields, prefix) {
  /** @param {string} key */
  const linkTo = (key) => `./?${new URLSearchParams(fields)}#${new URLSearchParams({f: key})}`;
  const element = html("div");
  place.replaceChildren(element);
  const {picture} = new FlameView(element, data, {linkTo, whyNoLink: "", prefix}).parts;
  // After Back, the browser restores its scroll position before the page has its data.
  if (history.state?.leftFrom === place.id) {
    history.replaceState(null, "");
    place.scrollIntoView({block: "center"});
    picture.focus({preventScroll: true});
  }
  element.addEventListener("click", (event) => {
    if (closestAttribute(event, "href") !== null) history.replaceState({leftFrom: place.id}, "");
  });
}

export async function showFlame() {
  const fields = selection();
  const reply = await askServer("flame", fields).catch((/** @type {Error} */ error) => error);
  if (String(fields) !== String(selection())) return;  // the user has changed the selection meanwhile
  if (reply && !(reply instanceof Error)) {
    drawFlame(byId("flame"), reply, [...fields], "");
  } else {
    byId("flame").replaceChildren(html("small", {}, reply?.message ?? NO_STACKS));
  }
}

/** @param {FlameData | null} data */
export function showChangeFlame(data) {
  byId("change-flame").replaceChildren();
  if (!data) return;
  /** @type {Field[]} */
  const after = pageFields().filter(
                              ([name]) => name.startsWith("after.")
  ).map(([name, value]) => [name.slice("after.".length), value]);
  drawFlame(byId("change-flame"), data, [...selection(), ...after], "change.");
}
