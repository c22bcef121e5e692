/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} measure
 */
export function sumOf(items, measure) {
  return items.reduce((sum, item) => sum + measure(item), 0);
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} measure
 */
export function sortedDescending(items, measure) {
  return [...items].sort((a, b) => measure(b) - measure(a));
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} measure
 * @returns {T | undefined}
 */
export function maxBy(items, measure) {
  return sortedDescending(items, measure)[0];
}

/**
 * The map's value for a key, which is created if there is none yet.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => V} make
 */
export function getOrInsert(map, key, make) {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

/**
 * @template K, T
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
export function groupedBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) getOrInsert(groups, keyOf(item), () => []).push(item);
  return groups;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
