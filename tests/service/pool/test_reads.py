import asyncio
from unittest.mock import patch

import pytest
from aiohttp import web

from golem.extension.base import PREFIX, Discovery
from golem.extension.fate import Achievements, LifeById, Lineage
from golem.extension.grimoire import EntryById, Grimoire
from golem.extension.hearth import Signals
from golem.extension.soma import Budget
from golem.history import Ticks, Trades
from golem.queries import Status
from golem.state import Mode
from golem.view import LinkStatus
from service.history.reader import HistoryReader
from service.history.recorder import Recorder
from service.history.saved_resources import SavedResources
from service.store.queue import WritePriority
from tests.support.clock import let_pass
from tests.support.pool import serving
from tests.support.scripted import scripted, swap
from tests.support.simulator import running
from tests.support.waiting import until


@pytest.fixture
async def service(tmp_path):
    async with serving(tmp_path) as service:
        yield service


class Library:
    """Serves a Grimoire in pages, when its gate is open."""

    def __init__(self, size=3):
        self.entries = [self.entry(number) for number in range(size)]
        self.gate = asyncio.Event()
        self.gate.set()
        self.asked = 0
        self.routes = {PREFIX: self.offer, f"{PREFIX}/grimoire/entries": self.page}

    @staticmethod
    def entry(number):
        return {"id": f"e{number}", "kind": "insight", "title": f"Lesson {number}", "confidence": 0.5}

    async def offer(self, request):
        return web.json_response({"version": 1, "resources": ["grimoire/entries", "grimoire/entries/{id}"]})

    async def page(self, request):
        self.asked += 1
        await self.gate.wait()
        start = int(request.query.get("cursor", 0))
        end = start + int(request.query["limit"])
        cursor = str(end) if end < len(self.entries) else None
        return web.json_response({"items": self.entries[start:end], "cursor": cursor})


async def ready(service, key, query, status=Status.READY):
    return await until(lambda: (answer := service.pool.read(key, query)).status is status and answer)


async def test_many_readers_share_one_fetch_and_one_answer(service):
    library = Library()
    async with scripted(routes=library.routes) as golem:
        key = await service.add(golem.url)
        assert service.pool.read(key, Grimoire()).status is Status.LOADING
        answer = await ready(service, key, Grimoire())

        assert all(service.pool.read(key, Grimoire()) is answer for _ in range(20))
        assert (len(answer.value.items), library.asked) == (3, 1)
        assert service.link(key).extended is True
        assert (await service.pool.fetch(key, Signals())).status is Status.UNSUPPORTED
        assert not any("signals" in path for path in golem.requests)


async def test_an_event_outdates_an_answer_but_only_asking_fetches_it(service):
    library = Library()
    async with scripted(routes=library.routes) as golem:
        key = await service.add(golem.url)
        old = await ready(service, key, Grimoire())
        library.entries.append(library.entry(9))
        await golem.send({"type": "grimoire.insight", "sequence": 1, "entry_id": "e9"})
        await until(lambda: service.state(key).knowledge)
        await let_pass(0.2)
        assert library.asked == 1

        assert service.pool.read(key, Grimoire()) is old
        await until(lambda: len(service.pool.read(key, Grimoire()).value.items) == 4)


async def test_an_old_answer_is_renewed_and_an_equal_value_keeps_its_identity(service, monkeypatch):
    monkeypatch.setattr(Grimoire, "fresh_seconds", 0.05)
    async with scripted(routes=Library().routes) as golem:
        key = await service.add(golem.url)
        old = await ready(service, key, Grimoire())
        await until(lambda: service.pool.read(key, Grimoire()).at > old.at)

        assert service.pool.read(key, Grimoire()).value is old.value


@pytest.mark.limit("Pool", "Fetches at once")
async def test_four_fetches_run_at_once_and_the_rest_wait(service):
    library = Library()
    async with scripted(routes=library.routes) as golem:
        key = await service.add(golem.url)
        await ready(service, key, Grimoire())
        library.gate.clear()
        for number in range(64):
            service.pool.read(key, Grimoire(q=str(number)))
        await until(lambda: library.asked == 1 + 4)
        await let_pass(0.2)
        assert library.asked == 1 + 4

        library.gate.set()
        await until(lambda: library.asked == 1 + 64)


async def test_offline_the_last_good_value_stays_with_its_time(service):
    async with scripted(routes=Library().routes) as golem:
        key = await service.add(golem.url)
        good = await ready(service, key, Grimoire())
    await service.reaches(key, LinkStatus.RECONNECTING)
    service.pool.refresh(key)

    failed = await ready(service, key, Grimoire(), Status.FAILED)
    assert failed.value is good.value and failed.at == good.at and failed.error


async def test_a_plain_golem_has_its_own_routes_and_no_others(service):
    async with running(plain=True, past_ticks=2) as sim:
        key = await service.watch(sim)

        await ready(service, key, Budget(), Status.UNSUPPORTED)
        await ready(service, key, Lineage())
        assert service.link(key).extended is False


async def test_a_history_answer_changes_only_with_its_log(service):
    async with scripted() as golem:
        key = await service.add(golem.url)
        await service.reaches(key)
        ticks = await ready(service, key, Ticks())
        await golem.send(swap(1))
        await until(lambda: (rows := service.pool.read(key, Trades()).value) and rows.total == 1)
        service.pool.refresh(key)

        assert await service.pool.fetch(key, Ticks()) is ticks


async def test_a_whole_grimoire_is_kept_and_searched_after_death_and_a_restart(service):
    async with scripted(routes=Library(2500).routes) as golem:
        key = await service.add(golem.url)
        await service.reaches(key)
        await golem.send({"type": "vitality.death_initiated", "sequence": 1, "cause": "economic"})
        await until(lambda: service.pool._sources.saved_resources.read(key, Grimoire(limit=1), None))
        await golem.send({"type": "necrocracy.golem_died", "sequence": 2, "cause": "economic"})
        await until(lambda: service.state(key).mode is Mode.DEAD)
    await service.restart()

    whole = (await ready(service, key, Grimoire(limit=20_000))).value
    found = (await ready(service, key, Grimoire(q="LESSON 2499"))).value
    assert (len(whole.items), found.items) == (2500, whole.items[-1:])
    assert (await ready(service, key, Grimoire(kind="warning"))).value.total == 0
    assert (await ready(service, key, EntryById(id="e7"))).value.entry == whole.items[7]
    assert "has died" in (await ready(service, key, EntryById(id="none"), Status.FAILED)).error
    await ready(service, key, Signals(), Status.UNSUPPORTED)


async def test_what_a_simulated_golem_leaves_outlasts_its_server(service):
    async with running(past_ticks=10) as sim:
        key = await service.watch(sim)
        await ready(service, key, Discovery())
        sim.force_death("Reflection")
        await until(lambda: service.pool._sources.saved_resources.read(key, Budget(), None))
        questions = (Achievements(), Grimoire(), Lineage())
        alive = [(await ready(service, key, question)).value.items for question in questions]
        sim.finish_dying()
        await until(lambda: service.state(key).mode is Mode.DEAD and sim.connections_open == 0)
    await service.restart()

    dead = [(await ready(service, key, question)).value.items for question in questions]
    assert all(alive)
    assert all(
        {item.id for item in was} <= {item.id for item in now}
        for was, now in zip(alive[:2], dead[:2], strict=True)
    )
    own = (await ready(service, key, LifeById())).value
    assert own.testament and own.life.golem_id == service.state(key).identity.golem_id
    assert (await ready(service, key, LifeById(id=own.life.golem_id))).value == own
    assert service.state(key).mode is Mode.DEAD


async def test_a_verbs_read_passes_the_screens_and_those_who_left_are_not_read_for(service, monkeypatch):
    read, page, gate = [], HistoryReader.page, asyncio.Event()

    async def slow_page(reader, key, log):
        read.append(log.limit)
        await gate.wait()
        return await page(reader, key, log)

    monkeypatch.setattr(HistoryReader, "page", slow_page)
    async with running() as sim:
        pool, key = service.pool, await service.add(sim.url)
        for limit in range(1, 41):
            pool.read(key, Ticks(limit=limit))
        verb = asyncio.create_task(pool.fetch(key, Ticks(limit=99)))
        await until(lambda: len(read) == 3)
        for query, slot in pool._members[key].query_cache._slots.items():
            slot.asked_at -= 11 * (query != Ticks(limit=40))
        gate.set()

        assert (await verb).status is Status.READY
        await until(lambda: pool.read(key, Ticks(limit=40)).status is Status.READY)
        assert read == [1, 2, 3, 99, 40]
        assert (await pool.fetch(key, Ticks(limit=20))).status is Status.READY


async def test_flushes_share_one_write_of_the_golems_that_they_name(tmp_path):
    async with serving(tmp_path, record_interval=3600) as service, scripted() as golem:
        keys = [await service.add(golem.url, name) for name in ("mine", "yours", "theirs")]
        await until(lambda: all(service.state(key).heard_at for key in keys))
        with patch.object(Recorder, "write", autospec=True, side_effect=Recorder.write) as write:
            await asyncio.gather(*(service.pool.flush([key]) for key in keys[:2] * 20))

        assert (await Recorder(service.core.database).restore()).keys() == set(keys[:2])
        assert [set(call.args[1]) for call in write.call_args_list] == [set(keys[:2])]


async def test_a_flush_goes_before_other_history_and_waits_for_no_pruning(tmp_path):
    pruning = asyncio.Event()

    async def prune_for_ever(_recorder):
        pruning.set()
        await asyncio.Future()

    with patch.object(Recorder, "prune", prune_for_ever):
        async with serving(tmp_path) as service, scripted() as golem:
            await pruning.wait()
            key = await service.add(golem.url)
            await until(lambda: service.state(key).heard_at)
            with patch.object(Recorder, "write", autospec=True, side_effect=Recorder.write) as write:
                await service.pool.flush([key])

            assert [call.args[-1] for call in write.call_args_list] == [WritePriority.USUAL]
            assert (await Recorder(service.core.database).restore()).keys() == {key}


@pytest.mark.parametrize(("slow_seconds", "sizes"), [(3600, [1] * 8), (-1, [1, 2, 2, 2, 1])])
async def test_after_a_slow_write_the_next_holds_more(tmp_path, monkeypatch, slow_seconds, sizes):
    monkeypatch.setattr("service.pool.history_flusher.GOLEMS_PER_TRANSACTION", 1)
    monkeypatch.setattr("service.pool.history_flusher.SLOW_SECONDS", slow_seconds)
    async with serving(tmp_path, record_interval=3600) as service, scripted() as golem:
        keys = [await service.add(golem.url, f"g{number}") for number in range(8)]
        await until(lambda: all(service.state(key).heard_at for key in keys))
        with patch.object(Recorder, "write", autospec=True, side_effect=Recorder.write) as write:
            await service.pool.flush()

        assert [len(call.args[1]) for call in write.call_args_list] == sizes
        assert (await Recorder(service.core.database).restore()).keys() == set(keys)


async def test_only_four_routine_copies_are_in_memory_and_all_are_kept_in_the_end(service):
    library, saved_resources = Library(), SavedResources(service.core.database)
    async with scripted(routes=library.routes) as golem:
        keys = [await service.add(golem.url, f"g{number}") for number in range(7)]
        for key in keys:
            await ready(service, key, Discovery())
        answers = [service.pool._members[key].answers for key in keys]
        async with service.core.database.write():
            copies = asyncio.gather(*(one.save_resources(routine=True) for one in answers))
            await until(lambda: library.asked >= 4)
            await let_pass(0.1)
            assert library.asked == 4
        await copies

    assert [(await saved_resources.read(key, Grimoire(), None)).value.total for key in keys] == [3] * 7
