import re

from app.canvas import inks
from app.canvas.cells import PAPER_SHIFT
from golem.extension.world import Bazaar, BazaarRevenue, Bloodstains, Clade, Lethe, Solaris
from service.accounts.golems import add_golem
from simulator.extension.inner.commons import Commons
from tests.support.harness import go_offline, simulated_harness

MODALS = {
    "world.solaris": ("Archetype",),
    "world.clade": ("Sibling of", "Sent to it", "pleasure", "▸Coordination"),
    "world.lethe": ("Your verdict",),
    "world.bloodstains": ("Severity", "LAST WORDS", "% RELEVANT", "WHAT IT CHANGED"),
    "world.bazaar": ("USDC", "Author", "RATINGS"),
}


def answer(harness, visit, query, name="quill"):
    return visit.host.read(harness.keys[name], query).value


def marked_cells(visit):
    papers = visit.cells >> PAPER_SHIFT
    return int(((papers == inks.DREAM_DEEP) | (papers == inks.DREAM_DIM)).sum())


async def test_every_modal_is_reached_by_keys_and_the_dead_are_marked():
    async with simulated_harness(past_ticks=24) as (harness, sim):
        for screen, tabs in MODALS.items():
            for size in ((80, 24), (120, 40), (200, 60)):
                visit = await harness.visit(screen, size)
                await visit.press("enter", "enter")
                for number, expected in enumerate(tabs, 1):
                    text = await visit.press(str(number)) if len(tabs) > 1 else visit.text
                    assert expected in text, (screen, size, text)

        for screen in ("world.solaris", "world.bloodstains", "world.bazaar"):
            visit = await harness.visit(screen)
            before = marked_cells(visit)
            await visit.press("~")
            assert marked_cells(visit) > before, screen

        visit = await harness.visit("world.bloodstains")
        gravest = answer(harness, visit, Bloodstains()).items[0]
        assert f"† {gravest.source}" in visit.text
        assert f"{gravest.relevance:.0%} relevant" in visit.text

        river = await harness.visit("world.lethe")
        flowing = river.lines[3:20]
        river.skip(1)
        assert river.lines[3:20] != flowing
        assert "slowed" in await river.press("enter", "down")

        await go_offline(harness, sim)
        assert f"† {gravest.source}" in await visit.settle()
        await river.settle()
        assert "Read-only" in await river.press("d")


async def test_drinking_judging_and_buying_reach_the_golem():
    async with simulated_harness(past_ticks=12) as (harness, sim):
        visit = await harness.visit("world.lethe")
        assert "low confidence" in await visit.press("enter", "d")
        await visit.press("y", "c", "y")
        await harness.catch_up()
        await visit.wait_for("contradicted · drunk")
        taken = [drift for drift in answer(harness, visit, Lethe()).items if drift.entry]
        assert [drift.verdict for drift in taken] == ["contradicted"]

        visit = await harness.visit("world.bazaar")
        first, second, *_ = (w for w in answer(harness, visit, Bazaar()).items if not w.ours)
        assert "Compare listings" in await visit.press("enter", "c", "down", "c")
        await visit.press("backspace", "f", "home")
        assert "hidden until it is bought" in visit.text
        assert f"{first.price_usd} USDC" in await visit.press("b")
        await visit.press("y")
        await harness.catch_up()
        assert "No listing is called" in await visit.command(f"buy {second.id}x")
        await visit.press("escape")
        await visit.command(f"buy {second.id}")
        await visit.press("y")
        bought = [(e["listing_id"], e["price_usd"]) for e in sim.events("marketplace.autonomous_purchase")]
        assert bought == [(first.id, first.price_usd), (second.id, second.price_usd)]


async def test_screens_span_all_golems_and_never_sum_real_with_simulated():
    async with simulated_harness(golems=2, past_ticks=12) as (harness, sim):
        # The second stand-in is registered a second time, as a real Golem.
        real = await add_golem(harness.runtime.core, harness.caller(), "real", sim[1].url, simulated=False)
        harness.keys["real"] = real.key
        visit = await harness.visit("world.bazaar", (200, 60))
        text = await visit.wait_for("1 of 1 Golem ")
        earned = {name: answer(harness, visit, BazaarRevenue(), name).earned_usd for name in harness.keys}
        assert f" ${earned.pop('real'):,.2f} earned" in text
        assert f"simulated ${sum(earned.values()):,.2f} earned" in text

        visit = await harness.visit("world.clade", (200, 60))
        peers = {name: len(answer(harness, visit, Clade(), name).peers) for name in harness.keys}
        assert re.search(rf"\b{peers.pop('real')} peers\W+{sum(peers.values())} simulated peers", visit.text)

        visit = await harness.visit("world.solaris", (200, 60))
        ids = {star.id for name in peers for star in answer(harness, visit, Solaris(), name).golems}
        assert f"{len(ids)} simulated in sight" in visit.text
        assert "quill sim" in visit.text


async def test_a_plain_golem_shows_what_its_events_allow():
    async with simulated_harness(plain=True, past_ticks=12) as (harness, sim):
        peer, ancestor = sim.golem.peers[0], sim.golem.ancestors[-1]
        sim.emit("coordination.pheromone_sensed", layer="threat", signal_class="rug_pull", strength=0.99)
        sim.emit("coordination.bloodstain_received", source_golem_id=ancestor.id, warning="Never double")
        sim.emit("marketplace.purchase_complete", listing_id="l-7", price_usd=1.25)
        await harness.catch_up()
        expected = {
            "world.solaris": ("only its Clade", "rug pull"),
            "world.clade": (peer.id, "report emotional"),
            "world.lethe": ("doesn't report the Lethe",),
            "world.bloodstains": ("Never double",),
            "world.bazaar": ("l-7", "$1.25", "as heard, on the latest listings only"),
        }
        for screen, phrases in expected.items():
            visit = await harness.visit(screen, (80, 24))
            assert all(phrase in visit.text for phrase in phrases), visit.text
            await visit.press("enter", "enter", "tab", "tab", "tab")


async def test_a_feed_pages_past_its_first_answer_and_opens_what_lies_there(monkeypatch):
    stains = [{"id": f"s-{n}", "warning": f"Warning number {n}."} for n in range(230)]
    monkeypatch.setattr(Commons, "bloodstains", lambda _: stains)
    async with simulated_harness(past_ticks=1) as (harness, _):
        visit = await harness.visit("world.bloodstains", (80, 24))
        assert "200/230" in await visit.press("enter", "end")
        text = await visit.press("end", "enter")
        assert "Severity" in text and "Warning number 229." in text
