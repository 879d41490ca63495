import gc
import sys
from weakref import ref

import pytest

from service.server.collector import GROWTH, SETTLING_SECONDS, open_collector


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
