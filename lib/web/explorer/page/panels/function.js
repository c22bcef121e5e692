import {html} from "../../../shared/dom.js";
import {countText, isWellKnown, totalOf} from "../../../shared/doubt.js";
import {groupedBy, sortedDescending, sumOf} from "../../../shared/lists.js";
import {percent} from "../../../shared/wording.js";
import {briefLines} from "../graph/cards.js";

import {blockChip, calleeRow, findingRow, section} from "./parts.js";

/** @typedef {import("../../../shared/dom.js").Child} Child */
/** @typedef {import("../profile.js").Profile} Profile */

const MAX_LISTED_BLOCKS = 40;

/**
 * @param {Profile} profile
 * @param {number} id
 */
function hotBlockRow(profile, id) {
  const block = profile.blocks[id];
  return html(
    "button", {class: "item hot", "data-block": id}, blockChip(profile, id),
    html("code", {}, briefLines(profile, id)[0]?.text), html("span", {}, `×${countText(block)}`),
    html("span", {title: `Its share of the function's ${profile.page.measure()}`}, block.time)
  );
}

/**
 * Whether the block is cold and has no samples, so that its calls are only static guesses.
 * @param {Profile} profile
 * @param {number} id
 */
function probablyNeverRan(profile, id) {
  const {samples, infrequent, roles} = profile.blocks[id];
  return !profile.data.isStatic && samples === 0 && (infrequent || roles.includes("never returns"));
}

/**
 * The share of all the time that was spent in these targets. That of a call with several targets is not split.
 * @param {Profile["data"]["calls"]} calls
 * @param {object[]} targets
 */
function timeIn(calls, targets) {
  return sumOf(calls, (call) => call.targets.length === 1 && targets.includes(call.targets[0]) ? call.time ?? 0 : 0);
}

/**
 * @param {Profile} profile
 * @returns {Child[]}
 */
export function functionPanel(profile) {
  const {findings, calls, summary, guessesCalls} = profile.data;
  const made =
    calls.flatMap((call) => call.targets.filter((target) => target.seen || !probablyNeverRan(profile, call.block)));
  const sites = groupedBy(made, (target) => target.key ?? target.name);
  /** @param {import("../../../shared/doubt.js").Counted} callee */
  const times = (callee) => `×${guessesCalls && isWellKnown(callee) ? "~" : ""}${countText(callee)}`;
  const callees = [...sites.values()].map((own) => ({target: own[0], time: timeIn(calls, own), ...totalOf(own)}));
  const rows = sortedDescending(sortedDescending(callees, (each) => each.count), (each) => each.time).map((each) => {
    return calleeRow(profile, each.target, `${each.time > 0 ? `${percent(each.time)} of all, ` : ""}${times(each)}`);
  });
  const allSites = groupedBy(calls.flatMap((call) => call.targets), (target) => target.key ?? target.name);
  const unmade = [...allSites].filter(([callee]) => !sites.has(callee)).map(([, [target]]) => target);
  return [
    section("Findings", findings.map((finding) => findingRow(profile, finding)), 4),
    section(
      "Hottest blocks, by count",
      profile.hottestFirst.slice(0, MAX_LISTED_BLOCKS).map((id) => hotBlockRow(profile, id)), 8
    ),
    section(guessesCalls ? "Calls (counts are guesses)" : "Calls", rows, 6),
    section("Calls in cold code, never seen", unmade.map((target) => calleeRow(profile, target, "")), 3),
    section("About", summary.map((line) => html("p", {}, line))),
  ];
}
