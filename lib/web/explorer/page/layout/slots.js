// The values that the stages of the layout share.

/** @typedef {import("./layout.js").Point} Point */
/** @typedef {import("./layout.js").Wire} Wire */

/** An item in a row: a node, an inner loop, a wire's entry to or exit from this loop, or a lane for a passing wire. */
export class Slot {
  /**
   * @param {"node" | "loop" | "entry" | "exit" | "lane"} kind
   * @param {{width: number, height: number}} size
   * @param {number} weight
   */
  constructor(kind, size = {width: 0, height: 0}, weight = 0) {
    this.kind = kind;
    this.width = size.width;
    this.height = size.height;
    this.weight = weight;
    this.isHeader = false;
    this.row = -1;
    this.order = 0;
    /** x is that of the slot's centre, and y that of its top. */
    this.x = 0;
    this.y = 0;
  }
}

/** @typedef {{slot: Slot, offset: number}} Port where a wire meets a slot, as an offset from its centre */

/**
 * @typedef {object} Link the part of a wire that lies in one cluster
 * @property {Wire} wire
 * @property {Port} from
 * @property {Port} to
 * @property {boolean} sharesTrunk
 * @property {boolean} isBackEdge it closes a cycle, and so runs up the page
 * @property {Slot[]} lanes
 * @property {Point[]} points
 */

/** @typedef {{from: Port, to: Port, link: Link}} Hop one step of a link, to the next row or within one */

/** @param {Link} link @returns {Hop[]} */
export function hopsOf(link) {
  const ports = [link.from, ...link.lanes.map((slot) => ({slot, offset: 0})), link.to];
  return ports.slice(1).map((to, i) => ({from: ports[i], to, link}));
}

/** @param {Port} port */
export function xOf(port) {
  return port.slot.x + port.offset;
}
