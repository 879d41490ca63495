"""What may be said to a Golem, how often, and how much of its answers is kept."""

import json
import time

import pytest
from aiohttp import web
from sqlalchemy import update

from golem.extension.events import Reply
from golem.orders import FollowUp, Halt, Steer
from golem.receipts import Message
from golem.reducer import reduce
from golem.state import GolemState
from golem.wire import decode
from service.commands import conversation
from service.commands.receipt_matcher import Evidence
from service.commands.reply_stream import ReplyStream
from service.store.tables.commands import CommandRow, ReplyRow
from tests.support.commands import command_harness
from tests.support.limits import FAR, MIB, memory_capped
from tests.support.rows import extent, fill, named
from tests.support.scripted import scripted
from tests.support.slow_peer import OVER, UNDER, Slow
from tests.support.waiting import until
from tests.support.wire import T0, event

pytestmark = pytest.mark.timeout(120)


@pytest.fixture
async def harness(tmp_path):
    async with command_harness(tmp_path) as harness:
        yield harness


@pytest.mark.limit("Commands", "A steer")
async def test_the_length_of_a_steer_and_a_follow_up(harness):
    for order in (Steer, FollowUp):
        assert (await harness.send(order("x" * 4000))).outcome in ("accepted", "queued")
        for length in (4001, 2 * MIB):
            with memory_capped(length):
                receipt = await harness.send(order("x" * length))
            assert receipt.outcome == "refused" and "4,000" in receipt.reason
    assert ["x" * 4000 in command.body.values() for command in harness.sim.commands] == [True, True]


@pytest.mark.limit("Commands", "Orders from one user")
async def test_sixty_orders_a_minute_and_any_number_of_halts(harness):
    async def sent(order, since):
        """With all earlier orders put `since` seconds back."""
        async with harness.core.database.write() as session:
            await session.execute(update(CommandRow).values(at=time.time() - since))
        return await harness.send(order)

    assert (await harness.send(Halt())).outcome == "accepted"
    assert {(await sent(Steer("hi"), 0)).outcome for _ in range(60)} == {"accepted"}
    assert "more than 60 commands in a minute" in (await sent(Steer("hi"), 30)).reason
    assert {(await harness.send(Steer("hi"))).outcome for _ in range(FAR)} == {"refused"}
    assert (await harness.send(Halt())).outcome == "accepted"
    assert len(harness.sim.commands) == 62
    assert (await sent(Steer("hi"), 60)).outcome == "accepted"


@pytest.mark.limit("Commands", "The wait")
async def test_a_golem_has_eight_seconds_to_answer(service):
    async def steer(_):
        await slow.think()
        return web.json_response({"status": "accepted"})

    slow, runtime, ops = Slow(), service.runtime, await service.add_user("ops")
    async with scripted(routes={"/api/v1/steer": steer}) as golem:
        key, me = (
            await service.add_golem(ops, "quill", golem.url),
            runtime.core.access.identify(ops.fingerprint),
        )
        await until(lambda: (view := runtime.pool.view(key)) and view.link.status == "live")
        for seconds, outcome in ((8 + UNDER, "accepted"), (8 + OVER, "unknown")):
            receipt = await slow.taking(seconds, runtime.commands.send(me, key, Steer("hi")))
            assert receipt.outcome == outcome, receipt


@pytest.mark.limit("Commands", "A reply")
@pytest.mark.parametrize("pieces", [4, 4 * FAR])
def test_a_reply_is_cut(pieces):
    speech = ReplyStream()
    with memory_capped(0):
        for _ in range(pieces):
            speech.hear_piece(Reply(reply_id="r", text="x" * 4000), GolemState(), 0, 0)
    [reply] = speech.messages
    assert len(reply.text) == 16_000 and reply.text.endswith("x" if pieces == 4 else "…")


@pytest.mark.limit("Commands", "A reply")
@pytest.mark.parametrize("pieces", [5, 5 * FAR])
def test_a_plain_golems_reply_is_cut_as_any_prose(pieces):
    state, speech = GolemState(), ReplyStream()
    with memory_capped(0):
        for number in range(1, pieces + 1):
            [chunk] = decode(json.dumps(event("conversation.response_chunk", number, content="x" * 4000)))
            state = reduce(state, chunk, T0)
            speech.hear_state(state, 0, 0)
    [reply] = speech.messages
    assert len(reply.text) == 20_000 and reply.text.endswith("x" if pieces == 5 else "…")


@pytest.mark.limit("Commands", "A reply")
async def test_the_newest_replies_are_kept_and_shown(harness):
    database, key, said = harness.core.database, harness.key, 0
    for total in (2000, 2001, 2000 * FAR):
        if earlier := total - said - 1:
            row = {"golem_id": key, "text": "Yes."}
            await fill(
                database,
                ReplyRow,
                earlier,
                lambda n, r=row, s=said: r | {"id": named("r", n + s), "at": n + s},
            )
        with memory_capped(0):
            await conversation.record(
                harness.core, key, Evidence(0), [Message(id=f"m{total}", at=total - 1, text="No.")]
            )
        assert await extent(database, ReplyRow.at) == (2000, total - 2000)
        said = total

    await harness.send(Steer("hi"))
    await until(lambda: any(one.author for one in harness.view.conversation))
    assert len(harness.view.conversation) == 200 and harness.view.conversation[0].at >= said - 200
