-- Version 1. A released file never changes: add the next one instead.
-- Times are nanoseconds since 1970, UTC. docs/database.md has the layout of the blobs.

CREATE TABLE modules (
  id        INTEGER PRIMARY KEY,
  identity  TEXT NOT NULL UNIQUE,  -- build-id:HEX, content:HEX or path:ORIGIN:PATH
  kind      TEXT NOT NULL,         -- file, vdso, anonymous or kernel
  path      TEXT NOT NULL,         -- where it was last seen
  build_id  TEXT NOT NULL,
  code_hash TEXT,                  -- of its executable segments; NULL until a file has been seen
  file_size INTEGER                -- NULL until `code` holds all of its pieces
) STRICT;

CREATE TABLE module_paths (
  module INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  path   TEXT NOT NULL,
  PRIMARY KEY (module, path)
) STRICT, WITHOUT ROWID;

-- The parts of a binary that analysis needs, so that reports outlive the file.
CREATE TABLE code (
  module      INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  file_size   INTEGER NOT NULL,  -- tells a stripped copy of a build from a full one
  file_offset INTEGER NOT NULL,
  bytes       BLOB NOT NULL,
  UNIQUE (module, file_size, file_offset)
) STRICT;

-- A function's CFG and static estimate. Readers recompute what is missing or of another version.
CREATE TABLE analyses (
  module   INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  address  INTEGER NOT NULL,
  analyser TEXT NOT NULL,  -- its version and strategy
  analysis BLOB NOT NULL,
  UNIQUE (module, address)
) STRICT;

CREATE TABLE runs (
  id      INTEGER PRIMARY KEY,
  name    TEXT NOT NULL UNIQUE,  -- the same in every database that holds the run
  program TEXT NOT NULL,
  host    TEXT NOT NULL,
  ended   INTEGER NOT NULL DEFAULT 0
) STRICT;

-- What is known of the machine that a run sampled, and of the cfgprof that stored it.
CREATE TABLE run_facts (
  run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  name  TEXT NOT NULL,  -- architecture, cpu-model, kernel, cfgprof-version or start-up-cpu
  value TEXT NOT NULL,
  PRIMARY KEY (run, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE run_sources (
  run    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  rank   INTEGER NOT NULL,
  source TEXT NOT NULL,
  usable INTEGER NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (run, rank)
) STRICT, WITHOUT ROWID;

-- Evidence belongs to a window, not to a batch, so that one window can come to hold many batches.
-- A window that has no batches and is no other's part is being deleted.
CREATE TABLE windows (
  id         INTEGER PRIMARY KEY,
  run        INTEGER REFERENCES runs,  -- NULL if it holds batches of several
  start_time INTEGER NOT NULL,
  end_time   INTEGER NOT NULL,
  level      INTEGER NOT NULL DEFAULT 0,  -- 0 for one flush; 1, 2 or 3 for a minute, hour or day rolled up
  part_of    INTEGER REFERENCES windows   -- the window that has taken its batches, while its evidence follows
) STRICT;
CREATE INDEX windows_by_end ON windows (end_time);
CREATE INDEX windows_by_whole ON windows (part_of) WHERE part_of IS NOT NULL;

-- A run's batches from `sequence` to `last_sequence`: just one, until they are rolled up.
CREATE TABLE batches (
  id            INTEGER PRIMARY KEY,
  run           INTEGER NOT NULL REFERENCES runs,
  sequence      INTEGER NOT NULL,
  time_window   INTEGER NOT NULL REFERENCES windows,
  kept          INTEGER NOT NULL,
  profiled_cpu  INTEGER NOT NULL,
  added_cpu     INTEGER NOT NULL,
  last_sequence INTEGER NOT NULL,
  UNIQUE (run, sequence)
) STRICT;
CREATE INDEX batches_by_window ON batches (time_window);

CREATE TABLE batch_counts (
  batch    INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
  category TEXT NOT NULL,  -- dropped, dropped-branches or trace-ends
  name     TEXT NOT NULL,
  count    INTEGER NOT NULL,
  PRIMARY KEY (batch, category, name)
) STRICT, WITHOUT ROWID;

-- A source together with a set of labels.
CREATE TABLE series (
  id             INTEGER PRIMARY KEY,
  source         TEXT NOT NULL,
  event          TEXT NOT NULL,
  unit           TEXT NOT NULL,
  mispredictions INTEGER NOT NULL,
  label_key      BLOB NOT NULL,  -- its rows of series_labels in one value, for finding it
  UNIQUE (source, event, unit, mispredictions, label_key)
) STRICT;

CREATE TABLE series_labels (
  series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
  key    TEXT NOT NULL,
  value  TEXT NOT NULL,
  PRIMARY KEY (series, key)
) STRICT, WITHOUT ROWID;

-- A flush can hold a hundred thousand rows, and an SQL row for each would cost more than the whole overhead budget.
-- So the rows of one window, series and module are packed together.
CREATE TABLE evidence (
  time_window  INTEGER NOT NULL REFERENCES windows ON DELETE CASCADE,
  series       INTEGER NOT NULL REFERENCES series,
  module       INTEGER NOT NULL REFERENCES modules,
  kind         TEXT NOT NULL,                        -- samples, trace-ends, ranges or branches
  other_module INTEGER NOT NULL REFERENCES modules,  -- where branches lead; otherwise `module` again
  count        INTEGER NOT NULL,                     -- the sums over the packed rows
  weight       REAL NOT NULL,
  packed       BLOB NOT NULL
) STRICT;
CREATE INDEX evidence_by_module ON evidence (module, kind, time_window, series, count, weight);
CREATE INDEX evidence_by_window ON evidence (time_window, series, module, kind, other_module);
CREATE INDEX evidence_by_other_module ON evidence (other_module) WHERE other_module <> module;

-- The views are documented, and stay as they are when the tables change.

-- The factors are those of `nanoseconds_per` in lib/infer, but other events are no time at all.
CREATE VIEW binary_time AS
SELECT datetime(start_time / 1000000000, 'unixepoch') AS start_time,
       datetime(end_time / 1000000000, 'unixepoch') AS end_time,
       coalesce((SELECT value FROM series_labels WHERE series = s.id AND key = 'host'), '') AS host,
       coalesce((SELECT value FROM series_labels WHERE series = s.id AND key = 'unit'), '') AS unit,
       coalesce((SELECT value FROM series_labels WHERE series = s.id AND key = 'command'), '') AS command,
       (SELECT json_group_object(key, value) FROM series_labels WHERE series = s.id) AS labels,
       source, path AS binary_path, build_id, count AS samples,
       weight / 1e9 * CASE s.unit WHEN 'cycles' THEN 0.3 WHEN 'instructions' THEN 0.15 WHEN 'branches' THEN 0.75
                                  WHEN 'taken-branches' THEN 1.5 WHEN 'events' THEN 0 ELSE 1 END AS cpu_seconds
FROM modules m CROSS JOIN evidence e ON e.module = m.id AND e.kind = 'samples'
JOIN windows w ON time_window = w.id JOIN series s ON e.series = s.id;

CREATE VIEW collector_health AS
SELECT datetime(start_time / 1000000000, 'unixepoch') AS start_time,
       datetime(end_time / 1000000000, 'unixepoch') AS end_time,
       host, program, kept,
       (SELECT coalesce(sum(count), 0) FROM batch_counts WHERE batch = b.id AND category = 'dropped') AS dropped,
       profiled_cpu / 1e9 AS profiled_seconds, added_cpu / 1e9 AS added_seconds
FROM batches b JOIN windows w ON time_window = w.id JOIN runs r ON b.run = r.id;

CREATE VIEW dropped_samples AS
SELECT datetime(start_time / 1000000000, 'unixepoch') AS start_time,
       datetime(end_time / 1000000000, 'unixepoch') AS end_time,
       host, c.name AS reason, count AS samples
FROM batch_counts c JOIN batches b ON batch = b.id JOIN windows w ON time_window = w.id JOIN runs r ON b.run = r.id
WHERE category = 'dropped';
