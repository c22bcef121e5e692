// Elements that the side panels share. An element with data-block selects that block when it is clicked.

import {html, populate} from "../../../shared/dom.js";
import {baseName, counted, exactPercent, grouped} from "../../../shared/wording.js";

/** @typedef {import("../../../shared/dom.js").Child} Child */
/** @typedef {import("../profile.js").Profile} Profile */

/**
 * @param {string} title
 * @param {Child[]} rows
 * @param {number} maxRows the number shown at first; a click shows the rest
 */
export function section(title, rows, maxRows = Infinity) {
  if (rows.length === 0) return null;
  const rest = rows.slice(maxRows);
  const more =
    rest.length > 0 && populate(html("details", {}, html("summary", {}, `${grouped(rest.length)} more`)), {}, rest);
  return populate(html("section", {}, html("h2", {}, title)), {}, [...rows.slice(0, maxRows), more]);
}

/**
 * @param {Profile} profile
 * @param {number} block
 */
export function blockChip(profile, block) {
  return html("b", {class: "chip", style: profile.heatStyle(profile.blocks[block].heat)}, `B${block}`);
}

/**
 * @param {Profile} profile
 * @param {Finding} finding
 */
export function findingRow(profile, {block, stake, summary, evidence, advice, source}) {
  return html(
    "button", {class: "item finding", "data-block": block}, blockChip(profile, block),
    html("span", {}, html("strong", {title: "Of all the time"}, `${stake} at stake: `), summary),
    html("small", {}, evidence, source && ` · ${baseName(source)}`), html("small", {class: "advice"}, advice)
  );
}

/**
 * @param {Profile} profile
 * @param {Target} target
 * @param {string} figure
 */
export function calleeRow(profile, target, figure) {
  const href = profile.linkTo(target);
  const title = target.key && !href ? `${target.name}\n${profile.page.whyAbsent()}` : target.name;
  return html("a", {class: "item callee", href, title}, html("code", {}, target.name), html("span", {}, figure));
}

/** @param {Edge} edge */
export function evidenceLines(edge) {
  return [
    `Origin: ${edge.origin}, seen ${counted(edge.observed, "time")}`,
    edge.interval ? `90% interval: ${edge.interval.map(exactPercent).join(" to ")}` : "",
    edge.mispredicted === undefined ? "" : `Mispredicted: ${exactPercent(edge.mispredicted)}`,
    `Static estimate: ${exactPercent(edge.estimate)}`,
  ].filter(Boolean);
}
