import asyncio
import math

import pytest

from golem.queries import Answer, Status
from service.base.cache import CacheEntry, RefreshingCache
from service.base.tasks import Tasks


@pytest.fixture
async def cache():
    """Holds two entries. Each answers with the number of refreshes so far, once `cache.gate` is set."""

    async def refresh(key, entry):
        cache.refreshed.append(key)
        await cache.gate.wait()
        entry.answer, entry.due_at = Answer(Status.READY, len(cache.refreshed)), math.inf

    tasks = Tasks()
    cache = RefreshingCache(refresh, tasks, limit=2)
    cache.refreshed, cache.gate = [], asyncio.Event()
    yield cache
    await tasks.stop()


async def test_all_who_ask_share_one_refresh(cache):
    entry = cache.ask("a", CacheEntry)
    assert cache.ask("a", CacheEntry).answer.status is Status.LOADING
    cache.gate.set()
    await entry.task

    assert (cache.ask("a", CacheEntry).answer.value, entry.task) == (1, None)


async def test_an_entry_outdated_during_its_refresh_is_refreshed_again(cache):
    entry = cache.ask("a", CacheEntry)
    entry.outdated = True
    cache.gate.set()
    await entry.task
    await cache.ask("a", CacheEntry).task

    assert entry.answer.value == 2


async def test_the_entry_asked_for_longest_ago_makes_room_and_its_refresh_ends(cache):
    tasks = {key: cache.ask(key, CacheEntry).task for key in "aba"}
    cache["b"].asked_at -= 1
    cache.ask("c", CacheEntry)
    await asyncio.wait([tasks["b"]])

    assert (list(cache), tasks["b"].cancelled()) == (["a", "c"], True)
