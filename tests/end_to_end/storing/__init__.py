"""Tests of SQLite and ClickHouse as stores."""
