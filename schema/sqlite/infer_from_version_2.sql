-- What version 3 stores and version 2 lacks, inferred from what version 2 has. 003_kernel_time_and_hardware.sql copies
-- these views into the tables, and read_version_2.sql reads through them.

-- Only a binary's own ELF header tells: its run's `architecture` does not, since 64-bit hosts run 32-bit programs too.
-- lib/storage/sqlite/schema.cpp defines the function.
CREATE TEMP VIEW inferred_architectures AS
SELECT id AS module,
       elf_architecture((SELECT bytes FROM code WHERE module = m.id AND file_offset = 0 ORDER BY file_size DESC))
         AS architecture
FROM main.modules m;

-- A marketing name gives only the generation, so the id is that of a typical CPU of it. A cloud's own parts have a
-- letter in their number, as in EPYC 7R13. [bsgp] is Bronze, Silver, Gold or Platinum.
CREATE TEMP VIEW inferred_cpu_ids AS
SELECT run, 'cpu-id' AS name, CASE
  WHEN cpu GLOB '*epyc [37]??1*' THEN 'AuthenticAMD,23,1'                        -- Zen
  WHEN cpu GLOB '*epyc 7??2*' THEN 'AuthenticAMD,23,49'                          -- Zen 2
  WHEN cpu GLOB '*epyc 7??3*' THEN 'AuthenticAMD,25,1'                           -- Zen 3
  WHEN cpu GLOB '*epyc [489]??4*' THEN 'AuthenticAMD,25,17'                      -- Zen 4
  WHEN cpu GLOB '*epyc [49]??5*' THEN 'AuthenticAMD,26,2'                        -- Zen 5
  WHEN cpu GLOB '*epyc-rome*' THEN 'AuthenticAMD,23,49'                          -- Zen 2
  WHEN cpu GLOB '*epyc-milan*' THEN 'AuthenticAMD,25,1'                          -- Zen 3
  WHEN cpu GLOB '*epyc-genoa*' THEN 'AuthenticAMD,25,17'                         -- Zen 4
  WHEN cpu GLOB '*ryzen ? 3[5-9]?0*-core*' THEN 'AuthenticAMD,23,113'            -- Zen 2
  WHEN cpu GLOB '*ryzen ? 5[5-9]?0*-core*' THEN 'AuthenticAMD,25,33'             -- Zen 3
  WHEN cpu GLOB '*ryzen ? 7[5-9]?0*-core*' THEN 'AuthenticAMD,25,97'             -- Zen 4
  WHEN cpu GLOB '*ryzen ? 9[5-9]?0*-core*' THEN 'AuthenticAMD,26,68'             -- Zen 5
  WHEN cpu GLOB '*xeon* e[357]-* v2*' THEN 'GenuineIntel,6,62'                   -- Ivy Bridge
  WHEN cpu GLOB '*xeon* e[357]-* v3*' THEN 'GenuineIntel,6,63'                   -- Haswell
  WHEN cpu GLOB '*xeon* e[357]-* v4*' THEN 'GenuineIntel,6,79'                   -- Broadwell
  WHEN cpu GLOB '*xeon(r) [bsgp]* [3-9]1[0-9][0-9]*' THEN 'GenuineIntel,6,85,4'  -- Skylake
  WHEN cpu GLOB '*xeon(r) [bsgp]* [3-9]2[0-9][0-9]*' THEN 'GenuineIntel,6,85,7'  -- Cascade Lake
  WHEN cpu GLOB '*xeon(r) [bsgp]* [3-9]3[0-9][0-9]*' THEN 'GenuineIntel,6,106'   -- Ice Lake
  WHEN cpu GLOB '*xeon(r) [bsgp]* [3-9]4[0-9][0-9]*' THEN 'GenuineIntel,6,143'   -- Sapphire Rapids
  WHEN cpu GLOB '*xeon(r) [bsgp]* [3-9]5[0-9][0-9]*' THEN 'GenuineIntel,6,207'   -- Emerald Rapids
  WHEN cpu GLOB '*core(tm) i?-4[0-9][0-9][0-9]*' THEN 'GenuineIntel,6,60'        -- Haswell
  WHEN cpu GLOB '*core(tm) i?-[6-9][0-9][0-9][0-9]*' THEN 'GenuineIntel,6,94'    -- Skylake
  WHEN cpu GLOB '*core(tm) i?-10[0-9][0-9][0-9]*' THEN 'GenuineIntel,6,165'      -- Comet Lake
  WHEN cpu GLOB '*core(tm) i?-11[0-9][0-9]*' THEN 'GenuineIntel,6,140'           -- Tiger Lake
  WHEN cpu GLOB '*core(tm) i?-1[234][0-9][0-9]*' THEN 'GenuineIntel,6,151'       -- Alder Lake
  END AS value
FROM (SELECT run, lower(value) AS cpu FROM main.run_facts WHERE name = 'cpu-model') WHERE value NOT NULL;
