"""The parts of `bench.frames`: the measured server, the baseline, the clients and the report."""
