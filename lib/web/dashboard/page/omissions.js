/**
 * What the selection leaves out unasked, each with the way to get it.
 * @param {Overview} overview
 */
function omissionsIn({other_events: events, replaced_builds: replaced}) {
  const lines = [];
  if (replaced.length > 0) {
    const names = [...new Set(replaced.map((each) => visible(baseName(each.binary))))];
    const first = replaced.reduce((least, each) => Math.min(least, secondsOf(each.window.start)), Infinity);
    const button = onClick(html("button", {}, "Show all runs"), () => choose(["since", String(first)]));
    lines.push(html("p", {}, `Runs of replaced builds of ${shortened(names.join(", "), 200)} are left out.`, button));
  }
  if (events.length > 0) {
    const buttons = events.map((name) => onClick(html("button", {}, visible(name)), () => choose(["event", name])));
    lines.push(filled(html("p", {}, "Other events are shown one at a time:"), {}, buttons));
  }
  return lines;
}
