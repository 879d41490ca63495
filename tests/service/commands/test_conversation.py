import asyncio

import pytest

from golem.orders import MAX_TEXT_CHARS, FollowUp, Halt, Steer
from golem.receipts import Outcome
from golem.view import LinkStatus
from service.commands.service import without_server
from tests.support.accounts import at_console, scratch_core
from tests.support.waiting import until


def answered(harness, count=2):
    return until(lambda: len(said := harness.view.conversation) == count and not said[-1].streaming and said)


async def test_a_steer_and_its_streamed_reply_are_shown_stored_and_audited(either):
    seen = []
    either.pool.listen_views(lambda _, view: seen.extend(view.conversation[1:]))

    ran = await either.ssh('steer quill how\'s the "market"  today? --urgent --wait 40 --json')

    [receipt] = ran.json["receipts"]
    assert (ran.code, receipt["outcome"], receipt["confirmed"]) == (0, "accepted", None)
    [command] = either.sim.commands
    assert (command.body["message"], command.body["priority"]) == ('how\'s the "market"  today?', "Urgent")
    steer, reply = before = await answered(either)
    assert (steer.author, steer.urgent, steer.sending, steer.receipt.id) == (
        "ops",
        True,
        False,
        receipt["id"],
    )
    assert (reply.author, reply.text, len(reply.pad)) == (None, receipt["reply"], 3)
    assert any(message.streaming and message.text != reply.text for message in seen)
    entry = (await either.ssh("audit --json")).json["audit"][-1]
    assert (entry["actor"], entry["action"], entry["outcome"]) == ("ops", "steer", "accepted")

    await either.restart()
    assert either.view.conversation == before


async def test_a_follow_up_is_queued_until_a_decision_takes_it(either):
    receipt = await either.send(FollowUp("be careful"))
    assert (receipt.outcome, either.view.conversation[0].receipt.outcome) == (Outcome.QUEUED, Outcome.QUEUED)

    either.sim.run_until(lambda: not either.sim.golem.followups)

    taken = await either.confirmation(receipt)
    assert (taken.outcome, taken.confirmed) == (Outcome.ACCEPTED, True)


async def test_a_steer_from_the_servers_own_command_line_shows_in_open_apps(either, tmp_path):
    following = asyncio.create_task(either.core.changes.follow(0.02))
    async with scratch_core(tmp_path) as core, without_server(core) as commands:
        caller = at_console(either.ops)
        receipt = await commands.send(caller, either.key, Steer("status"))
        reply = await commands.reply(caller, receipt.id, 40)

    assert [message.text for message in await answered(either)] == ["status", reply.text]
    following.cancel()


async def test_a_steer_while_offline_is_refused_and_never_sent_later(harness):
    await harness.sim.stop()
    await harness.service.reaches(harness.key, LinkStatus.RECONNECTING)

    ran = await harness.ssh("steer quill sell everything")
    await harness.sim.start()
    await harness.service.reaches(harness.key)

    assert (ran.code, harness.sim.commands) == (1, [])
    assert "refused: its link is down" in ran.stdout


async def test_a_repeated_request_id_returns_the_stored_receipt(harness):
    ran = await asyncio.gather(*(harness.send(Steer("hello"), request_id="job-7") for _ in range(3)))
    again = await harness.ssh("steer quill hello --request-id job-7 --json")
    other = await harness.send(Steer("goodbye"), request_id="job-7")

    assert {(receipt.id, receipt.outcome) for receipt in ran} == {
        (again.json["receipts"][0]["id"], "accepted")
    }
    assert (other.outcome, "another command" in other.reason) == (Outcome.REFUSED, True)
    assert len(harness.sim.commands) == 1


async def test_a_dreaming_golem_holds_a_steer_until_it_is_woken(either):
    either.sim.force_dream()
    await either.caught_up()

    held = await either.ssh("steer quill sell everything --json")
    woken = await either.ssh("wake quill --json")
    either.sim.finish_dream()
    awake = await either.ssh(f"receipt {woken.json['receipts'][0]['id']} --wait 40")

    assert (held.code, held.json["receipts"][0]["outcome"]) == (1, "held")
    assert "minute" in held.json["receipts"][0]["reason"]
    assert (awake.code, "confirmed: it is awake" in awake.stdout) == (0, True)


async def test_a_dying_golem_answers_only_status(harness):
    harness.sim.force_death()
    await harness.caught_up()

    refused, status, halt = [await harness.send(order) for order in (Steer("buy"), Steer("Status?"), Halt())]

    assert [one.outcome for one in (refused, status, halt)] == ["refused", "accepted", "refused"]
    assert "dying" in refused.reason and "dying" in halt.reason


async def test_a_changed_id_blocks_commands_until_the_owner_confirms(harness):
    harness.sim.set_id("g-other")
    harness.pool.refresh(harness.key)
    await until(lambda: harness.core.access.golems[harness.key].changed_id)
    await until(lambda: harness.view.link.reconnects and harness.view.link.status is LinkStatus.LIVE)

    assert "golem confirm quill" in (await harness.send(Steer("hello"))).reason
    await harness.ssh("golem confirm quill")
    assert (await harness.send(Steer("hello"))).outcome is Outcome.ACCEPTED


@pytest.mark.parametrize(
    ("text", "said"), [("x" * (MAX_TEXT_CHARS + 1), "shorten"), (" \n", "empty")], ids="ab"
)
async def test_text_has_limits(harness, text, said):
    ran = await harness.ssh("steer quill -", text)

    assert (ran.code, said in ran.stdout, harness.sim.commands) == (1, True, [])


async def test_a_reply_is_inert_in_a_verbs_output(plain):
    receipt = await plain.send(Steer("hello"))
    await answered(plain)
    plain.sim.cut_before_effect()
    receipt = await plain.send(Steer("again"))
    plain.sim.say("\x1b]0;owned\x07fine\u202e\nr-9  quill  halt accepted")
    await plain.commands.reply(plain.ops, receipt.id, 40)

    ran = await plain.ssh(f"receipt {receipt.id}")

    assert ran.stdout.splitlines()[1:] == ["quill: fine", "  r-9  quill  halt accepted"]
    assert ran.code == 3, "a reply that names no command proves nothing"
