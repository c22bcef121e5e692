// The frames of a flame graph, and the trees that are derived from them. Nothing here recurses, since stacks are deep.

import {getOrInsert} from "../../shared/lists.js";

/**
 * @typedef {object} Frame
 * @property {FlameFunction} callee
 * @property {Frame | null} parent
 * @property {Frame[]} children widest first
 * @property {number} total
 * @property {number} self
 * @property {number} samples with those of its callees
 * @property {number} index in the lists of FlameData; -1 in a derived tree
 */

/**
 * @param {FlameFunction} callee
 * @param {Frame | null} parent
 * @returns {Frame}
 */
function addFrame(callee, parent) {
  const frame = {callee, parent, children: [], total: 0, self: 0, samples: 0, index: -1};
  parent?.children.push(frame);
  return frame;
}

/** @param {FlameData} data */
export function treeOf(data) {
  /** @type {Frame[]} */
  const path = [];
  data.depth.forEach((depth, index) => {
    const frame = path[depth] = addFrame(data.functions[data.function [index]], depth > 0 ? path[depth - 1] : null);
    frame.total = data.total[index];
    frame.self = data.self[index];
    frame.samples = data.samples[index];
    frame.index = index;
  });
  return path[0];
}

/**
 * Visits a frame and its descendants, parents first. What `visit` returns is passed on to the frame's children, which
 * are skipped if it is null.
 * @template T
 * @param {Frame} root
 * @param {T} first
 * @param {(frame: Frame, fromParent: T) => T | null} visit
 */
export function walk(root, first, visit) {
  const frames = [root];
  const values = [first];
  for (let frame = frames.pop(); frame; frame = frames.pop()) {
    const value = visit(frame, /** @type {T} */ (values.pop()));
    for (let i = frame.children.length - 1; value !== null && i >= 0; --i) {
      frames.push(frame.children[i]);
      values.push(value);
    }
  }
}

/**
 * The frames that are wanted and have no wanted ancestor, so that recursion counts once.
 * @param {Frame} root
 * @param {(callee: FlameFunction) => boolean} isWanted
 */
export function outermost(root, isWanted) {
  /** @type {Frame[]} */
  const found = [];
  walk(root, true, (frame) => {
    if (!isWanted(frame.callee)) return true;
    found.push(frame);
    return null;
  });
  return found;
}

/**
 * From the root down to the frame.
 * @param {Frame} frame
 */
export function pathTo(frame) {
  const path = [frame];
  for (let each = frame.parent; each; each = each.parent) path.push(each);
  return path.reverse();
}

/** Builds a tree in which equal paths are one. */
class Merger {
  /** @param {FlameFunction} callee */
  constructor(callee) {
    this.root = addFrame(callee, null);
    /** @type {Map<Frame, Map<FlameFunction | string, Frame>>} */
    this.children = new Map();
  }

  /**
   * Adds the time of `source` to the child of `parent` that stands for `callee`.
   * @param {Frame} parent
   * @param {FlameFunction} callee
   * @param {Frame} source
   */
  add(parent, callee, source) {
    // An inlined function is listed once for each function that holds it.
    const identity = callee.isInlined ? `${callee.name}\n${callee.binary}` : callee;
    const siblings = getOrInsert(this.children, parent, () => new Map());
    return addTime(getOrInsert(siblings, identity, () => addFrame(callee, parent)), source);
  }

  finish() {
    for (const parent of this.children.keys()) parent.children.sort((a, b) => b.total - a.total);
    return this.root;
  }
}

/**
 * @param {Frame} frame
 * @param {Frame} source
 */
function addTime(frame, source) {
  frame.total += source.total;
  frame.samples += source.samples;
  return frame;
}

/**
 * One tree of these frames and all that they call.
 * @param {Frame[]} roots
 * @param {boolean} withInlined otherwise, an inlined frame's time goes to the frame that holds it
 */
export function calleesOf(roots, withInlined) {
  const merger = new Merger(roots[0].callee);
  for (const root of roots) {
    walk(root, addTime(merger.root, root), (frame, parent) => {
      const isMerged = frame === root || (frame.callee.isInlined && !withInlined);
      const own = isMerged ? parent : merger.add(parent, frame.callee, frame);
      own.self += frame.self;
      return own;
    });
  }
  return merger.finish();
}

/**
 * One tree of these frames, in which a frame's children are its callers.
 * @param {Frame[]} roots
 * @param {boolean} withInlined
 */
export function callersOf(roots, withInlined) {
  const merger = new Merger(roots[0].callee);
  for (const root of roots) {
    let own = addTime(merger.root, root);
    for (let caller = root.parent; caller?.parent; caller = caller.parent) {
      if (withInlined || !caller.callee.isInlined) own = merger.add(own, caller.callee, root);
    }
  }
  return merger.finish();
}
