-- In a cluster, these stand in front of the shards' tables. FINAL works within a shard, so a resend must reach the
-- same one: each key depends on the row alone.

CREATE TABLE IF NOT EXISTS {database}.shipments AS {database}.shipments_shard
ENGINE = Distributed({cluster}, {database_text}, 'shipments_shard', cityHash64(run));

CREATE TABLE IF NOT EXISTS {database}.evidence AS {database}.evidence_shard
ENGINE = Distributed({cluster}, {database_text}, 'evidence_shard', cityHash64(run));

CREATE TABLE IF NOT EXISTS {database}.modules AS {database}.modules_shard
ENGINE = Distributed({cluster}, {database_text}, 'modules_shard', module);

CREATE TABLE IF NOT EXISTS {database}.code AS {database}.code_shard
ENGINE = Distributed({cluster}, {database_text}, 'code_shard', module);

CREATE TABLE IF NOT EXISTS {database}.stacks AS {database}.stacks_shard
ENGINE = Distributed({cluster}, {database_text}, 'stacks_shard', cityHash64(run));

CREATE TABLE IF NOT EXISTS {database}.functions AS {database}.functions_shard
ENGINE = Distributed({cluster}, {database_text}, 'functions_shard', cityHash64(start));

CREATE TABLE IF NOT EXISTS {database}.roll_ups AS {database}.roll_ups_shard
ENGINE = Distributed({cluster}, {database_text}, 'roll_ups_shard', copy);

CREATE TABLE IF NOT EXISTS {database}.rolled_up_shipments AS {database}.rolled_up_shipments_shard
ENGINE = Distributed({cluster}, {database_text}, 'rolled_up_shipments_shard', shipment);

-- A sum lies on the same shard as its period, so that neither outlives the other.
CREATE TABLE IF NOT EXISTS {database}.sums AS {database}.sums_shard
ENGINE = Distributed({cluster}, {database_text}, 'sums_shard', sequence);

CREATE TABLE IF NOT EXISTS {database}.summed_periods AS {database}.summed_periods_shard
ENGINE = Distributed({cluster}, {database_text}, 'summed_periods_shard', id);
