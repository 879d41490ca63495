import gc
import platform
import sys
import time
from weakref import ref

import psutil
import pytest

from service.server.collector import GROWTH, RETURN_SECONDS, SETTLING_SECONDS, open_collector


class Ring:
    def __init__(self):
        self.itself = self


@pytest.fixture
async def collector():
    thresholds = gc.get_threshold()
    async with open_collector() as collector:
        yield collector
    assert gc.get_threshold() == thresholds and collector.time_pause not in gc.callbacks


async def test_a_young_cycle_is_freed_and_the_pause_is_timed(collector):
    ring = ref(Ring())
    collector.collect(0)

    assert ring() is None and collector.longest_pause > 0


async def test_an_old_cycle_waits_until_the_heap_has_outgrown_its_usual_size(collector, monkeypatch):
    held, blocks, settled = Ring(), sys.getallocatedblocks(), collector._settled_at + SETTLING_SECONDS
    ring = ref(held)
    collector.collect(0)
    del held

    collector.collect(settled)
    assert ring() is not None
    monkeypatch.setattr(sys, "getallocatedblocks", lambda: int(blocks * GROWTH * 2))
    collector.collect(settled)
    assert ring() is None


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is asked to return memory")
async def test_memory_freed_in_the_middle_of_the_heap_goes_back_to_the_system(collector):
    blocks = [b"x" * (50_000 + number) for number in range(2000)]
    kept = blocks[::20] + blocks[-1:]
    del blocks
    held = psutil.Process().memory_info().rss

    collector.collect(time.monotonic() + RETURN_SECONDS)

    assert held - psutil.Process().memory_info().rss > 50_000_000 > sum(map(len, kept))
