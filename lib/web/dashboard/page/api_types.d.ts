// The replies of the server's API, as docs/reference/reading/dashboard.md describes them. Every module sees these types.

type Span = {start: string, end: string};
type Sampled = {samples: number, cpu_seconds: number, events?: number};
type Build = {binary: string, build: string, window: Span};
type Label = Sampled & {key: string, value: string};

interface Collector {
  host: string;
  state: "ok" | "silent" | "dropping" | "over-budget" | "no-daemon";
  last_seen: string;
  kept: number;
  dropped: number;
  profiled_cpu_seconds: number;
  added_cpu_seconds: number;
}

interface Overview {
  samples: number;
  cpu_seconds: number;
  events?: number;
  measure: string;
  event?: string;
  other_events: string[];
  estimated_time: boolean;
  window: Span | null;
  sources: string[];
  builds: (Build & Sampled)[];
  replaced_builds: Build[];
  labels: Label[];
  empty_database: boolean;
  judged_at: string;
  collectors: Collector[];
}

interface RankedFunction {
  function: string;
  brief: string;
  binary: string;
  build: string;
  build_suffix: string;
  key: string | null;
  samples: number;
  share: number;
  history?: number[];
}

type Ranking = {event?: string, times: number[], build_history: number[], functions: RankedFunction[]};

interface TimeChange {
  before_seconds?: number;
  after_seconds?: number;
  excess_seconds?: number;
  before_events?: number;
  after_events?: number;
  excess_events?: number;
  significant: boolean;
}

type Side = {kernel: string, kernel_seconds?: number, kernel_events?: number};
type Place = {binary: string, build_suffix: string, samples: number, key?: string};
type FunctionChange = TimeChange & {function: string, matched: boolean, before: Place | null, after: Place | null};

interface BranchChange {
  function: string;
  build_suffix: string;
  from: string;
  kind: string;
  key: string;
  block: number;
  source?: string;
  leads_to?: string;
  before_probability: number;
  before_interval?: [number, number];
  after_probability: number;
  after_interval?: [number, number];
}

interface Diff {
  before: Side;
  after: Side;
  event?: string;
  notes: string[];
  total: TimeChange;
  baseline: number;
  functions: FunctionChange[];
  branches: BranchChange[];
}
