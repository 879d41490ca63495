import asyncio
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from golem.orders import CancelPermit, Halt, Resume
from golem.receipts import Outcome
from golem.view import LinkStatus, Trading
from service.commands import halts
from service.commands.service import without_server
from tests.support.commands import PATIENT, command_harness
from tests.support.waiting import until


async def test_halted_is_shown_on_evidence_survives_a_restart_and_ends_with_a_resume(either):
    assert either.view.trading is Trading.ACTIVE

    ran = await either.ssh("halt quill --wait 40 --json")

    [receipt] = ran.json["receipts"]
    assert (ran.code, receipt["outcome"], receipt["confirmed"]) == (0, "accepted", True)
    assert receipt["evidence"].startswith("it")
    assert (either.sim.golem.halted, either.view.trading) == (True, Trading.HALTED)
    await either.sim.stop()
    await either.restart()
    assert either.view.trading is Trading.HALTED

    await either.sim.start()
    await either.service.reaches(either.key)
    assert "confirmed" in (await either.ssh("resume --all --wait 40")).stdout
    assert (either.sim.golem.halted, either.view.trading) == (False, Trading.ACTIVE)


@pytest.mark.parametrize(
    ("tag", "fields", "confirms"),
    [
        ("heartbeat.suppressed", {"reason": "halted by owner"}, True),
        ("HeartbeatSuppressed", {"reason": "Heartbeat paused"}, True),
        ("permit.blocked", {"permit_id": "p", "block_reason": "operator halt"}, True),
        ("inference.token", {"content": "Heartbeat paused. Calls cancelled.", "done": True}, True),
        ("golemResponseChunk", {"content": "Trading is now halted.", "is_final": True}, True),
        ("heartbeat.suppressed", {"reason": "nothing surprising"}, False),
        ("inference.token", {"content": "I will think about whether trading halted.", "done": True}, False),
        ("heartbeat.suppressed", {"reason": "HALTED_BY_OWNER", "timestamp": 1_700_000_000_000}, True),
        ("heartbeat.suppressed", {"reason": "ignoring halt request: open position at risk"}, False),
        ("permit.blocked", {"permit_id": "p", "block_reason": "Aave market is halted"}, False),
        ("inference.token", {"content": "Heartbeat paused? Not yet.", "done": True}, False),
        ("inference.token", {"content": "Trading stopped losing money.", "done": True}, False),
    ],
)
async def test_what_counts_as_evidence_from_a_plain_golem(plain, tag, fields, confirms):
    plain.sim.cut_before_effect()
    receipt = await plain.send(Halt())
    assert (receipt.outcome, plain.view.trading) == (Outcome.UNKNOWN, Trading.HALT_SENT)

    plain.sim.emit(tag, **fields)
    await plain.caught_up()

    assert plain.view.trading is (Trading.HALTED if confirms else Trading.HALT_SENT)
    assert plain.view.conversation[0].receipt.confirmed is confirms


async def test_a_halted_golem_that_trades_is_no_longer_shown_as_halted(either, monkeypatch):
    monkeypatch.setattr(halts, "ENTRY_GRACE_SECONDS", 0.0)
    await either.confirmation(await either.send(Halt()))

    either.sim.golem.halted = False
    either.sim.force_trade()

    await until(lambda: either.view.trading is Trading.ACTIVE)
    await until(lambda: audited(either, "trading.active"))


async def audited(harness, action):
    return action in (await harness.ssh("audit")).stdout


async def test_a_halt_that_never_took_effect_is_overruled_by_later_trading(either, monkeypatch):
    either.sim.cut_before_effect()
    receipt = await either.send(Halt())
    monkeypatch.setattr(halts, "ENTRY_GRACE_SECONDS", 0.0)

    either.sim.force_trade()

    final = await either.confirmation(receipt)
    assert (final.confirmed, either.view.trading) == (False, Trading.ACTIVE)
    assert "no sign that it took effect" in final.evidence


async def test_a_halt_goes_over_rest_while_the_link_is_down(harness):
    harness.service.pool._members[harness.key].tasks.start = lambda work: work.close()
    await harness.service.pool._members[harness.key].tasks.stop()
    watch = harness.service.pool._members[harness.key].live
    watch.amend(link=type(watch.view.link)(status=LinkStatus.RECONNECTING))

    resume, halt = await harness.send(Resume()), await harness.confirmation(await harness.send(Halt()))

    assert resume.outcome is Outcome.REFUSED
    assert (halt.confirmed, halt.evidence) == (True, "its control route reads halted")


async def test_a_halt_with_no_server_running_asks_for_its_own_evidence(harness):
    await harness.commands.stop()

    async with without_server(harness.core) as commands:
        receipt = await commands.confirmation(
            harness.ops, await commands.send(harness.ops, harness.key, Halt()), 40
        )

    assert receipt.confirmed


async def test_a_halt_goes_out_while_the_store_is_locked_and_is_recorded_afterwards(tmp_path):
    async with command_harness(tmp_path, replace(PATIENT, store=0.05)) as harness:
        await harness.pool.flush()
        with closing(sqlite3.connect(tmp_path / "bardo.db", check_same_thread=False)) as other:
            await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")
            receipt = await harness.confirmation(await harness.send(Halt()))

        assert (receipt.outcome, harness.sim.golem.halted) == (Outcome.ACCEPTED, True)
        assert (receipt.id, receipt.confirmed) == ("", True)
        await until(lambda: any(one.receipt and one.receipt.confirmed for one in harness.view.conversation))


async def test_a_halt_to_a_sleeper_is_held_unless_it_may_wake_it(either):
    either.sim.force_dream()
    await either.caught_up()
    held = await either.ssh("halt quill")
    assert (held.code, "held" in held.stdout, either.view.trading) == (1, True, Trading.ACTIVE)

    halting = asyncio.create_task(either.ssh("halt quill --wake --wait 40"))
    await until(lambda: either.sim.golem.wake_wanted)
    either.sim.finish_dream()

    assert ((await halting).code, either.sim.golem.halted) == (0, True)
    assert [command.body["message"][:4] for command in either.sim.commands] == ["Stop", "wake", "Stop"]


async def test_all_excuses_the_dead_and_a_mistyped_name_holds_up_no_other(tmp_path):
    async with command_harness(tmp_path, golems=2) as harness:
        dead = await harness.watch(harness.sim[1], "dead")
        harness.sim[1].finish_dying()
        await until(lambda: harness.pool.view(dead).state.mode == "dead")

        ran = await harness.ssh("halt --all --wait 40 --json")
        typo = await harness.ssh("halt quil quill --wait 40 --json")

    assert ([one["golem"] for one in ran.json["receipts"]], ran.code, typo.code) == (["quill"], 0, 1)
    assert [one["outcome"] for one in typo.json["receipts"]] == ["refused", "accepted"]


async def test_cancelling_a_permit_is_confirmed_or_told_that_it_had_committed(either):
    early, late = either.sim.force_permit(), either.sim.force_permit()
    either.sim.commit(late)
    await either.caught_up()

    cancelled, missed = (
        await either.ssh(f"cancel quill {early} --wait 40"),
        await either.send(CancelPermit(late)),
    )

    assert (cancelled.code, "confirmed" in cancelled.stdout) == (0, True)
    assert (missed.outcome, "had already committed, as transaction 0x" in missed.reason) == ("refused", True)


async def test_a_lost_cancel_is_resolved_by_the_commit_that_it_missed(harness):
    permit = harness.sim.force_permit()
    harness.sim.cut_before_effect()
    receipt = await harness.send(CancelPermit(permit))

    harness.sim.commit(permit)

    assert "already committed" in (await harness.confirmation(receipt)).reason
