"""A page leaves on time though the database is locked, full, read-only or down."""

import asyncio
import json
import resource
import signal
import sqlite3
from contextlib import asynccontextmanager, closing

import aiohttp
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import make_url

from tests.support import service as programs
from tests.support.drills import drilling, server
from tests.support.postgres import Postgres
from tests.support.relay import Relay
from tests.support.waiting import until

pytestmark = [
    pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit"),
    pytest.mark.timeout(240),
    pytest.mark.slow,
]

SQLITE = "sqlite:///bardo.db"
UNLIMITED = resource.RLIM_INFINITY


def limit_files(drill, size):
    supervisor = psutil.Process(drill.service.process.pid)
    for process in (supervisor, *supervisor.children()):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, UNLIMITED))


def start_programs_on_a_full_disk(monkeypatch):
    shell = ("sh", "-c", 'ulimit -S -f 0; PYTHONDONTWRITEBYTECODE=1 exec "$@"', "sh")
    monkeypatch.setattr(programs, "BARDO", (*shell, *programs.BARDO))


@asynccontextmanager
async def locked(drill, _):
    with closing(
        sqlite3.connect(drill.service.home / "bardo.db", timeout=60, check_same_thread=False)
    ) as other:
        await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")
        yield


@asynccontextmanager
async def full(drill, _):
    limit_files(drill, 0)
    yield
    limit_files(drill, UNLIMITED)


@asynccontextmanager
async def crashed(_, postgres):
    await asyncio.to_thread(postgres.stop, signal.SIGQUIT)
    yield
    await asyncio.to_thread(postgres.start)


@asynccontextmanager
async def silent(_, postgres):
    postgres.relay.freeze()
    try:
        yield
    finally:
        postgres.relay.thaw()


@asynccontextmanager
async def read_only(_, postgres):
    for value in ("on", "off"):
        postgres.sql(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        postgres.sql("SELECT pg_reload_conf()")
        if value == "on":
            yield


@asynccontextmanager
async def drill_for(outage, folder, workers):
    settings = {"workers": workers, "metrics": "127.0.0.1:0", "drain_seconds": 0}
    if outage in (locked, full):
        async with drilling(server(folder, database=SQLITE, **settings)) as drill:
            yield drill, None
        return
    with Postgres() as postgres:
        async with Relay(postgres.port) as postgres.relay:
            url = make_url(postgres.new_database()).set(port=postgres.relay.port)
            async with drilling(server(folder, database=str(url), **settings)) as drill:
                yield drill, postgres


async def monitor(drill, path):
    async with aiohttp.request("GET", f"http://{drill.service.said['metrics']}{path}") as answer:
        return answer.status, await answer.text()


async def is_ready(drill, status=200):
    return (await monitor(drill, "/readyz"))[0] == status


async def highest(drill, name, **labels):
    families = text_string_to_metric_families((await monitor(drill, "/metrics"))[1])
    samples = [one for family in families for one in family.samples if one.name == name]
    return max(one.value for one in samples if labels.items() <= one.labels.items())


def told(drill, topic):
    return [
        notification["event"] for notification in drill.hook.notifications() if notification["topic"] == topic
    ]


async def stored(drill):
    alerts = json.loads((await drill.service.bardo("alert", "list", "--all", "--json")).out)["alerts"]
    return {one["topic"]: one for one in alerts}


@pytest.mark.parametrize(
    ("outage", "workers", "words"),
    [
        (locked, 1, "is locked"),
        (full, 1, "full or failing disk"),
        (locked, 2, "is locked"),
        (crashed, 2, "can't be reached"),
        (silent, 1, "does not answer"),
        (read_only, 1, "can only be read"),
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
async def test_pages_leave_in_an_outage_and_are_stored_once_after_it(tmp_path, outage, workers, words):
    async with drill_for(outage, tmp_path, workers) as (drill, postgres):
        async with outage(drill, postgres):
            drill.liquidate()
            [liquidation] = await drill.is_alerted("liquidation")
            [store] = await drill.is_alerted("store")
            assert (words in store["title"], store["severity"]) == (True, "critical")

            await until(lambda: is_ready(drill, 503))
            assert await highest(drill, "bardo_store_up") == 0
            assert await highest(drill, "bardo_alerts_open", severity="critical") == 2
            checked, listed = await drill.run("check"), await drill.run("alert list")
            assert (checked.status, words in checked.out, words in listed.out) == (2, True, True)
            assert workers > 1 or liquidation["alert"] in listed.out

        await until(lambda: told(drill, "store") == ["opened", "recovered"])
        await until(lambda: is_ready(drill))

        async def are_stored():
            return (found := await stored(drill)).get("store", {}).get("ending") and found

        assert (await until(are_stored))["liquidation"]["id"] == liquidation["alert"]
        assert told(drill, "liquidation") == ["opened"]
    assert "Traceback" not in drill.service.log


@pytest.mark.parametrize("workers", [1, 2])
async def test_a_server_starts_pages_and_halts_on_a_full_disk(tmp_path, monkeypatch, workers):
    async with drill_for(full, tmp_path, workers) as (drill, _):
        await drill.service.stop()
        start_programs_on_a_full_disk(monkeypatch)

        checked = await drill.service.bardo("check")
        assert (checked.status, "full or failing disk" in checked.out) == (2, True), checked
        await drill.service.bardo("halt", "quill", "--wait", "0")
        assert drill.sim.golem.halted

        await drill.service.start()

        async def is_live():  # on a new connection each time, since only its keeper knows
            return (await drill.ask("status"))["reporting"]

        await until(is_live)
        drill.liquidate()
        [liquidation] = await drill.is_alerted("liquidation")
        await drill.is_alerted("store")

        limit_files(drill, UNLIMITED)
        monkeypatch.undo()
        await until(lambda: "recovered" in told(drill, "store"))
        assert (await stored(drill))["liquidation"]["id"] == liquidation["alert"]
        assert told(drill, "liquidation") == ["opened"]


async def test_a_page_that_was_never_stored_comes_again_after_a_kill_under_the_same_id(tmp_path):
    async with drill_for(locked, tmp_path, 1) as (drill, _):

        async def is_recorded():
            return (await drill.service.bardo("events", "quill")).out

        await until(is_recorded)
        async with locked(drill, None):
            drill.liquidate()
            await drill.is_alerted("liquidation")
            drill.service.process.kill()
            await drill.service.process.wait()
            checked = await drill.service.bardo("check")
            assert (checked.status, "is locked" in checked.out) == (2, True)

            await drill.service.start()
            await until(lambda: told(drill, "liquidation") == ["opened", "opened"])

        first, second = await drill.is_alerted("liquidation")
        assert (first["id"], first["incident"]) == (second["id"], second["incident"])
