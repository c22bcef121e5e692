"""Tests of `record`, and of what it stores when things go wrong."""
