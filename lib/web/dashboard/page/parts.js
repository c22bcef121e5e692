// Formatting and elements that the dashboard's cards share.

import {classes, html} from "../../shared/dom.js";
import {grouped, THREE_DIGITS} from "../../shared/wording.js";

export const BUILD_DIGITS = 8;
const MORE_ROWS = 50;

let pendingRequests = 0;

/** @param {Promise<unknown>} work marks the page as busy until it is done */
export async function whileBusy(work) {
  document.body.setAttribute("aria-busy", String(++pendingRequests > 0));
  await work.finally(() => document.body.setAttribute("aria-busy", String(--pendingRequests > 0)));
}

/**
 * Escapes control and format characters, which could hide or reorder the text around them.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (each) => `\\u${each.codePointAt(0)?.toString(16).padStart(4, "0")}`);
}

/** @param {number} seconds */
export function secondsText(seconds) {
  if (seconds <= 0) return "0";
  /** @type {[number, string][]} */
  const units = [[86400, "days"], [3600, "h"], [60, "min"], [1, "s"]];
  const [size, unit] = units.find(([each]) => seconds >= (each === 1 ? 1 : 2 * each)) ?? [0.001, "ms"];
  return `${THREE_DIGITS.format(seconds / size)} ${unit}`;
}

/** @param {number} seconds since 1970 */
export function timeText(seconds) {
  const date = new Date(1000 * seconds);
  return `${date.toLocaleDateString("en", {month: "short", day: "numeric"})} ${date.toTimeString().slice(0, 8)}`;
}

/** @param {string} iso */
export function secondsOf(iso) {
  return Date.parse(iso) / 1000;
}

/**
 * @param {HTMLElement} element
 * @param {() => void} act
 */
export function onClick(element, act) {
  element.addEventListener("click", act);
  return element;
}

/**
 * @param {string} text
 * @param {string | false} [kind]
 */
export function numberCell(text, kind) {
  return html("span", {class: classes("number", kind)}, text);
}

/** @param {number} part */
export function meter(part) {
  return html("i", {class: "meter", style: `--part:${100 * part}%`});
}

/**
 * @param {string[]} texts
 * @param {string[]} numbers
 */
export function headingRow(texts, numbers) {
  const cells = [...texts.map((text) => html("span", {}, text)), ...numbers.map((text) => numberCell(text))];
  return html("div", {class: "row heading"}, ...cells);
}

/**
 * The first rows, and a button for more: a fleet has too many hosts to make a row for each.
 * @template T
 * @param {T[]} items
 * @param {number} maxRows
 * @param {(item: T) => HTMLElement} row
 * @returns {HTMLElement[]}
 */
export function firstRows(items, maxRows, row) {
  const rows = items.slice(0, maxRows).map((item) => row(item));
  if (items.length <= maxRows) return rows;
  const more = html("button", {class: "more"}, `${grouped(items.length - maxRows)} more`);
  return [...rows, onClick(more, () => more.replaceWith(...firstRows(items.slice(maxRows), MORE_ROWS, row)))];
}
