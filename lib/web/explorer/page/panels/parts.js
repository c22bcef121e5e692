// What the panels at the side are made of. An element with data-block selects that block when it is clicked.

/**
 * @param {string} title
 * @param {Child[]} rows
 * @param {number} most rows that show at first; the rest are a click away
 */
function section(title, rows, most = Infinity) {
  if (rows.length === 0) return null;
  const rest = rows.slice(most);
  const more =
    rest.length > 0 && filled(html("details", {}, html("summary", {}, `${grouped(rest.length)} more`)), {}, rest);
  return filled(html("section", {}, html("h2", {}, title)), {}, [...rows.slice(0, most), more]);
}

/**
 * @param {Profile} profile
 * @param {number} block
 */
function blockChip(profile, block) {
  return html("b", {class: "chip", style: profile.heatStyle(profile.blocks[block].heat)}, `B${block}`);
}

/**
 * @param {Profile} profile
 * @param {Finding} finding
 */
function findingRow(profile, {block, summary, evidence, source}) {
  return html(
    "button", {class: "item finding", "data-block": block}, blockChip(profile, block), html("span", {}, summary),
    html("small", {}, evidence, source && ` · ${baseName(source)}`)
  );
}

/**
 * @param {Profile} profile
 * @param {Target} target
 * @param {string} figure
 */
function calleeRow(profile, target, figure) {
  return html(
    "a", {class: "item callee", href: profile.linkTo(target), title: target.name}, html("code", {}, target.name),
    html("span", {}, figure)
  );
}

/** @param {Edge} edge */
function evidenceLines(edge) {
  return [
    `Origin: ${edge.origin}, seen ${counted(edge.observed, "time")}`,
    edge.interval ? `90% interval: ${edge.interval.map(exactPercent).join(" to ")}` : "",
    edge.mispredicted === undefined ? "" : `Mispredicted: ${exactPercent(edge.mispredicted)}`,
    `Static estimate: ${exactPercent(edge.estimate)}`,
  ].filter(Boolean);
}
