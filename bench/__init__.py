"""Benchmarks. Each prints ratios measured within one run."""

import warnings

warnings.filterwarnings("ignore", message="DSA is deprecated")
