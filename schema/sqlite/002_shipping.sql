-- Version 2: what waits to be shipped to ClickHouse. docs/fleet.md explains it.

-- It has one row while the daemon ships, and otherwise none.
CREATE TABLE shipping (
  id        INTEGER PRIMARY KEY CHECK (id = 1),
  lost      INTEGER NOT NULL DEFAULT 0,  -- samples that were given up for lack of room
  lost_told INTEGER NOT NULL DEFAULT 0   -- those of them that a shipment has counted as dropped
) STRICT;

-- Flushes that no shipment holds yet. They must not be rolled up.
CREATE TABLE unshipped (
  time_window INTEGER PRIMARY KEY REFERENCES windows ON DELETE CASCADE
) STRICT;

CREATE TRIGGER flush_awaits_shipping AFTER INSERT ON windows
WHEN new.level = 0 AND EXISTS (SELECT 1 FROM shipping)
  AND EXISTS (SELECT 1 FROM runs WHERE id = new.run AND program = 'cfgprofd')
BEGIN
  INSERT INTO unshipped VALUES (new.id);
END;

-- A shipment that the server has not acknowledged. It never changes, and depends on no other table.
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
CREATE INDEX outbox_inserts_by_shipment ON outbox_inserts (shipment);

-- Builds whose code the server may lack.
CREATE TABLE outbox_code (
  module INTEGER PRIMARY KEY REFERENCES modules ON DELETE CASCADE
) STRICT;
