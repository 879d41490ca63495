"""An upgrade as its users meet it: a warning, a drain, a backup, a migration, and the way back in."""

import asyncio
import time

import aiohttp
import msgspec
import pytest
from structlog.testing import capture_logs

from service.accounts.caller import Caller
from service.base.errors import StoreError
from service.base.settings import load_settings
from service.cli import run_local
from service.pool import link_scheduler
from service.pool.live_golem import LiveGolem
from service.runtime.bookmarks import KEPT_SECONDS, NOTE_PREFIX, Bookmark
from service.store.backups.archive import open_backup
from service.store.engines import parse_url
from service.store.maintenance import maintenance_transaction
from service.store.migrate import known_revisions, stored_revision, upgrade
from service.verbs.backups import restore
from service.verbs.call import Console
from service.verbs.invocation import parse_invocation
from service.verbs.words import CommandLine
from tests.support.field import SIZE, STEER_BOX, Field
from tests.support.loopback import free_port
from tests.support.service import ServiceProcess
from tests.support.simulator import running
from tests.support.verbs import VerbResult
from tests.support.waiting import until
from tests.support.web import hear, spend

WARNING = "This server stops at"
STILL = {"BARDO_REDUCED_MOTION": "on"}


@pytest.mark.slow
async def test_a_stop_warns_lets_commands_finish_takes_halts_and_brings_everyone_back(tmp_path):
    web, metrics = (f"127.0.0.1:{free_port()}" for _ in range(2))
    settings = {"BARDO_WEB": web, "BARDO_METRICS": metrics, "BARDO_DRAIN_SECONDS": "0.5"}
    async with (
        running(golems=2, past_ticks=3) as sim,
        ServiceProcess(tmp_path, env=settings) as service,
        aiohttp.ClientSession(
            f"http://{web}/", cookie_jar=aiohttp.CookieJar(unsafe=True), headers={"Origin": f"http://{web}"}
        ) as browser,
    ):
        ops = await service.add_user("ops")
        field = Field(service, sim, ops)
        await service.add_golem(ops, "ash", sim[0].url)
        quill = await service.add_golem(ops, "quill", sim[1].url)
        for name in ("ash", "quill"):
            await field.status_when(name, link="live")
        viewer = await field.open("command.steer")
        await spend(browser, msgspec.json.decode((await service.run(ops, "web --json")).out)["url"])
        tab = await browser.ws_connect(f"ws?width=80&height=24&still&golem={quill}&screen=soma.trades")
        place = await hear(tab, "place")

        async def readiness():
            async with browser.get(f"http://{metrics}/readyz") as answer:
                return answer.status, (await answer.json())["status"]

        assert await readiness() == (200, "ready")

        # This Golem takes its time over a steer, and so holds the drain open past its half second.
        answer, carry_out = asyncio.Event(), sim[0].carry_out

        async def slowly(command, effect):
            reply = await carry_out(command, effect)
            await answer.wait()
            return reply

        sim[0].carry_out = slowly
        steer = asyncio.create_task(service.run(ops, "steer ash keep gas low"))
        await until(lambda: sim[0].commands)
        service.process.terminate()

        await viewer.wait_for(WARNING)
        while WARNING not in (await hear(tab, "notice"))["text"]:
            pass
        assert await readiness() == (503, "draining")
        await asyncio.sleep(2.5)  # longer than the warning and the patience of the doors together
        halt = await service.run(ops, "halt quill --wait 0 --json")
        assert '"outcome":"accepted"' in halt.out.replace(" ", "")
        answer.set()
        steered = await steer
        assert (steered.status, "accepted" in steered.out, WARNING in steered.err) == (0, True, True)
        assert (await hear(tab, "farewell"))["then"] == "retry"
        await viewer.exit_status()
        assert await service.process.wait() == 0
        assert [len(sim[index].commands) for index in (0, 1)] == [1, 1]

        await service.start()
        back = await service.view(ops, env=STILL, size=SIZE)
        await back.wait_for(f"{STEER_BOX} quill")
        assert WARNING not in back.text
        again = await service.view(ops, env=STILL, size=SIZE)
        await again.wait_for("F1")
        assert STEER_BOX not in again.text
        # The page asks for the place that it was last told; test_browser.py sees it do so in Chromium.
        tab = await browser.ws_connect(f"ws?still&golem={place['golem']}&screen={place['screen']}")
        assert await hear(tab, "place") == place
        assert (place["name"], place["screen"]) == ("quill", "soma.trades")
        await tab.close()
    assert "Traceback" not in service.log


async def test_a_latecomer_is_warned_too(service):
    ops = await service.add_user("ops")
    service.runtime.presence.warn(f"{WARNING} noon.")

    await (await service.view(ops, env=STILL, size=SIZE)).wait_for(f"{WARNING} noon.")


async def test_a_bookmark_serves_only_its_own_key_while_it_is_fresh_and_still_leads_somewhere(service):
    core, now = service.runtime.core, time.time()
    async with running(past_ticks=1) as sim:
        key = await service.add_golem(ops := await service.add_user("ops"), "quill", sim.url)
    me = Caller(user_id=core.access.user("ops").id, name="ops", fingerprint=ops.fingerprint)
    marks = {
        "older": Bookmark(now - 60, me.fingerprint, key, "mind.oracle"),
        "newer": Bookmark(now - 30, me.fingerprint, key, "soma.trades"),
        "wall": Bookmark(now, "SHA256:another", key, "soma.trades"),
        "lapsed": Bookmark(now - KEPT_SECONDS - 1, me.fingerprint, key, "soma.trades"),
        "dropped": Bookmark(now, me.fingerprint, key, "soma.gone"),
        "ungranted": Bookmark(now, me.fingerprint, key + 1, "soma.trades"),
        "broken": [1],
    }
    for name, mark in marks.items():
        core.notes.remember(me.user_id, NOTE_PREFIX + name, msgspec.json.encode(mark).decode())

    taken = [service.runtime.bookmarks.take(me) for _ in range(3)]

    assert taken == [marks["newer"], marks["older"], None]
    assert list(core.notes.remembered(me.user_id)) == [NOTE_PREFIX + "wall"]


async def test_after_a_restart_golems_are_dialled_in_turn_but_a_watched_one_at_once(service, monkeypatch):
    ops = await service.add_user("ops")
    async with running(golems=4, past_ticks=1) as sim:
        keys = [await service.add_golem(ops, f"golem-{index}", sim[index].url) for index in range(4)]
        await until(lambda: all(service.runtime.pool.view(key).link.status == "live" for key in keys))
        await service.stop()
        await until(lambda: not any(sim[index].connections_open for index in range(4)))

        monkeypatch.setattr(link_scheduler, "DIAL_SPACING_SECONDS", 3600)
        monkeypatch.setattr(LiveGolem, "is_watched", property(lambda live: live.golem.key == keys[2]))
        await service.start()
        await until(lambda: service.runtime.pool.view(keys[2]).link.status == "live")

        assert [bool(sim[index].connections_open) for index in range(4)] == [False, False, True, False]


@pytest.mark.both_databases
async def test_an_older_database_is_backed_up_once_before_it_is_migrated_or_else_left_alone(tmp_path):
    home, older = tmp_path / "home", known_revisions()[-2]
    url = parse_url(load_settings(home, environ={}).database_url, home)
    async with maintenance_transaction(url, "writing", create=True) as connection:
        await connection.run_sync(upgrade, older)
        await connection.exec_driver_sql(
            "INSERT INTO users (name, admin, created_at) VALUES ('ops', true, 1)"
        )
    home.mkdir(exist_ok=True)

    async def start():
        said = VerbResult()
        asked = parse_invocation(CommandLine.from_argv(["user", "list", "--home", str(home)]), remote=False)
        await run_local(asked, said)
        assert "ops" in said.stdout
        return said.stderr

    (home / "backups").write_text("in the way")
    with pytest.raises(StoreError, match=r"must first be backed up .* it is untouched"):
        await start()
    async with maintenance_transaction(url, "reading") as connection:
        assert await connection.run_sync(stored_revision) == older

    (home / "backups").unlink()
    with capture_logs() as logged:
        said = await asyncio.gather(start(), start())
    (file,) = (home / "backups").iterdir()
    assert sorted(str(file) in one for one in said) == [False, True]
    assert [line["file"] for line in logged if line["event"] == "backed up before an upgrade"] == [file]
    with open_backup(file) as backup:
        assert (backup.manifest.revision, backup.manifest.with_keys) == (older, False)
        assert b"ops" in next(backup.lines("users"))
    assert await start() == ""

    # Going back: to the older release, the upgraded database is one from the future.
    async with maintenance_transaction(url, "writing") as connection:
        await connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer Bardo"):
        await start()
    assert await restore(Console(streams=VerbResult(), home=home), file, replace=True) == 0
    await start()
