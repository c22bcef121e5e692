// The data that explorer_page.cpp and page_function.cpp write for the page, and the class that loads it.

import {byId, fetchFromServer} from "../../shared/dom.js";

/**
 * @typedef {object} ListedFunction
 * @property {string} name
 * @property {string} [brief] a shorter name, if the name is long
 * @property {string} binary
 * @property {string} [suffix] identifies the build, if several binaries have that name
 * @property {string} [key] absent for code that is no function
 * @property {number} share
 * @property {number} samples
 */

/**
 * @typedef {object} Index
 * @property {boolean} live functions come from cfgprof serve, and are not embedded in the page
 * @property {string} overview
 * @property {boolean} isTime shares are of time, and not of another event
 * @property {string[]} notes what the shares measure, and what the list leaves out
 * @property {boolean} weights edges are labelled with counts
 * @property {string[]} embeddedKeys the function on each line of the element #packed
 * @property {number} unlisted how many functions were too cold for the list
 * @property {{fill: string, ink: string}[]} palette
 * @property {ListedFunction[]} functions
 */

/**
 * @typedef {object} Block
 * @property {string} start in hex
 * @property {number} first instruction
 * @property {number} size in instructions
 * @property {number} count
 * @property {number} heat
 * @property {number} samples
 * @property {boolean} infrequent
 * @property {boolean} coldPart
 * @property {boolean} exits
 * @property {string} roles
 * @property {number | null} loop
 */

/**
 * @typedef {object} Edge
 * @property {number} from
 * @property {number | null} to
 * @property {string} [outside] the target's name, if the edge leaves the function
 * @property {string} kind
 * @property {number} cases
 * @property {boolean} inTree it belongs to the tree of hottest edges that spans the blocks
 * @property {string} origin
 * @property {number} observed
 * @property {number} count
 * @property {number} heat
 * @property {number} probability
 * @property {number} estimate the static probability
 * @property {[number, number]} [interval]
 * @property {number} [mispredicted]
 */

/** @typedef {{name: string, file: number, line: number, inlinedAt: number | null}} Position */
/** @typedef {{name: string, key?: string, count: number, share: number, seen: boolean}} Target */
/** @typedef {{instruction: number, block: number, indirect: boolean, targets: Target[]}} Call */

/**
 * @typedef {object} Line
 * @property {number} file
 * @property {number} number
 * @property {string | null} text
 * @property {number | null} count
 * @property {number} heat
 * @property {number[]} conditions the blocks whose conditional jump is on this line
 */

/**
 * @typedef {object} Finding
 * @property {boolean} isLoop
 * @property {number} block
 * @property {number} value
 * @property {string} summary
 * @property {string} evidence
 * @property {string} source
 */

/**
 * @typedef {object} SimulatedInstruction an instruction in the pipeline
 * @property {string} text
 * @property {string[]} rows for each iteration, a letter for each cycle
 * @property {[number, number, number]} waits in the queue, while ready, and until retired
 */

/**
 * @typedef {object} FunctionData
 * @property {string} name
 * @property {string} binary
 * @property {number} share
 * @property {string} brief its name, without the arguments that would make it too long
 * @property {boolean} isStatic
 * @property {boolean} guessesCalls the sampling sources do not record calls
 * @property {string[]} summary
 * @property {number} entry
 * @property {number[]} revealOrder every block, in the order in which blocks are shown
 * @property {number} shownAtFirst how many of revealOrder are shown before the user unfolds any
 * @property {string[]} code
 * @property {number[]} lengths
 * @property {Block[]} blocks
 * @property {Edge[]} edges
 * @property {{header: number, parent: number | null, irreducible: boolean}[]} loops
 * @property {string[]} files
 * @property {(number | null)[]} positionOf
 * @property {Position[]} positions
 * @property {Line[]} lines
 * @property {Call[]} calls
 * @property {Finding[]} findings
 * @property {string} whyNoSource
 * @property {string} whyNoTimeline empty if no simulation was tried
 * @property {string[]} [timelineNotes]
 * @property {number[]} [timelineBlocks]
 * @property {SimulatedInstruction[]} [timeline]
 */

/** The list of functions, and the data of each: embedded in the file, or fetched from the server. */
export class PageData {
  constructor() {
    /** @type {Index} */
    this.index = JSON.parse(byId("index").textContent ?? "");
    const lines = (byId("packed").textContent ?? "").split("\n");
    this.packed = new Map(this.index.embeddedKeys.map((key, i) => [key, lines[i]]));
  }

  /** What the shares measure, in one word. */
  measure() {
    return this.index.isTime ? "time" : "events";
  }

  firstKey() {
    return this.index.embeddedKeys[0] ?? this.index.functions.find((each) => each.key)?.key ?? "";
  }

  /** @param {string | undefined} key */
  has(key) {
    return key !== undefined && (this.index.live || this.packed.has(key));
  }

  /**
   * @param {string} key
   * @returns {Promise<FunctionData>}
   */
  async load(key) {
    const data = await (this.index.live ? this.request(key) : this.unpack(key));
    if (data.failure) throw new Error(data.failure);
    return data;
  }

  /** @param {string} key */
  async request(key) {
    const fields = new URLSearchParams([...new URLSearchParams(location.search), ["key", key]]);
    const response = await fetchFromServer(`function?${fields}`);
    return response ? response.json() : {failure: "cfgprof serve does not answer; start it again"};
  }

  /** @param {string} key */
  async unpack(key) {
    const packed = this.packed.get(key);
    if (!packed) return {failure: "it is not in this file; name it to cfgprof report, or use cfgprof serve"};
    const bytes = Uint8Array.from(atob(packed), (each) => each.charCodeAt(0));
    const Inflater = Reflect.get(window, "DecompressionStream");  // newer than Debian 12's TypeScript
    return new Response(new Response(bytes).body?.pipeThrough(new Inflater("deflate"))).json();
  }
}
