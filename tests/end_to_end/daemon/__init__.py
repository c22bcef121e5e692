"""Tests of cfgprofd: its settings, its service, and what it offers over the network."""
