"""Tests of `export`, against the real consumer of each format."""
