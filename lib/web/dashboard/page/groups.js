import {html, populate} from "../../shared/dom.js";
import {groupedBy, sumOf} from "../../shared/lists.js";
import {baseName, grouped, percent} from "../../shared/wording.js";

import {BUILD_DIGITS, firstRows, meter, numberCell, onClick, printable, secondsText} from "./parts.js";
import {isChosen, toggle} from "./selection.js";

/** @typedef {import("./selection.js").Field} Field */

const GROUP_ROWS = 7;
/** The built-in labels, in the order of their cards. The user's own labels follow them. */
const LABEL_TITLES = new Map([
  ["namespace", "Namespaces"], ["workload", "Workloads"], ["unit", "Services"], ["host", "Hosts"], ["pod", "Pods"],
  ["container", "Containers"], ["command", "Commands"]
]);

/** @typedef {{field: Field | null, name: string, note: string}} Choice */
/** @typedef {Choice & {amount: number, amountText: string}} Member */
/** @typedef {{title: string, members: Member[]}} Group */

/**
 * @param {Build} build
 * @param {Build[]} all
 * @returns {Choice}
 */
export function buildChoice({binary, build}, all) {
  const start = build.slice(0, BUILD_DIGITS);
  // BOLT changes only the last bit of a build-id.
  const sharesPrefix = all.some((other) => other.build !== build && other.build.startsWith(start));
  return {
    field: build ? ["build", build] : null,
    name: printable(baseName(binary)),
    note: build && sharesPrefix ? `${start}…${build.slice(-2)}` : start,
  };
}

/**
 * @param {Overview} overview
 * @returns {Group[]}
 */
export function groupsOf({labels, builds, event}) {
  /** @param {Sampled} sampled */
  const amountOf = ({cpu_seconds: seconds, events}) => ({
    amount: events ?? seconds,
    amountText: events === undefined ? `${secondsText(seconds)} of CPU time` :
                                       `${grouped(Math.round(events))} ${printable(event ?? "")}`,
  });
  const byKey = groupedBy(labels, (label) => label.key);
  /** @type {Group[]} */
  const groups = [...new Set([...LABEL_TITLES.keys(), ...byKey.keys()])].map((key) => {
    /** @type {(label: Label) => Member} */
    const member = (label) =>
      ({field: ["label", `${key}=${label.value}`], name: printable(label.value), note: "", ...amountOf(label)});
    return {title: LABEL_TITLES.get(key) ?? printable(key), members: (byKey.get(key) ?? []).map(member)};
  });
  const members = builds.map((build) => ({...buildChoice(build, builds), ...amountOf(build)}));
  groups.splice([...LABEL_TITLES.keys()].indexOf("host") + 1, 0, {title: "Builds", members});
  return groups.filter((group) => group.members.length > 0);
}

/** @param {Group[]} groups */
export function groupCards(groups) {
  // Some samples lack a label, such as a unit, but all have a build.
  const total = Math.max(...groups.map(({members}) => sumOf(members, (member) => member.amount)));
  return groups.map((group) => groupCard(group, total || 1));
}

/**
 * @param {Group} group
 * @param {number} total
 */
function groupCard({title, members}, total) {
  /** @param {Member} member */
  const row = ({field, name, note, amount, amountText}) => {
    const cells = [
      html("span", {class: "whole"}, name, " ", html("small", {}, note)), meter(amount / total),
      numberCell(percent(amount / total))
    ];
    const attributes = {class: "row", title: `${name}\n${amountText}`};
    if (!field) return html("div", attributes, ...cells);
    return onClick(
      html("button", {...attributes, "aria-pressed": String(isChosen(field)), "data-field": field.join("=")}, ...cells),
      () => toggle(field)
    );
  };
  const list = html("div", {}, ...firstRows(members, GROUP_ROWS, row));
  const search = document.createElement("input");
  search.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    const matches = members.filter(({name, note}) => `${name} ${note}`.toLowerCase().includes(wanted));
    list.replaceChildren(...firstRows(matches, GROUP_ROWS, row));
  });
  populate(search, {type: "search", placeholder: "Search", "aria-label": `Search ${title}`});
  const header = html("header", {}, html("h2", {}, title), members.length > GROUP_ROWS && search);
  return html("section", {"aria-label": title}, header, list);
}
