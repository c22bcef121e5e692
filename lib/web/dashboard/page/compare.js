import {askServer} from "../../shared/api.js";
import {byId, classes, html, populate} from "../../shared/dom.js";
import {probabilityText} from "../../shared/doubt.js";
import {groupedBy, sortedDescending} from "../../shared/lists.js";
import {baseName, counted, grouped, rounded} from "../../shared/wording.js";

import {showChangeFlame} from "./flames.js";
import {buildChoice} from "./groups.js";
import {firstRows, headingRow, numberCell, printable, secondsOf, secondsText, whileBusy} from "./parts.js";
import {isComparisonField, pageFields, selection} from "./selection.js";

/** @typedef {import("./groups.js").Choice} Choice */
/** @typedef {import("./groups.js").Group} Group */
/** @typedef {import("./selection.js").Field} Field */

const MAX_CHANGE_ROWS = 8;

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
  for (const [place, side] of ["before", "after"].entries()) {
    const option = (/** @type {Choice} */ {field, name, note}) =>
      field && html("option", {value: field.join("=")}, `${name} ${note}`);
    const lists = menus.map(({title, members}) => populate(html("optgroup", {label: title}), {}, members.map(option)));
    const menu = sideMenu(side);
    menu.replaceChildren(html("option", {value: ""}, `Choose the ${side} side`), ...lists);
    const asked = pageFields().find(([name]) => name.startsWith(`${side}.`));
    menu.value = asked?.join("=").slice(side.length + 1) ?? proposed[place]?.join("=") ?? "";
  }
}

export function askForComparison() {
  /** @type {Field[]} */
  const sides = ["before", "after"].filter((side) => sideMenu(side).value).map((side) => {
    const [name, ...value] = sideMenu(side).value.split("=");
    return [`${side}.${name}`, value.join("=")];
  });
  if (sides.length < 2) {
    byId("changes").replaceChildren(html("p", {}, "Choose both sides first."));
    return;
  }
  history.pushState(null, "", `?${new URLSearchParams([...selection(), ...sides])}${location.hash}`);
  whileBusy(showComparison());
}

/**
 * @param {number} change
 * @param {number} base
 */
function changeText(change, base) {
  return base > 0 ? `${change < 0 ? "−" : "+"}${Math.abs(100 * change / base).toFixed(1)}%` : "new";
}

/**
 * Seconds or events, whichever the diff is of.
 * @param {TimeChange} change
 */
function amountsOf(change) {
  const isTime = change.before_seconds !== undefined;
  return {
    before: change.before_seconds ?? change.before_events ?? 0,
    after: change.after_seconds ?? change.after_events ?? 0,
    excess: change.excess_seconds ?? change.excess_events ?? 0,
    text: (/** @type {number} */ amount) => isTime ? secondsText(amount) : rounded(Math.round(amount)),
  };
}

/**
 * The name of the measure that was compared, and a sentence on kernel time if the measure excludes it.
 * @param {Diff} diff
 * @returns {[string, string | false]}
 */
function comparedIn({before, after, event, total}) {
  const sides = [before.kernel, after.kernel];
  if (sides.every((each) => each === "included")) return [printable(event ?? "CPU time"), false];
  const measure = event === undefined ? "User time" : `${printable(event)} in user mode`;
  if (sides.includes("not-recorded")) return [measure, "The kernel is not compared: a side did not record it."];
  const {text} = amountsOf(total);
  const [first, second] = [before, after].map((side) => text(side.kernel_seconds ?? side.kernel_events ?? 0));
  return [measure, `The kernel went from ${first} to ${second}, for all the binaries in the same runs.`];
}

/** @param {FunctionChange} change */
function functionChangeRow(change) {
  const {before, after, excess, text} = amountsOf(change);
  const place = change.after ?? change.before;
  return html(
    "div", {class: "row", title: printable(change.function)}, html("code", {}, printable(change.function)),
    html("span", {}, printable(place ? baseName(place.binary) + place.build_suffix : "")), numberCell(text(before)),
    numberCell(text(after)), numberCell(changeText(excess, after - excess), excess > 0 ? "rose" : "fell")
  );
}

/** @param {BranchChange} change */
function branchChangeRow(change) {
  const {before_probability: before, after_probability: after} = change;
  const points = `${after < before ? "−" : "+"}${Math.abs(100 * (after - before)).toFixed(0)} pt`;
  return html(
    "div", {class: "row", title: printable(change.function)}, html("code", {}, printable(change.function)),
    html("span", {}, `${change.from}${printable(change.build_suffix)} ${change.kind}`),
    numberCell(probabilityText(before, change.before_interval)),
    numberCell(probabilityText(after, change.after_interval)), numberCell(points, after > before ? "rose" : "fell")
  );
}

/**
 * @param {Diff} diff
 * @param {URLSearchParams} fields
 * @returns {HTMLElement[]}
 */
function changesIn(diff, fields) {
  const {total, baseline, functions, branches, notes} = diff;
  const {before, after, text} = amountsOf(total);
  const [measure, omission] = comparedIn(diff);
  const changed = functions.filter((each) => each.significant);
  const shared = changeText(baseline - 1, 1);
  const sentences = [
    `${measure} went from ${text(before)} to ${text(after)}:`,
    `${changeText(after - before, before)}, ${total.significant ? "beyond" : "within"} noise.`,
    omission,
    Math.abs(baseline - 1) > 0.03 &&
      `Most functions changed by ${shared} alike, which suggests another load; Net change excludes that.`,
    `Changed: ${grouped(changed.length)} of ${counted(functions.length, "function")},`,
    `${counted(branches.length, "jump")}.\n`,
  ];
  const link = html("a", {href: `diff?${fields}`}, "Show the graphs, coloured by change");
  const parts = [html("p", {}, classes(...sentences), changed.length + branches.length > 0 && link)];
  parts.push(...notes.map((note) => html("p", {}, `Note: ${note}.`)));
  if (changed.length > 0) {
    const heading = headingRow(["Function", "Binary"], ["Before", "After", "Net change"]);
    parts.push(html("h3", {}, measure), heading, ...firstRows(changed, MAX_CHANGE_ROWS, functionChangeRow));
  }
  if (branches.length > 0) {
    const heading = headingRow(["Function", "Jump"], ["Before", "After", "Change"]);
    parts.push(
      html("h3", {}, "Branch probabilities"), heading, ...firstRows(branches, MAX_CHANGE_ROWS, branchChangeRow)
    );
  }
  return parts;
}

/** Shows the comparison that the URL asks for, if any. */
export async function showComparison() {
  const {search} = location;
  byId("changes").replaceChildren();
  showChangeFlame(null);
  if (!pageFields().some(isComparisonField)) return;
  const fields = new URLSearchParams(search);
  const reply = await askServer("comparison", fields).catch((/** @type {Error} */ error) => error);
  if (search !== location.search) return;
  if (reply instanceof Error) {
    byId("changes").replaceChildren(html("p", {class: "warning"}, reply.message));
    return;
  }
  byId("changes").replaceChildren(...changesIn(reply.diff, fields));
  showChangeFlame(reply.flame);
}
