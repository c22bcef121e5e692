const HOTTEST_LISTED = 40;

/**
 * @param {Profile} profile
 * @param {number} id
 */
function hotBlockRow(profile, id) {
  const {count, samples} = profile.blocks[id];
  return html(
    "button", {class: "item hot", "data-block": id}, blockChip(profile, id),
    html("code", {}, briefLines(profile, id)[0]?.text), html("span", {}, `×${rounded(count)}`),
    html("span", {title: "Its share of the function's time"}, profile.timeShare(samples))
  );
}

/**
 * @param {Profile} profile
 * @returns {Child[]}
 */
function functionPanel(profile) {
  const {findings, calls, summary} = profile.data;
  const sites = groupedBy(calls.flatMap((call) => call.targets), (target) => target.key ?? target.name);
  const callees = [...sites.values()].map((own) => ({...own[0], count: sumOf(own, (target) => target.count)}));
  return [
    section("Findings", findings.map((finding) => findingRow(profile, finding)), 4),
    section("Hottest blocks", profile.hottestFirst.slice(0, HOTTEST_LISTED).map((id) => hotBlockRow(profile, id)), 8),
    section(
      "Calls",
      greatestFirst(callees, (each) => each.count).map((each) => calleeRow(profile, each, `×${rounded(each.count)}`)), 6
    ),
    section("About", summary.map((line) => html("p", {}, line))),
  ];
}
