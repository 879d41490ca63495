import pytest

from golem.roles import Role
from service.accounts.grants import set_grant
from tests.support.harness import go_offline, simulated_harness
from tests.support.waiting import until


def said(sim):
    return [command.body.get("message", command.name) for command in sim.commands]


@pytest.mark.parametrize("plain", [False, True])
async def test_a_follow_up_waits_a_halt_needs_evidence_and_a_sleeper_is_woken_first(plain):
    async with simulated_harness(plain=plain, past_ticks=3) as (harness, sim):
        visit = await harness.visit("command.steer")
        await visit.type("mind the gas")
        assert "queued for its next decision" in await visit.press("ctrl+t", "ctrl+t", "enter")
        sim.step(2)
        await visit.wait_for("queued for", gone=True)

        sim.cut_before_effect()
        assert "ops/quill" in await visit.press("ctrl+x")
        await visit.press("y")
        visit.skip(11)
        assert "HALTED" not in await visit.wait_for("HALT SENT")
        await visit.press("ctrl+x", "y")
        visit.skip(11)
        await visit.wait_for("■ HALTED")
        await visit.press("escape", "R", "y")
        await visit.wait_for("HALTED", gone=True)

        sim.force_dream()
        await harness.catch_up()
        visit = await harness.visit("command.steer")
        await visit.type("sell it")
        assert "held" in await visit.press("enter")
        await visit.type("Stop all trading")
        assert "Wake it first?" in await visit.press("enter")
        visit.tap("y")
        await until(lambda: sim.golem.wake_wanted)
        sim.finish_dream()
        await until(lambda: sim.golem.halted)
        await visit.settle()
        assert said(sim)[-3:] == ["sell it", "wake", "Stop all trading immediately"]


async def test_permits_drafts_roles_and_the_conversation_about_an_element():
    async with simulated_harness(past_ticks=3) as (harness, sim):
        late, early = sim.force_permit(), sim.force_permit()
        await harness.catch_up()
        visit = await harness.visit("command.steer", (200, 60))
        await visit.type("half a thought")
        assert "expires in" in await visit.press("escape", "right", "down", "down", "enter")
        await visit.press("escape")
        await visit.command(f"cancel {early}")
        await visit.press("y")
        assert sim.golem.permits[early].state == "cancelled"
        await visit.command(f"cancel {late}")
        sim.commit(late)
        await harness.catch_up()
        assert "had already committed" in await visit.press("y")
        assert "Nothing was done" in await visit.command("halt wren")
        assert "half a thought" in (await harness.visit("command.steer", (80, 24))).text

        asking = await harness.visit("soma.trades", (80, 24))
        assert "About buy" in await asking.press("enter", "@", "tab")
        await asking.type("why?")
        await asking.press("enter")
        sim.step(2)
        await asking.wait_for("On your follow-up")
        assert (
            sim.commands[-1].name == "followup" and f"[trade:{sim.golem.trades[0].id}"[:10] in said(sim)[-1]
        )
        assert "cancel permit" not in asking.text

        await harness.add_user("ana")
        await set_grant(
            harness.runtime.core,
            harness.caller(),
            harness.keys["quill"],
            harness.runtime.core.access.user("ana"),
            Role.RESPONDER,
        )
        ana, sent = await harness.visit("command.steer", user="ana"), len(sim.commands)
        assert "ops follow-up" in ana.text and "owners only" in ana.text
        await ana.type("buy")
        assert "Not sent" in await ana.press("enter")
        await go_offline(harness, sim)
        assert "UNKNOWN" in await ana.wait_for("UNKNOWN")
        assert len(sim.commands) == sent


async def test_chat_closes_while_it_dies_and_a_kill_needs_its_name():
    async with simulated_harness(past_ticks=3) as (harness, sim):
        sim.force_death("Settlement")
        await harness.catch_up()
        visit = await harness.visit("command.steer")
        assert "● Acceptance" in visit.text and "◆ Settlement" in visit.text
        await visit.type("buy")
        assert "Not sent" in await visit.press("enter")
        await visit.press("ctrl+u", *"status", "enter")
        assert said(sim) == ["status"]

        await visit.press("escape", "K", "y", *"quil", "enter")
        assert not sim.golem.dead
        await visit.press("l", "enter")
        assert sim.golem.dead
