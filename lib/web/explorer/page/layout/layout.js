// Lays a graph out in rows, top down. Each loop is laid out first, alone, and then stands in its parent as one box; so
// its outline is a plain rectangle that holds nothing else. A wire enters a box at its top and leaves at its foot.
//
// Within one box: layout_rows.js gives each item a row, layout_columns.js its place in the row, and layout_wires.js
// runs the wires between rows.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number}} Box */

/**
 * @typedef {object} Piece a node to be placed
 * @property {Box} box whose x and y the layout sets
 * @property {number} weight
 * @property {number[]} loops that hold it, outermost first
 * @property {boolean} leads it is the entry or a loop's header
 */

/**
 * @typedef {object} Wire an arrow to be routed
 * @property {Piece} from
 * @property {Piece} to
 * @property {number} weight heavier wires are kept shorter and straighter
 * @property {boolean} fans it shares a trunk with its source's other wires
 * @property {Point[]} points which the layout sets
 */

const LOOP_PADDING = 14;
const LOOP_TITLE_HEIGHT = 14;
const LOOP_TITLE_WIDTH = 190;

/** Something that takes room in a row: a node, an inner loop, a gate of this loop, or a wire that passes. */
class Slot {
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
    this.leads = false;
    this.row = -1;
    this.order = 0;
    /** Of its middle. */
    this.x = 0;
    this.y = 0;
  }
}

/** @typedef {{slot: Slot, offset: number}} Pin */

/**
 * @typedef {object} Link the part of a wire that lies in one box
 * @property {Wire} wire
 * @property {Pin} from
 * @property {Pin} to
 * @property {boolean} fans
 * @property {boolean} climbs it leads back up
 * @property {Slot[]} lanes
 * @property {Point[]} points
 */

/** The whole graph, or one loop. */
class Nest {
  /**
   * @param {Piece[]} pieces
   * @param {Wire[]} wires those with an end among them
   * @param {number} depth
   */
  constructor(pieces, wires, depth) {
    /** @type {Map<Piece | Nest, Slot>} */
    this.slots = new Map();
    /** @type {Map<Piece, Nest>} */
    this.nestOf = new Map();
    /** @type {Map<Piece, Slot>} by the node that the wires lead to */
    this.gates = new Map();
    this.loop = depth > 0 ? pieces[0].loops[depth - 1] : -1;
    for (const [loop, members] of groupedBy(pieces, (piece) => piece.loops[depth] ?? -1)) {
      if (loop < 0) {
        for (const piece of members) this.addSlot(piece, new Slot("node", piece.box, piece.weight)).leads = piece.leads;
        continue;
      }
      const inside = new Set(members);
      const nest = new Nest(members, wires.filter((wire) => inside.has(wire.from) || inside.has(wire.to)), depth + 1);
      for (const piece of members) this.nestOf.set(piece, nest);
      this.addSlot(nest, new Slot("loop", nest, Math.max(...members.map((piece) => piece.weight))));
    }
    const within = (/** @type {Wire} */ {from, to}) =>
      this.nestOf.has(from) && this.nestOf.get(from) === this.nestOf.get(to);
    this.links = new Map(wires.filter((wire) => !within(wire)).map((wire) => [wire, this.linkFor(wire)]));

    const links = [...this.links.values()];
    const rows = arrangeRows([...this.slots.values(), ...this.gates.values()], links);
    const width = arrangeColumns(rows, links);
    const height = runWires(rows, links, width);
    /** @type {number} */
    this.width = Math.max(width + 2 * LOOP_PADDING, depth > 0 ? LOOP_TITLE_WIDTH : 0);
    /** @type {number} */
    this.height = height + LOOP_TITLE_HEIGHT;
    /** @type {Point} where its own coordinates start, from its corner */
    this.inset = {x: (this.width - width) / 2, y: LOOP_TITLE_HEIGHT};
  }

  /** @param {Piece | Nest} content @param {Slot} slot */
  addSlot(content, slot) {
    this.slots.set(content, slot);
    return slot;
  }

  /**
   * @param {Wire} wire
   * @returns {Link}
   */
  linkFor(wire) {
    /** @type {(end: Piece, gateKind: "entry" | "exit") => Pin} */
    const pin = (end, gateKind) => {
      const nest = this.nestOf.get(end);
      const slot = this.slots.get(nest ?? end) ?? entryOf(this.gates, wire.to, () => new Slot(gateKind));
      return {slot, offset: nest ? nest.gateOffset(wire.to) : 0};
    };
    const from = pin(wire.from, "entry");
    const fans = wire.fans && from.slot.kind === "node";
    return {wire, from, to: pin(wire.to, "exit"), fans, climbs: false, lanes: [], points: []};
  }

  /** @param {Piece} target @returns {number} */
  gateOffset(target) {
    return (this.gates.get(target)?.x ?? 0) + this.inset.x - this.width / 2;
  }

  /**
   * Gives everything inside its place in the picture.
   * @param {Point} corner
   * @param {Map<number, Box>} outlines which it adds to
   */
  place(corner, outlines) {
    outlines.set(this.loop, {...corner, width: this.width, height: this.height});
    /** @param {Point} point */
    const moved = ({x, y}) => ({x: x + corner.x + this.inset.x, y: y + corner.y + this.inset.y});
    for (const link of this.links.values()) link.points = link.points.map(moved);
    for (const [content, slot] of this.slots) {
      const at = moved({x: slot.x - slot.width / 2, y: slot.y});
      if (content instanceof Nest) {
        content.place(at, outlines);
      } else {
        Object.assign(content.box, at);
      }
    }
  }

  /** @param {Wire} wire @returns {Point[]} */
  route(wire) {
    const before = this.nestOf.get(wire.from)?.route(wire) ?? [];
    const link = this.links.get(wire);
    return link ? [...before, ...link.points, ...this.nestOf.get(wire.to)?.route(wire) ?? []] : before;
  }
}

/**
 * Places the pieces and routes the wires.
 * @param {Piece[]} pieces
 * @param {Wire[]} wires heaviest first
 */
function layOut(pieces, wires) {
  const whole = new Nest(pieces, wires, 0);
  /** @type {Map<number, Box>} by loop, outer ones first */
  const outlines = new Map();
  whole.place({x: 0, y: 0}, outlines);
  outlines.delete(whole.loop);
  for (const wire of wires) wire.points = whole.route(wire);
  return {width: whole.width, height: whole.height, outlines};
}
