import {askServer} from "../../shared/api.js";
import {byId, fetchFromServer} from "../../shared/dom.js";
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
    if (this.index.live) return askServer("flame", new URLSearchParams(location.search));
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
    return unpacked(packed);
  }
}
