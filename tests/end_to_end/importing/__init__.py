"""Tests of `import`."""
