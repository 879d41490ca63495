from golem.extension.fate import Lineage
from golem.extension.grimoire import Grimoire
from golem.orders import NameSuccessor
from service.history.remains import Remains
from tests.support.accounts import at_console
from tests.support.commands import steering
from tests.support.pool import serving, until
from tests.support.simulator import running


async def test_a_dead_golems_host_makes_one_heir_which_is_registered_with_its_token(tmp_path):
    async with running(golems=2, past_ticks=3, tokens=["sesame"]) as sim, steering(tmp_path) as helm:
        parent = await helm.service.watch(sim[1], "elder", "sesame")
        sim[1].finish_dying()
        await sim[1].gone.wait()

        taken = await helm.ssh("spawn elder quill")
        born = await helm.ssh("spawn elder heir --funding 250")
        twin = await helm.ssh("spawn elder twin")

        assert (taken.code, "already has a Golem called quill" in taken.stdout) == (1, True)
        assert (born.code, twin.code, "already has a successor, heir" in twin.stdout) == (0, 1, True)
        assert len(sim[1].commands) == 1
        heir = helm.core.access.resolve(helm.ops, "heir")
        assert (heir.parent, heir.token, sim[2].golem.portfolio.capital) == (parent, "sesame", 250)
        await helm.service.reaches(heir.key)
        lives = (await helm.pool.fetch(heir.key, Lineage())).value.items
        assert next(life for life in lives if life.alive).parent_id == sim[1].golem.identity.id


async def test_with_its_host_gone_a_successor_is_named_by_its_address(helm):
    helm.sim.finish_dying()
    await until(lambda: helm.view.state.mode == "dead")
    await helm.sim.stop()

    async with running(past_ticks=1, plain=True) as fresh:
        asked = await helm.ssh("spawn quill heir")
        guarded = await helm.ssh(f"spawn quill heir --url {fresh.url}")
        named = await helm.commands.send(at_console(helm.ops), helm.key, NameSuccessor("heir", fresh.url))

        assert (asked.code, "--url" in asked.stdout) == (1, True)
        assert (guarded.code, "allow-golem-net" in guarded.stdout) == (1, True)
        assert (named.outcome, helm.core.access.resolve(helm.ops, "heir").parent) == ("accepted", helm.key)
        assert not fresh.commands


async def test_a_death_without_warning_still_leaves_the_last_copy_of_its_grimoire(tmp_path):
    async with running(past_ticks=3) as sim, serving(tmp_path, legacy_interval=0.3) as service:
        key, remains = await service.watch(sim), Remains(service.core.database)
        await until(lambda: remains.read(key, Grimoire(), None))

        sim.emit("necrocracy.golem_died", cause="stochastic")
        await until(lambda: service.state(key).mode == "dead")
        await sim.stop()

        assert (await service.pool.fetch(key, Grimoire())).value.total == len(sim.golem.grimoire.entries)
