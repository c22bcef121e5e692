import {probabilityText} from "../../shared/doubt.js";
import {groupedBy, sortedDescending, sumOf} from "../../shared/lists.js";
import {baseName, percent} from "../../shared/wording.js";

import {functionLink} from "./link.js";

/** @typedef {import("./data.js").PageData} PageData */

/** One function's data, with the look-ups that the views share. */
export class Profile {
  /**
   * @param {FunctionData} data
   * @param {PageData} page
   */
  constructor(data, page) {
    this.data = data;
    this.page = page;
    this.blocks = data.blocks;
    this.samples = sumOf(data.blocks, (block) => block.samples);
    this.hottestFirst = sortedDescending([...data.blocks.keys()], (id) => data.blocks[id].count);
    const edges = sortedDescending(data.edges, (edge) => edge.count);
    this.leaving = groupedBy(edges, (edge) => edge.from);
    this.entering = groupedBy(edges, (edge) => edge.to);
    this.calling = groupedBy(data.calls, (call) => call.block);
    this.callAt = new Map(data.calls.map((call) => [call.instruction, call]));
    this.treeEdgeTo = new Map(edges.filter((edge) => edge.inTree).map((edge) => [edge.to, edge]));
    this.lineAt = new Map(data.lines.map((line) => [`${line.file}:${line.number}`, line]));
  }

  /** @param {number} block @returns {Edge[]} hottest first */
  edgesFrom(block) {
    return this.leaving.get(block) ?? [];
  }

  /** @param {number} block @returns {Edge[]} hottest first */
  edgesTo(block) {
    return this.entering.get(block) ?? [];
  }

  /** @param {number} block @returns {number[]} outermost first */
  loopsAround(block) {
    const around = [];
    for (let loop = this.blocks[block].loop; loop !== null; loop = this.data.loops[loop].parent) around.push(loop);
    return around.reverse();
  }

  /** @param {number} block */
  instructionsOf(block) {
    const {first, size} = this.blocks[block];
    return Array.from({length: size}, (_, i) => first + i);
  }

  /** @param {number} block @returns {Target[]} hottest first */
  calleesOf(block) {
    return sortedDescending((this.calling.get(block) ?? []).flatMap((call) => call.targets), (target) => target.count);
  }

  /** @param {Edge[]} edges some or all of one block's @returns {string} the probability that one of them is followed */
  oddsOf(edges) {
    const probability = Math.min(sumOf(edges, (edge) => edge.probability), 1);
    if (edges.length > 1 && edges.length === this.edgesFrom(edges[0].from).length) return percent(probability);
    /** @type {(end: number) => number} */
    const sumOfEnds = (end) => sumOf(edges, (edge) => edge.interval?.[end] ?? (edge.isGuess ? end : edge.probability));
    return probabilityText(probability, [sumOfEnds(0), Math.min(sumOfEnds(1), 1)]);
  }

  /** @param {number} heat @returns {string} a style that gives an element its colours */
  heatStyle(heat) {
    const {fill, ink} = this.page.index.palette[heat];
    return `--heat:${fill};--on-heat:${ink}`;
  }

  /** @param {Target | undefined} target */
  linkTo(target) {
    return target?.key && this.page.has(target.key) ? functionLink(target.key) : undefined;
  }

  /** @param {number} instruction @returns {Position[]} its place in the source, then the calls that were inlined */
  inlineChain(instruction) {
    const chain = [];
    for (let at = this.data.positionOf[instruction] ?? null; at !== null; at = this.data.positions[at].inlinedAt) {
      chain.push(this.data.positions[at]);
    }
    return chain.filter((position) => position.line > 0);
  }

  /** @param {Position} position */
  lineOf(position) {
    return this.lineAt.get(`${position.file}:${position.line}`);
  }

  /** @param {Position} position */
  placeOf(position) {
    return `${baseName(this.data.files[position.file])}:${position.line}`;
  }

  /** @param {number} block @returns {Position[]} one for each of its lines, in the order in which they first run */
  positionsIn(block) {
    const positions = this.instructionsOf(block).flatMap((instruction) => this.inlineChain(instruction).slice(0, 1));
    return [...groupedBy(positions, (each) => `${each.file}:${each.line}`).values()].map(([first]) => first);
  }

  /** The edges from the entry to the hottest block, then the hottest edges until the path exits or closes a loop. */
  hottestPath() {
    /** @type {Set<Edge>} */
    const path = new Set();
    const hottest = this.hottestFirst[0];
    for (let edge = this.treeEdgeTo.get(hottest); edge; edge = this.treeEdgeTo.get(edge.from)) path.add(edge);
    const passed = new Set();
    for (let edge = this.edgesFrom(hottest)[0]; edge && edge.count > 0; edge = this.edgesFrom(edge.to)[0]) {
      path.add(edge);
      passed.add(edge.from);
      if (edge.to === null || passed.has(edge.to)) break;
    }
    return path;
  }
}
