-- A database of schema version 3, which every later cfgprof must read. Once that version is released, this never changes.
-- It is that of version 2, migrated, with 2 s of counted kernel time and two stacks in the timer's series.
PRAGMA application_id = 0x43464750;
PRAGMA user_version = 3;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE modules (
  id        INTEGER PRIMARY KEY,
  identity  TEXT NOT NULL UNIQUE,  -- build-id:HEX, content:HEX or path:ORIGIN:PATH
  kind      TEXT NOT NULL,         -- file, vdso, anonymous or kernel
  path      TEXT NOT NULL,         -- where it was last seen
  build_id  TEXT NOT NULL,
  code_hash TEXT,                  -- of its executable segments; NULL until a file has been seen
  file_size INTEGER                -- NULL until `code` holds all of its pieces
, architecture TEXT NOT NULL DEFAULT '') STRICT;
INSERT INTO modules VALUES(1,'build-id:69d5a5ace786b1c710509993a6f78c6ac1ad800b','file','/opt/every_fourth','69d5a5ace786b1c710509993a6f78c6ac1ad800b','24bb7e6677795694569bbf70a8479f5688860e839966bca99df0cbf130dbaf6b',4712,'x86_64');
INSERT INTO modules VALUES(2,'path:[kernel]','kernel','[kernel]','',NULL,NULL,'');
CREATE TABLE module_paths (
  module INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  path   TEXT NOT NULL,
  PRIMARY KEY (module, path)
) STRICT, WITHOUT ROWID;
INSERT INTO module_paths VALUES(1,'/opt/every_fourth');
INSERT INTO module_paths VALUES(2,'[kernel]');
CREATE TABLE code (
  module      INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  file_size   INTEGER NOT NULL,  -- tells a stripped copy of a build from a full one
  file_offset INTEGER NOT NULL,
  bytes       BLOB NOT NULL,
  UNIQUE (module, file_size, file_offset)
) STRICT;
INSERT INTO code VALUES(1,4712,0,X'28b52ffd640c00a5040094057f454c460201010002003e0010400000e8100000400038000300400006000500010000000440000c0100100100000005001c001004e8e824041400000003000000474e550069d5a5ace786b1c710509993a6f78c6ac1ad800b1b00c00828a0731c2001f2416673c8020c0425628e5b91980301dc5d43d300e3ca06601858ac8a442e833a27405810286540cdc3311b790117bf7ccf16');
INSERT INTO code VALUES(1,4712,4096,X'28b52ffd241ce10000b90084d717f6c10375030fafc1ffc975f4b83c00000031ff0f050f0b36ac4403');
INSERT INTO code VALUES(1,4712,4128,X'28b52ffd24c51d0300d20513198039e9809bf4128cb128ecb95f140f2cdd00b4e06b00dbda1497815ae362c0c4d29c6ad2a1501709c134eb735534b21e13b2af87c82e734dcb3c660f022b85474efe63c24af2c8821ff00108002d4478657850dfce9a014ec134105005b4016e2ec3f6');
INSERT INTO code VALUES(1,4712,4328,X'28b52ffd648000ad0300840300001b000000070000000200e8004000e800240004002e0000000100000006001000101c010100002078040818000900000003981911b1341c00a009643744cd03830c90807c43c838276d8b28957190d91ab2807c2019680dc2fe6030d009e817060e6130907520632031400c2c01039a04b055f20f00');
CREATE TABLE analyses (
  module   INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  address  INTEGER NOT NULL,
  analyser TEXT NOT NULL,  -- its version and strategy
  analysis BLOB NOT NULL,
  UNIQUE (module, address)
) STRICT;
INSERT INTO analyses VALUES(1,4198400,'1.1.1-heuristic',X'28b52ffd24e2a50400d2ca1e259029690c19c3d84cafbddd01e9572e5d60425f66f7a90a784794f15128b203b5bda5942905babbc5fdc79d814420178d0a090c88c75d31514070b088509cbac090d170aa41843da8ab1bff60bbf6fcf58e6b7a82e9d771fd9f5f63b402b502309aa9d8444735d13f09c501d202bc1069562a405a955e3c76131709002da2401010a8d8490c9808aee86671600c3e9431827b77d6');
CREATE TABLE runs (
  id      INTEGER PRIMARY KEY,
  name    TEXT NOT NULL UNIQUE,  -- the same in every database that holds the run
  program TEXT NOT NULL,
  host    TEXT NOT NULL,
  ended   INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO runs VALUES(1,'613ecfc837bf4cd35b164ce51a1c4738','record','example',1);
INSERT INTO runs VALUES(2,'00112233445566778899aabbccddeeff','cfgprofd','example',0);
CREATE TABLE run_facts (
  run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  name  TEXT NOT NULL,  -- architecture, cpu-model, kernel, cfgprof-version or start-up-cpu
  value TEXT NOT NULL,
  PRIMARY KEY (run, name)
) STRICT, WITHOUT ROWID;
INSERT INTO run_facts VALUES(1,'architecture','x86_64');
INSERT INTO run_facts VALUES(1,'cfgprof-version','0.1.0');
INSERT INTO run_facts VALUES(1,'cpu-model','Example CPU');
INSERT INTO run_facts VALUES(1,'kernel','6.1.0');
CREATE TABLE run_sources (
  run    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  rank   INTEGER NOT NULL,
  source TEXT NOT NULL,
  usable INTEGER NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (run, rank)
) STRICT, WITHOUT ROWID;
INSERT INTO run_sources VALUES(1,0,'timer',1,'');
INSERT INTO run_sources VALUES(2,0,'hardware',1,'');
CREATE TABLE windows (
  id         INTEGER PRIMARY KEY,
  run        INTEGER REFERENCES runs,  -- NULL if it holds batches of several
  start_time INTEGER NOT NULL,
  end_time   INTEGER NOT NULL,
  level      INTEGER NOT NULL DEFAULT 0,  -- 0 for one flush; 1, 2 or 3 for a minute, hour or day rolled up
  part_of    INTEGER REFERENCES windows   -- the window that has taken its batches, while its evidence follows
) STRICT;
INSERT INTO windows VALUES(1,1,1769860800000000000,1769860800151548041,0,NULL);
INSERT INTO windows VALUES(2,2,1769868000000000000,1769868010000000000,0,NULL);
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
INSERT INTO batches VALUES(1,1,0,1,46,129672151,16910280,0);
INSERT INTO batches VALUES(2,2,0,2,100,10000000000,80000000,0);
CREATE TABLE batch_counts (
  batch    INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
  category TEXT NOT NULL,  -- dropped, dropped-branches or trace-ends
  name     TEXT NOT NULL,
  count    INTEGER NOT NULL,
  PRIMARY KEY (batch, category, name)
) STRICT, WITHOUT ROWID;
INSERT INTO batch_counts VALUES(2,'dropped','lost',3);
INSERT INTO batch_counts VALUES(2,'dropped-branches','no-mapping',2);
CREATE TABLE series_labels (
  series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
  key    TEXT NOT NULL,
  value  TEXT NOT NULL,
  PRIMARY KEY (series, key)
) STRICT, WITHOUT ROWID;
INSERT INTO series_labels VALUES(1,'command','every_fourth');
INSERT INTO series_labels VALUES(1,'host','example');
INSERT INTO series_labels VALUES(1,'version','1');
INSERT INTO series_labels VALUES(2,'version','2');
CREATE TABLE evidence (
  time_window  INTEGER NOT NULL REFERENCES windows ON DELETE CASCADE,
  series       INTEGER NOT NULL REFERENCES series,
  module       INTEGER NOT NULL REFERENCES modules,
  kind         TEXT NOT NULL,                        -- samples, trace-ends, ranges or branches
  other_module INTEGER NOT NULL REFERENCES modules,  -- where branches lead; otherwise `module` again
  count        INTEGER NOT NULL,                     -- the sums over the packed rows
  weight       REAL NOT NULL,
  packed       BLOB NOT NULL
, first_offset INTEGER NOT NULL DEFAULT 0, last_offset INTEGER NOT NULL DEFAULT 9223372036854775807, by_function BLOB) STRICT;
INSERT INTO evidence VALUES(1,1,1,'samples',1,46,129247442.0,X'28b52ffd242421010005fc7d2b4a021000000e00200000000000020414140414000001000001110706080800003562f7ec',0,9223372036854775807,NULL);
INSERT INTO evidence VALUES(2,2,1,'samples',1,100,100000.0,X'28b52ffd240e7100000100007a44020a200000016400002854868e',0,9223372036854775807,NULL);
INSERT INTO evidence VALUES(2,2,1,'ranges',1,2800,2800000.0,X'28b52ffd24200101000300007a44020a0010200000010614040002b090b004010402985898080208009b9d3663',0,9223372036854775807,NULL);
INSERT INTO evidence VALUES(2,2,1,'branches',1,2800,2800000.0,X'28b52ffd241bd900000200007a4402100e2000010a13010c0002b04004060298b8080b00671de299',0,9223372036854775807,NULL);
INSERT INTO evidence VALUES(1,1,2,'samples',2,0,2000000000.0,X'28b52ffd240f79000001286bee4e00000000000450d6dc9de8b7e911',0,9223372036854775807,NULL);
CREATE TABLE shipping (
  id        INTEGER PRIMARY KEY CHECK (id = 1),
  lost      INTEGER NOT NULL DEFAULT 0,  -- samples that were given up for lack of room
  lost_told INTEGER NOT NULL DEFAULT 0   -- those of them that a shipment has counted as dropped
, paused INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO shipping VALUES(1,0,0,0);
CREATE TABLE unshipped (
  time_window INTEGER PRIMARY KEY REFERENCES windows ON DELETE CASCADE
) STRICT;
INSERT INTO unshipped VALUES(2);
CREATE TABLE outbox (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  first_end INTEGER NOT NULL,  -- of its first flush
  kept      INTEGER NOT NULL,
  lost_told INTEGER NOT NULL,
  bytes     INTEGER NOT NULL
) STRICT;
CREATE TABLE outbox_inserts (
  id       INTEGER PRIMARY KEY AUTOINCREMENT,
  shipment INTEGER NOT NULL REFERENCES outbox ON DELETE CASCADE,
  target   TEXT NOT NULL,  -- the table and its columns, so that it stays valid when columns are added
  body     BLOB NOT NULL   -- RowBinary in gzip
) STRICT;
CREATE TABLE outbox_code (
  module INTEGER PRIMARY KEY REFERENCES modules ON DELETE CASCADE
) STRICT;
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
INSERT INTO series VALUES(1,'timer','cpu-clock','nanoseconds',0,X'07636f6d6d616e640c65766572795f666f7572746804686f7374076578616d706c650776657273696f6e0131',1,1,1);
INSERT INTO series VALUES(2,'hardware','branches','taken-branches',1,X'0776657273696f6e0132',0,1,0);
CREATE TABLE recordings (
  run        INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  bytes      INTEGER NOT NULL,
  may_be_cut INTEGER NOT NULL,
  marks      TEXT NOT NULL
) STRICT;
CREATE TABLE stacks (
  id          INTEGER PRIMARY KEY,
  time_window INTEGER NOT NULL REFERENCES windows ON DELETE CASCADE,
  series      INTEGER NOT NULL REFERENCES series,
  packed      BLOB NOT NULL
) STRICT;
CREATE INDEX stacks_by_window ON stacks (time_window, series);
CREATE TABLE stack_modules (
  tree     INTEGER NOT NULL REFERENCES stacks ON DELETE CASCADE,
  position INTEGER NOT NULL,
  module   INTEGER NOT NULL REFERENCES modules,
  PRIMARY KEY (tree, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX stack_modules_by_module ON stack_modules (module);
CREATE TABLE functions (
  module     INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  start      INTEGER NOT NULL,  -- of its slot
  used_until INTEGER NOT NULL,  -- no daemon's flush used it after this; the greatest integer if another run did
  name       TEXT NOT NULL,
  code       BLOB,              -- its bytes and source lines, if they are known
  UNIQUE (module, start)
) STRICT;
CREATE INDEX functions_by_use ON functions (used_until);
CREATE TABLE outbox_functions (
  module INTEGER NOT NULL,
  start  INTEGER NOT NULL,
  day    INTEGER NOT NULL,  -- since 1970, in UTC, of the latest of those shipments
  PRIMARY KEY (module, start),
  FOREIGN KEY (module, start) REFERENCES functions (module, start) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE TABLE source_lines (
  module      INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  address     INTEGER NOT NULL,
  end_address INTEGER NOT NULL,
  packed      BLOB NOT NULL,
  UNIQUE (module, address)
) STRICT;
CREATE TABLE debug_sections (
  module      INTEGER NOT NULL REFERENCES modules ON DELETE CASCADE,
  file_size   INTEGER NOT NULL,
  file_offset INTEGER NOT NULL,
  bytes       BLOB NOT NULL,
  UNIQUE (module, file_offset)
) STRICT;
INSERT INTO modules VALUES(9,'path:[jit]','jit','[jit]','',NULL,NULL,'x86_64');
INSERT INTO stacks VALUES(1,1,1,X'28b52ffd242a51010001046d61696e020188200180808080808080805005002474490001010301000002020300001200030000f0b76a1b');
INSERT INTO stack_modules VALUES(1,0,1);
INSERT INTO stack_modules VALUES(1,1,9);
INSERT INTO functions VALUES(9,5764607523034234880,9223372036854775807,'compiled',X'28b52ffd240e7100000290c30104612e6a730101000702d1fe6834');
DELETE FROM sqlite_sequence;
CREATE INDEX windows_by_end ON windows (end_time);
CREATE INDEX windows_by_whole ON windows (part_of) WHERE part_of IS NOT NULL;
CREATE INDEX batches_by_window ON batches (time_window);
CREATE TABLE function_ranges (
  module INTEGER PRIMARY KEY REFERENCES modules ON DELETE CASCADE,
  packed BLOB NOT NULL
) STRICT;
CREATE INDEX evidence_by_module ON evidence (module, kind, time_window, series, count, weight, first_offset, last_offset);
CREATE INDEX evidence_by_window ON evidence (time_window, series, module, kind, other_module, first_offset, last_offset);
CREATE INDEX evidence_by_other_module ON evidence (other_module) WHERE other_module <> module;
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
CREATE INDEX outbox_inserts_by_shipment ON outbox_inserts (shipment);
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
CREATE TRIGGER flush_awaits_shipping AFTER INSERT ON windows
WHEN new.level = 0 AND EXISTS (SELECT 1 FROM shipping WHERE NOT paused)
  AND EXISTS (SELECT 1 FROM runs WHERE id = new.run AND program = 'cfgprofd')
BEGIN
  INSERT INTO unshipped VALUES (new.id);
END;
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
CREATE INDEX recordings_by_first_mark ON recordings (substr(marks, 1, 16));
COMMIT;
