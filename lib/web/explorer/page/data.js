// What explorer_page.cpp and page_function.cpp put in the page, and the way to it.

/**
 * @typedef {object} Listed
 * @property {string} name
 * @property {string} [brief] if the name is long
 * @property {string} binary
 * @property {string} [suffix] its build, if another has that name
 * @property {string} [key] absent for code that is no function
 * @property {number} share
 * @property {number} samples
 */

/**
 * @typedef {object} Index
 * @property {boolean} live
 * @property {string} overview
 * @property {boolean} isTime shares are of time, and not of another event
 * @property {string[]} notes what they are of, and what is left out
 * @property {number} maxBlocks
 * @property {boolean} weights edges are labelled with counts
 * @property {string[]} held the key of each packed line
 * @property {number} unlisted
 * @property {{fill: string, ink: string}[]} palette
 * @property {Listed[]} functions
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
 * @property {string} [outside] where it leads, if to no block
 * @property {string} kind
 * @property {number} cases
 * @property {boolean} inTree it is the hottest way to its target
 * @property {string} origin
 * @property {number} observed
 * @property {number} count
 * @property {number} heat
 * @property {number} probability
 * @property {number} estimate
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
 * @property {number[]} conditions blocks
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
 * @typedef {object} Simulated an instruction in the pipeline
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
 * @property {boolean} guessesCalls its sources see none
 * @property {string[]} summary
 * @property {number} entry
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
 * @property {string} whyNoTimeline empty if none was tried
 * @property {string[]} [timelineNotes]
 * @property {number[]} [timelineBlocks]
 * @property {Simulated[]} [timeline]
 */

class Library {
  constructor() {
    /** @type {Index} */
    this.index = JSON.parse(byId("index").textContent ?? "");
    const lines = (byId("packed").textContent ?? "").split("\n");
    this.packed = new Map(this.index.held.map((key, i) => [key, lines[i]]));
  }

  /** What shares are of, in a word. */
  measure() {
    return this.index.isTime ? "time" : "events";
  }

  firstKey() {
    return this.index.held[0] ?? this.index.functions.find((each) => each.key)?.key ?? "";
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
    // Without the password that the page's own address may hold, which fetch refuses.
    const address = new URL(`function?${fields}`, location.origin + location.pathname);
    const response = await fetch(address.href).catch(() => null);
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
