import {populate, svg} from "../../../shared/dom.js";
import {countInFull, countText, isWellKnown, totalOf} from "../../../shared/doubt.js";
import {groupedBy, maxBy, sumOf} from "../../../shared/lists.js";
import {counted, exactPercent} from "../../../shared/wording.js";
import {layOut} from "../layout/layout.js";
import {evidenceLines} from "../panels/parts.js";

import {CARD_FONT, cardFor} from "./cards.js";

/** @typedef {import("../layout/layout.js").Box} Box */
/** @typedef {import("../layout/layout.js").LayoutNode} LayoutNode */
/** @typedef {import("../layout/layout.js").Point} Point */
/** @typedef {import("../layout/layout.js").Wire} Wire */
/** @typedef {import("../profile.js").Profile} Profile */
/** @typedef {import("./cards.js").Detail} Detail */
/** @typedef {import("./drawing.js").Arrow} Arrow */
/** @typedef {import("./drawing.js").Drawing} Drawing */
/** @typedef {import("./drawing.js").GraphNode} GraphNode */

const CORNER_RADIUS = 9;
const HEAD_LENGTH = 7;

/**
 * A path through the points, with round corners.
 * @param {Point[]} points
 */
function roundedPath(points) {
  /** @type {(corner: Point, other: Point) => string} */
  const towards = (corner, other) => {
    const share = Math.min(CORNER_RADIUS / (Math.hypot(other.x - corner.x, other.y - corner.y) || 1), 0.5);
    return `${(corner.x + (other.x - corner.x) * share).toFixed(1)} ${
      (corner.y + (other.y - corner.y) * share).toFixed(1)}`;
  };
  const steps = points.map((point, i) => {
    const at = towards(point, point);
    if (i === 0 || i === points.length - 1) return (i === 0 ? "M" : "L") + at;
    return `L${towards(point, points[i - 1])}Q${at} ${towards(point, points[i + 1])}`;
  });
  return steps.join("");
}

/** @param {Arrow} arrow */
function arrowTooltip({from, to, edges, probability}) {
  const what = edges.length > 1 ? counted(edges.length, "edge") : edges[0].casesText ?? edges[0].kind;
  return [
    `${from.name} -> ${to.name}`,
    ...from.kind === "block" ? [`Probability ${exactPercent(Math.min(probability, 1))}`] : [],
    `Count ${countInFull(totalOf(edges))} (${what})`,
    ...edges.length === 1 && from.kind === "block" ? evidenceLines(edges[0]) : [],
  ].join("\n");
}

/**
 * A loop is outlined if the picture shows a back edge to its header. A threaded interpreter is a nest of hundreds of
 * irreducible loops, whose order means nothing, so of those only the outermost is.
 * @param {Profile} profile
 * @param {Drawing} drawing
 */
function outlinedLoops(profile, {arrows}) {
  const {loops} = profile.data;
  return new Set(arrows.filter(({to}) => to.kind === "block").flatMap(({to, edges}) => {
    const around = profile.loopsAround(to.block);
    return around.filter((loop) => {
      const isNestedIrreducible = loops[loop].irreducible && around.find((each) => loops[each].irreducible) !== loop;
      return loops[loop].header === to.block && !isNestedIrreducible &&
        edges.some(({from}) => profile.loopsAround(from).includes(loop));
    });
  }));
}

/** A function's graph, laid out and drawn. */
export class Picture {
  /**
   * @param {Profile} profile
   * @param {Drawing} drawing
   * @param {Detail} detail
   */
  constructor(profile, drawing, detail) {
    this.profile = profile;
    this.drawing = drawing;
    this.detail = detail;
    this.cards = new Map(drawing.nodes.map((node) => [node.id, cardFor(profile, node, detail)]));
    this.path = profile.hottestPath();
    this.outlined = outlinedLoops(profile, drawing);
    const nodes = Object.fromEntries(drawing.nodes.map((node) => [node.id, this.layoutNodeFor(node)]));
    const leaving = groupedBy(drawing.arrows, (arrow) => arrow.from);
    const wires = drawing.arrows.map((arrow) => ({
                                       from: nodes[arrow.from.id],
                                       to: nodes[arrow.to.id],
                                       weight: this.weightOf(arrow),
                                       sharesTrunk: (leaving.get(arrow.from) ?? []).length > 2,
                                       points: [],
                                     }));
    const {width, height, outlines} = layOut(Object.values(nodes), wires);
    this.outlines = outlines;
    this.width = width;
    this.height = height;

    for (const {box, element} of this.cards.values()) populate(element, {transform: `translate(${box.x} ${box.y})`});
    const siblings = groupedBy(wires, (wire) => wire.from);
    // The hottest are drawn last, and so on top where wires run together.
    this.arrows = drawing.arrows.map((arrow, i) => {
      return {arrow, wire: wires[i], ...this.drawArrow(arrow, wires[i], siblings.get(wires[i].from) ?? [])};
    });
    this.arrows.reverse();
    this.element = populate(svg("g", {style: `font:${CARD_FONT}`}), {}, [
      ...[...outlines].map(([loop, box]) => this.drawLoop(loop, box)),
      ...this.arrows.map(({glow}) => glow),
      ...this.arrows.map(({line}) => line),
      ...this.arrows.map(({label}) => label),
      ...[...this.cards.values()].map(({element}) => element),
    ]);
  }

  /** @param {string} id @returns {Box} */
  boxOf(id) {
    return this.cards.get(id)?.box ?? {x: 0, y: 0, width: 0, height: 0};
  }

  /** @param {GraphNode} node @returns {LayoutNode} */
  layoutNodeFor(node) {
    const {blocks, loops, entry} = this.profile.data;
    const around = this.profile.loopsAround(node.block).filter((loop) => this.outlined.has(loop));
    const leader = around.length > 0 ? loops[around[around.length - 1]].header : entry;
    return {
      box: this.boxOf(node.id),
      weight: blocks[node.members[0] ?? node.block].count,
      loops: around,
      isHeader: node.kind === "block" && node.block === leader,
    };
  }

  /** @param {Arrow} arrow */
  weightOf({edges, probability, to}) {
    if (edges.some((edge) => this.path.has(edge))) return 30;
    return 1 + (to.kind === "block" ? Math.min(probability, 1) * edges[0].heat / 10 : 0);
  }

  /** @param {number} loop @param {Box} box */
  drawLoop(loop, box) {
    const {trips} = this.profile.data.loops[loop];
    const rounds = trips && ` · ${trips}`;
    return svg(
      "g", {class: "loop"}, svg("rect", {...box, rx: 12}),
      svg("text", {x: box.x + 10, y: box.y + 14}, `loop ${loop + 1}${rounds}`)
    );
  }

  /**
   * @param {Arrow} arrow
   * @param {Wire} wire
   * @param {Wire[]} siblings all the wires that leave the same node
   */
  drawArrow(arrow, {points, sharesTrunk}, siblings) {
    const [edge] = arrow.edges;
    const [start, end] = [points[0], points[points.length - 1]];
    const d = roundedPath([...points.slice(0, -1), {x: end.x, y: end.y - HEAD_LENGTH}]);
    const probability = arrow.from.kind === "block" ? Math.min(arrow.probability, 1) : 0;
    const tooltip = arrowTooltip(arrow);
    const {block} = arrow.from.kind === "block" ? arrow.from : arrow.to;  // which a click selects
    const style = `--warmth:${Math.round(100 * (edge.heat / 99) ** 3)}%`;
    const line = svg(
      "g", {class: `edge ${edge.origin}`, style, "data-block": block}, svg("title", {}, tooltip),
      svg("path", {class: "grip", d}), svg("path", {d, "stroke-width": (1 + probability).toFixed(2)}),
      svg("path", {class: "head", d: `M${end.x} ${end.y - 0.5}l-3.6 ${- HEAD_LENGTH}h7.2Z`}),
      edge.kind === "taken" && arrow.from.kind === "block" && svg("circle", {cx: start.x, cy: start.y + 3, r: 3})
    );
    const glow = arrow.edges.some((each) => this.path.has(each)) && svg("path", {class: "glow", d});

    const {weights} = this.profile.page.index;
    const isChoice = arrow.from.kind === "block" && this.profile.edgesFrom(edge.from).length > 1;
    const at = sharesTrunk ? {x: end.x + 7, y: end.y - 8} : {x: start.x + 7, y: start.y + 13};
    const onLeft = !sharesTrunk && siblings.some((sibling) => sibling.points[0].x > start.x);
    const place = onLeft ? {x: start.x - 7, y: at.y, "text-anchor": "end"} : at;
    const total = totalOf(arrow.edges);
    const text =
      weights ? `W:${isWellKnown(total) ? total.count : countText(total)}` : this.profile.oddsOf(arrow.edges);
    // Where several trunks end at one node, only the hottest has room for a label.
    const isHidden = sharesTrunk &&
      this.drawing.arrows.find(({to, edges}) => to === arrow.to && edges[0].kind === edge.kind) !== arrow;
    const label = (isChoice || weights) && !isHidden &&
      svg("text", {class: "label", ...place, "data-block": block}, text, svg("title", {}, tooltip));
    return {line, glow, label};
  }

  /**
   * Marks a block and its arrows.
   * @param {number | null} block
   */
  select(block) {
    const id = `B${block}`;
    this.element.classList.toggle("selecting", block !== null);
    for (const [each, {element}] of this.cards) element.classList.toggle("selected", each === id);
    for (const {arrow, line} of this.arrows)
      line.classList.toggle("selected", arrow.from.id === id || arrow.to.id === id);
  }

  /**
   * Where to centre a window so that it holds the hottest block, and as much other heat as it can.
   * @param {number} width
   * @param {number} height
   * @returns {Point}
   */
  hottestRegion(width, height) {
    const blocks = this.drawing.nodes.filter((node) => node.kind === "block").map((node) => {
      const {count} = this.profile.blocks[node.block];
      return {...this.boxOf(node.id), count};
    });
    const hottest = maxBy(blocks, (block) => block.count) ?? blocks[0];
    const shifts = [0, -0.1, 0.1, -0.2, 0.2, -0.3, 0.3, -0.42, 0.42];
    const centres =
      shifts.flatMap((down) => shifts.map((right) => ({
                                            x: hottest.x + hottest.width / 2 + right * (width - hottest.width),
                                            y: hottest.y + hottest.height / 2 + down * (height - hottest.height),
                                          })));
    /** @type {(centre: Point, box: Box) => boolean} */
    const holds = (centre, box) => Math.abs(box.x + box.width / 2 - centre.x) <= (width - box.width) / 2 &&
      Math.abs(box.y + box.height / 2 - centre.y) <= (height - box.height) / 2;
    return maxBy(centres, (centre) => sumOf(blocks, (block) => holds(centre, block) ? block.count : 0)) ?? hottest;
  }

  /** A rectangle for each block, for the minimap. */
  minimapShapes() {
    return this.drawing.nodes.filter((node) => node.kind === "block").map((node) => {
      return svg(
        "rect", {...this.boxOf(node.id), rx: 8, style: this.profile.heatStyle(this.profile.blocks[node.block].heat)}
      );
    });
  }
}
