"""Benchmarks. Each prints ratios measured within one run."""
