-- Version 3: stacks, named functions, kernel time, weightings, architectures, CPU ids, paused shipping, truncated
-- imports, source lines and blobs by offset.
-- `modules.kind` may now be unsampled or jit, and `batch_counts.category` stack-ends.
-- infer_from_version_2.sql runs just before this script.

-- x86_64 or aarch64. Empty if the file was never read, or is of any other architecture.
ALTER TABLE modules ADD COLUMN architecture TEXT NOT NULL DEFAULT '';
UPDATE modules SET architecture = (SELECT architecture FROM inferred_architectures WHERE module = modules.id);
DROP VIEW inferred_architectures;

-- The fact cpu-id is new. On x86 it is the vendor, family, model and stepping, as in GenuineIntel,6,85,4.
INSERT INTO run_facts SELECT * FROM inferred_cpu_ids;
DROP VIEW inferred_cpu_ids;

-- The new columns are part of the key, and SQLite cannot alter a key. Renaming a table would fail over a user's own
-- views, so the rows are moved out and back.
CREATE TABLE old_series AS SELECT * FROM series;
DROP TABLE series;
CREATE TABLE series (
  id             INTEGER PRIMARY KEY,
  source         TEXT NOT NULL,
  event          TEXT NOT NULL,
  unit           TEXT NOT NULL,
  mispredictions INTEGER NOT NULL,
  label_key      BLOB NOT NULL,               -- its rows of series_labels in one value, for finding it
  covers_kernel  INTEGER NOT NULL DEFAULT 0,  -- otherwise its weights are of user mode alone
  weighting      INTEGER NOT NULL DEFAULT 1,  -- the version of the model that weighted its traces
  has_stacks     INTEGER NOT NULL DEFAULT 0,  -- whether its samples were taken with call stacks
  UNIQUE (source, event, unit, mispredictions, covers_kernel, weighting, has_stacks, label_key)
) STRICT;
INSERT INTO series SELECT *, 0, 1, 0 FROM old_series;
DROP TABLE old_series;

-- The rows of one window, series and module may be in several blobs, so that a function's can be read alone. These are
-- the least and the greatest offset at which a blob's rows start. Those of older blobs are not known.
ALTER TABLE evidence ADD COLUMN first_offset INTEGER NOT NULL DEFAULT 0;
ALTER TABLE evidence ADD COLUMN last_offset INTEGER NOT NULL DEFAULT 9223372036854775807;
-- A cache for rolled-up samples: `packed`, with the rows in each of `function_ranges` summed into one.
ALTER TABLE evidence ADD COLUMN by_function BLOB;
DROP INDEX evidence_by_module;
DROP INDEX evidence_by_window;
CREATE INDEX evidence_by_module ON evidence (module, kind, time_window, series, count, weight, first_offset, last_offset);
CREATE INDEX evidence_by_window ON evidence (time_window, series, module, kind, other_module, first_offset, last_offset);

-- A cache for rolled-up windows: a module's `by_function`, summed over all the series of each source.
CREATE TABLE window_sums (
  time_window INTEGER NOT NULL,
  series      INTEGER NOT NULL,  -- any of them, to name the source
  module      INTEGER NOT NULL,
  packed      BLOB NOT NULL
) STRICT;
CREATE INDEX window_sums_by_module ON window_sums (module, time_window);
CREATE TRIGGER new_samples_outdate_sums AFTER INSERT ON evidence WHEN new.kind = 'samples' BEGIN
  DELETE FROM window_sums WHERE module = new.module AND time_window = new.time_window;
END;
CREATE TRIGGER deleted_samples_outdate_sums AFTER DELETE ON evidence WHEN old.kind = 'samples' BEGIN
  DELETE FROM window_sums WHERE module = old.module AND time_window = old.time_window;
END;
CREATE TRIGGER moved_samples_outdate_sums AFTER UPDATE OF time_window, series, module ON evidence
WHEN old.kind = 'samples' BEGIN
  DELETE FROM window_sums WHERE module IN (old.module, new.module) AND time_window IN (old.time_window, new.time_window);
END;

-- Stretches of a build's code that each hold one function, by its unwind table or Go's. Only a daemon stores them.
CREATE TABLE function_ranges (
  module INTEGER PRIMARY KEY REFERENCES modules ON DELETE CASCADE,
  packed BLOB NOT NULL
) STRICT;

-- The factors are those of `nanoseconds_per` in lib/model/evidence/event_cost.h; other events count as no time. So does
-- an imported event that measures the same work as a better event of its recording, as in lib/query.
DROP VIEW binary_time;
CREATE VIEW binary_time AS
WITH imported AS (
  SELECT w.run, event, iif(event GLOB 'cpu_*/*' OR event GLOB 'armv*/*' OR event GLOB 'apple_*/*',
                           substr(event, 1, instr(event, '/')), '') AS pmu,
         max(source = 'hardware') AS has_branches,
         max(m.kind <> 'kernel') AND NOT (event GLOB '*[:/]k' OR event GLOB '*[:/]k[pP]*') AS in_user_mode,
         max(m.kind = 'kernel' AND covers_kernel) AS in_kernel,
         -instr('nanoseconds cycles instructions branches taken-branches', unit) AS precision, total(count) AS samples
  FROM runs r JOIN windows w ON w.run = r.id CROSS JOIN evidence e ON time_window = w.id AND e.kind = 'samples'
  JOIN series s ON e.series = s.id JOIN modules m ON e.module = m.id
  WHERE program = 'import' AND unit <> 'events' GROUP BY w.run, event
), repeats AS (
  SELECT a.run || ' ' || a.event FROM imported a JOIN imported b USING (run)
  WHERE (a.pmu = b.pmu OR '' IN (a.pmu, b.pmu)) AND (a.in_user_mode AND b.in_user_mode OR a.in_kernel AND b.in_kernel)
    AND (a.has_branches, a.in_user_mode, a.in_kernel, a.precision, a.samples, b.event)
      < (b.has_branches, b.in_user_mode, b.in_kernel, b.precision, b.samples, a.event)
)
SELECT datetime(start_time / 1000000000, 'unixepoch') AS start_time,
       datetime(end_time / 1000000000, 'unixepoch') AS end_time,
       coalesce((SELECT value FROM series_labels WHERE series = s.id AND key = 'host'), '') AS host,
       coalesce((SELECT value FROM series_labels WHERE series = s.id AND key = 'unit'), '') AS unit,
       coalesce((SELECT value FROM series_labels WHERE series = s.id AND key = 'command'), '') AS command,
       (SELECT json_group_object(key, value) FROM series_labels WHERE series = s.id) AS labels,
       source, path AS binary_path, build_id, count AS samples,
       weight / 1e9 * CASE s.unit WHEN 'cycles' THEN 0.3 WHEN 'instructions' THEN 0.15 WHEN 'branches' THEN 0.75
                                  WHEN 'taken-branches' THEN 1.5 WHEN 'events' THEN 0 ELSE 1 END
         * (coalesce(w.run, 0) || ' ' || s.event NOT IN repeats) AS cpu_seconds,
       NOT covers_kernel AS user_time_only
FROM modules m CROSS JOIN evidence e ON e.module = m.id AND e.kind = 'samples'
JOIN windows w ON time_window = w.id JOIN series s ON e.series = s.id;

-- While the daemon has no ClickHouse URL, the queued flushes are kept, but no new ones are queued.
ALTER TABLE shipping ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;

DROP TRIGGER flush_awaits_shipping;
CREATE TRIGGER flush_awaits_shipping AFTER INSERT ON windows
WHEN new.level = 0 AND EXISTS (SELECT 1 FROM shipping WHERE NOT paused)
  AND EXISTS (SELECT 1 FROM runs WHERE id = new.run AND program = 'cfgprofd')
BEGIN
  INSERT INTO unshipped VALUES (new.id);
END;

-- Recognises an import that is a truncated copy of another. lib/model/evidence/recording_marks.h explains the columns.
CREATE TABLE recordings (
  run        INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  bytes      INTEGER NOT NULL,
  may_be_cut INTEGER NOT NULL,
  marks      TEXT NOT NULL
) STRICT;
CREATE INDEX recordings_by_first_mark ON recordings (substr(marks, 1, 16));

-- The call stacks of one window and series, packed into a tree. They are not in `evidence`, since they cross modules.
CREATE TABLE stacks (
  id          INTEGER PRIMARY KEY,
  time_window INTEGER NOT NULL REFERENCES windows ON DELETE CASCADE,
  series      INTEGER NOT NULL REFERENCES series,
  packed      BLOB NOT NULL
) STRICT;
CREATE INDEX stacks_by_window ON stacks (time_window, series);

-- The modules that a tree's frames are in. The blob names them by position, so it never changes when their ids do.
CREATE TABLE stack_modules (
  tree     INTEGER NOT NULL REFERENCES stacks ON DELETE CASCADE,
  position INTEGER NOT NULL,
  module   INTEGER NOT NULL REFERENCES modules,
  PRIMARY KEY (tree, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX stack_modules_by_module ON stack_modules (module);

-- The functions of the kernel and of JITs. lib/model/code/named_function.h explains their slots.
CREATE TABLE functions (
  module     INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  start      INTEGER NOT NULL,  -- of its slot
  used_until INTEGER NOT NULL,  -- no daemon's flush used it after this; the greatest integer if another run did
  name       TEXT NOT NULL,
  code       BLOB,              -- its bytes and source lines, if they are known
  UNIQUE (module, start)
) STRICT;
CREATE INDEX functions_by_use ON functions (used_until);

-- Functions that shipments use, and that the server may lack.
CREATE TABLE outbox_functions (
  module INTEGER NOT NULL,
  start  INTEGER NOT NULL,
  day    INTEGER NOT NULL,  -- since 1970, in UTC, of the latest of those shipments
  PRIMARY KEY (module, start),
  FOREIGN KEY (module, start) REFERENCES functions (module, start) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

-- The source positions of a function that `record` or `import` sampled, or of one of its parts.
CREATE TABLE source_lines (
  module      INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  address     INTEGER NOT NULL,
  end_address INTEGER NOT NULL,
  packed      BLOB NOT NULL,
  UNIQUE (module, address)
) STRICT;

-- What exports need of such a build's debug file besides DWARF, in pieces as in `code`. A container's debug file may
-- have its DWARF here too. The piece at offset 0 marks a whole copy.
CREATE TABLE debug_sections (
  module      INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  file_size   INTEGER NOT NULL,
  file_offset INTEGER NOT NULL,
  bytes       BLOB NOT NULL,
  UNIQUE (module, file_offset)
) STRICT;
