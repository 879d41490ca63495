"""Live sessions, as this process and another see and end them."""

import json

from sqlalchemy import update

from service.accounts.sessions import live_sessions
from service.store.tables.doors import LiveSessionRow
from tests.support.accounts import scratch_core
from tests.support.waiting import until


async def sessions(service, person):
    return json.loads((await service.run(person, "session list --json")).out)["sessions"]


async def test_an_admin_lists_tells_and_kicks_and_a_user_reaches_only_their_own(service):
    boss, alice, bob = [
        await service.add_user(name, admin=name == "boss") for name in ("boss", "alice", "bob")
    ]
    viewer = await service.view(alice, "open --set reduced-motion=on")
    verb = await (await service.connect(bob)).create_process("key add")
    await viewer.wait_for("F1")

    everyone = {one["user"]: one for one in await sessions(service, boss)}
    assert {user: one["doing"] for user, one in everyone.items()} == {
        "alice": "app",
        "bob": "key",
        "boss": "session",
    }
    assert {one["user"] for one in await sessions(service, bob)} == {"bob"}
    for line in ("kick alice", f"kick {everyone['alice']['id']}", "broadcast hello", "list --user alice"):
        assert (await service.run(bob, f"session {line}")).status == 1

    assert (await service.run(boss, "session broadcast back at \x1b[31m2")).status == 0
    await viewer.wait_for("From boss: back at")
    assert "\x1b" not in await verb.stderr.readline()

    assert (await service.bardo("session", "kick", everyone["alice"]["id"], "left", "open")).status == 0
    assert await viewer.exit_status() == 1
    assert b"ended by the server's operator: left open" in viewer.raw
    assert viewer.modes_left_changed == set()
    assert verb.exit_status is None

    assert (await service.run(boss, "user remove bob")).status == 0
    assert "was removed" in (await verb.wait()).stderr
    trail = json.loads((await service.run(boss, "audit --action session --json")).out)["audit"]
    assert [entry["subject"] for entry in trail] == ["everyone", "alice"]


async def test_the_sessions_of_a_server_that_stopped_or_died_are_not_listed(service):
    await service.connect(await service.add_user("ops"))
    presence = service.runtime.presence
    await until(lambda: presence.visits)
    async with scratch_core(service.home) as other:
        await presence.flush()
        assert [row.doing for row in await live_sessions(other)] == ["idle"]

        await service.stop()
        assert await live_sessions(other) == []

        async with other.database.write() as session:
            session.add(
                LiveSessionRow(
                    id="s-1", process="dead", user_id=1, door="ssh", doing="app", since=0, seen_at=9e9
                )
            )
        assert await live_sessions(other)
        async with other.database.write() as session:
            await session.execute(update(LiveSessionRow).values(seen_at=1))
        assert await live_sessions(other) == []
