// Formats numbers as lib/base/number_text.cpp does.

export const THREE_DIGITS = new Intl.NumberFormat("en", {minimumSignificantDigits: 3, maximumSignificantDigits: 3});

/** @param {number} share */
export function percent(share) {
  if (share <= 0) return "0%";
  if (share >= 1 - 1e-9) return "100%";  // a sum of shares is rounded
  if (share < 0.0005) return "<0.1%";
  return share >= 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

/** @param {number} share */
export function exactPercent(share) {
  return `${(100 * share).toFixed(2)}%`;
}

/** @param {number} count */
export function grouped(count) {
  return count.toLocaleString("en");
}

/** @param {number} count */
export function rounded(count) {
  if (count < 1000) return String(count);
  const thousands = Math.floor(Math.log10(Number(count.toPrecision(3))) / 3);
  return THREE_DIGITS.format(count / 1000 ** thousands) + " kMGTPE"[thousands];
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {string} text
 * @param {number} maxLength in characters
 */
export function shortened(text, maxLength) {
  const characters = Array.from(text.slice(0, 2 * maxLength + 2));
  return characters.length > maxLength ? `${characters.slice(0, maxLength - 1).join("")}…` : text;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
