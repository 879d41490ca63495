"""What an owner does from MIND's screens reaches the Golem, and shows."""

from tests.support.harness import simulated_harness


async def fill(visit, key, text):
    """Open a form, type, review and confirm."""
    await visit.press(key)
    await visit.type(text)
    await visit.press("enter", "y")


async def shown(harness, visit, wanted):
    await harness.catch_up()
    visit.shell.workspace.toasts.clear()
    await visit.settle()
    return await visit.wait_for(wanted)


async def test_an_entry_is_edited_from_its_modal():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        entry = sim.golem.grimoire.live("insight")[0]
        visit = await harness.visit("mind.grimoire")
        workspace = visit.shell.workspace
        workspace.open(workspace.modal_for("entry", entry.id))
        assert entry.title[:30] in await visit.settle()

        await visit.press("c")
        assert "from 0 to 1, with a point" in await visit.type("7")
        await visit.press("escape")
        workspace.open(workspace.modal_for("entry", entry.id))
        await visit.settle()
        await fill(visit, "c", "0.91")
        assert entry.confidence == 0.91
        await fill(visit, "n", "Seen it twice")
        await visit.press("S", "y", "p", "y")
        await shown(harness, visit, "in the Playbook")
        assert "Seen it twice" in visit.text and "shared" in visit.text

        await visit.press("a", "n")
        assert not entry.archived
        await visit.press("a", "y")
        await shown(harness, visit, "ARCHIVED")
        await visit.press("a", "y")
        assert not entry.archived


async def test_rules_hypotheses_and_context_obey():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        sim.force_dream()
        sim.finish_dream()
        await harness.catch_up()
        visit = await harness.visit("mind.playbook", (120, 50))
        await visit.press("enter")
        await fill(visit, "e", " Never on a Friday.")
        (rule,) = (e for e in sim.golem.grimoire.entries.values() if e.text.endswith("Never on a Friday."))
        await fill(visit, "c", "0.8")
        assert rule.confidence == 0.8
        await visit.press("L", "enter", "y")
        await shown(harness, visit, "linked")
        assert "╰ until" not in visit.text and "╰ until" in await visit.press("a")
        await visit.press("x", "y")
        assert rule.archived

        visit.shell.workspace.go("mind.dreams", "Hypotheses")
        await visit.settle()
        await fill(visit, "n", "Worth a look")
        await visit.press("p", "y", "down", "v", "y")
        await shown(harness, visit, "◇ flagged")
        assert "◇ promoted" in visit.text and "Worth a look" in visit.text

        visit.shell.workspace.go("mind.pipeline", "Workspace")
        await visit.type("/retrieve")
        await visit.press("enter", "p", "y")
        await shown(harness, visit, "◆ pinned")
        (pinned,) = (entry for entry in sim.golem.grimoire.entries.values() if entry.pinned)
        await visit.press("x", "y")
        assert not pinned.pinned and pinned.favour == 0
