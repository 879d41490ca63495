"""Verbs that take several Golems, a tag or --all."""

import pytest

from tests.support.accounts import new_user
from tests.support.harness import simulated_harness
from tests.support.verbs import bardo, ssh


@pytest.fixture
async def fleet():
    async with simulated_harness(golems=3, past_ticks=2) as (harness, _):
        harness.dana = await new_user(harness.runtime.core, "dana")
        harness.run = lambda line, caller=None: ssh(harness.runtime, caller or harness.caller(), line)
        yield harness


def tags(harness):
    return {one.name: " ".join(one.tags) for one in harness.runtime.core.access.golems.values() if one.tags}


async def test_the_golems_come_first_and_the_tags_after_them(fleet):
    await fleet.run("golem tag quill wren prod base")
    assert tags(fleet) == {"quill": "base prod", "wren": "base prod"}
    await fleet.run("golem untag --tag prod base")
    await fleet.run("golem tag --all eu")
    await fleet.run("golem untag wren tinder eu")
    assert tags(fleet) == {"quill": "eu prod", "wren": "prod"}


async def test_a_golems_name_becomes_a_tag_only_when_asked_for(fleet):
    for line in ("golem tag quill wren", "golem tag quill prod wren"):
        assert "--tags" in (await fleet.run(line)).stderr
    assert tags(fleet) == {}
    await fleet.run("golem tag quill --tags wren")
    assert "both a Golem and a tag" in (await fleet.run("golem tag tinder wren prod")).stderr
    assert tags(fleet) == {"quill": "wren"}
    await fleet.run("golem untag quill wren")
    assert tags(fleet) == {}


async def test_grants_go_to_all_the_golems_or_to_none(fleet):
    access = fleet.runtime.core.access
    assert (await fleet.run("grant add quill nobody dana viewer")).code
    assert access.roster(fleet.dana) == ()
    await fleet.run("grant add --all dana viewer")
    await fleet.run("grant add quill wren dana responder --until 1d")
    roles = {one.name: one.role.label for one in access.roster(fleet.dana)}
    assert roles == {"quill": "responder", "wren": "responder", "tinder": "viewer"}


async def test_one_line_sets_a_threshold_on_each_golem(fleet):
    async def set_on(line):
        return {one["golem"] for one in (await fleet.run(f"alert set {line} --json")).json["thresholds"]}

    await fleet.run("golem tag wren tinder prod")
    assert await set_on("quill wren pnl below -12.5") == {"quill", "wren"}
    assert await set_on("--tag prod nav below 5") == {"wren", "tinder"}
    assert await set_on("--all nav below 5") == {"quill", "wren", "tinder"}
    assert len((await fleet.run("alert thresholds --json")).json["thresholds"]) == 5


async def test_only_an_admin_lists_everybodys_golems_and_gets_no_figure_or_address(fleet):
    assert "Only an admin" in (await fleet.run("golem list --all", fleet.dana)).stderr
    home = fleet.runtime.core.settings.home
    assert len((await bardo(home, "golem list --all --json")).json["golems"]) == 3
    await bardo(home, "user promote dana --user ops")
    await fleet.runtime.core.changes.catch_up()
    listed = (await fleet.run("golem list --all --json", fleet.dana)).json["golems"]
    assert listed == [{"name": name, "owner": "ops", "link": "live"} for name in ("quill", "tinder", "wren")]
