// Words a frame's time with no more digits than its samples bear. lib/output/flame/flame_wording.cpp has the same
// rules.

import {counted, percent} from "../../shared/wording.js";

/** @typedef {import("./tree.js").Frame} Frame */

/** A figure from fewer samples is marked as rough. */
const MIN_PLAIN_SAMPLES = 30;

/** @param {number} value */
function leadingPlace(value) {
  return 10 ** Math.floor(Math.log10(value) + 1e-9);
}

/** @param {number} samples none means that the time was counted, and is exact */
function roughMark(samples) {
  return samples > 0 && samples < MIN_PLAIN_SAMPLES ? "~" : "";
}

/**
 * @param {number} share
 * @param {number} samples
 */
export function shareText(share, samples) {
  if (share < 0.0005 || share >= 0.9995 || samples <= 0) return percent(share);
  const error = 100 * share * Math.sqrt((1 - share) / Math.max(samples, 1));
  const place = leadingPlace(samples < MIN_PLAIN_SAMPLES && share >= 0.01 ? Math.max(error, 1) : error);
  const text = place < 1 ? percent(share) : `${Math.min(Math.round(100 * share / place) * place, 99)}%`;
  return roughMark(samples) + text;
}

/**
 * @param {FlameData} data
 * @param {number} amount
 * @param {number} samples
 */
export function amountText({whole, wholeAmount, event}, amount, samples) {
  const exact = amount / whole * wholeAmount / 1e9;
  if (exact <= 0) return "0";
  const error = samples > 0 ? exact / Math.sqrt(Math.max(samples, 1)) : 0;
  const place = Math.max(leadingPlace(error), leadingPlace(exact) / 100);
  const value = Math.round(exact / place) * place;
  /** @type {[number, string][]} */
  const units =
    event ? [[1e9, "G"], [1e6, "M"], [1e3, "k"], [1, ""]] : [[1, " s"], [1e-3, " ms"], [1e-6, " µs"], [1e-9, " ns"]];
  const [size, name] = units.find(([each]) => value >= 0.9999 * each) ?? units[units.length - 1];
  const decimals = Math.max(Math.round(Math.log10(size / place)), 0);
  return roughMark(samples) + (value / size).toFixed(decimals) + name;
}

/**
 * @param {FlameData} data
 * @param {FlameChanges} changes
 * @param {Frame} frame
 */
function changeFigures(data, changes, {index, samples}) {
  const [before, after] = [changes.before[index], changes.after[index]];
  const samplesBefore = changes.samplesBefore[index];
  /** @type {(first: number, second: number) => string} */
  const both = (first, second) => `${amountText(data, first, samplesBefore * first / before)} → ` +
    amountText(data, second, (samples - samplesBefore) * second / after);
  const expected = changes.baseline * before;
  const part = (/** @type {number} */ amount) => `${Math.round(100 * Math.abs(amount) / expected)}%`;
  let change = `${after < expected ? "−" : "+"}${part(after - expected)} (noise ±${part(changes.noise[index])})`;
  if (before === 0 || after === 0) change = before === 0 ? "new" : "gone";
  return [
    ["Net change", changes.step[index] === 0 ? "within noise" : change],
    ["Total", both(before, after)],
    ["Self", both(changes.selfBefore[index], changes.selfAfter[index])],
  ];
}

/**
 * A frame's figures, each with its title.
 * @param {FlameData} data
 * @param {Frame} frame
 * @param {boolean} isCaller its time is then that of the function in focus, when called this way
 * @returns {string[][]}
 */
export function figuresOf(data, frame, isCaller) {
  if (data.changes) return changeFigures(data, data.changes, frame);
  /** @param {number} amount */
  const text = (amount) => {
    const samples = frame.samples * amount / frame.total;
    return amount > 0 ? `${shareText(amount / data.whole, samples)}, ${amountText(data, amount, samples)}` : "0";
  };
  const basis = ["From", frame.samples > 0 ? counted(frame.samples, "sample") : "a count, not samples"];
  if (isCaller) return [["Called this way", text(frame.total)], basis];
  return [["Total", text(frame.total)], ["Self", text(frame.self)], basis];
}
