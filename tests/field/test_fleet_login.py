"""The fleet view through OpenSSH."""

from tests.support.field import STILL


async def test_open_fleet_shows_every_golem_and_halts_them_all(stage):
    field = await stage(golems=2)
    await field.service.add_golem(field.ops, "wren", field.sim[1].url)
    await field.status_when("wren", link="live")

    viewer = await field.service.ssh_view(field.ops, "open", "fleet", *STILL, size=(80, 24))
    await viewer.wait_for("2 of 2 reporting")
    viewer.type("A")
    await viewer.wait_for("quill, wren")
    viewer.type("y")
    await viewer.wait_for("2 of 2 confirmed")

    assert field.sim[0].golem.halted and field.sim[1].golem.halted
