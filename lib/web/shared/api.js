// Talks to cfgprof serve.

import {html} from "./dom.js";

const SELECTING_FIELD = /^((before|after)\.)?(since|until|label|build|event)$/;

/** The fields of the page's URL that select samples. Links pick up others, such as utm_source. */
export function pageFields() {
  return [...new URLSearchParams(location.search)].filter(([name]) => SELECTING_FIELD.test(name));
}

/** The same, without those of a comparison's sides. */
export function selection() {
  return new URLSearchParams(pageFields().filter(([name]) => !name.includes(".")));
}

/**
 * The JSON that the server answers with. Fails with a message for the user.
 * @param {string} path relative to the page
 * @param {URLSearchParams} fields
 * @param {AbortSignal} [signal]
 */
export async function askServer(path, fields, signal) {
  // The page's own URL may hold a password, which fetch refuses.
  const url = new URL(`${path}?${fields}`, location.origin + location.pathname);
  const response = await fetch(url.href, {signal}).catch(() => null);
  if (!response) throw new Error("cfgprof serve does not answer; start it again");
  const reply = await response.json().catch(() => ({error: `the server answered with status ${response.status}`}));
  if (reply?.error ?? reply?.failure) throw new Error(reply.error ?? reply.failure);
  return reply;
}

/** Gives a signal for each new request, and aborts the one before, whose answer would be out of date. */
export function newRequestSignals() {
  let controller = new AbortController();
  return () => {
    controller.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

/** It appears only after a moment, so that a quick answer causes no flicker. */
export function waitingNote() {
  return html("span", {class: "waiting"}, "Waiting for the server…");
}

/**
 * @param {string} message
 * @param {() => void} retry
 */
export function failureNote(message, retry) {
  const button = html("button", {class: "retry"}, "Try again");
  button.addEventListener("click", retry);
  return [message.replace(/\.?$/, ". "), button];
}
