import {selection} from "../../shared/api.js";
import {byId, html} from "../../shared/dom.js";
import {baseName, grouped, percent} from "../../shared/wording.js";

import {seriesColour} from "./chart.js";
import {firstRows, headingRow, meter, numberCell, printable} from "./parts.js";
import {explorerLink} from "./selection.js";

/** @typedef {import("./chart.js").Chart} Chart */

const FUNCTION_ROWS = 12;

/**
 * @param {Ranking} ranking
 * @param {Chart} chart
 */
export function showFunctions({functions, event}, chart) {
  const measure = event === undefined ? "Time" : "Events";
  const hottest = functions[0]?.share || 1;
  /** @param {RankedFunction} ranked */
  const row = (ranked) => {
    const {brief, binary, build_suffix: suffix, key, samples, share, history} = ranked;
    const colour = history ? seriesColour(functions.indexOf(ranked)) : null;
    const attributes = {
      class: "row",
      href: key ? explorerLink([], {f: key}) : undefined,
      title: `${printable(ranked.function)}\n${printable(binary + suffix)}`,
      style: colour ?? undefined,
    };
    const element = html(
      "a", attributes, html("i", {class: "swatch"}), html("code", {}, brief),
      html("span", {}, printable(baseName(binary)), " ", suffix && html("small", {}, printable(suffix.slice(1)))),
      numberCell(grouped(samples)), meter(share / hottest), numberCell(percent(share))
    );
    element.addEventListener("pointerenter", () => chart.emphasise(colour));
    element.addEventListener("pointerleave", () => chart.emphasise(null));
    return element;
  };
  byId("functions")
    .replaceChildren(
      headingRow(
        ["", "Function (a click opens its graph)", "Binary"],
        ["Samples", "", selection().has("build") ? "Of all" : measure]
      ),
      ...firstRows(functions, FUNCTION_ROWS, row)
    );
}
