-- Makes the tables of version 2 look like the latest, to one connection that only reads. Migrating a copy instead would
-- take time and space in proportion to the file. infer_from_version_2.sql runs just before this script.

CREATE TEMP VIEW modules AS
SELECT *, (SELECT architecture FROM inferred_architectures WHERE module = m.id) AS architecture FROM main.modules m;
CREATE TEMP VIEW run_facts AS SELECT * FROM main.run_facts UNION ALL SELECT * FROM inferred_cpu_ids;
CREATE TEMP VIEW series AS
SELECT id, source, event, unit, mispredictions, label_key, 0 AS covers_kernel, 1 AS weighting, 0 AS has_stacks
FROM main.series;
CREATE TEMP VIEW evidence AS
SELECT *, 0 AS first_offset, 9223372036854775807 AS last_offset, NULL AS by_function FROM main.evidence;
CREATE TEMP VIEW window_sums AS SELECT 0 AS time_window, 0 AS series, 0 AS module, x'' AS packed WHERE 0;
CREATE TEMP VIEW function_ranges AS SELECT 0 AS module, x'' AS packed WHERE 0;
CREATE TEMP VIEW shipping AS SELECT id, lost, lost_told, 0 AS paused FROM main.shipping;
CREATE TEMP VIEW recordings AS SELECT 0 AS run, 0 AS bytes, 0 AS may_be_cut, '' AS marks WHERE 0;
CREATE TEMP VIEW stacks AS SELECT 0 AS id, 0 AS time_window, 0 AS series, x'' AS packed WHERE 0;
CREATE TEMP VIEW stack_modules AS SELECT 0 AS tree, 0 AS position, 0 AS module WHERE 0;
CREATE TEMP VIEW functions AS SELECT 0 AS module, 0 AS start, 0 AS used_until, '' AS name, NULL AS code WHERE 0;
CREATE TEMP VIEW outbox_functions AS SELECT 0 AS module, 0 AS start, 0 AS day WHERE 0;
CREATE TEMP VIEW source_lines AS SELECT 0 AS module, 0 AS address, 0 AS end_address, x'' AS packed WHERE 0;
CREATE TEMP VIEW debug_sections AS SELECT 0 AS module, 0 AS file_size, 0 AS file_offset, x'' AS bytes WHERE 0;
