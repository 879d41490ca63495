"""MIND, WORLD and FATE over real sockets, read with the real decoders."""

import math

import aiohttp
import msgspec
import pytest

from golem.extension import (
    agent,
    analysis,
    catalog,
    command,
    dreams,
    fate,
    hearth,
    mind,
    sanctum,
    soma,
    world,
)
from golem.extension import knowledge_edits as edits
from golem.extension.base import Discovery
from golem.extension.events import EVENTS
from golem.extension.grimoire import EntryById, Grimoire, Playbook
from simulator.extension.inner import indicators, shapes
from simulator.model.scenarios import SCENARIOS
from tests.support.extension import Client, validator
from tests.support.simulator import running

# It stands in for a Golem. What only other agents serve is tested against the kit and its bridge.
RESOURCES = [kind for kind in catalog.RESOURCES if kind.__module__ != agent.__name__]
ACTIONS = [kind for kind in catalog.ACTIONS if kind.__module__ != agent.__name__]


@pytest.fixture
async def session():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
async def sim():
    async with running(past_ticks=120) as sim:
        sim.finish_dream()
        yield sim


@pytest.fixture
def client(session, sim):
    return Client(session, sim.url)


def unaddressed(kinds):
    return [kind() for kind in kinds if not any(f.required for f in msgspec.structs.fields(kind))]


async def every_resource(client):
    (trade, *_), (entry, *_) = [(await client.read(r)).items for r in (soma.Trades(), Grimoire())]
    position = (await client.read(soma.Portfolio())).positions[0]
    protocol = (await client.read(sanctum.Sanctum())).protocols[0]
    setting = (await client.read(command.Config())).settings[0]
    return [
        *unaddressed(RESOURCES),
        hearth.TickById(tick=(await client.read(hearth.Ticks(limit=1))).items[0].tick),
        soma.TradeById(id=trade.id),
        soma.PermitById(id=trade.permit_id),
        soma.PositionById(id=position.id),
        sanctum.SanctumQuote(
            protocol=protocol.id, operation="swap", asset="USDC", amount=10.0, to_asset="ETH"
        ),
        command.ConfigPreview(key=setting.key, value=setting.maximum),
        EntryById(id=entry.id),
        dreams.DreamById(id=(await client.read(dreams.DreamJournal())).items[0].id),
        *(fate.LifeById(id=life.golem_id) for life in (await client.read(fate.Graveyard())).items[:1]),
    ]


async def accepted(client, action):
    reply = await client.act(action)
    assert reply.status == "accepted", reply.reason


async def an_entry(client, kind="insight"):
    return (await client.read(Grimoire(kind=kind))).items[-1]


@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_every_resource_fits_its_schema_and_decodes_whole(session, scenario):
    async with running(scenario=scenario) as sim:
        sim.force_trade()
        sim.force_dream("Integration")
        client = Client(session, sim.url)
        asked = await every_resource(client)
        assert {type(resource) for resource in asked} == set(RESOURCES)
        offer = await client.read(Discovery())
        assert all(map(offer.serves, RESOURCES)) and all(map(offer.obeys, ACTIONS))
        for resource in asked:
            await client.read(resource)
        for event in sim.events("x."):
            validator("events", event["type"]).validate(event)
        assert set(offer.events) == set(EVENTS) - {"x.trading_stopped"}  # its loop never stops


async def test_a_plain_golem_serves_only_the_documented_routes(session):
    async with running(plain=True) as sim:
        client = Client(session, sim.url)
        for resource in unaddressed(RESOURCES):
            status, raw = await client.get(resource)
            assert status == (404 if resource.extended else 200)
            assert resource.extended or resource.decode(raw) is not None
        assert {(await client.post(action))[0] for action in unaddressed(ACTIONS)} == {404}
        assert (await client.get(fate.Graveyard()))[1].count(b"cause_narrative") == 2


async def test_the_grimoire_is_rich_pages_whole_and_agrees_with_the_snapshot(sim, client):
    entries = (await client.read(Grimoire())).items
    ids = {entry.id for entry in entries}
    assert len({entry.text for entry in entries}) >= 100
    assert {entry.kind for entry in entries} == {
        "episode",
        "insight",
        "heuristic",
        "skill",
        "warning",
        "causal",
    }
    assert {edge.to for entry in entries for edge in entry.edges} <= ids
    assert {"causes", "contradicts"} <= {edge.relation for entry in entries for edge in entry.edges}
    assert any(sim.golem.tick - entry.accessed_tick > 200 for entry in entries)
    assert all(entry.epitaph for entry in entries if entry.from_dead)
    insights = sum(entry.kind == "insight" and not entry.archived for entry in entries)
    assert insights == sim.snapshot()["memory"]["insight_count"]
    assert {event["entry_id"] for event in sim.events("grimoire.insight")} <= ids
    first = await client.read(Grimoire(limit=50))
    second = await client.read(Grimoire(limit=200, cursor=first.cursor))
    assert first.items + second.items == entries


async def test_a_dream_grows_phase_by_phase_out_of_its_own_trades(sim, client):
    sim.force_dream("Nrem")
    tonight = dreams.DreamById(id=(await client.read(dreams.NextDream())).dreaming)
    early = await client.read(tonight)
    assert early.fragments and early.flashes and not early.branches and not early.crystals
    sim.finish_dream()
    whole = await client.read(tonight)
    trades = {trade.id for trade in (await client.read(soma.Trades())).items}
    assert whole.vignettes and {vignette.ref.id for vignette in whole.vignettes} <= trades
    assert all(any(value.mutated for value in vignette.values) for vignette in whole.vignettes)
    seen = {None}
    for branch in whole.branches:
        assert branch.parent in seen and branch.id not in seen
        seen.add(branch.id)
    distances = [branch.distance for branch in whole.branches if not branch.real]
    assert {(distance >= 0.5) + (distance >= 0.7) for distance in distances} == {0, 1, 2}
    kept = [crystal for crystal in whole.crystals if crystal.verdict != "discarded"]
    assert len(kept) == sim.events("dream.complete")[-1]["insights_crystallized"] > 0
    assert (await client.read(EntryById(id=kept[0].entry.id))).entry.origin == "dream"


async def test_asleep_it_takes_incubation_and_holds_edits(sim, client):
    entry = await an_entry(client)
    sim.force_dream("HypnagogicOnset")
    await accepted(client, dreams.Incubate(topic="gas"))
    dream = await client.read(dreams.DreamById(id=sim.golem.dream.id))
    brightest = (await client.read(EntryById(id=dream.fragments[0].ref.id))).entry
    assert (
        dream.line.incubated == "gas"
        and "gas" in f"{brightest.domain} {brightest.title} {brightest.text}".lower()
    )
    assert (await client.act(edits.ArchiveEntry(entry_id=entry.id))).status == "held"


async def test_hypotheses_are_annotated_tested_and_promoted(sim, client):
    night = (await client.read(dreams.DreamJournal())).items[0]
    first, second, _ = (hypothesis.id for hypothesis in night.hypotheses)
    await accepted(client, dreams.AnnotateHypothesis(hypothesis_id=first, note="Seen it too"))
    await accepted(client, dreams.PromoteHypothesis(hypothesis_id=first))
    await accepted(client, dreams.FlagHypothesis(hypothesis_id=second))
    sim.step()
    promoted, tested, _ = (await client.read(dreams.DreamById(id=night.id))).line.hypotheses
    assert (promoted.state, promoted.notes) == ("promoted", ("Seen it too",))
    assert (await client.read(EntryById(id=promoted.entry.id))).entry.text == promoted.text
    assert tested.notes[0].startswith("Tested at tick")


async def test_edits_to_an_entry_show_in_it(sim, client):
    id = (await an_entry(client)).id
    await accepted(client, edits.SetEntryConfidence(entry_id=id, confidence=0.9))
    await accepted(client, edits.AnnotateEntry(entry_id=id, note="Mine"))
    await accepted(client, edits.ShareEntry(entry_id=id))
    await accepted(client, edits.PromoteEntry(entry_id=id))
    detail = await client.read(EntryById(id=id))
    assert (detail.entry.confidence, detail.entry.in_playbook, detail.notes[0].text) == (0.9, True, "Mine")
    transfers = (await client.read(world.Clade())).transfers
    assert next(sent.entry.id for sent in transfers if sent.sender == sim.golem.identity.name) == id
    await accepted(client, edits.ArchiveEntry(entry_id=id))
    assert (
        next(rule.state for rule in (await client.read(Playbook())).heuristics if rule.id == id) == "retired"
    )
    assert sim.events("x.action_done")[-1]["action"] == "entry.archive"


async def test_pins_and_flags_change_what_it_recalls(sim, client):
    fogged = sorted((await client.read(Grimoire())).items, key=lambda entry: entry.accessed_tick)
    pinned, flagged, suppressed = fogged[0].id, fogged[1].id, max(fogged, key=lambda entry: entry.uses).id
    await accepted(client, mind.SetContextItem(item_id=pinned, state="pinned"))
    await accepted(client, mind.SetContextItem(item_id=suppressed, state="suppressed"))
    await accepted(client, edits.FlagEntry(entry_id=flagged))
    sim.step(30)
    recalled = [tick.entry_ids for tick in list(sim.golem.ticks)[-29:] if tick.call]
    assert recalled and all(pinned in ids and suppressed not in ids for ids in recalled)
    assert any(flagged in ids for ids in recalled)
    assert next(i.state for i in (await client.read(mind.Pipeline())).items if i.id == pinned) == "pinned"


async def test_playbook_edits_make_revisions_and_keep_the_old_wording(sim, client):
    before, evidence = await client.read(Playbook()), await an_entry(client)
    id = before.heuristics[0].id
    await accepted(client, edits.EditHeuristic(heuristic_id=id, text="Never on a Friday."))
    await accepted(client, edits.SetHeuristicConfidence(heuristic_id=id, confidence=0.8))
    await accepted(client, edits.LinkHeuristic(heuristic_id=id, entry_id=evidence.id))
    await accepted(client, edits.JudgeHeuristic(heuristic_id=id, verdict="demote"))
    after = await client.read(Playbook())
    rule = after.heuristics[0]
    assert (rule.text, rule.confidence) == ("Never on a Friday.", 0.65)
    assert before.heuristics[0].text.endswith(rule.versions[0].text)
    assert evidence.id in {link.id for link in rule.evidence}
    assert after.revision == before.revision + 4 == sim.snapshot()["cognition"]["playbook_revisions"]


async def test_the_lethe_is_drunk_once_and_judged(client):
    fragment = (await client.read(world.Lethe())).items[0]
    await accepted(client, world.DrinkFromLethe(fragment_id=fragment.id))
    await accepted(client, world.JudgeFragment(fragment_id=fragment.id, holds=False))
    assert (await client.act(world.DrinkFromLethe(fragment_id=fragment.id))).status == "rejected"
    after = (await client.read(world.Lethe())).items[0]
    assert after.contradictions == fragment.contradictions + 1
    assert (await client.read(EntryById(id=after.entry.id))).entry.confidence == 0.25


async def test_a_listing_is_redacted_until_it_is_paid_for(sim, client):
    ware = next(ware for ware in (await client.read(world.Bazaar())).items if not ware.ours)
    balance = sim.golem.budget.balance
    assert not ware.text
    assert (await client.act(world.BuyListing(listing_id=ware.id, max_price_usd=0.0))).status == "rejected"
    await accepted(client, world.BuyListing(listing_id=ware.id, max_price_usd=ware.price_usd))
    bought = next(item for item in (await client.read(world.Bazaar())).items if item.id == ware.id)
    assert len(bought.text) == len(ware.preview) + ware.hidden_chars
    assert sim.golem.budget.balance == pytest.approx(balance - ware.price_usd)
    assert (await client.read(world.BazaarRevenue())).spent_usd == ware.price_usd


async def test_unknown_ids_and_bad_fields_are_refused_with_a_reason(client):
    for resource in (EntryById(id="../x"), dreams.DreamById(id="x"), fate.LifeById(id="x")):
        assert (await client.get(resource))[0] == 404
    _, raw = await client.post(edits.SetEntryConfidence(entry_id="entry-1", confidence=7.0))
    assert "confidence" in edits.SetEntryConfidence.decode_reply(raw).reason
    assert "no such entry" in (await client.act(edits.FlagEntry(entry_id="x"))).reason


async def test_fate_agrees_with_the_clocks_and_ends_in_a_testament(sim, client):
    feats, prognosis = (await client.read(fate.Achievements())).items, await client.read(fate.Mortality())
    assert (len(feats), len({feat.category for feat in feats})) == (87, 10)
    assert {feat.state for feat in feats} == {"unlocked", "in_progress", "locked", "hidden"}
    integrities = [layer.integrity for layer in prognosis.layers]
    assert len(integrities) == 7 and integrities == sorted(integrities)
    assert all(point.low <= point.median <= point.high for point in prognosis.survival)
    assert prognosis.survival[0].median == pytest.approx(sim.snapshot()["vitality"]["composite"], abs=1e-3)
    sim.force_death("Legacy")
    assert len((await client.read(fate.LifeById())).testament) == 4
    for resource in unaddressed(RESOURCES):
        await client.read(resource)


async def test_looking_changes_nothing_and_a_seed_repeats(session):
    async def grimoire_after(looking):
        async with running(seed=5) as sim:
            client = Client(session, sim.url)
            for resource in (world.Solaris(), world.Bazaar(), fate.Lineage(), analysis.Topology()) * looking:
                await client.read(resource)
            sim.step(20)
            return [(entry.title, entry.confidence) for entry in (await client.read(Grimoire())).items]

    assert sorted(await grimoire_after(looking=True)) == sorted(await grimoire_after(looking=False))


def test_a_square_has_one_loop_and_an_octahedron_one_void():
    square = shapes.bars([(0, 0), (0, 1), (1, 1), (1, 0)])
    assert [bar for bar in square if bar.dimension] == [(1, 1.0, pytest.approx(math.sqrt(2)))]
    corners = [[sign * (axis == n) for n in range(3)] for axis in range(3) for sign in (1, -1)]
    assert [bar for bar in shapes.bars(corners, top=2) if bar.dimension] == [
        (2, pytest.approx(math.sqrt(2)), 2)
    ]


def test_indicators_read_a_steady_climb_as_one():
    climb = [100 * 1.002**step for step in range(80)]
    assert indicators.rsi(climb)[-1] == pytest.approx(100)
    assert indicators.trend(climb)[-1] > 0 > indicators.trend(climb[::-1])[-1]
    assert indicators.rsi([100.0] * 5)[-1] == 50
