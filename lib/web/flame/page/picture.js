import {classes, html, populate, svg} from "../../shared/dom.js";
import {getOrInsert, sortedDescending} from "../../shared/lists.js";

import {hashOf} from "./link.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./tree.js").Frame} Frame */

const ROW_HEIGHT = 20;
/** Narrower frames have no label, and are drawn together as a few paths, which is much faster than an element each. */
const MIN_LABELLED_WIDTH = 22;
/** In a narrower frame the name would leave no room to click for zooming. */
const MIN_LINKED_WIDTH = 56;
const TONES = 3;
const SHADES = 3;

/**
 * Numbers the binaries by their own time, so that the hottest few differ in colour.
 * @param {FlameData} data
 */
function tonesOf(data) {
  /** @type {Map<string, number>} */
  const times = new Map();
  data.function.forEach((index, frame) => {
    const {kind, binary} = data.functions[index];
    if (kind === "code") times.set(binary, (times.get(binary) ?? 0) + data.self[frame]);
  });
  const ranked = sortedDescending([...times], ([, time]) => time);
  return new Map(ranked.map(([binary], rank) => [binary, Math.min(rank, TONES - 1)]));
}

/** Draws rows of boxes, and finds the box at a point. */
export class Picture {
  /**
   * @param {HTMLElement} element
   * @param {FlameData} data
   * @param {(callee: FlameFunction) => string | undefined} linkTo
   */
  constructor(element, data, linkTo) {
    this.element = element;
    this.data = data;
    this.linkTo = linkTo;
    this.tones = tonesOf(data);
    /** @type {Box[][]} */
    this.rows = [];
    this.cursor = html("i", {class: "cursor"});
  }

  /** @param {Frame} frame */
  colourOf({callee, index}) {
    const {changes} = this.data;
    if (changes) {
      const direction = changes.after[index] > changes.baseline * changes.before[index] ? "rise" : "fall";
      return changes.step[index] === 0 ? "same" : `${direction} step${changes.step[index]}`;
    }
    if (callee === this.data.functions[0]) return "same";
    const tone = callee.kind === "code" && `tone${this.tones.get(callee.binary)}`;
    return classes(callee.kind, tone, `shade${hashOf(callee.name) % SHADES}`);
  }

  /**
   * @param {Box} box
   * @param {number} row
   * @param {string} look
   */
  labelled({frame: {callee}, left, width}, row, look) {
    const href = width >= MIN_LINKED_WIDTH ? this.linkTo(callee) : undefined;
    return html(
      "div", {class: `frame ${look}`, style: `left:${left}px;top:${row * ROW_HEIGHT}px;width:${width - 1}px`},
      html(href ? "a" : "span", {href, tabindex: href && -1}, callee.brief ?? callee.name), href && html("i")
    );
  }

  /**
   * @param {Box[][]} rows
   * @param {Set<FlameFunction> | null} matches of the search
   * @param {Frame | null} focus
   */
  draw(rows, matches, focus) {
    this.rows = rows;
    /** @type {Map<string, string[]>} */
    const slivers = new Map();
    /** @type {HTMLElement[]} */
    const labelled = [];
    rows.forEach((boxes, row) => {
      for (const box of boxes) {
        const {callee} = box.frame;
        const look = classes(
          this.colourOf(box.frame), callee.isInlined && "inlined", box.isOuter && "outer",
          box.frame === focus && "focus", matches !== null && (matches.has(callee) ? "match" : "faded")
        );
        if (box.width >= MIN_LABELLED_WIDTH) {
          labelled.push(this.labelled(box, row, look));
        } else {
          const width = (Math.max(box.width - 1, 0.6)).toFixed(1);
          const outline = `M${box.left.toFixed(1)} ${row * ROW_HEIGHT}h${width}v${ROW_HEIGHT - 1}h-${width}z`;
          getOrInsert(slivers, look, () => []).push(outline);
        }
      }
    });
    const paths = [...slivers].map(([look, outlines]) => svg("path", {class: look, d: outlines.join("")}));
    this.element.replaceChildren(populate(svg("svg"), {}, paths), this.cursor);
    populate(this.element, {style: `height:${rows.length * ROW_HEIGHT}px`}, labelled);
  }

  /** @param {MouseEvent} event */
  frameAt({clientX, clientY}) {
    const {x, y} = this.element.getBoundingClientRect();
    const boxes = this.rows[Math.floor((clientY - y) / ROW_HEIGHT)] ?? [];
    return boxes.find(({left, width}) => left <= clientX - x && clientX - x < left + width)?.frame ?? null;
  }

  /**
   * Where a frame is drawn, if it is.
   * @param {Frame | null} frame
   */
  placeOf(frame) {
    for (const [row, boxes] of this.rows.entries()) {
      const column = boxes.findIndex((box) => box.frame === frame);
      if (column >= 0) return {row, column, box: boxes[column]};
    }
    return null;
  }

  /** @param {Frame | null} frame gets an outline */
  mark(frame) {
    const place = this.placeOf(frame);
    this.cursor.hidden = !place;
    if (!place) return;
    const {left, width} = place.box;
    populate(this.cursor, {style: `left:${left}px;top:${place.row * ROW_HEIGHT}px;width:${Math.max(width - 1, 2)}px`});
  }

  /**
   * The next frame in the row, or the widest that touches this one in the next row.
   * @param {Frame} frame
   * @param {number} right
   * @param {number} down
   */
  neighbourOf(frame, right, down) {
    const place = this.placeOf(frame);
    if (!place) return frame;
    const boxes = this.rows[place.row + down] ?? [];
    if (right !== 0) return boxes[place.column + right]?.frame ?? frame;
    const middle = (/** @type {Box} */ {left, width}) => left + width / 2;
    /** @type {(outer: Box, inner: Box) => boolean} */
    const holds = (outer, inner) => outer.left <= middle(inner) && middle(inner) <= outer.left + outer.width;
    return boxes.find((box) => box.width > place.box.width ? holds(box, place.box) : holds(place.box, box))?.frame ??
      frame;
  }

  /** What the colours mean. */
  legend() {
    const {functions, changes} = this.data;
    const binaries = [...this.tones.keys()];
    /** @type {[string, string][]} */
    const entries = [];
    if (changes) {
      entries.push(["rise step3", "costs more"], ["fall step3", "costs less"], ["same", "within noise"]);
    } else {
      binaries.slice(0, TONES).forEach((binary, tone) => {
        entries.push([`code tone${tone}`, tone === TONES - 1 && binaries.length > TONES ? "other binaries" : binary]);
      });
      for (const [kind, text] of [["kernel", "kernel"], ["jit", "JIT code"], ["marker", "no function"]]) {
        if (functions.slice(1).some((each) => each.kind === kind)) entries.push([kind, text]);
      }
    }
    if (functions.some((each) => each.isInlined)) entries.push([`${changes ? "same" : "code"} inlined`, "inlined"]);
    return entries.map(([look, text]) => html("li", {class: look}, html("i"), html("span", {}, text)));
  }
}
