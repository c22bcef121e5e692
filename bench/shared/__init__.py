"""The modules that the benchmarks import."""
