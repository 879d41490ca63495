"""SIGKILL, in the middle of writes and of a migration."""

import asyncio
import itertools
import signal
import sys
from collections import Counter
from contextlib import suppress

import asyncssh
import pytest

from service.base.settings import load_settings
from service.store.engines import parse_url
from service.store.maintenance import maintenance_transaction
from service.store.migrate import known_revisions, stored_revision, upgrade
from tests.support.accounts import scratch_core
from tests.support.clients import run_program
from tests.support.drills import drilling, server
from tests.support.service import bardo_environment
from tests.support.waiting import PATIENCE_SECONDS, until

DIES_AT_THE_LAST_STEP = """
import os, signal, sys
from sqlalchemy import Engine, event
from service.cli import main

@event.listens_for(Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.startswith("UPDATE alembic_version SET version_num='%s'"):
        os.kill(os.getpid(), signal.SIGKILL)

main()
"""


@pytest.mark.slow
async def test_what_was_acknowledged_outlives_a_kill_and_no_command_is_doubled(tmp_path):
    async with drilling(server(tmp_path), scenario="thriving") as drill:
        service, sim, acknowledged = drill.service, drill.sim, {}
        await service.add_user("kim")
        drill.hook.down = True
        drill.liquidate()
        await until(lambda: drill.hook.requests)
        viewer = await drill.watch("hearth.overview")
        viewer.type(":speed 2\r:portal\r")
        await viewer.wait_for("% sure")
        viewer.type("m")
        await viewer.wait_for("flag arrived")
        assert (await drill.run("grant add quill kim responder")).status == 0

        async def keep_on(template):
            with suppress(asyncssh.Error, OSError):
                async with await service.connect(drill.ops) as connection:
                    for number in itertools.count(1):
                        if (await connection.run(template.format(number))).exit_status == 0:
                            acknowledged.setdefault(template.split()[0], []).append(number)

        writers = [
            asyncio.create_task(keep_on(template))
            for template in (
                "steer quill order {0} --request-id s{0}",
                "grant add quill kim responder --until {0}d",
                "alert set quill nav below {0}",
            )
        ]
        await until(lambda: len(acknowledged) == 3 and len(acknowledged["steer"]) >= 3)
        sim.never_answer(effect=False)
        arrived = len(sim.commands)
        await until(lambda: len(sim.commands) > arrived)
        service.process.kill()
        await asyncio.wait_for(asyncio.gather(*writers, service.process.wait()), PATIENCE_SECONDS)
        drill.hook.down = False
        async with service._core() as core:
            notes = await core.notes.load(core.access.user("ops").id)
        await service.start()

        assert float(notes["setting.speed"]) == 2
        viewer = await drill.watch("hearth.overview")
        viewer.type(":flags\r")
        await viewer.wait_for("flag arrived")
        assert "kim" in (await drill.run("grant list quill")).out
        assert len(await drill.audit("grant")) >= 1 + len(acknowledged["grant"])
        assert len((await drill.ask("alert thresholds"))["thresholds"]) >= len(acknowledged["alert"])
        await drill.is_alerted("liquidation")

        # A script that starts over sends nothing again, and the one cut short stays unknown.
        sent = list(drill.steers)
        outcomes = [entry["outcome"] for entry in await drill.audit("steer")]
        assert outcomes == ["accepted"] * len(acknowledged["steer"]) + ["unknown"]
        for number in acknowledged["steer"]:
            assert await drill.outcome(f"steer quill order {number} --request-id s{number}") == "accepted"
        assert drill.steers == sent
        assert set(Counter(sent).values()) == {1}
    assert "Traceback" not in service.log


@pytest.mark.both_databases
async def test_a_migration_that_is_killed_leaves_the_old_database_and_is_done_again(tmp_path):
    home, revisions = tmp_path / "home", known_revisions()
    url = parse_url(load_settings(home, environ={}).database_url, home)
    async with maintenance_transaction(url, "writing", create=True) as connection:
        await connection.run_sync(upgrade, revisions[0])
        await connection.exec_driver_sql(
            "INSERT INTO users (name, admin, created_at) VALUES ('ops', true, 1)"
        )

    program = (sys.executable, "-c", DIES_AT_THE_LAST_STEP % revisions[-1])
    killed = await run_program(*program, "user", "list", "--home", home, env=bardo_environment())

    assert killed.status == -signal.SIGKILL, killed
    async with maintenance_transaction(url, "reading") as connection:
        assert await connection.run_sync(stored_revision) == revisions[0]
    async with scratch_core(home) as core:
        assert core.access.user("ops").admin
