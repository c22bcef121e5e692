// Chooses the nodes and arrows of a picture. As in folding.cpp, a folded block belongs to the nearest shown block above
// it in the tree of hottest edges.

/** A function with no more blocks than this shows even its infrequent ones. */
const SMALL_FUNCTION = 20;
const UNFOLD_STEP = 24;
const MAX_SHOWN = 600;
/** A block with this share of the time is shown, however seldom it runs. */
const SLOW_BLOCK_SHARE = 0.02;
const HOT_CASE_SHARE = 0.02;
/** An arrow to or from a fold must explain this share of the shown block's count, unless the tree needs it. */
const NOTABLE_SHARE = 0.1;

/**
 * @typedef {object} GraphNode
 * @property {string} id
 * @property {"block" | "fold" | "outside"} kind
 * @property {number} block itself, or the one that it hangs from
 * @property {number[]} members of a fold, hottest first
 * @property {string} name
 * @property {Edge[]} undrawn
 */

/**
 * @typedef {object} Arrow
 * @property {GraphNode} from
 * @property {GraphNode} to
 * @property {Edge[]} edges hottest first
 * @property {number} count
 * @property {number} probability
 */

/** @typedef {{nodes: GraphNode[], arrows: Arrow[], shown: Set<number>}} Drawing */

/**
 * @param {Profile} profile
 * @param {Set<number>} shown
 * @returns {number[]} for each block; a shown one owns itself
 */
function ownersOf(profile, shown) {
  const owners = profile.blocks.map((_, id) => shown.has(id) ? id : -1);
  for (const id of owners.keys()) {
    const climbed = [];
    let at = id;
    for (; owners[at] < 0; at = profile.treeEdgeTo.get(at)?.from ?? profile.data.entry) climbed.push(at);
    for (const each of climbed) owners[each] = owners[at];
  }
  return owners;
}

/**
 * The likely cases of the hottest switch. By count alone, the inner loops of a few would crowd out the rest.
 * @param {Profile} profile
 */
function hotCases(profile) {
  const dispatch =
    profile.hottestFirst.find((id) => profile.edgesFrom(id).length > 2 && !profile.blocks[id].infrequent);
  const likely =
    dispatch === undefined ? [] : profile.edgesFrom(dispatch).filter((edge) => edge.probability >= HOT_CASE_SHARE);
  return new Set(likely.flatMap((edge) => [edge.from, edge.to]));
}

/**
 * @param {Profile} profile
 * @param {string[]} steps what the reader unfolded, in order: "B7" a block, "fold7" a fold, "more" the next hottest
 */
function shownBlocks(profile, steps) {
  const {maxBlocks} = profile.library.index;
  const shown = new Set([profile.data.entry]);
  /** @type {(most: number, wanted: (id: number) => boolean) => void} */
  const show = (most, wanted) => {
    const room = Math.max(Math.min(most, MAX_SHOWN - shown.size), 0);
    for (const id of profile.hottestFirst.filter((each) => !shown.has(each) && wanted(each)).slice(0, room)) {
      shown.add(id);
    }
  };
  const slowest =
    greatestFirst(profile.hottestFirst, (id) => profile.blocks[id].samples).slice(0, Math.ceil(maxBlocks / 4));
  show(maxBlocks - 1, (id) => profile.blocks[id].samples > SLOW_BLOCK_SHARE * profile.samples && slowest.includes(id));
  const cases = hotCases(profile);
  show(Math.floor(maxBlocks / 4), (id) => cases.has(id));
  show(maxBlocks - shown.size, (id) => profile.blocks.length <= SMALL_FUNCTION || !profile.blocks[id].infrequent);
  for (const step of steps) {
    const block = Number(step.replace(/^\D+/, ""));
    if (step === "more") {
      show(Math.max(shown.size, UNFOLD_STEP), () => true);
    } else if (step.startsWith("fold")) {
      const owners = ownersOf(profile, shown);
      show(UNFOLD_STEP, (id) => owners[id] === block);
    } else if (block in profile.blocks) {
      shown.add(block);
    }
  }
  return shown;
}

/**
 * @param {Profile} profile
 * @param {Arrow} arrow
 * @returns {"always" | "if room" | "never"}
 */
function needFor(profile, {from, to, edges, count, probability}) {
  if (edges.some((edge) => edge.inTree)) return "always";
  if (from.kind === "block" && to.kind !== "fold") {
    if (profile.edgesFrom(from.block).length <= 2 || profile.blocks.length <= SMALL_FUNCTION) return "always";
    return probability >= HOT_CASE_SHARE ? "if room" : "never";
  }
  const shownEnd = profile.blocks[(from.kind === "block" ? from : to).block];
  return count > 0 && count >= NOTABLE_SHARE * shownEnd.count ? "if room" : "never";
}

/**
 * @param {Profile} profile
 * @param {string[]} steps
 * @returns {Drawing}
 */
function planDrawing(profile, steps) {
  const shown = shownBlocks(profile, steps);
  const owners = ownersOf(profile, shown);
  /** @type {Map<string, GraphNode>} */
  const nodes = new Map();
  /** @type {(id: string, kind: GraphNode["kind"], block: number, name: string) => GraphNode} */
  const node = (id, kind, block, name) => entryOf(nodes, id, () => ({id, kind, block, name, members: [], undrawn: []}));
  /** @param {number} id */
  const nodeOf = (id) => shown.has(id) ? node(`B${id}`, "block", id, `B${id}`) :
                                         node(`fold${owners[id]}`, "fold", owners[id], "folded blocks");
  nodeOf(profile.data.entry);
  for (const id of profile.hottestFirst) nodeOf(id).members.push(id);

  /** @type {Map<string, Arrow>} */
  const merged = new Map();
  for (const edge of greatestFirst(profile.data.edges, (each) => each.count)) {
    const from = nodeOf(edge.from);
    if (from.kind === "fold" && (edge.to === null || !shown.has(edge.to))) continue;
    const name = edge.outside ?? "";
    const to = edge.to === null ? node(`outside${edge.from} ${name}`, "outside", edge.from, name) : nodeOf(edge.to);
    const arrow = entryOf(merged, `${from.id}>${to.id}`, () => ({from, to, edges: [], count: 0, probability: 0}));
    arrow.edges.push(edge);
    arrow.count += edge.count;
    arrow.probability += edge.probability;
  }

  const arrows = [];
  let room = shown.size;
  for (const arrow of greatestFirst([...merged.values()], (each) => each.count)) {
    const need = needFor(profile, arrow);
    if (need === "always" || (need === "if room" && room-- > 0)) {
      arrows.push(arrow);
    } else {
      arrow.from.undrawn = arrow.from.undrawn.concat(arrow.edges);
      if (arrow.to.kind === "outside") nodes.delete(arrow.to.id);
    }
  }
  return {nodes: [...nodes.values()], arrows, shown};
}
