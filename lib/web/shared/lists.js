/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} measure
 */
function sumOf(items, measure) {
  return items.reduce((sum, item) => sum + measure(item), 0);
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} measure
 */
function greatestFirst(items, measure) {
  return [...items].sort((a, b) => measure(b) - measure(a));
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} measure
 * @returns {T | undefined}
 */
function greatest(items, measure) {
  return greatestFirst(items, measure)[0];
}

/**
 * The map's value for a key, made at the first asking.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => V} make
 */
function entryOf(map, key, make) {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

/**
 * @template K, T
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
function groupedBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) entryOf(groups, keyOf(item), () => []).push(item);
  return groups;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
