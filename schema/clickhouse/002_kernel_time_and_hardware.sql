-- Version 2: stacks, named functions, kernel time, weightings, architectures, CPU ids, roll-ups and sums. Programs of
-- version 1 can still use the tables.
--
-- ClickHouse 18.16 has no ADD COLUMN IF NOT EXISTS, so `setup` ignores the error about a column that exists.

-- 0, as in all older rows, if the weights are of user mode alone. `series` hashes it only if it is 1.
ALTER TABLE {database}.evidence{suffix} ADD COLUMN covers_kernel UInt8;

-- The version of the model that weighted the traces. The default covers older rows, and hosts that are upgraded after
-- the server. `series` hashes it only if it is not 1.
ALTER TABLE {database}.evidence{suffix} ADD COLUMN weighting UInt8 DEFAULT 1;

-- Whether the samples were taken with call stacks. `series` hashes it only if it is 1.
ALTER TABLE {database}.evidence{suffix} ADD COLUMN has_stacks UInt8;

-- The upper half of each of `firsts` and `seconds`, in a row whose `first_high` and `second_high` are 2^32 - 1; otherwise
-- empty. Each function of the kernel or of a JIT has upper halves of its own, and would take a whole row without these.
-- If those of `firsts` are not 0, the `region` is 65535.
ALTER TABLE {database}.evidence{suffix} ADD COLUMN first_highs Array(UInt32) {numbers};
ALTER TABLE {database}.evidence{suffix} ADD COLUMN second_highs Array(UInt32) {numbers};

-- x86_64 or aarch64. Empty if the file was never read, or is of any other architecture. For the builds that version 1
-- shipped, `setup` fills it in from the ELF header of their uploaded code.
ALTER TABLE {database}.modules{suffix} ADD COLUMN architecture String;

-- The fact cpu-id: on x86 the vendor, family, model and stepping. Version 1 shipped only a marketing name, which is
-- converted as in ../sqlite/infer_from_version_2.sql. A default also covers hosts that are upgraded after the server.
ALTER TABLE {database}.shipments{suffix} ADD COLUMN cpu_id String DEFAULT multiIf(
  has(fact_names, 'cpu-id'), fact_values[indexOf(fact_names, 'cpu-id')],
  match(lower(fact_values[indexOf(fact_names, 'cpu-model')]) AS cpu_name, 'epyc [37]..1'), 'AuthenticAMD,23,1',
  match(cpu_name, 'epyc 7..2'), 'AuthenticAMD,23,49',
  match(cpu_name, 'epyc 7..3'), 'AuthenticAMD,25,1',
  match(cpu_name, 'epyc [489]..4'), 'AuthenticAMD,25,17',
  match(cpu_name, 'epyc [49]..5'), 'AuthenticAMD,26,2',
  match(cpu_name, 'epyc-rome'), 'AuthenticAMD,23,49',
  match(cpu_name, 'epyc-milan'), 'AuthenticAMD,25,1',
  match(cpu_name, 'epyc-genoa'), 'AuthenticAMD,25,17',
  match(cpu_name, 'ryzen . 3[5-9].0.*-core'), 'AuthenticAMD,23,113',
  match(cpu_name, 'ryzen . 5[5-9].0.*-core'), 'AuthenticAMD,25,33',
  match(cpu_name, 'ryzen . 7[5-9].0.*-core'), 'AuthenticAMD,25,97',
  match(cpu_name, 'ryzen . 9[5-9].0.*-core'), 'AuthenticAMD,26,68',
  match(cpu_name, 'xeon.* e[357]-.* v2'), 'GenuineIntel,6,62',
  match(cpu_name, 'xeon.* e[357]-.* v3'), 'GenuineIntel,6,63',
  match(cpu_name, 'xeon.* e[357]-.* v4'), 'GenuineIntel,6,79',
  match(cpu_name, 'xeon[(]r[)] [bsgp].* [3-9]1[0-9][0-9]'), 'GenuineIntel,6,85,4',
  match(cpu_name, 'xeon[(]r[)] [bsgp].* [3-9]2[0-9][0-9]'), 'GenuineIntel,6,85,7',
  match(cpu_name, 'xeon[(]r[)] [bsgp].* [3-9]3[0-9][0-9]'), 'GenuineIntel,6,106',
  match(cpu_name, 'xeon[(]r[)] [bsgp].* [3-9]4[0-9][0-9]'), 'GenuineIntel,6,143',
  match(cpu_name, 'xeon[(]r[)] [bsgp].* [3-9]5[0-9][0-9]'), 'GenuineIntel,6,207',
  match(cpu_name, 'core[(]tm[)] i.-4[0-9][0-9][0-9]'), 'GenuineIntel,6,60',
  match(cpu_name, 'core[(]tm[)] i.-[6-9][0-9][0-9][0-9]'), 'GenuineIntel,6,94',
  match(cpu_name, 'core[(]tm[)] i.-10[0-9][0-9][0-9]'), 'GenuineIntel,6,165',
  match(cpu_name, 'core[(]tm[)] i.-11[0-9][0-9]'), 'GenuineIntel,6,140',
  match(cpu_name, 'core[(]tm[)] i.-1[234][0-9][0-9]'), 'GenuineIntel,6,151',
  '');

-- The call stacks of one shipment and series. The columns up to `label_values` are as in `evidence`.
CREATE TABLE IF NOT EXISTS {database}.stacks{suffix} (
  start_time     Int64,
  run            String,
  sequence       UInt64,
  series         UInt64,
  last_sequence  UInt64,
  end_time       Int64,
  source         String,
  event          String,
  unit           String,
  mispredictions UInt8,
  covers_kernel  UInt8,
  weighting      UInt8,
  has_stacks     UInt8,
  label_keys     Array(String) {text},
  label_values   Array(String) {text},
  frames         UInt32,         -- the size of the tree, and its weight: by these a reader draws from too many trees
  weight         Float64,
  modules        Array(UInt64),  -- those that its frames are in
  packed         String,         -- as in SQLite's table `stacks`
  received       DateTime DEFAULT now()
) ENGINE = ReplacingMergeTree(last_sequence)
PARTITION BY intDiv(start_time, 86400000000000)
ORDER BY (start_time, run, sequence, series)
SETTINGS index_granularity = 8;

-- A function of the kernel or of a JIT, once for each day that has evidence of it.
CREATE TABLE IF NOT EXISTS {database}.functions{suffix} (
  module     UInt64,
  start      UInt64,  -- of its slot
  start_time Int64,   -- of the day
  name       String {text},
  code       String,  -- as in SQLite's table `functions`; empty if it is unknown, or the host uploads no code
  has_code   UInt8
) ENGINE = ReplacingMergeTree(has_code)
PARTITION BY intDiv(start_time, 86400000000000)
ORDER BY (module, start)
SETTINGS index_granularity = 256;

-- A finished roll-up of some shipments of one day. Its rows in `evidence` and `stacks` have its id as their `sequence`.
-- Of those with the same day and round, only the first to be received counts.
CREATE TABLE IF NOT EXISTS {database}.roll_ups{suffix} (
  start_time Int64,   -- of the day
  round      UInt32,  -- shipments that arrive late get another
  id         UInt64,  -- 2^63, plus the round times 2^40, plus a random number
  total      UInt64,  -- the sum of `count` over its evidence
  copy       UInt16,  -- puts the row on every shard, so that losing one does not hide the rest of the roll-up
  received   DateTime DEFAULT now()
) ENGINE = ReplacingMergeTree
PARTITION BY intDiv(start_time, 86400000000000)
ORDER BY (start_time, id);

-- The shipments that a roll-up holds. Readers ignore their own rows, whether those are still there or were sent again.
CREATE TABLE IF NOT EXISTS {database}.rolled_up_shipments{suffix} (
  start_time Int64,  -- of the day
  roll_up    UInt64,
  shipment   UInt64  -- sipHash64(run, sequence)
) ENGINE = ReplacingMergeTree
PARTITION BY intDiv(start_time, 86400000000000)
ORDER BY (roll_up, shipment);

-- A cache: `evidence`, summed over all hosts and all labels but `unit` and `command`. `sequence` is a period's id.
CREATE TABLE IF NOT EXISTS {database}.sums{suffix} AS {database}.evidence{suffix}
ENGINE = MergeTree
PARTITION BY sequence
ORDER BY (kind, module, other_module, region)
SETTINGS index_granularity = 16;

-- A finished sum of the shipments that start in a period. It is used only while their fingerprint is still the same.
CREATE TABLE IF NOT EXISTS {database}.summed_periods{suffix} (
  start_time  Int64,
  end_time    Int64,
  id          UInt64,
  fingerprint UInt64,  -- the sum of sipHash64(run, sequence, last_sequence)
  received    DateTime DEFAULT now()
) ENGINE = ReplacingMergeTree
PARTITION BY id
ORDER BY id;
