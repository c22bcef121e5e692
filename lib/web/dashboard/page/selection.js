// The selection is kept in the query of the page's URL, in the fields that the API and the explorer take too.

import {pageFields, selection} from "../../shared/api.js";
import {byId, html, setPressedButton} from "../../shared/dom.js";

import {BUILD_DIGITS, onClick, printable, timeText} from "./parts.js";

/** @typedef {[string, string]} Field */

/** @param {string} side "before" or "after" @returns {Field[]} its own fields, without the prefix */
export function fieldsOfSide(side) {
  return pageFields().flatMap(([name,
                                value]) => name.startsWith(`${side}.`) ? [[name.slice(side.length + 1), value]] : []);
}

/**
 * What a field filters by. A selection has at most one field for each such key.
 * @param {Field} field
 */
function filterKeyOf([name, value]) {
  return name === "label" ? `label ${value.split("=")[0]}` : name;
}

/** @param {Field[]} fields */
function navigateTo(fields) {
  const query = String(new URLSearchParams(fields));
  if (query === String(new URLSearchParams(pageFields()))) return;  // Back would then seem to do nothing
  history.pushState(null, "", `?${query}${location.hash}`);
  window.dispatchEvent(new PopStateEvent("popstate"));  // the page then reloads its data, as it does after Back
}

/**
 * @param {Field[]} changes replace the filters that have their keys; an empty value only removes
 * @returns {Field[]}
 */
function selectionWith(changes) {
  const keys = changes.map(filterKeyOf);
  const kept = [...selection()].filter((field) => !keys.includes(filterKeyOf(field)));
  return [...kept, ...changes.filter(([, value]) => value)];
}

/** @param {Field[]} changes as for `selectionWith` */
export function choose(...changes) {
  navigateTo(selectionWith(changes));
}

/**
 * @param {Field[]} changes as for `selectionWith`
 * @param {Record<string, string>} view the function's key as `f`, and perhaps a block
 */
export function explorerLink(changes, view) {
  return `./?${new URLSearchParams(selectionWith(changes))}#${new URLSearchParams(view)}`;
}

/** @param {Field} field */
export function isChosen([name, value]) {
  return selection().getAll(name).includes(value);
}

/** @param {Field} field */
export function toggle(field) {
  if (isChosen(field)) {
    navigateTo([...selection()].filter(([name, value]) => name !== field[0] || value !== field[1]));
  } else {
    choose(field);
  }
}

/** @param {Field} field */
export function fieldText([name, value]) {
  if (name === "label") return printable(value);
  if (name === "build") return `build ${value.slice(0, BUILD_DIGITS)}`;
  const isEpoch = /^\d{9,}$/.test(value);
  return `${name} ${isEpoch ? timeText(Number(value)) : printable(value)}`;
}

export function showSelection() {
  const fields = selection();
  const since = fields.has("until") ? "custom" : fields.get("since") ?? "";
  setPressedButton("data-since", since);
  const isPreset = byId("ranges").querySelector("[aria-pressed=true]") !== null;
  const filters = [...fields].filter(([name]) => name !== "since" || !isPreset);
  const chip = (/** @type {Field} */ field) =>
    onClick(html("button", {title: "Remove this filter"}, fieldText(field)), () => toggle(field));
  byId("filters").replaceChildren(...filters.map(chip));
  byId("explorer").setAttribute("href", `./?${fields}`);
}
