"""The parts of bench/speed-up."""
