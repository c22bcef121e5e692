-- The same names and columns as SQLite's. They hold no data, so every setup makes them anew.

DROP TABLE IF EXISTS {database}.binary_time;
CREATE VIEW {database}.binary_time AS
SELECT
  toDateTime(intDiv(start_ns, 1000000000), 'UTC') AS start_time,
  toDateTime(intDiv(end_ns, 1000000000), 'UTC') AS end_time,
  label_values[indexOf(label_keys, 'host')] AS host,
  label_values[indexOf(label_keys, 'unit')] AS unit,
  label_values[indexOf(label_keys, 'command')] AS command,
  concat('{', replaceRegexpAll(arrayStringConcat(arrayMap((k, v) -> concat(
    '"', replaceAll(replaceAll(k, '\\', '\\\\'), '"', '\\"'), '":"',
    replaceAll(replaceAll(replaceAll(replaceAll(v, '\\', '\\\\'), '"', '\\"'), '\n', '\\n'), '\t', '\\t'), '"'),
    label_keys, label_values), ','), '[[:cntrl:]]', '?'), '}') AS labels,
  source,
  binary_path,
  build_id,
  samples,
  total_weight * transform(period_unit, {period_units}, {nanoseconds_per_unit}, 1.0) / 1e9 AS cpu_seconds,
  covers_kernel = 0 AS user_time_only
FROM (
  SELECT module, start_time AS start_ns, end_time AS end_ns, label_keys, label_values, source, unit AS period_unit,
         covers_kernel, sum(count) AS samples, sum(weight) AS total_weight
  FROM {database}.evidence FINAL WHERE kind = 'samples' AND if(
    sequence >= 9223372036854775808,
    sequence GLOBAL IN (SELECT argMin(id, (received, id)) FROM {database}.roll_ups GROUP BY start_time, round),
    sipHash64(run, sequence) GLOBAL NOT IN (
      SELECT shipment FROM {database}.rolled_up_shipments WHERE roll_up GLOBAL IN (
        SELECT argMin(id, (received, id)) AS winner FROM {database}.roll_ups GROUP BY start_time, round)))
  GROUP BY module, start_time, end_time, run, series, label_keys, label_values, source, unit, covers_kernel
) AS sampled
ALL INNER JOIN (
  SELECT module, argMax(path, start_time) AS binary_path, build_id FROM {database}.modules GROUP BY module, build_id
) AS builds USING module;

DROP TABLE IF EXISTS {database}.collector_health;
CREATE VIEW {database}.collector_health AS
SELECT
  toDateTime(intDiv(start_ns, 1000000000), 'UTC') AS start_time,
  toDateTime(intDiv(end_ns, 1000000000), 'UTC') AS end_time,
  host,
  program,
  kept,
  arraySum(arrayFilter((n, category) -> category = 'dropped', counts, count_categories)) AS dropped,
  profiled_cpu / 1e9 AS profiled_seconds,
  added_cpu / 1e9 AS added_seconds
FROM (
  SELECT start_time AS start_ns, end_time AS end_ns, host, program, kept, counts, count_categories, profiled_cpu,
         added_cpu
  FROM {database}.shipments FINAL
);

DROP TABLE IF EXISTS {database}.dropped_samples;
CREATE VIEW {database}.dropped_samples AS
SELECT
  toDateTime(intDiv(start_ns, 1000000000), 'UTC') AS start_time,
  toDateTime(intDiv(end_ns, 1000000000), 'UTC') AS end_time,
  host,
  reason,
  samples
FROM (
  SELECT start_time AS start_ns, end_time AS end_ns, host, reason, samples
  FROM {database}.shipments FINAL
  ARRAY JOIN count_categories AS category, count_names AS reason, counts AS samples
  WHERE category = 'dropped'
);
