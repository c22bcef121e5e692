// Builds DOM elements. Text from a profile enters the page only as text nodes and attribute values, never as markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | undefined>} Attributes */

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * Sets an element's attributes and appends children to it. Undefined attributes and empty children are skipped.
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function populate(element, attributes, children = []) {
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
export function html(tag, attributes = {}, ...children) {
  return populate(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return populate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {(string | false | undefined)[]} names */
export function classes(...names) {
  return names.filter(Boolean).join(" ");
}

/**
 * The value of an attribute, on the nearest element that has it at or around an event's target.
 * @param {Event} event
 * @param {string} name
 */
export function closestAttribute(event, name) {
  return event.target instanceof Element ? event.target.closest(`[${name}]`)?.getAttribute(name) ?? null : null;
}

/**
 * Of the buttons that have the attribute, marks only the one with this value as pressed.
 * @param {string} name
 * @param {string} value
 */
export function setPressedButton(name, value) {
  for (const button of document.querySelectorAll(`button[${name}]`)) {
    button.setAttribute("aria-pressed", String(button.getAttribute(name) === value));
  }
}
