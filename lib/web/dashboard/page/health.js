import {byId, classes, html} from "../../shared/dom.js";
import {sortedDescending, sumOf} from "../../shared/lists.js";
import {counted, exactPercent, grouped, percent} from "../../shared/wording.js";

import {firstRows, headingRow, numberCell, printable, secondsOf, secondsText, timeText} from "./parts.js";

const HEALTH_ROWS = 8;
/** The worst first. */
const TROUBLES = ["silent", "dropping", "over-budget"];

/** @param {string} state */
function stateText(state) {
  return state.replace("-", " ");
}

/** @param {Collector} host */
function dropsOf({kept, dropped}) {
  return dropped / (kept + dropped || 1);
}

/** @param {Collector[]} collectors */
export function troubleNote(collectors) {
  const counts = TROUBLES.flatMap((state) => {
    const {length} = collectors.filter((host) => host.state === state);
    return length > 0 ? [`${grouped(length)} ${stateText(state)}`] : [];
  });
  if (counts.length > 0) return html("span", {class: "warning"}, `▲ ${counts.join(", ")}`);
  return collectors.some((host) => host.state === "ok") ? "none in trouble" : "none runs the daemon";
}

/** @param {Collector[]} collectors */
export function overheadText(collectors) {
  const profiled = sumOf(collectors, (each) => each.profiled_cpu_seconds);
  return profiled > 0 ? exactPercent(sumOf(collectors, (each) => each.added_cpu_seconds) / profiled) : "unknown";
}

/** @param {Overview} overview */
export function showHealth({collectors, judged_at: judgedAt}) {
  const now = secondsOf(judgedAt);
  /** @param {Collector} host */
  const row = (host) => {
    const inTrouble = TROUBLES.includes(host.state);
    const age = Math.max(now - secondsOf(host.last_seen), 1);
    return html(
      "div", {class: "row"}, html("span", {class: "whole"}, printable(host.host)),
      html("span", {class: classes(inTrouble && "warning")}, classes(inTrouble && "▲", stateText(host.state))),
      numberCell(`${secondsText(age)} before`), numberCell(grouped(host.kept)), numberCell(percent(dropsOf(host))),
      numberCell(overheadText([host]))
    );
  };
  const hosts = sortedDescending(collectors, (host) => [...TROUBLES].reverse().indexOf(host.state) + dropsOf(host) / 2);
  byId("health").hidden = hosts.length === 0;
  byId("health-summary").textContent =
    `${counted(hosts.length, "host")} as of ${timeText(now)}; those in trouble come first.`;
  byId("collectors")
    .replaceChildren(
      headingRow(["Host", "State"], ["Last data", "Samples", "Dropped", "Overhead"]),
      ...firstRows(hosts, HEALTH_ROWS, row)
    );
}
