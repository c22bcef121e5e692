-- Version 2: whether a series includes kernel time. Programs of version 1 can still use the tables.
--
-- ClickHouse 18.16 has no ADD COLUMN IF NOT EXISTS, so `setup` passes over a column that is there already.

-- 0, as in all older rows, if the weights are of user mode alone. `series` hashes it only if it is 1.
ALTER TABLE {database}.evidence{suffix} ADD COLUMN covers_kernel UInt8;
