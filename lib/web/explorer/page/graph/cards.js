// Draws the nodes of a graph: a card for a block, and a pill for a fold or for a target outside the function.

import {classes, populate, svg} from "../../../shared/dom.js";
import {countInFull, countText} from "../../../shared/doubt.js";
import {sumOf} from "../../../shared/lists.js";
import {counted, grouped, percent, shortened} from "../../../shared/wording.js";

import {NOTABLE_SHARE} from "./drawing.js";

/** @typedef {import("../../../shared/dom.js").Attributes} Attributes */
/** @typedef {import("../layout/layout.js").Box} Box */
/** @typedef {import("../profile.js").Profile} Profile */
/** @typedef {import("./drawing.js").GraphNode} GraphNode */

export const CARD_FONT = "12px ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace";
const CARD_PADDING = 8;
const LINE_HEIGHT = 16;
const HEADING_HEIGHT = 22;
const BRIEF_COLUMNS = 20;
export const CARD_COLUMNS = 46;
const MAX_CARD_LINES = 12;
const MAX_INFREQUENT_CARD_LINES = 5;

/** @typedef {"brief" | "code" | "source"} Detail */
/** @typedef {{text: string, quiet?: boolean, link?: string}} CardLine */
/** @typedef {{box: Box, element: SVGElement}} Card */

const TEXT_MEASURER = document.createElement("canvas").getContext("2d");
if (TEXT_MEASURER) TEXT_MEASURER.font = CARD_FONT;

/** @param {string} text */
function widthOf(text) {
  return Math.ceil(TEXT_MEASURER?.measureText(text).width ?? 8 * text.length);
}

/**
 * A function with no symbol is shortened in the middle, since only the address at its end tells it apart.
 * @param {Profile} profile
 * @param {Target} callee
 * @returns {CardLine}
 */
function calleeLine(profile, callee) {
  return {text: `→ ${callee.name.replace(/^(.{7}).{2,}(\+0x\w+)$/, "$1…$2")}`, link: profile.linkTo(callee)};
}

/**
 * In a graph, "jne B7" and "call free" are easier to follow than addresses.
 * @param {Profile} profile
 * @param {number} block
 * @returns {CardLine[]}
 */
function codeLines(profile, block) {
  const jump = profile.edgesFrom(block).find((edge) => edge.kind === "taken" || edge.kind === "jump");
  return profile.instructionsOf(block).map((instruction, i, all) => {
    const text = profile.data.code[instruction] ?? "";
    const call = profile.callAt.get(instruction);
    const target = call?.targets[0];
    if (call && target) {
      const verb = call.indirect ? `${text.split("  #")[0]} →` : text.split(" ")[0];
      return {text: `${verb} ${target.name}`, link: profile.linkTo(target)};
    }
    const isJump = jump && jump.to !== null && i === all.length - 1;
    return {text: isJump ? text.replace(/ 0x.*/, ` B${jump.to}`) : text.replace(/ 0x[0-9a-f]+ <(.*)>$/, " $1")};
  });
}

/**
 * @param {Profile} profile
 * @param {number} block
 * @returns {CardLine[]}
 */
function sourceLines(profile, block) {
  const lines = profile.positionsIn(block).map((position) => {
    const text = profile.lineOf(position)?.text?.trim();
    return text ? {text: `${position.line}  ${text}`} : {text: profile.placeOf(position), quiet: true};
  });
  const calls = profile.calleesOf(block).map((callee) => calleeLine(profile, callee));
  return lines.length > 0 ? [...lines, ...calls] : [];
}

/**
 * The most informative line: the block's hottest callee, else its source position, else its last real instruction.
 * @param {Profile} profile
 * @param {number} block
 * @returns {CardLine[]}
 */
export function briefLines(profile, block) {
  const [callee] = profile.calleesOf(block);
  if (callee) return [calleeLine(profile, callee)];
  const [position] = profile.positionsIn(block);
  if (position) return [{text: profile.placeOf(position)}];
  const code = codeLines(profile, block).reverse();
  return [code.find(({text}) => !/^(nop|[\w.]+ B\d+$)/.test(text)) ?? code[0] ?? {text: ""}];
}

/**
 * @param {Profile} profile
 * @param {GraphNode} node
 * @param {Detail} detail
 */
function cardLines(profile, {block, undrawn}, detail) {
  let lines = {brief: briefLines, code: codeLines, source: sourceLines}[detail](profile, block);
  if (lines.length === 0) lines = codeLines(profile, block);
  const maxLines = profile.blocks[block].infrequent ? MAX_INFREQUENT_CARD_LINES : MAX_CARD_LINES;
  if (lines.length > maxLines) {
    lines.splice(
      maxLines >> 1, lines.length - maxLines + 1, {text: `… ${lines.length - maxLines + 1} more`, quiet: true}
    );
  }
  const missing = sumOf(undrawn, (edge) => edge.probability);
  if (undrawn.length > 0 && (detail !== "brief" || missing >= NOTABLE_SHARE)) {
    lines.push({text: `+${counted(undrawn.length, "edge")}, ${percent(missing)}`, quiet: true});
  }
  return lines.map(
    (line) => ({...line, text: shortened(line.text, detail === "brief" ? BRIEF_COLUMNS : CARD_COLUMNS)})
  );
}

/**
 * The value of the switch that most often leads to the block, if one does.
 * @param {Profile} profile
 * @param {number} block
 */
function caseTitle(profile, block) {
  const edge = profile.edgesTo(block).find((each) => each.firstCase !== undefined);
  return edge && `case ${edge.firstCase}${edge.cases > 1 ? ", …" : ""}`;
}

/**
 * @param {Profile} profile
 * @param {GraphNode} node
 * @param {Detail} detail
 * @returns {Card}
 */
function blockCard(profile, node, detail) {
  const block = profile.blocks[node.block];
  const isEntry = node.block === profile.data.entry;
  const lines = cardLines(profile, node, detail);
  const {time} = block;
  const showsTime = block.samples > (detail === "brief" ? NOTABLE_SHARE * profile.samples : 0);
  const title =
    classes(node.name, caseTitle(profile, node.block), isEntry && "entry", block.exits && !isEntry && "exit");
  const numbers = `×${countText(block)}${showsTime ? ` · ${time} ${profile.page.measure()}` : ""}`;
  const width = 2 * CARD_PADDING + Math.max(widthOf(`${title}  ${numbers}`), ...lines.map(({text}) => widthOf(text)));
  const height = HEADING_HEIGHT + LINE_HEIGHT * lines.length + 7;
  const tooltip = [
    `${node.name} at 0x${block.start}`, block.roles, `Count ${countInFull(block)}`,
    time && `${time} of the ${profile.page.measure()}`
  ];

  const element = svg("g", {
    id: node.id,
    class: classes("node block", block.coldPart && "cold-part"),
    style: profile.heatStyle(block.heat),
    "data-block": node.block,
  });
  populate(element, {}, [
    svg("title", {}, tooltip.filter(Boolean).join("\n")),
    svg("rect", {class: "card", width, height, rx: 6}),
    svg("rect", {class: "tint", width, height, rx: 6}),
    svg("path", {class: "heading", d: `M0 ${HEADING_HEIGHT}V6Q0 0 6 0H${width - 6}q6 0 6 6V${HEADING_HEIGHT}Z`}),
    svg("text", {class: "title", x: CARD_PADDING, y: 15}, title),
    svg("text", {class: "numbers", x: width - CARD_PADDING, y: 15}, numbers),
    ...lines.map(({text, quiet, link}, i) => {
      const y = HEADING_HEIGHT + LINE_HEIGHT * (i + 1) - 1;
      const line = svg("text", {class: quiet ? "quiet" : undefined, x: CARD_PADDING, y}, text);
      return link ? svg("a", {href: link, tabindex: -1}, line) : line;
    }),
    svg("rect", {class: "ring", x: -3, y: -3, width: width + 6, height: height + 6, rx: 9}),
  ]);
  return {box: {x: 0, y: 0, width, height}, element};
}

/**
 * @param {string} text
 * @param {string} tooltip
 * @param {Attributes} attributes
 * @param {string} [link]
 * @returns {Card}
 */
function pill(text, tooltip, attributes, link) {
  const box = {x: 0, y: 0, width: widthOf(text) + 2 * CARD_PADDING, height: HEADING_HEIGHT};
  const shape = {width: box.width, height: box.height, rx: box.height / 2};
  const label = svg("text", {x: CARD_PADDING, y: 15}, text);
  const element = svg(
    "g", attributes, svg("title", {}, tooltip), svg("rect", {class: "card", ...shape}),
    svg("rect", {class: "tint", ...shape}), link ? svg("a", {href: link, tabindex: -1}, label) : label
  );
  return {box, element};
}

/**
 * @param {Profile} profile
 * @param {GraphNode} node
 * @param {Detail} detail
 * @returns {Card}
 */
export function cardFor(profile, node, detail) {
  if (node.kind === "block") return blockCard(profile, node, detail);
  if (node.kind === "outside") {
    const callee = profile.calleesOf(node.block).find((target) => node.name.startsWith(target.name));
    return pill(shortened(node.name, CARD_COLUMNS), node.name, {class: "node outside"}, profile.linkTo(callee));
  }
  const members = node.members.map((id) => profile.blocks[id]);
  const samples = sumOf(members, (block) => block.samples);
  const tooltip = [
    `${counted(members.length, "folded block")}; click to unfold`,
    `Hottest count ${countInFull(members[0])}`,
    samples > 0 && `${grouped(samples)} of the function's ${counted(profile.samples, "sample")}`,
  ];
  const attributes =
    {id: node.id, class: "node fold", style: profile.heatStyle(members[0].heat), "data-unfold": node.id};
  return pill(`+${grouped(members.length)}`, tooltip.filter(Boolean).join("\n"), attributes);
}
