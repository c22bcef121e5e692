const BUILD_DIGITS = 8;
const MORE_ROWS = 50;

/**
 * Other people's text, without the characters that hide or reorder it.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (each) => `\\u${each.codePointAt(0)?.toString(16).padStart(4, "0")}`);
}

/** @param {number} seconds */
function secondsText(seconds) {
  if (seconds <= 0) return "0";
  /** @type {[number, string][]} */
  const units = [[86400, "days"], [3600, "h"], [60, "min"], [1, "s"]];
  const [size, unit] = units.find(([each]) => seconds >= (each === 1 ? 1 : 2 * each)) ?? [0.001, "ms"];
  return `${THREE_DIGITS.format(seconds / size)} ${unit}`;
}

/** @param {number} seconds since 1970 */
function timeText(seconds) {
  const date = new Date(1000 * seconds);
  return `${date.toLocaleDateString("en", {month: "short", day: "numeric"})} ${date.toTimeString().slice(0, 8)}`;
}

/** @param {string} iso */
function secondsOf(iso) {
  return Date.parse(iso) / 1000;
}

/**
 * @param {HTMLElement} element
 * @param {() => void} act
 */
function onClick(element, act) {
  element.addEventListener("click", act);
  return element;
}

/**
 * @param {string} text
 * @param {string | false} [kind]
 */
function numberCell(text, kind) {
  return html("span", {class: classes("number", kind)}, text);
}

/** @param {number} part */
function meter(part) {
  return html("i", {class: "meter", style: `--part:${100 * part}%`});
}

/**
 * @param {string[]} texts
 * @param {string[]} numbers
 */
function headingRow(texts, numbers) {
  const cells = [...texts.map((text) => html("span", {}, text)), ...numbers.map((text) => numberCell(text))];
  return html("div", {class: "row heading"}, ...cells);
}

/**
 * The first rows, and a button for more: a fleet has too many hosts to make a row for each.
 * @template T
 * @param {T[]} items
 * @param {number} most
 * @param {(item: T) => HTMLElement} row
 * @returns {HTMLElement[]}
 */
function firstRows(items, most, row) {
  const rows = items.slice(0, most).map((item) => row(item));
  if (items.length <= most) return rows;
  const more = html("button", {class: "more"}, `${grouped(items.length - most)} more`);
  return [...rows, onClick(more, () => more.replaceWith(...firstRows(items.slice(most), MORE_ROWS, row)))];
}
