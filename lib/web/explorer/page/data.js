import {askServer, selection} from "../../shared/api.js";
import {byId} from "../../shared/dom.js";
import {unpacked} from "../../shared/packed.js";

/** The list of functions, and the data of each: embedded in the file, or fetched from the server. */
export class PageData {
  constructor() {
    /** @type {Index} */
    this.index = JSON.parse(byId("index").textContent ?? "");
    const lines = (byId("packed").textContent ?? "").split("\n");
    this.packed = new Map(this.index.embeddedKeys.map((key, i) => [key, lines[i]]));
    this.packedFlame = byId("packed-flame").textContent ?? "";
  }

  mayHaveFlame() {
    return this.index.live || this.packedFlame !== "";
  }

  /** @returns {Promise<FlameData | null>} null if the samples have no stacks */
  async loadFlame() {
    if (this.index.live) return askServer("flame", selection());
    return this.packedFlame ? unpacked(this.packedFlame) : null;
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
    const {live, onlyBuilds} = this.index;
    if (key === undefined || !live) return this.packed.has(key ?? "");
    return onlyBuilds.length === 0 || onlyBuilds.some((build) => key.startsWith(`${build}+`));
  }

  /** Why a function that has a key cannot be opened. */
  whyAbsent() {
    const unfitting = "did not fit in this file. Name it to cfgprof report, or use cfgprof serve.";
    if (this.index.onlyBuilds.length === 0) return `Its graph ${unfitting}`;
    return this.index.live ? "Its binary is not selected." : `Its binary is not selected, or its graph ${unfitting}`;
  }

  /**
   * @param {string} key
   * @returns {Promise<FunctionData>}
   */
  async load(key) {
    if (this.index.live) return askServer("function", new URLSearchParams([...selection(), ["key", key]]));
    const data = await this.unpack(key);
    if (data.failure) throw new Error(data.failure);
    return data;
  }

  /**
   * Has the server simulate the loop around a block, or else the hottest.
   * @param {string} key
   * @param {number | null} block
   * @param {AbortSignal} signal
   * @returns {Promise<Pipeline>}
   */
  simulate(key, block, signal) {
    return askServer(
      "pipeline", new URLSearchParams([...selection(), ["key", key], ["block", String(block ?? "")]]), signal
    );
  }

  /** @param {string} key */
  async unpack(key) {
    const packed = this.packed.get(key);
    if (!packed) return {failure: "it is not in this file; name it to cfgprof report, or use cfgprof serve"};
    return unpacked(packed);
  }
}
