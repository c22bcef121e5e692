import {html} from "../../../shared/dom.js";
import {countInFull, countText} from "../../../shared/doubt.js";
import {counted, grouped} from "../../../shared/wording.js";

import {blockChip, calleeRow, evidenceLines, findingRow, section} from "./parts.js";

/** @typedef {import("../../../shared/dom.js").Child} Child */
/** @typedef {import("../profile.js").Profile} Profile */

const MAX_LISTED_EDGES = 200;
const MAX_LISTED_INSTRUCTIONS = 2000;

/**
 * The probability as a bar, with its interval as a whisker and the static estimate as a tick.
 * @param {Edge} edge
 */
function probabilityBar({probability, interval, estimate}) {
  return html(
    "div", {class: "bar"}, html("i", {class: "value", style: `width:${100 * probability}%`}),
    interval && html("i", {class: "interval", style: `left:${100 * interval[0]}%;right:${100 - 100 * interval[1]}%`}),
    html("i", {class: "estimate", style: `left:${100 * estimate}%`})
  );
}

/**
 * @param {Profile} profile
 * @param {Edge} edge
 */
function outgoingEdgeRow(profile, edge) {
  const kind = edge.casesText ?? (edge.way?.includes("line") ? `${edge.kind} to ${edge.way}` : edge.kind);
  return html(
    "button", {class: "item way", "data-block": edge.to ?? undefined},
    edge.to === null ? html("code", {}, edge.outside) : blockChip(profile, edge.to),
    html("span", {}, `${kind}, ×${countText(edge)}`), html("strong", {}, profile.oddsOf([edge])), probabilityBar(edge),
    html("small", {}, evidenceLines(edge).join("\n"))
  );
}

/**
 * @param {Profile} profile
 * @param {Edge} edge
 */
function incomingEdgeRow(profile, edge) {
  const {from, kind, casesText = kind, origin} = edge;
  return html(
    "button", {class: "item way", "data-block": from}, blockChip(profile, from),
    html("span", {}, `${casesText}, ${origin}`), html("span", {}, `×${countText(edge)}`)
  );
}

/**
 * @param {Profile} profile
 * @param {Position[]} chain
 */
function sourceHeading(profile, [position, ...callers]) {
  const inlined = callers.map((caller, i) => {
    return html("small", {}, `${[position, ...callers][i].name} inlined at ${profile.placeOf(caller)}`);
  });
  return html(
    "div", {class: "from-source", title: profile.data.files[position.file]},
    html("span", {}, profile.placeOf(position)), html("code", {}, profile.lineOf(position)?.text?.trim()), ...inlined
  );
}

/**
 * Instructions under the source lines that they come from.
 * @param {Profile} profile
 * @param {number} block
 */
function listing(profile, block) {
  const rows = [];
  let address = BigInt(`0x${profile.blocks[block].start}`);
  let place = "";
  const instructions = profile.instructionsOf(block);
  for (const instruction of instructions.slice(0, MAX_LISTED_INSTRUCTIONS)) {
    const chain = profile.inlineChain(instruction);
    const here = chain.map((position) => profile.placeOf(position)).join();
    if (here && here !== place) rows.push(sourceHeading(profile, chain));
    place = here;
    const href = profile.linkTo(profile.callAt.get(instruction)?.targets[0]);
    const text = html(href ? "a" : "code", {href}, profile.data.code[instruction]);
    rows.push(html("div", {class: "instruction"}, html("span", {}, address.toString(16)), text));
    address += BigInt(profile.data.lengths[instruction]);
  }
  const rest = instructions.length - MAX_LISTED_INSTRUCTIONS;
  return rest > 0 ? [...rows, html("p", {}, `… ${counted(rest, "more instruction")}`)] : rows;
}

/**
 * @param {Profile} profile
 * @param {number | null} id
 * @returns {Child[]}
 */
export function blockPanel(profile, id) {
  if (id === null) return [html("p", {class: "hint"}, "Click a block, or press n, to see its code and its edges.")];
  const block = profile.blocks[id];
  /** @type {(value: string, caption: string, title: string) => HTMLElement} */
  const figure = (value, caption, title) => html("div", {title}, html("strong", {}, value), html("small", {}, caption));
  const callees = (profile.calling.get(id) ?? []).flatMap((call) => call.targets.map((target) => {
    return calleeRow(profile, target, `${call.indirect ? `${target.share}, ` : ""}×${countText(target)}`);
  }));
  /** @type {(title: string, edges: Edge[], row: (profile: Profile, edge: Edge) => Child) => Child} */
  const edgeSection = (title, edges, row) => {
    const part = edges.length > MAX_LISTED_EDGES ? `, the hottest ${MAX_LISTED_EDGES} of ${grouped(edges.length)}` : "";
    return section(title + part, edges.slice(0, MAX_LISTED_EDGES).map((edge) => row(profile, edge)), 4);
  };
  return [
    html(
      "header", {}, blockChip(profile, id),
      [`0x${block.start}`, block.roles, block.infrequent ? "infrequent" : ""].filter(Boolean).join(", ")
    ),
    html(
      "div", {class: "figures"}, figure(countText(block), "executions", countInFull(block)),
      figure(block.time ?? "–", `of the ${profile.page.measure()}`, "Its share of the function's samples"),
      figure(grouped(block.samples), "samples", "The samples taken in this block")
    ),
    section(
      "Findings", profile.data.findings.filter((each) => each.block === id).map((each) => findingRow(profile, each))
    ),
    edgeSection("Outgoing edges", profile.edgesFrom(id), outgoingEdgeRow),
    block.simulatedMisses !== undefined &&
      html("p", {}, `A simulated predictor misses this jump ${(100 * block.simulatedMisses).toFixed(0)}% of the time.`),
    section("Calls", callees, 6),
    section("Instructions", listing(profile, id)),
    edgeSection("Incoming edges", profile.edgesTo(id), incomingEdgeRow),
  ];
}
