const ORDERING_SWEEPS = 8;
const SETTLING_SWEEPS = 60;
const LANE_GAP = 13;
/** How far from a block's middle its lesser wires are pinned. */
const PIN_SPREAD = 42;

/** @typedef {{from: Pin, to: Pin, link: Link}} Hop one step of a link, to the next row or within one */

/** @param {Link} link @returns {Hop[]} */
function hopsOf(link) {
  const pins = [link.from, ...link.lanes.map((slot) => ({slot, offset: 0})), link.to];
  return pins.slice(1).map((to, i) => ({from: pins[i], to, link}));
}

/** @typedef {{own: Pin, other: Pin, weight: number}} Tie */

/**
 * What pulls at each slot. Hops that run together count as their heaviest.
 * @param {Link[]} links
 */
function tiesOf(links) {
  /** @type {Map<Slot, Tie[]>} */
  const ties = new Map();
  for (const {from, to, link} of links.flatMap(hopsOf)) {
    const isLane = from.slot.kind === "lane" && to.slot.kind === "lane";
    const weight = isLane ? 40 + link.wire.weight : from.slot.row === to.slot.row ? 0.3 : link.wire.weight;
    for (const [own, other] of [[from, to], [to, from]]) {
      const known = entryOf(ties, own.slot, () => []);
      if (!known.some((tie) => tie.other.slot === other.slot && tie.other.offset === other.offset)) {
        known.push({own, other, weight});
      }
    }
  }
  return ties;
}

/** @param {Pin} pin @returns {number} its place in the row, with the pins of one slot in order too */
function rankOf({slot, offset}) {
  return slot.order + offset / (slot.width + 1);
}

/**
 * @param {Slot[][]} rows
 * @param {Map<Slot, Tie[]>} ties
 */
function countCrossings(rows, ties) {
  return sumOf(rows, (row) => {
    const down = row.flatMap((slot) => (ties.get(slot) ?? []).filter((tie) => tie.other.slot.row > slot.row));
    const ends = down.map((tie) => [rankOf(tie.own), rankOf(tie.other)]);
    return sumOf(ends, (a) => sumOf(ends, (b) => Number(a[0] < b[0] && a[1] > b[1])));
  });
}

/**
 * Sorts each row by where its neighbours stand, downwards and upwards in turn, and keeps the best that it saw.
 * @param {Slot[][]} rows
 * @param {Map<Slot, Tie[]>} ties
 */
function orderRows(rows, ties) {
  /** @param {Slot[]} row */
  const number = (row) => row.forEach((slot, i) => Object.assign(slot, {order: i}));
  for (const row of rows) number(row.sort((a, b) => a.order - b.order));
  let best = {crossings: Infinity, rows};
  for (let sweep = 0; sweep < ORDERING_SWEEPS && best.crossings > 0; ++sweep) {
    const step = sweep % 2 === 0 ? -1 : 1;
    for (const row of step < 0 ? rows : [...rows].reverse()) {
      /** @type {Map<Slot, number>} */
      const wishes = new Map();
      for (const slot of row) {
        const near = (ties.get(slot) ?? []).filter((tie) => tie.other.slot.row === slot.row + step);
        if (near.length > 0) wishes.set(slot, sumOf(near, (tie) => rankOf(tie.other)) / near.length);
      }
      const movers = greatestFirst([...wishes.keys()], (slot) => -(wishes.get(slot) ?? 0)).values();
      row.splice(0, row.length, ...row.map((slot) => wishes.has(slot) ? movers.next().value : slot));
      number(row);
    }
    const crossings = countCrossings(rows, ties);
    if (crossings < best.crossings) best = {crossings, rows: rows.map((row) => [...row])};
  }
  best.rows.forEach((row, i) => number(rows[i] = row));
}

/** @param {Slot} left @param {Slot} right @returns {number} the least distance between their middles */
function spacing(left, right) {
  return (left.width + right.width) / 2 + (left.width > 0 && right.width > 0 ? SLOT_GAP : LANE_GAP);
}

/**
 * Moves a row's slots as near their wishes as their order and widths allow, by pooling neighbours that collide.
 * @param {Slot[]} row
 * @param {(slot: Slot) => {x: number, weight: number}} wishOf
 */
function settleRow(row, wishOf) {
  /** @type {{size: number, x: number, weight: number}[]} */
  const pools = [];
  let packed = 0;
  const offsets = row.map((slot, i) => {
    const before = row[i - 1];
    if (before) packed += spacing(before, slot);
    return packed;
  });
  row.forEach((slot, i) => {
    const wish = wishOf(slot);
    let pool = {size: 1, x: wish.x - offsets[i], weight: wish.weight};
    while (pools.length > 0 && pools[pools.length - 1].x > pool.x) {
      const [left] = pools.splice(-1);
      const weight = left.weight + pool.weight;
      pool = {size: left.size + pool.size, x: (left.x * left.weight + pool.x * pool.weight) / weight, weight};
    }
    pools.push(pool);
  });
  pools.flatMap((pool) => Array(pool.size).fill(pool.x)).forEach((x, i) => row[i].x = x + offsets[i]);
}

/**
 * Ties act as springs at first. Later a tie pulls the harder the straighter it is, which lines heavy ones up exactly.
 * @param {Slot[][]} rows
 * @param {Map<Slot, Tie[]>} ties
 */
function settleRows(rows, ties) {
  for (const row of rows) settleRow(row, () => ({x: 0, weight: 1}));
  for (let sweep = 0; sweep < SETTLING_SWEEPS; ++sweep) {
    const slack = 400 * 0.88 ** sweep;
    /** @param {Slot} slot */
    const wishOf = (slot) => {
      let weight = 1e-6;
      let sum = slot.x * weight;
      for (const tie of ties.get(slot) ?? []) {
        const x = tie.other.slot.x + tie.other.offset - tie.own.offset;
        const pull = tie.weight / Math.max(Math.abs(x - slot.x), slack);
        sum += x * pull;
        weight += pull;
      }
      return {x: sum / weight, weight};
    };
    for (const row of sweep % 2 === 0 ? rows : [...rows].reverse()) settleRow(row, wishOf);
  }
}

/**
 * Lines up each run of lanes as far as there is room beside it, and with its ends if it can.
 * @param {Slot[][]} rows
 * @param {Link[]} links
 */
function alignLanes(rows, links) {
  /** @type {Set<Slot>} */
  const aligned = new Set();
  for (const link of greatestFirst(links, (each) => each.lanes.length)) {
    const waiting =
      [link.from.slot, ...link.lanes, link.to.slot].filter((slot) => slot.width === 0 && !aligned.has(slot));
    while (waiting.length > 0) {
      let [left, right, length] = [-Infinity, Infinity, 0];
      for (const {row, order} of waiting) {
        const [before, lane, after] = [-1, 0, 1].map((step) => rows[row][order + step]);
        const low = Math.max(left, before ? before.x + spacing(before, lane) : left);
        const high = Math.min(right, after ? after.x - spacing(lane, after) : right);
        if (low > high + 0.01 && length > 0) break;
        [left, right, length] = [low, high, length + 1];
      }
      const run = waiting.splice(0, length);
      const ends = link.climbs ? [] : [link.from, link.to].filter(({slot}) => slot.width > 0).map(xOf);
      const x = ends.find((end) => end >= left && end <= right) ?? clamp(run[length >> 1].x, left, right);
      for (const lane of run) aligned.add(Object.assign(lane, {x}));
    }
  }
}

/**
 * A node's heaviest way down leaves at its middle. Other wires leave, and climbing ones arrive, on the side they face.
 * @param {Link[]} links
 */
function spreadPins(links) {
  /** @type {(pin: Pin, side: number) => void} */
  const move = (pin, side) => {
    pin.offset = (side < 0 ? -1 : 1) * Math.min(PIN_SPREAD, pin.slot.width / 3);
  };
  for (const [slot, leaving] of groupedBy(links.filter((link) => !link.fans), (link) => link.from.slot)) {
    if (slot.kind !== "node") continue;
    const main = leaving.find((link) => !link.climbs) ?? leaving[0];
    /** @param {Link} link */
    const heading = (link) => link.climbs ? (link.lanes[0].order - slot.order) * 1e6 : rankOf(hopsOf(link)[0].to);
    for (const link of leaving) {
      if (link !== main) move(link.from, heading(link) - heading(main));
    }
  }
  for (const {climbs, to, lanes} of links) {
    if (climbs && to.slot.kind === "node") move(to, lanes[lanes.length - 1].order - to.slot.order);
  }
}

/**
 * @param {Slot[][]} rows
 * @param {Link[]} links
 * @returns {number} the width, from x = 0
 */
function arrangeColumns(rows, links) {
  const ties = tiesOf(links);
  orderRows(rows, ties);
  spreadPins(links);
  settleRows(rows, ties);
  alignLanes(rows, links);
  const slots = rows.flat();
  const left = slots.reduce((least, slot) => Math.min(least, slot.x - slot.width / 2), Infinity);
  for (const slot of slots) slot.x -= left;
  return slots.reduce((most, slot) => Math.max(most, slot.x + slot.width / 2), 0);
}
