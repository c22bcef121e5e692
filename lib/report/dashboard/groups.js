const GROUP_ROWS = 7;
/** In the order of their cards. The user's own labels follow them. */
const LABEL_TITLES = new Map([["unit", "Services"], ["host", "Hosts"], ["command", "Commands"]]);

/** @typedef {{field: Field | null, name: string, note: string, seconds: number}} Member */
/** @typedef {{title: string, members: Member[]}} Group */

/**
 * @param {Overview} overview
 * @returns {Group[]}
 */
function groupsOf({labels, builds}) {
  const byKey = groupedBy(labels, (label) => label.key);
  /** @type {Group[]} */
  const groups = [...new Set([...LABEL_TITLES.keys(), ...byKey.keys()])].map((key) => {
    /** @type {(label: Label) => Member} */
    const member = ({value, cpu_seconds}) =>
      ({field: ["label", `${key}=${value}`], name: visible(value), note: "", seconds: cpu_seconds});
    return {title: LABEL_TITLES.get(key) ?? visible(key), members: (byKey.get(key) ?? []).map(member)};
  });
  /** @type {(build: Build) => Member} */
  const member = ({binary, build, cpu_seconds}) => ({
    field: build ? ["build", build] : null,
    name: visible(baseName(binary)),
    note: build.slice(0, BUILD_DIGITS),
    seconds: cpu_seconds,
  });
  groups.splice(2, 0, {title: "Builds", members: builds.map(member)});
  return groups.filter((group) => group.members.length > 0);
}

/** @param {Group} group */
function groupCard({title, members}) {
  const total = sumOf(members, (member) => member.seconds) || 1;
  /** @param {Member} member */
  const row = ({field, name, note, seconds}) => {
    const cells = [
      html("span", {}, name, " ", html("small", {}, note)), meter(seconds / total), numberCell(percent(seconds / total))
    ];
    const attributes = {class: "row", title: `${name}\n${secondsText(seconds)} of CPU time`};
    if (!field) return html("div", attributes, ...cells);
    return onClick(
      html("button", {...attributes, "aria-pressed": String(isChosen(field))}, ...cells), () => toggle(field)
    );
  };
  const list = html("div", {}, ...firstRows(members, GROUP_ROWS, row));
  const search = document.createElement("input");
  search.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    const matches = members.filter(({name, note}) => `${name} ${note}`.toLowerCase().includes(wanted));
    list.replaceChildren(...firstRows(matches, GROUP_ROWS, row));
  });
  filled(search, {type: "search", placeholder: "Search", "aria-label": `Search ${title}`});
  const header = html("header", {}, html("h2", {}, title), members.length > GROUP_ROWS && search);
  return html("section", {"aria-label": title}, header, list);
}
