from golem.extension.fate import Lineage, SpawnSuccessor
from golem.extension.grimoire import Grimoire
from golem.orders import NameSuccessor
from golem.roles import Role
from service.accounts.golems import add_golem
from service.accounts.grants import set_grant
from service.history.saved_resources import SavedResources
from tests.support.accounts import at_console, new_user
from tests.support.commands import command_harness
from tests.support.pool import serving
from tests.support.simulator import running
from tests.support.waiting import until


async def test_a_dead_golems_host_makes_one_heir_which_is_registered_with_its_token(tmp_path):
    async with (
        running(golems=2, past_ticks=3, tokens=["sesame"]) as sim,
        command_harness(tmp_path) as harness,
    ):
        parent = await harness.service.watch(sim[1], "elder", "sesame")
        sim[1].finish_dying()
        await sim[1].gone.wait()

        taken = await harness.ssh("spawn elder quill")
        born = await harness.ssh("spawn elder heir --funding 250")
        twin = await harness.ssh("spawn elder twin")

        assert (taken.code, "already has a Golem called quill" in taken.stdout) == (1, True)
        assert (born.code, twin.code, "already has a successor, heir" in twin.stdout) == (0, 1, True)
        assert len(sim[1].commands) == 1
        heir = harness.core.access.resolve(harness.ops, "heir")
        assert (heir.parent, heir.token, sim[2].golem.portfolio.capital) == (parent, "sesame", 250)
        await harness.service.reaches(heir.key)
        lives = (await harness.pool.fetch(heir.key, Lineage())).value.items
        assert next(life for life in lives if life.alive).parent_id == sim[1].golem.identity.id


async def test_an_heir_is_registered_from_the_event_when_the_answer_is_lost(tmp_path):
    async with (
        running(golems=2, past_ticks=1, tokens=["sesame"]) as sim,
        command_harness(tmp_path) as harness,
    ):
        parent = await harness.service.watch(sim[1], "elder", "sesame")
        sim[1].cut_after_effect()

        receipt = await harness.commands.send(
            harness.ops, parent, SpawnSuccessor(name="heir", funding_usd=1250)
        )

        await until(lambda: "heir is born" in harness.pool.view(parent).conversation[0].receipt.reason)
        heir = harness.core.access.resolve(harness.ops, "heir")
        assert (heir.parent, heir.token, len(sim[1].commands)) == (parent, "sesame", 1)
        assert (await harness.commands.receipt(harness.ops, receipt.id)).outcome == "accepted"
        await harness.service.reaches(heir.key)


async def test_an_owner_by_grant_gets_the_heir_without_the_parents_token_or_trust(tmp_path):
    async with (
        running(golems=2, past_ticks=1, tokens=["sesame"]) as sim,
        command_harness(tmp_path) as harness,
    ):
        parent, core = await harness.service.watch(sim[1], "elder", "sesame"), harness.core
        ana = await new_user(core, "ana")
        await set_grant(core, harness.ops, parent, core.access.user("ana"), Role.OWNER)
        await add_golem(core, at_console(ana), "moth", harness.sim.url)

        taken = await harness.ssh("spawn elder moth", caller=ana)
        born = await harness.ssh("spawn elder quill", caller=ana)

        assert "ana already has a Golem called moth" in taken.stdout
        assert (born.code, "golem set quill" in born.stdout, len(sim[1].commands)) == (0, True, 1)
        heir = core.access.resolve(ana, "quill")
        assert (heir.parent, heir.token, heir.guarded) == (parent, None, True)
        assert "already has a successor" in (await harness.ssh("spawn elder twin")).stdout


async def test_with_its_host_gone_a_successor_is_named_by_its_address(harness):
    harness.sim.finish_dying()
    await until(lambda: harness.view.state.mode == "dead")
    await harness.sim.stop()

    async with running(past_ticks=1, plain=True) as fresh:
        asked = await harness.ssh("spawn quill heir")
        guarded = await harness.ssh(f"spawn quill heir --url {fresh.url}")
        named = await harness.commands.send(
            at_console(harness.ops), harness.key, NameSuccessor("heir", fresh.url)
        )

        assert (asked.code, "--url" in asked.stdout) == (1, True)
        assert (guarded.code, "allow-golem-net" in guarded.stdout) == (1, True)
        assert (named.outcome, harness.core.access.resolve(harness.ops, "heir").parent) == (
            "accepted",
            harness.key,
        )
        assert not fresh.commands


async def test_a_death_without_warning_still_leaves_the_last_copy_of_its_grimoire(tmp_path):
    async with running(past_ticks=3) as sim, serving(tmp_path, legacy_interval=0.3) as service:
        key, remains = await service.watch(sim), SavedResources(service.core.database)
        await until(lambda: remains.read(key, Grimoire(), None))

        sim.emit("necrocracy.golem_died", cause="stochastic")
        await until(lambda: service.state(key).mode == "dead")
        await sim.stop()

        assert (await service.pool.fetch(key, Grimoire())).value.total == len(sim.golem.grimoire.entries)
