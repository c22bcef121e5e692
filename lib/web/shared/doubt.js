// Words a number so that it claims no more than its interval allows. lib/model/profile/doubt.cpp explains the rules.

import {clamp, sumOf} from "./lists.js";
import {grouped, percent, rounded} from "./wording.js";

/** @typedef {{count: number, countInterval?: number[]}} Counted */

/** @param {Counted} counted */
function endsOf({count, countInterval}) {
  return countInterval ?? [count, count];
}

/** @param {Counted[]} parts @returns {Counted} */
export function totalOf(parts) {
  return {
    count: sumOf(parts, (part) => part.count),
    countInterval: [0, 1].map((end) => sumOf(parts, (part) => endsOf(part)[end])),
  };
}

/** @param {Counted} counted */
export function isWellKnown(counted) {
  const [low, high] = endsOf(counted);
  return 2 * low >= counted.count && high <= 2 * counted.count;
}

const SHORT = new Intl.NumberFormat("en", {maximumSignificantDigits: 2});

/**
 * @param {number} end
 * @param {number} digits
 * @param {(value: number) => number} round
 */
function endText(end, digits, round) {
  const unit = 10 ** Math.max(String(end).length - digits, 0);
  const value = round(end / unit) * unit;
  const thousands = Math.floor((String(value).length - 1) / 3);
  return (SHORT.format(value / 1000 ** thousands) + " kMGTPE"[thousands]).trim();
}

/** @param {number[]} ends */
function rangeText([low, high]) {
  const digits = high >= 10 * low ? 1 : 2;
  return `${endText(low, digits, Math.floor)}–${endText(high, digits, Math.ceil)}`;
}

/** @param {Counted} counted */
export function countText(counted) {
  if (isWellKnown(counted)) return rounded(counted.count);
  const [low, high] = endsOf(counted);
  if (high <= 1000 * low) return rangeText([low, high]);
  return low > 0 && counted.count <= 2 * low ? `≥${endText(low, 1, Math.floor)}` : `≤${endText(high, 1, Math.ceil)}`;
}

/** @param {Counted} counted */
export function countInFull(counted) {
  return isWellKnown(counted) ? grouped(counted.count) : rangeText(endsOf(counted));
}

/** @param {number} share */
function percentAbove(share) {
  const tenths = Math.max(Math.ceil(1000 * share - 1e-9), 1);
  return tenths < 10 ? tenths / 10 : Math.ceil(tenths / 10);
}

/**
 * @param {number} probability
 * @param {number[] | undefined} interval
 */
export function probabilityText(probability, interval) {
  if (!interval || interval[0] >= interval[1]) return percent(probability);
  const [low, high] = interval;
  const isNarrow = high - low <= 0.1 + 1e-9;
  const nearEnd = isNarrow ? 0.0005 : 0.05;
  if (probability < nearEnd && high <= 0.5) return `<${percentAbove(high)}%`;
  if (probability >= 1 - nearEnd && low >= 0.5) return `>${100 - percentAbove(1 - low)}%`;
  return isNarrow ? percent(probability) : `~${clamp(Math.round(100 * probability), 1, 99)}%`;
}
