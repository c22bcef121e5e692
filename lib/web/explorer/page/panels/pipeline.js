import {failureNote, newRequestSignals, waitingNote} from "../../../shared/api.js";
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
const newSignal = newRequestSignals();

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
 * @param {Pipeline} pipeline
 * @returns {Child[]}
 */
function simulation(profile, pipeline) {
  if ("failure" in pipeline) return [html("p", {class: "hint"}, pipeline.failure)];
  const {notes, blocks, instructions} = pipeline;
  const chips = blocks.flatMap((block) => [html("button", {"data-block": block}, blockChip(profile, block)), " "]);
  const meanings = ["D dispatched", "= waiting", "e executing", "E executed", "- waiting to retire", "R retired"];
  const legend = meanings.flatMap((each) => [html("code", {}, ...paintedStages(each[0])), `${each.slice(1)} \u2003`]);
  return [
    section("Simulation", [html("p", {}, ...chips), ...notes.map((note) => html("p", {}, note))]),
    section("Cycles", [html("p", {}, ...legend), cycleChart(instructions)]),
    section("Average waits, in cycles", [waitsTable(instructions)]),
  ];
}

/**
 * An element that fills once the server has answered.
 * @param {Profile} profile
 * @param {number | null} block
 * @param {string} key
 */
function askedSimulation(profile, block, key) {
  const element = html("div");
  const ask = async () => {
    const signal = newSignal();
    element.replaceChildren(html("p", {class: "hint"}, waitingNote()));
    const reply = await profile.page.simulate(key, block, signal).catch((/** @type {Error} */ error) => error);
    if (signal.aborted) return;
    element.replaceChildren();
    populate(
      element, {},
      reply instanceof Error ? [html("p", {class: "hint"}, ...failureNote(reply.message, ask))] :
                               simulation(profile, reply)
    );
  };
  ask();
  return element;
}

/**
 * @param {Profile} profile
 * @param {number | null} block
 * @param {string} key
 * @returns {Child[]}
 */
export function pipelinePanel(profile, block, key) {
  if (profile.page.index.live) return [askedSimulation(profile, block, key)];
  const {pipeline} = profile.data;
  if (pipeline && ("failure" in pipeline || block === null || pipeline.blocks.includes(block)))
    return simulation(profile, pipeline);
  const [subject, option] = block === null ? ["this function", ""] : [`B${block}`, ` --block B${block}`];
  const hint =
    `This file has no simulation of ${subject}. Use cfgprof report NAME --timeline${option}, or cfgprof serve.`;
  const other =
    pipeline && html("button", {class: "retry", "data-block": pipeline.blocks[0]}, "Show the one that it has");
  return [html("p", {class: "hint"}, hint), other && html("p", {class: "hint"}, other)];
}
