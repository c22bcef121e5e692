// The data that explorer_page.cpp and page_function.cpp write for the page. Every module sees these types.

interface ListedFunction {
  name: string;
  brief?: string;  // a shorter name, if the name is long
  binary: string;
  suffix?: string;  // identifies the build, if several binaries have that name
  key?: string;  // absent for code that is no function
  share: number;
  samples: number;
  calledAs?: string[];  // other names that the page has shown for it, as a callee
}

interface Index {
  live: boolean;  // functions come from cfgprof serve, and are not embedded in the page
  overview: string;
  isTime: boolean;  // shares are of time, and not of another event
  notes: string[];  // what the shares measure, and what the list leaves out
  weights: boolean;  // edges are labelled with counts
  embeddedKeys: string[];  // the function on each line of the element #packed
  onlyBuilds: string[];  // the start of the keys of the selected binaries; empty if all are selected
  unlisted: number;  // how many functions were too cold for the list
  firstFlame: {focus: string, in : string} | null;  // the page opens on the flame graph, with these fields
  palette: {fill: string, ink: string}[];
  functions: ListedFunction[];
}

interface Block {
  start: string;  // in hex
  first: number;  // instruction
  size: number;  // in instructions
  count: number;
  countInterval?: [number, number];
  heat: number;
  samples: number;
  time?: string;  // its share of the function's samples, if it has any
  simulatedMisses?: number;  // the share of its jump's runs
  infrequent: boolean;
  coldPart: boolean;
  exits: boolean;
  roles: string;
  loop: number | null;
}

interface Edge {
  from: number;
  to: number | null;
  outside?: string;  // the target's name, if the edge leaves the function
  kind: string;
  cases: number;
  casesText?: string;
  firstCase?: string;  // the lowest value of a switch that leads along it
  way?: string;  // where a conditional jump leads in the source, as "line 12"
  inTree: boolean;  // it belongs to the tree of hottest edges that spans the blocks
  origin: string;
  observed: number;
  count: number;
  countInterval?: [number, number];
  heat: number;
  probability: number;
  estimate: number;  // the static probability
  interval?: [number, number];
  isGuess?: boolean;  // it was inferred, and has no interval
  mispredicted?: number;
}

type Position = {name: string, file: number, line: number, inlinedAt: number | null};
interface Target {
  name: string;
  binary: string;
  key?: string;
  count: number;
  countInterval?: [number, number];
  share: string;
  seen: boolean;
}

type Call = {instruction: number, block: number, indirect: boolean, time?: number, targets: Target[]};

interface Line {
  file: number;
  number: number;
  text: string | null;
  count: number | null;
  countInterval?: [number, number];
  heat: number;
  conditions: number[];  // the blocks whose conditional jump is on this line
}

interface Finding {
  block: number;
  stake: string;
  advice: string;
  summary: string;
  evidence: string;
  source: string;
}

/** An instruction in the pipeline. */
interface SimulatedInstruction {
  text: string;
  rows: string[];  // for each iteration, a letter for each cycle
  waits: [number, number, number];  // in the queue, while ready, and until retired
}

type Pipeline = {notes: string[], blocks: number[], instructions: SimulatedInstruction[]} | {failure: string};

interface FunctionData {
  name: string;
  binary: string;
  share: number;
  brief: string;  // its name, without the arguments that would make it too long
  isStatic: boolean;
  guessesCalls: boolean;  // the sampling sources do not record calls
  summary: string[];
  entry: number;
  revealOrder: number[];  // every block, in the order in which blocks are shown
  shownAtFirst: number;  // how many of revealOrder are shown before the user unfolds any
  code: string[];
  lengths: number[];
  blocks: Block[];
  edges: Edge[];
  loops: {header: number, parent: number | null, irreducible: boolean, trips: string}[];
  files: string[];
  positionOf: (number | null)[];
  positions: Position[];
  lines: Line[];
  calls: Call[];
  findings: Finding[];
  whyNoSource: string;
  pipeline?: Pipeline;  // of the hottest loop; only in a file, and only for hot functions
}
