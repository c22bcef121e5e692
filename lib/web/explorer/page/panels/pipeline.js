import {html, populate} from "../../../shared/dom.js";
import {shortened} from "../../../shared/wording.js";
import {CARD_COLUMNS} from "../graph/cards.js";

import {blockChip, section} from "./parts.js";

/** @typedef {import("../../../shared/dom.js").Child} Child */
/** @typedef {import("../profile.js").Profile} Profile */

/** @type {Record<string, string | undefined>} */
const STAGES = {
  D: "dispatched",
  "=": "waiting",
  e: "running",
  E: "running",
  "-": "done",
  R: "retired"
};
const PIPELINE_COLUMNS = 26;

/** @param {string} row */
function paintedStages(row) {
  return (row.match(/=+|[eE]+|-+|[ .]+|./g) ?? []).map((run) => {
    return STAGES[run[0]] ? html("span", {class: `stage-${STAGES[run[0]]}`}, run) : run;
  });
}

/** @param {SimulatedInstruction[]} timeline */
function cycleChart(timeline) {
  const cycles = Array.from(timeline[0].rows[0], (_, cycle) => cycle);
  const tens = cycles.filter((cycle) => cycle % 10 === 0).map((cycle) => String(cycle).padEnd(10)).join("");
  const ruler = html("tr", {}, html("td"), html("td", {}, `${tens}\n${cycles.map((cycle) => cycle % 10).join("")}`));
  const rows = timeline[0].rows.flatMap((_, iteration) => timeline.map(({text, rows: own}, index) => {
    const label = `[${iteration},${index}]`.padEnd(8) + shortened(text, PIPELINE_COLUMNS);
    const stages = populate(html("td"), {}, paintedStages(own[iteration]));
    return html("tr", {class: index === 0 ? "first" : undefined}, html("td", {title: text}, label), stages);
  }));
  return html("div", {class: "cycles"}, populate(html("table"), {}, [ruler, ...rows]));
}

/** @param {SimulatedInstruction[]} timeline */
function waitsTable(timeline) {
  const titles = ["Instruction", "In queue", "While ready", "Until retired"].map((title) => html("th", {}, title));
  const rows = timeline.map(({text, waits}) => {
    const cells = [shortened(text, CARD_COLUMNS), ...waits.map((wait) => wait.toFixed(1))];
    return html("tr", {}, ...cells.map((cell) => html("td", {}, cell)));
  });
  return populate(html("table", {class: "waits"}), {}, [html("tr", {}, ...titles), ...rows]);
}

/**
 * @param {Profile} profile
 * @returns {Child[]}
 */
export function pipelinePanel(profile) {
  const {timeline, timelineNotes = [], timelineBlocks = [], whyNoTimeline} = profile.data;
  if (!timeline) {
    const untried =
      "This file has no simulation of this function. Use cfgprof report NAME --timeline, or cfgprof serve.";
    return [html("p", {class: "hint"}, whyNoTimeline || untried)];
  }
  const blocks =
    timelineBlocks.flatMap((block) => [html("button", {"data-block": block}, blockChip(profile, block)), " "]);
  const meanings = ["D dispatched", "= waiting", "e executing", "E executed", "- waiting to retire", "R retired"];
  const legend = meanings.flatMap((each) => [html("code", {}, ...paintedStages(each[0])), `${each.slice(1)} \u2003`]);
  return [
    section("Simulation", [html("p", {}, ...blocks), ...timelineNotes.map((note) => html("p", {}, note))]),
    section("Cycles", [html("p", {}, ...legend), cycleChart(timeline)]),
    section("Average waits, in cycles", [waitsTable(timeline)]),
  ];
}
