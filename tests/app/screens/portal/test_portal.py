from app.preferences import Preferences
from tests.support.harness import simulated_harness

CHAMBER = "DREAM CHAMBER"


def inside(visit):
    visit.text  # noqa: B018 - it closes as it draws
    return [layer.modal.title for layer in visit.shell.workspace.navigator.modals]


def at(visit, seconds):
    """The screen so long after the last key or frame, on the shell's own clock."""
    shell = visit.shell
    shell.workspace.changed = True
    cells = shell.paint(shell.workspace.viewer_state.now + seconds).cells
    return "".join(chr(int(cell) & 0x1FFFFF) for cell in cells[2])


async def test_the_way_in_takes_a_second_and_a_half_and_the_way_out_one():
    async with simulated_harness() as (harness, sim):
        sim.force_dream()
        await harness.catch_up()
        visit = await harness.visit()
        visit.tap("f4")
        assert CHAMBER not in at(visit, 0) + at(visit, 0.7)
        assert "⌈ DREAM CHAMBER ⌋" in at(visit, 0.8)
        visit.tap("f4")
        at(visit, 0.95)
        assert visit.shell.workspace.topmost() is not None
        at(visit, 0.06)
        assert visit.shell.workspace.topmost() is None

        await visit.command("portal")
        assert inside(visit) == ["Portal"]
        await visit.press("escape", "escape")
        assert inside(visit) == []
        await visit.press("f4", "?", "f4")
        assert inside(visit) == []


async def test_the_world_follows_the_golem_as_it_sleeps_wakes_and_dies():
    async with simulated_harness() as (harness, sim):
        visit = await harness.visit()
        await visit.press("f4")
        visit.skip(2)
        await visit.wait_for("PALACE")
        sim.force_dream()
        await harness.catch_up()
        await visit.settle()
        visit.skip(2)
        assert CHAMBER in visit.text
        sim.finish_dream()
        await harness.catch_up()
        assert "CARRIED INTO WAKING" in await visit.wait_for("CARRIED")
        for _ in range(2):
            visit.skip(3.1)
            await visit.settle()
        await visit.wait_for("PALACE")

        sim.force_dream()
        await harness.catch_up()
        await visit.settle()
        visit.skip(2)
        assert CHAMBER in visit.text
        sim.force_death()
        await harness.catch_up()
        visit.shell.workspace.changed = True
        assert "quill is dying" in visit.text
        visit.skip(2)
        assert CHAMBER not in await visit.wait_for("PALACE")


async def test_an_automatic_portal_waits_for_the_user_and_leaves_at_waking():
    assert not Preferences().portals and not Preferences().drone
    async with simulated_harness() as (harness, sim):
        off = await harness.visit()
        on = await harness.visit(settings={"portals": "on", "reduced-motion": "on"})

        async def later():
            await harness.catch_up()
            for visit in (off, on, off, on):
                visit.skip(1.1)
                await visit.settle()
            return inside(off), inside(on)

        await on.press("enter")
        sim.force_dream()
        assert await later() == ([], [])
        await on.press("escape")
        assert await later() == ([], ["Portal"])
        sim.finish_dream()
        assert await later() == ([], [])
        sim.force_dream()
        assert await later() == ([], ["Portal"])
        await on.press("f4")
        assert await later() == ([], [])
