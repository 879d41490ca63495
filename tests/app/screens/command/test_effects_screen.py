from app.preferences import OPTIONS, load
from scripts.harness import open_harness


async def test_every_option_changes_at_once_and_is_kept_for_that_user_alone():
    async with open_harness() as harness:
        visit = await harness.visit("command.effects", (80, 24))
        before = visit.shell.preferences
        await visit.press("enter")
        for name, option in OPTIONS.items():
            await visit.press("left")
            if name == "zone":
                await visit.type("new york")
                await visit.press("enter")
            assert option.value(visit.shell.preferences) != option.value(before), name
            await visit.press("down")
        chosen = visit.shell.preferences
        assert chosen.zone == "America/New_York"

        assert load((await harness.visit("command.effects")).host.remembered(), {}) == (chosen, [])
        await harness.add_user("guest")
        assert (await harness.visit("command.effects", user="guest")).shell.preferences == before
        await visit.press("home", "r")
        assert not visit.shell.preferences.reduced_motion


async def test_over_ssh_a_setting_outlives_a_restart_and_one_given_at_login_does_not(service):
    ops = await service.add_user("ops")

    async def effects(command, **options):
        viewer = await service.view(ops, command, **options)
        await viewer.wait_for("HEARTH")
        viewer.type(":c3\r")
        return viewer

    first = await effects("open")
    await first.wait_for("high contrast   ●off")
    first.type("\rjjl")
    await first.wait_for("high contrast    off ●on")
    await service.stop()
    await service.start()

    second = await effects("open --set zone=Asia/Tokyo", env={"BARDO_PHOTOSENSITIVE": "on"})
    for text in ("high contrast    off ●on", "photosensitive   off ●on", "Asia/Tokyo", "JST"):
        await second.wait_for(text)
    third = await effects("open")
    for text in ("high contrast    off ●on", "photosensitive  ●off"):
        await third.wait_for(text)
