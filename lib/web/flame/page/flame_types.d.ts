// The data that flame_json.cpp writes for the pages. Every module sees these types.

interface FlameFunction {
  name: string;
  brief?: string;  // a shorter name, if the name is long
  family?: string;  // for JIT code, the name that all compilations of its function share
  binary: string;  // empty for a marker
  kind: "code" | "kernel" | "jit" | "marker";
  isInlined?: boolean;
  key?: string;  // of its graph, or of the graph that holds it
  note?: string;  // why it has no graph, or what a marker means
}

/** Each list has an entry for each frame, depth first. Amounts are parts of `whole`. */
interface FlameData {
  summary: string[];
  event: string;  // empty for time
  whole: number;  // what shares are of
  wholeAmount: number;  // the same, in billionths of a second or of an event
  functions: FlameFunction[];
  depth: number[];
  function: number[];
  samples: number[];
  total: number[];
  self: number[];
  changes?: FlameChanges;  // only in a diff
}

interface FlameChanges {
  baseline: number;  // the ratio of after to before that counts as no change
  before: number[];
  after: number[];
  selfBefore: number[];
  selfAfter: number[];
  samplesBefore: number[];
  noise: number[];
  step: number[];  // the size of the change, from 1 to 4; 0 within noise
}
