// Shows what a comparison found.

import {classes, html} from "../../shared/dom.js";
import {probabilityText} from "../../shared/doubt.js";
import {sortedDescending} from "../../shared/lists.js";
import {baseName, counted, grouped, rounded} from "../../shared/wording.js";

import {firstRows, headingRow, numberCell, printable, secondsText} from "./parts.js";
import {explorerLink, fieldsOfSide} from "./selection.js";

const MAX_CHANGE_ROWS = 8;
/** Any two runs differ in the libraries that a stray sample happens to hit. */
const MIN_UNMATCHED_SAMPLES = 5;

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

/**
 * @param {FunctionChange} change
 * @param {HTMLElement} outcome the last cell
 */
function functionRow(change, outcome) {
  const {before, after, text} = amountsOf(change);
  const place = change.after ?? change.before;
  const href = place?.key && explorerLink(fieldsOfSide(change.after ? "after" : "before"), {f: place.key});
  return html(
    "a", {class: "row", href, title: printable(change.function)}, html("code", {}, printable(change.function)),
    html("span", {}, printable(place ? baseName(place.binary) + place.build_suffix : "")), numberCell(text(before)),
    numberCell(text(after)), outcome
  );
}

/** @param {FunctionChange} change */
function functionChangeRow(change) {
  const {after, excess} = amountsOf(change);
  return functionRow(change, numberCell(changeText(excess, after - excess), excess > 0 ? "rose" : "fell"));
}

/** @param {FunctionChange} change */
function unmatchedRow(change) {
  return functionRow(change, numberCell(change.after ? "after" : "before"));
}

/** @param {BranchChange} change */
function branchChangeRow(change) {
  const {before_probability: before, after_probability: after, source, key, block} = change;
  const points = `${after < before ? "−" : "+"}${Math.abs(100 * (after - before)).toFixed(0)} pt`;
  const href = explorerLink(fieldsOfSide("after"), {f: key, block: String(block)});
  const jump = source ? `${source} to ${change.leads_to}` : `${change.from}${change.build_suffix} ${change.kind}`;
  return html(
    "a", {class: "row", href, title: printable(change.function)}, html("code", {}, printable(change.function)),
    html("span", {class: "whole"}, printable(jump)), numberCell(probabilityText(before, change.before_interval)),
    numberCell(probabilityText(after, change.after_interval)), numberCell(points, after > before ? "rose" : "fell")
  );
}

/**
 * @param {Diff} diff
 * @param {URLSearchParams} fields
 * @returns {HTMLElement[]}
 */
export function changesIn(diff, fields) {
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
  parts.push(...notes.map((note) => html("p", {class: "warning"}, `Note: ${note}.`)));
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
  const unmatched =
    functions.filter((each) => !each.matched && ((each.after ?? each.before)?.samples ?? 0) >= MIN_UNMATCHED_SAMPLES);
  if (unmatched.length > 0) {
    const heading = headingRow(["Function", "Binary"], ["Before", "After", "Only"]);
    const rows = sortedDescending(unmatched, (each) => amountsOf(each).before + amountsOf(each).after);
    parts.push(html("h3", {}, "Not matched"), heading, ...firstRows(rows, MAX_CHANGE_ROWS, unmatchedRow));
  }
  return parts;
}
