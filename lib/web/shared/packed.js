/**
 * Reads JSON that packed_json.cpp has packed.
 * @param {string} packed
 */
export function unpacked(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const Inflater = Reflect.get(window, "DecompressionStream");  // newer than Debian 12's TypeScript
  return new Response(new Response(bytes).body?.pipeThrough(new Inflater("deflate"))).json();
}
