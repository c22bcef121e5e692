-- Version 2: kernel time, weightings, architectures and CPU ids. Programs of version 1 can still use the tables.
--
-- ClickHouse 18.16 has no ADD COLUMN IF NOT EXISTS, so `setup` ignores the error about a column that exists.

-- 0, as in all older rows, if the weights are of user mode alone. `series` hashes it only if it is 1.
ALTER TABLE {database}.evidence{suffix} ADD COLUMN covers_kernel UInt8;

-- The version of the model that weighted the traces. The default covers older rows, and hosts that are upgraded after
-- the server. `series` hashes it only if it is not 1.
ALTER TABLE {database}.evidence{suffix} ADD COLUMN weighting UInt8 DEFAULT 1;

-- Whether the samples were taken with call stacks. `series` hashes it only if it is 1.
ALTER TABLE {database}.evidence{suffix} ADD COLUMN has_stacks UInt8;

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
