-- Version 1. A released file never changes: add the next one instead. docs/fleet.md explains the design.
--
-- `cfgprof clickhouse setup` fills in the words in braces: the database; a suffix, which is _shard in a cluster and
-- otherwise empty; and codecs, where the server has them. A statement ends with a semicolon at the end of a line, and
-- must be safe to repeat.
--
-- Times are nanoseconds since 1970, UTC. A resend repeats rows with the same keys, so always read with FINAL, and
-- never feed a summing table from these.

-- A program may use the tables if it knows the `oldest_usable` version of the newest row.
CREATE TABLE IF NOT EXISTS {database}.schema_versions (
  version       UInt32,
  oldest_usable UInt32
) ENGINE = ReplacingMergeTree ORDER BY version;

-- The batches of one run from `sequence` to `last_sequence`, summed. It spans two hours at most.
CREATE TABLE IF NOT EXISTS {database}.shipments{suffix} (
  run              String,
  sequence         UInt64,
  last_sequence    UInt64,
  start_time       Int64,
  end_time         Int64,
  program          String,
  host             String,
  source           String,         -- the one in use
  kept             UInt64,
  profiled_cpu     Int64,
  added_cpu        Int64,
  count_categories Array(String),  -- dropped, dropped-branches or trace-ends
  count_names      Array(String),
  counts           Array(UInt64),
  fact_names       Array(String),  -- architecture, cpu-model, kernel or cfgprof-version
  fact_values      Array(String),
  received         DateTime DEFAULT now()
) ENGINE = ReplacingMergeTree(last_sequence)
PARTITION BY intDiv(start_time, 86400000000000)
ORDER BY (start_time, run, sequence);

-- The evidence of one shipment, series, module, region and kind, in pieces. The arrays hold one element for each row of
-- evidence, so FINAL has few keys to compare. A number that exceeds 32 bits is spread over repeats of its element.
CREATE TABLE IF NOT EXISTS {database}.evidence{suffix} (
  kind           Enum8('samples' = 1, 'trace-starts' = 2, 'trace-ends' = 3, 'ranges' = 4, 'branches' = 5),
  module         UInt64,
  other_module   UInt64,         -- where branches lead, and otherwise `module` again
  region         UInt16,         -- all of `firsts`, divided by 2^18: a function's report reads only its own
  start_time     Int64,
  run            String,
  sequence       UInt64,
  series         UInt64,         -- a hash of the source and the labels
  piece          UInt32,
  last_sequence  UInt64,
  end_time       Int64,
  source         String,
  event          String,
  unit           String,
  mispredictions UInt8,          -- whether the source reports them
  label_keys     Array(String) {text},
  label_values   Array(String) {text},
  count          UInt64,         -- the sums over the arrays
  weight         Float64,
  first_high     UInt32,         -- the upper halves of all of `firsts` and `seconds`
  second_high    UInt32,
  firsts         Array(UInt32) {rising},   -- the file offset of a tick, a range's start or a branch
  seconds        Array(UInt32) {rising},   -- a tick's flags plus one (or 0), a range's last instruction, or a target
  counts         Array(UInt32) {numbers},
  traces         Array(UInt32) {numbers},
  misses         Array(UInt32) {numbers},  -- mispredictions
  weights        Array(Float32) {numbers},
  received       DateTime DEFAULT now()
) ENGINE = ReplacingMergeTree(last_sequence)
PARTITION BY intDiv(start_time, 86400000000000)
ORDER BY (kind, module, other_module, region, start_time, run, sequence, series, piece)
SETTINGS index_granularity = 128;

-- A build and a path at which it was seen, once for each day that has evidence of it.
CREATE TABLE IF NOT EXISTS {database}.modules{suffix} (
  module     UInt64,  -- a hash of `identity` and `code_hash`, so that a forged build-id is another module
  path       String,
  identity   String,
  code_hash  String,
  kind       String,
  build_id   String,
  start_time Int64    -- of the shipment, or of its day if the build has moved on from this path
) ENGINE = ReplacingMergeTree
PARTITION BY intDiv(start_time, 86400000000000)
ORDER BY (module, path);

-- A file's code is complete once it has `pieces` different offsets. Readers take the largest complete file.
CREATE TABLE IF NOT EXISTS {database}.code{suffix} (
  module      UInt64,
  file_size   UInt64,
  pieces      UInt32,
  file_offset UInt64,
  bytes       String  -- one zstd frame, of up to 1 MiB of the file
) ENGINE = ReplacingMergeTree
ORDER BY (module, file_size, pieces, file_offset)
SETTINGS index_granularity = 4;
