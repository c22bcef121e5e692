// The replies of the server's API, as docs/reference/dashboard.md describes them.

import {fetchFromServer} from "../../shared/dom.js";

/** @typedef {{start: string, end: string}} Span */
/** @typedef {{samples: number, cpu_seconds: number, events?: number}} Sampled */
/** @typedef {{binary: string, build: string, window: Span}} Build */
/** @typedef {Sampled & {key: string, value: string}} Label */

/**
 * @typedef {object} Collector
 * @property {string} host
 * @property {string} last_seen
 * @property {number} kept
 * @property {number} dropped
 * @property {number} profiled_cpu_seconds
 * @property {number} added_cpu_seconds
 */

/**
 * @typedef {object} Overview
 * @property {number} samples
 * @property {number} cpu_seconds
 * @property {number} [events]
 * @property {string} measure
 * @property {string} [event]
 * @property {string[]} other_events
 * @property {boolean} estimated_time
 * @property {Span | null} window
 * @property {string[]} sources
 * @property {(Build & Sampled)[]} builds
 * @property {Build[]} replaced_builds
 * @property {Label[]} labels
 * @property {Collector[]} collectors
 */

/**
 * @typedef {object} RankedFunction
 * @property {string} function
 * @property {string} brief
 * @property {string} binary
 * @property {string} build
 * @property {string} build_suffix
 * @property {string | null} key
 * @property {number} samples
 * @property {number} share
 * @property {number[]} [history]
 */

/** @typedef {{event?: string, times: number[], history: number[], functions: RankedFunction[]}} Ranking */

/**
 * @typedef {object} TimeChange
 * @property {number} [before_seconds]
 * @property {number} [after_seconds]
 * @property {number} [excess_seconds]
 * @property {number} [before_events]
 * @property {number} [after_events]
 * @property {number} [excess_events]
 * @property {boolean} significant
 */

/** @typedef {{kernel: string, kernel_seconds?: number, kernel_events?: number}} Side */
/** @typedef {{binary: string, build_suffix: string}} Place */
/** @typedef {TimeChange & {function: string, before: Place?, after: Place?}} FunctionChange */

/**
 * @typedef {object} BranchChange
 * @property {string} function
 * @property {string} build_suffix
 * @property {string} from
 * @property {string} kind
 * @property {number} before_probability
 * @property {number} after_probability
 */

/**
 * @typedef {object} Diff
 * @property {Side} before
 * @property {Side} after
 * @property {string} [event]
 * @property {string[]} notes
 * @property {TimeChange} total
 * @property {number} baseline
 * @property {FunctionChange[]} functions
 * @property {BranchChange[]} branches
 */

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
