import {byId, classes, html} from "../../shared/dom.js";
import {sortedDescending, sumOf} from "../../shared/lists.js";
import {counted, exactPercent, grouped, percent} from "../../shared/wording.js";

import {firstRows, headingRow, numberCell, printable, secondsOf, secondsText} from "./parts.js";

const HEALTH_ROWS = 8;
const MAX_SILENT_SECONDS = 600;
const MAX_DROP_SHARE = 0.05;

/**
 * Silence is measured against the latest host, so that an old database or a past time does not look like an outage.
 * @param {Collector[]} collectors
 */
export function healthOf(collectors) {
  const latest = collectors.reduce((most, each) => Math.max(most, secondsOf(each.last_seen)), 0);
  const hosts = collectors.map((collector) => {
    const drops = collector.dropped / (collector.kept + collector.dropped || 1);
    const isSilent = latest - secondsOf(collector.last_seen) > MAX_SILENT_SECONDS;
    const problem = (isSilent && "silent") || (drops > MAX_DROP_SHARE && "dropping");
    return {...collector, drops, problem};
  });
  return sortedDescending(hosts, (host) => (host.problem ? 1 : 0) + host.drops);
}

/** @param {Collector[]} collectors */
export function overheadText(collectors) {
  const profiled = sumOf(collectors, (each) => each.profiled_cpu_seconds);
  return profiled > 0 ? exactPercent(sumOf(collectors, (each) => each.added_cpu_seconds) / profiled) : "unknown";
}

/** @param {Collector[]} collectors */
export function showHealth(collectors) {
  const hosts = healthOf(collectors);
  /** @param {typeof hosts[0]} host */
  const row = (host) => {
    const age = Math.max(Date.now() / 1000 - secondsOf(host.last_seen), 1);
    return html(
      "div", {class: "row"}, html("span", {}, printable(host.host)),
      html("span", {class: classes(host.problem && "warning")}, host.problem ? `▲ ${host.problem}` : "ok"),
      numberCell(`${secondsText(age)} ago`), numberCell(grouped(host.kept)), numberCell(percent(host.drops)),
      numberCell(overheadText([host]))
    );
  };
  byId("health").hidden = hosts.length === 0;
  byId("health-summary").textContent =
    `${counted(hosts.length, "host")}; those that are silent or drop samples come first.`;
  byId("collectors")
    .replaceChildren(
      headingRow(["Host", "State"], ["Last data", "Samples", "Dropped", "Overhead"]),
      ...firstRows(hosts, HEALTH_ROWS, row)
    );
}
