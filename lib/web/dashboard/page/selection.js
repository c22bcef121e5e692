// The selection lives in the query of the page's address, in the fields that the API and the explorer take too.

/** @typedef {[string, string]} Field */

function pageFields() {
  return [...new URLSearchParams(location.search)];
}

/** @param {Field} field */
function isSide([name]) {
  return name.startsWith("before.") || name.startsWith("after.");
}

function selection() {
  return new URLSearchParams(pageFields().filter((field) => !isSide(field)));
}

/**
 * Two fields that have the same subject cannot both hold.
 * @param {Field} field
 */
function subjectOf([name, value]) {
  return name === "label" ? `label ${value.split("=")[0]}` : name;
}

/** @param {Field[]} fields */
function go(fields) {
  history.pushState(null, "", `?${new URLSearchParams(fields)}`);
  showAll();
}

/** @param {Field[]} changes an empty value only removes */
function choose(...changes) {
  const subjects = changes.map(subjectOf);
  const kept = [...selection()].filter((field) => !subjects.includes(subjectOf(field)));
  go([...kept, ...changes.filter(([, value]) => value)]);
}

/** @param {Field} field */
function isChosen([name, value]) {
  return selection().getAll(name).includes(value);
}

/** @param {Field} field */
function toggle(field) {
  if (isChosen(field)) {
    go([...selection()].filter(([name, value]) => name !== field[0] || value !== field[1]));
  } else {
    choose(field);
  }
}

/** @param {Field} field */
function fieldText([name, value]) {
  if (name === "label") return visible(value);
  if (name === "build") return `build ${value.slice(0, BUILD_DIGITS)}`;
  const isEpoch = /^\d{9,}$/.test(value);
  return `${name} ${isEpoch ? timeText(Number(value)) : visible(value)}`;
}

function showSelection() {
  const fields = selection();
  const since = fields.has("until") ? "custom" : fields.get("since") ?? "";
  pressOnly("data-since", since);
  const isPreset = byId("ranges").querySelector("[aria-pressed=true]") !== null;
  const filters = [...fields].filter(([name]) => name !== "since" || !isPreset);
  const chip = (/** @type {Field} */ field) =>
    onClick(html("button", {title: "Remove this filter"}, fieldText(field)), () => toggle(field));
  byId("filters").replaceChildren(...filters.map(chip));
  byId("explorer").setAttribute("href", `./?${fields}`);
}
