const HEALTH_ROWS = 8;
const SILENT_SECONDS = 600;
const NOTABLE_DROPS = 0.05;

/**
 * Silence is measured against the latest host, so that an old database or a past time does not look like an outage.
 * @param {Collector[]} collectors
 */
function healthOf(collectors) {
  const latest = collectors.reduce((most, each) => Math.max(most, secondsOf(each.last_seen)), 0);
  const hosts = collectors.map((collector) => {
    const drops = collector.dropped / (collector.kept + collector.dropped || 1);
    const isSilent = latest - secondsOf(collector.last_seen) > SILENT_SECONDS;
    const trouble = (isSilent && "silent") || (drops > NOTABLE_DROPS && "dropping");
    return {...collector, drops, trouble};
  });
  return greatestFirst(hosts, (host) => (host.trouble ? 1 : 0) + host.drops);
}

/** @param {Collector[]} collectors */
function overheadText(collectors) {
  const profiled = sumOf(collectors, (each) => each.profiled_cpu_seconds);
  return profiled > 0 ? exactPercent(sumOf(collectors, (each) => each.added_cpu_seconds) / profiled) : "unknown";
}

/** @param {Collector[]} collectors */
function showHealth(collectors) {
  const hosts = healthOf(collectors);
  /** @param {typeof hosts[0]} host */
  const row = (host) => {
    const age = Math.max(Date.now() / 1000 - secondsOf(host.last_seen), 1);
    return html(
      "div", {class: "row"}, html("span", {}, visible(host.host)),
      html("span", {class: classes(host.trouble && "warning")}, host.trouble ? `▲ ${host.trouble}` : "ok"),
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
