import {fetchFromServer} from "../../shared/dom.js";

/**
 * @param {string} name
 * @param {URLSearchParams} fields
 */
export async function callApi(name, fields) {
  const response = await fetchFromServer(`api/${name}?${fields}`);
  if (!response) throw new Error("cfgprof serve does not answer; start it again.");
  const reply = await response.json().catch(() => ({error: `The server answered with status ${response.status}.`}));
  if (reply.error) throw new Error(reply.error);
  return reply;
}
