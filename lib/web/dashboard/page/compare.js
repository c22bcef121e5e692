// Lets the user choose two sides, and asks the server to compare them.

import {askServer, failureNote, newRequestSignals, pageFields, selection, waitingNote} from "../../shared/api.js";
import {byId, html, populate} from "../../shared/dom.js";
import {groupedBy, sortedDescending} from "../../shared/lists.js";
import {baseName} from "../../shared/wording.js";

import {changesIn} from "./changes.js";
import {showChangeFlame} from "./flames.js";
import {buildChoice} from "./groups.js";
import {secondsOf, whileBusy} from "./parts.js";
import {fieldsOfSide, fieldText} from "./selection.js";

/** @typedef {import("./groups.js").Choice} Choice */
/** @typedef {import("./groups.js").Group} Group */
/** @typedef {import("./selection.js").Field} Field */

const SIDES = ["before", "after"];
const newSignal = newRequestSignals();
/** The query of the URL when the page last asked for its comparison, which it does whenever it loads its data. */
let shownSearch = "";

/** Whether the page has the data that its URL asks for. */
export function isShown() {
  return location.search === shownSearch;
}

/** @param {string} side */
function sideMenu(side) {
  return /** @type {HTMLSelectElement} */ (byId(side));
}

/**
 * The sides to propose: two builds of one binary, the older first, or else the first two hosts.
 * @param {Overview} overview
 * @param {Group[]} groups
 * @returns {(Field | null)[]}
 */
function proposedSides({builds: selected, replaced_builds: replaced}, groups) {
  const builds = [...selected, ...replaced.filter((each) => !selected.some(({build}) => build === each.build))];
  const binaries = [...groupedBy(builds.filter((each) => each.build), (each) => baseName(each.binary)).values()];
  const pair = binaries.find((own) => own.length > 1)?.slice(0, 2);
  if (pair) return sortedDescending(pair, (each) => -secondsOf(each.window.start)).map((each) => ["build", each.build]);
  const group = groups.find(({title, members}) => title === "Hosts" && members.length > 1);
  return (group?.members ?? []).map((member) => member.field);
}

/**
 * @param {Overview} overview
 * @param {Group[]} groups
 */
export function showSides(overview, groups) {
  const proposed = proposedSides(overview, groups);
  const {builds, replaced_builds: replaced} = overview;
  /** @type {{title: string, members: Choice[]}[]} */
  const menus = [...groups];
  if (replaced.length > 0) {
    menus.push({title: "Replaced builds", members: replaced.map((each) => buildChoice(each, [...builds, ...replaced]))}
    );
  }
  for (const [place, side] of SIDES.entries()) {
    const option = (/** @type {Choice} */ {field, name, note}) =>
      field && html("option", {value: String(new URLSearchParams([field]))}, `${name} ${note}`);
    const lists = menus.map(({title, members}) => populate(html("optgroup", {label: title}), {}, members.map(option)));
    const menu = sideMenu(side);
    menu.replaceChildren(html("option", {value: ""}, `Choose the ${side} side`), ...lists);
    const own = fieldsOfSide(side);
    const proposal = proposed[place];
    const value = String(new URLSearchParams(own.length > 0 || !proposal ? own : [proposal]));
    // A link can name a side that is outside the selection, or is a time.
    if (![...menu.options].some((each) => each.value === value))
      menu.append(html("option", {value}, own.map(fieldText).join(", ")));
    menu.value = value;
  }
}

export function askForComparison() {
  if (SIDES.some((side) => !sideMenu(side).value)) {
    byId("changes").replaceChildren(html("p", {}, "Choose both sides first."));
    return;
  }
  const sides = SIDES.flatMap(
    (side) => [...new URLSearchParams(sideMenu(side).value)].map(([name, value]) => [`${side}.${name}`, value])
  );
  const search = `?${new URLSearchParams([...selection(), ...sides])}`;
  if (search !== location.search) history.pushState(null, "", search + location.hash);
  whileBusy(showComparison());
}

export function clearComparison() {
  newSignal();
  byId("changes").replaceChildren();
  showChangeFlame(null);
}

/** Shows the comparison that the URL asks for, if any. */
export async function showComparison() {
  clearComparison();
  shownSearch = location.search;
  if (SIDES.every((side) => fieldsOfSide(side).length === 0)) return;
  const signal = newSignal();
  const fields = new URLSearchParams(pageFields());
  byId("changes").replaceChildren(html("p", {}, waitingNote()));
  const reply = await askServer("comparison", fields, signal).catch((/** @type {Error} */ error) => error);
  if (signal.aborted) return;
  if (reply instanceof Error) {
    byId("changes"
    ).replaceChildren(html("p", {class: "warning"}, ...failureNote(reply.message, () => whileBusy(showComparison()))));
    return;
  }
  byId("changes").replaceChildren(...changesIn(reply.diff, fields));
  showChangeFlame(reply.flame);
}
