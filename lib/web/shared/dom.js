// Other people's text enters the page only as text nodes and attribute values. Its policy forbids parsing markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | undefined>} Attributes */

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {(string | false | undefined)[]} names */
function classes(...names) {
  return names.filter(Boolean).join(" ");
}

/**
 * The value of an attribute, on the nearest element that has it at or around an event's target.
 * @param {Event} event
 * @param {string} name
 */
function attributeAt(event, name) {
  return event.target instanceof Element ? event.target.closest(`[${name}]`)?.getAttribute(name) ?? null : null;
}

/**
 * Presses the one button of a group whose attribute has this value.
 * @param {string} name
 * @param {string} value
 */
function pressOnly(name, value) {
  for (const button of document.querySelectorAll(`button[${name}]`)) {
    button.setAttribute("aria-pressed", String(button.getAttribute(name) === value));
  }
}

function toggleTheme() {
  const {dataset} = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}
