-- Version 3: series that include kernel time, shipping that pauses, and imports that were cut off.
-- `modules.kind` may now be unsampled.

-- The new column is part of the key, and SQLite cannot alter a key. Renaming a table would fail over a user's own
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
  UNIQUE (source, event, unit, mispredictions, covers_kernel, label_key)
) STRICT;
INSERT INTO series SELECT *, 0 FROM old_series;
DROP TABLE old_series;

-- The factors are those of `nanoseconds_per` in lib/infer, but other events are no time at all.
DROP VIEW binary_time;
CREATE VIEW binary_time AS
SELECT datetime(start_time / 1000000000, 'unixepoch') AS start_time,
       datetime(end_time / 1000000000, 'unixepoch') AS end_time,
       coalesce((SELECT value FROM series_labels WHERE series = s.id AND key = 'host'), '') AS host,
       coalesce((SELECT value FROM series_labels WHERE series = s.id AND key = 'unit'), '') AS unit,
       coalesce((SELECT value FROM series_labels WHERE series = s.id AND key = 'command'), '') AS command,
       (SELECT json_group_object(key, value) FROM series_labels WHERE series = s.id) AS labels,
       source, path AS binary_path, build_id, count AS samples,
       weight / 1e9 * CASE s.unit WHEN 'cycles' THEN 0.3 WHEN 'instructions' THEN 0.15 WHEN 'branches' THEN 0.75
                                  WHEN 'taken-branches' THEN 1.5 WHEN 'events' THEN 0 ELSE 1 END AS cpu_seconds,
       NOT covers_kernel AS user_time_only
FROM modules m CROSS JOIN evidence e ON e.module = m.id AND e.kind = 'samples'
JOIN windows w ON time_window = w.id JOIN series s ON e.series = s.id;

-- While the daemon has no URL, what waits is kept, and nothing joins it.
ALTER TABLE shipping ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;

DROP TRIGGER flush_awaits_shipping;
CREATE TRIGGER flush_awaits_shipping AFTER INSERT ON windows
WHEN new.level = 0 AND EXISTS (SELECT 1 FROM shipping WHERE NOT paused)
  AND EXISTS (SELECT 1 FROM runs WHERE id = new.run AND program = 'cfgprofd')
BEGIN
  INSERT INTO unshipped VALUES (new.id);
END;

-- What tells that one import is the start of another. lib/model/recording_marks.h explains the columns.
CREATE TABLE recordings (
  run        INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  bytes      INTEGER NOT NULL,
  may_be_cut INTEGER NOT NULL,
  marks      TEXT NOT NULL
) STRICT;
CREATE INDEX recordings_by_first_mark ON recordings (substr(marks, 1, 16));
