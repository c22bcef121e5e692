"""Tests of the commands that read a database or a binary."""
