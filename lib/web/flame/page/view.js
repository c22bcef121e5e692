import {populate} from "../../shared/dom.js";
import {sortedDescending} from "../../shared/lists.js";

import {listenToFlame} from "./controls.js";
import {layOut} from "./layout.js";
import {frameAtPath, linkedState, linkWith, pathText} from "./link.js";
import {buildParts, subjectLine, usageHint} from "./parts.js";
import {Picture} from "./picture.js";
import {matchedShare, matchingFunctions} from "./search.js";
import {calleesOf, callersOf, outermost, pathTo, treeOf} from "./tree.js";

/** @typedef {import("./link.js").FlameState} FlameState */
/** @typedef {import("./tree.js").Frame} Frame */

/**
 * @typedef {object} Host what a flame graph needs from the page around it
 * @property {(key: string) => string | undefined} linkTo the URL of a function's graph, if the page can show it
 * @property {string} whyNoLink otherwise
 * @property {string} [prefix] of its fields in the URL
 */

/** A match that is narrower is zoomed to. */
const MIN_SEEN_WIDTH = 3;

/** A flame graph with its controls. It keeps the picture and the URL in step with one FlameState. */
export class FlameView {
  /**
   * @param {HTMLElement} element
   * @param {FlameData} data
   * @param {Host} host
   */
  constructor(element, data, host) {
    this.element = element;
    this.data = data;
    this.host = host;
    this.prefix = host.prefix ?? "";
    this.parts = buildParts(element);
    this.picture = new Picture(this.parts.picture, data, (callee) => this.linkTo(callee));
    this.state = linkedState(this.prefix);
    this.everything = treeOf(data);
    /** The tree that hangs down: of all stacks, or of the function in focus. */
    this.callees = this.everything;
    /** @type {Frame | null} */
    this.callers = null;
    /** @type {Frame | null} */
    this.selected = null;
    /** @type {Set<FlameFunction> | null} */
    this.matches = null;
    this.width = 0;

    populate(this.parts.legend, {}, this.picture.legend());
    this.parts.summary.textContent = data.summary.map((line) => `${line}.`).join(" ");
    this.parts.inlined.hidden = !this.canRegroup() || !data.functions.some((each) => each.isInlined);
    listenToFlame(this);
    this.showLinked();
    // Drawing inside the observer could add a scroll bar, and so resize what it observes.
    const redraw = () => [0, this.width].includes(this.parts.picture.clientWidth) || this.draw();
    new ResizeObserver(() => requestAnimationFrame(redraw)).observe(this.parts.scroller);
  }

  /** A diff's frames were tested against noise as they are, so they cannot be merged into others. */
  canRegroup() {
    return !this.data.changes;
  }

  /** @param {FlameFunction} callee */
  linkTo({key}) {
    return key === undefined ? undefined : this.host.linkTo(key);
  }

  /** @param {Frame} frame */
  isCaller(frame) {
    return pathTo(frame)[0] === this.callers;
  }

  /**
   * @param {Frame} frame
   * @returns {import("./parts.js").Subject}
   */
  subjectOf(frame) {
    const link = this.linkTo(frame.callee);
    const note = frame.callee.note ?? (link || !frame.callee.key ? "" : this.host.whyNoLink);
    return {frame, isCaller: this.isCaller(frame), link, note};
  }

  /** Shows the state that the URL names. */
  showLinked() {
    this.state = linkedState(this.prefix);
    this.parts.search.value = this.state.search;
    this.matches = matchingFunctions(this.data, this.state.search);
    this.regroup();
  }

  /** The outermost frames of the function in focus. */
  focusedFrames() {
    const {focus} = this.state;
    if (!focus || !this.canRegroup()) return [];
    const functions = this.data.functions.slice(1);
    const keyed = functions.find(({key, isInlined}) => key === focus && !isInlined);
    const named = keyed ?? functions.find(({name}) => name === focus);
    const binary = keyed?.binary ?? this.state.in;
    const familyOf = (/** @type {FlameFunction} */ {family, name}) => family ?? name;
    const wanted = new Set(functions.filter(
      (each) => named && familyOf(each) === familyOf(named) && (!binary || !each.binary || each.binary === binary)
    ));
    return sortedDescending(outermost(this.everything, (callee) => wanted.has(callee)), (frame) => frame.total);
  }

  regroup() {
    const withInlined = this.state.inlined !== "off" || !this.canRegroup();
    const focused = this.focusedFrames();
    this.callers = focused.length > 0 ? callersOf(focused, withInlined) : null;
    if (focused.length > 0) {
      this.callees = calleesOf(focused, withInlined);
    } else {
      this.callees = withInlined ? this.everything : calleesOf([this.everything], false);
    }
    this.parts.inlined.setAttribute("aria-pressed", String(withInlined));
    this.parts.all.hidden = !this.state.focus;
    this.selected = this.zoomed() === this.callees && !this.callers ? null : this.zoomed();
    this.draw();
    const {scroller} = this.parts;
    scroller.scrollTop = this.selected ? this.picture.cursor.offsetTop - scroller.clientHeight / 2 : 0;
  }

  zoomed() {
    return frameAtPath(this.callees, this.state.zoom);
  }

  draw() {
    const {callers, parts, state} = this;
    this.width = parts.picture.clientWidth;
    const above = callers ? layOut(frameAtPath(callers, state.up), this.width).slice(1).reverse() : [];
    this.picture.draw([...above, ...layOut(this.zoomed(), this.width)], this.matches, callers && this.callees);
    parts.reset.toggleAttribute("disabled", !state.zoom && !state.up);
    parts.matched.textContent = this.matchedText();
    parts.tip.hidden = true;
    this.select(this.selected);
  }

  matchedText() {
    const {data, matches, callers, callees} = this;
    if (!matches) return "";
    const below = matchedShare(data, callees, matches);
    const above = callers && matchedShare(data, callers, matches);
    if (!below && !above) return "No match";
    if (callers) return `Matches hold ${above ?? "0%"} among the callers, and ${below ?? "0%"} among the callees`;
    const zoomed = this.zoomed();
    const inView = zoomed === callees ? "" : `, ${matchedShare(data, zoomed, matches) ?? "0%"} in view`;
    return `Matches hold ${below}${inView}`;
  }

  /** @param {Frame | null} frame */
  select(frame) {
    const {subject} = this.parts;
    this.selected = frame;
    this.picture.mark(frame);
    subject.replaceChildren();
    if (frame) {
      const described = this.subjectOf(frame);
      if (frame === this.callees && this.callers)
        described.note = `Callers are above, and callees below. ${described.note}`;
      populate(subject, {}, subjectLine(this.data, described, this.canFocusOn(frame)));
    } else if (this.state.focus && !this.callers) {
      subject.append("That function is in none of these stacks, so all of them are shown.");
    } else {
      populate(subject, {}, usageHint());
    }
  }

  /** @param {Frame} frame is selected, and scrolled into view */
  moveTo(frame) {
    this.select(frame);
    this.picture.cursor.scrollIntoView({block: "nearest"});
  }

  /** @param {Partial<FlameState>} change */
  save(change) {
    history.replaceState(null, "", linkWith(this.prefix, Object.assign(this.state, change)));
  }

  /** @param {Frame} frame */
  zoomTo(frame) {
    if (frame === this.callees || frame === this.callers) {
      this.save({zoom: "", up: ""});
    } else {
      this.save(this.isCaller(frame) ? {up: pathText(frame)} : {zoom: pathText(frame)});
    }
    this.selected = frame.parent ? frame : this.callers && this.callees;
    this.draw();
  }

  zoomOut() {
    const isAbove = this.callers && this.selected && this.isCaller(this.selected);
    const zoomed = this.callers && isAbove ? frameAtPath(this.callers, this.state.up) : this.zoomed();
    this.zoomTo(zoomed.parent ?? zoomed);
  }

  /** @param {string} search */
  searchFor(search) {
    this.save({search});
    this.matches = matchingFunctions(this.data, search);
    this.draw();
  }

  /** @param {number} step 1 for the next narrower match, or -1 */
  goToMatch(step) {
    const roots = this.callers ? [...this.callers.children, this.callees] : [this.callees];
    const found = roots.flatMap((root) => outermost(root, (callee) => this.matches?.has(callee) ?? false));
    const frames = sortedDescending(found, (frame) => frame.total);
    if (frames.length === 0) return;
    const at = this.selected ? frames.indexOf(this.selected) : -1;
    const match = frames[at < 0 ? 0 : (at + step + frames.length) % frames.length];
    for (const around of [match.parent ?? match, match]) {
      if ((this.picture.placeOf(match)?.box.width ?? 0) < MIN_SEEN_WIDTH) this.zoomTo(around);
    }
    this.moveTo(match);
  }

  toggleInlined() {
    this.save({inlined: this.state.inlined ? "" : "off"});
    this.regroup();
  }

  /** @param {Frame} frame */
  canFocusOn(frame) {
    return this.canRegroup() && frame.parent !== null;
  }

  /**
   * Shows a function's callers and callees, or all stacks, as a step that Back undoes.
   * @param {FlameFunction | null} callee
   */
  focusOn(callee) {
    Object.assign(this.state, {focus: callee?.name ?? "", in : callee?.binary ?? "", zoom: "", up: "", search: ""});
    history.pushState(null, "", linkWith(this.prefix, this.state));
    this.showLinked();
  }
}
