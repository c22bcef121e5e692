import {fetchFromServer} from "./dom.js";

/**
 * The JSON that cfgprof serve answers with. Fails with a message for the user.
 * @param {string} path
 * @param {URLSearchParams} fields
 */
export async function askServer(path, fields) {
  const response = await fetchFromServer(`${path}?${fields}`);
  if (!response) throw new Error("cfgprof serve does not answer; start it again.");
  const reply = await response.json().catch(() => ({error: `The server answered with status ${response.status}.`}));
  if (reply?.error) throw new Error(reply.error);
  return reply;
}
