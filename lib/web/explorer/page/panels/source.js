import {classes, html, populate} from "../../../shared/dom.js";
import {countText} from "../../../shared/doubt.js";
import {getOrInsert, groupedBy} from "../../../shared/lists.js";
import {baseName, exactPercent} from "../../../shared/wording.js";

import {evidenceLines} from "./parts.js";

/** @typedef {import("../../../shared/dom.js").Child} Child */
/** @typedef {import("../profile.js").Profile} Profile */

/**
 * The hottest block on each line.
 * @param {Profile} profile
 */
function blocksByLine(profile) {
  /** @type {Map<Line | undefined, number>} */
  const blocks = new Map();
  for (const id of profile.hottestFirst) {
    for (const line of linesOf(profile, id)) getOrInsert(blocks, line, () => id);
  }
  return blocks;
}

/**
 * A block's source lines. Inlined code also counts for the line of the call that was inlined.
 * @param {Profile} profile
 * @param {number} block
 */
function linesOf(profile, block) {
  return profile.instructionsOf(block).flatMap((each) => profile.inlineChain(each)).map((each) => profile.lineOf(each));
}

/**
 * @param {Profile} profile
 * @param {number} block
 */
function conditionChip(profile, block) {
  const ways = profile.edgesFrom(block).filter((edge) => edge.way);
  const taken = ways.find((edge) => edge.kind === "taken");
  if (!taken || profile.blocks[block].count === 0) return null;
  const title =
    [`The jump of B${block} is taken ${exactPercent(taken.probability)} of the time`, ...evidenceLines(taken)];
  return html(
    "button", {class: `condition ${taken.origin}`, title: title.join("\n"), "data-block": block},
    ways.map((edge) => `${profile.oddsOf([edge])} to ${edge.way}`).join(" · ")
  );
}

/** @param {Line} line */
function lineCountText({count, countInterval}) {
  return count === null ? "" : countText({count, countInterval});
}

/**
 * @param {Profile} profile
 * @param {number | null} selected
 * @returns {Child[]}
 */
export function sourcePanel(profile, selected) {
  const {lines, files, whyNoSource} = profile.data;
  if (lines.length === 0) return [html("p", {class: "hint"}, whyNoSource || "This function has no line numbers.")];
  const blocks = blocksByLine(profile);
  const marked = new Set(selected === null ? [] : linesOf(profile, selected));
  /** @type {(line: Line, before: Line | undefined) => HTMLElement} */
  const row = (line, before) => {
    const attributes = {
      class: classes("line", marked.has(line) && "selected", before && before.number + 1 < line.number && "after-gap"),
      style: line.count ? profile.heatStyle(line.heat) : undefined,
      "data-block": blocks.get(line),
    };
    return html(
      "div", attributes, html("b", {}, lineCountText(line)), html("span", {}, String(line.number)),
      html("code", {}, line.text, ...line.conditions.map((block) => conditionChip(profile, block)))
    );
  };
  const style = `--count-columns:${lines.reduce((most, line) => Math.max(most, lineCountText(line).length), 6)}`;
  return [...groupedBy(lines, (line) => line.file)].map(([file, own]) => {
    const unread = own.every((line) => line.text === null) && html("p", {}, "The file could not be read.");
    const heading = html("h2", {title: files[file]}, baseName(files[file]));
    return populate(
      html("section", {class: "file", style}, heading, unread), {}, own.map((line, i) => row(line, own[i - 1]))
    );
  });
}
