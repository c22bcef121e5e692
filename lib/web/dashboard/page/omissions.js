import {html, populate} from "../../shared/dom.js";
import {baseName, shortened} from "../../shared/wording.js";

import {onClick, printable, secondsOf} from "./parts.js";
import {choose} from "./selection.js";

/**
 * A line for each kind of sample that is left out by default, with a button that shows it.
 * @param {Overview} overview
 */
export function omissionsIn({other_events: events, replaced_builds: replaced}) {
  const lines = [];
  if (replaced.length > 0) {
    const names = [...new Set(replaced.map((each) => printable(baseName(each.binary))))];
    const first = replaced.reduce((least, each) => Math.min(least, secondsOf(each.window.start)), Infinity);
    const button = onClick(html("button", {}, "Show all runs"), () => choose(["since", String(first)]));
    lines.push(html("p", {}, `Runs of replaced builds of ${shortened(names.join(", "), 200)} are left out.`, button));
  }
  if (events.length > 0) {
    const buttons = events.map((name) => onClick(html("button", {}, printable(name)), () => choose(["event", name])));
    lines.push(populate(html("p", {}, "Other events are shown one at a time:"), {}, buttons));
  }
  return lines;
}
