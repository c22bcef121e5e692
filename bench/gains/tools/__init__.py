"""One module for each optimiser. bench/speed-up finds them here, and runs the `TRIALS` that each lists."""
