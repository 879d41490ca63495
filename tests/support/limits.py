"""Trying a limit of docs/reference/limits.md at its figure and far past it."""

import tracemalloc
from contextlib import contextmanager

KIB, MIB = 2**10, 2**20
FAR = 16  # times the limit


@contextmanager
def memory_capped(size):
    """A few copies of the input, and no more."""
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 4 * size + 16 * MIB
    finally:
        tracemalloc.stop()
