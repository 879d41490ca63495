"""The simulator writes its own JSON, so reading it with the real decoders checks both."""

import aiohttp
import msgspec
import pytest

from golem.decoding import DecodeRun, convert
from golem.extension import command, hearth, sanctum, soma
from golem.extension.base import Discovery
from golem.extension.catalog import ACTIONS, RESOURCES
from golem.extension.dreams import ForceDream
from golem.extension.events import EVENTS
from golem.extension.fate import Dissolve, Kill, SpawnSuccessor
from simulator.model.scenarios import SCENARIOS
from tests.support.simulator import running


class Client:
    def __init__(self, session, url):
        self.session, self.url, self.sent = session, url, 0

    async def read(self, resource):
        response = await self.session.get(self.url + resource.path(), params=resource.params())
        assert response.status == 200, await response.text()
        reading = DecodeRun()
        value = resource.decode(await response.read(), reading)
        assert not reading.notes
        return value

    async def act(self, action, request_id=None):
        self.sent += 1
        response = await self.session.post(
            self.url + action.path(), json=action.body(request_id or f"r-{self.sent}")
        )
        return action.decode_reply(await response.read())


@pytest.fixture
async def session():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
async def sim():
    async with running() as sim:
        for permit in sim.golem.pending:
            sim.commit(permit.id)
        yield sim


@pytest.fixture
def client(session, sim):
    return Client(session, sim.url)


def fact(reply, name):
    return next(fact.value for fact in reply.result if fact.name == name)


@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_every_resource_decodes_whole_and_its_links_lead_somewhere(session, scenario):
    areas = {module.__name__ for module in (hearth, soma, sanctum, command)}
    async with running(scenario=scenario, past_ticks=120) as sim:
        sim.force_trade()
        client = Client(session, sim.url)
        offer = await client.read(Discovery())
        for resource in (resource for resource in RESOURCES if resource.__module__ in areas):
            assert offer.serves(resource)
            if not any(field.required for field in msgspec.structs.fields(resource)):
                await client.read(resource())
        assert all(offer.obeys(action) for action in ACTIONS if action.__module__ in areas)
        for position in (await client.read(soma.Portfolio())).positions:
            assert (await client.read(soma.PositionById(id=position.id))).position.name == position.name
        for trade in (await client.read(soma.Trades(limit=5))).items:
            assert (await client.read(soma.TradeById(id=trade.tx_hash))).id == trade.id
            if trade.permit_id:
                permit = await client.read(soma.PermitById(id=trade.permit_id))
                assert permit.trade_id == trade.id
                if permit.tick <= sim.golem.ticks[-1].number:
                    assert (await client.read(hearth.TickById(tick=permit.tick))).line.tick == trade.tick
        for event in sim.events("x."):
            reading = DecodeRun()
            convert(event, EVENTS[event["type"]], reading)
            assert not reading.notes


async def test_figures_agree_across_screens(sim, client):
    sim.step(30)
    holdings, purse = await client.read(soma.Portfolio()), await client.read(soma.Budget())
    state = sim.snapshot()

    assert sum(position.value_usd for position in holdings.positions) == pytest.approx(holdings.nav_usd)
    assert sum(share.value for share in holdings.allocation) == pytest.approx(holdings.nav_usd)
    assert holdings.nav_usd == state["performance"]["nav_usdc"]
    assert sum(share.value for share in purse.allocation) == pytest.approx(purse.burn_per_hour_usd)
    assert purse.burn_per_hour_usd == pytest.approx(state["economic"]["burn_rate_per_hour"], rel=1e-3)
    assert purse.hours_to_empty == pytest.approx(purse.balance_usd / purse.burn_per_hour_usd)
    trades = (await client.read(soma.Trades())).items
    assert float(sum(trade.pnl_usd or 0 for trade in trades)) == pytest.approx(sim.golem.portfolio.realised)


async def test_pages_cover_the_list_once(sim, client):
    first = await client.read(hearth.Ticks(limit=25))
    second = await client.read(hearth.Ticks(limit=200, cursor=first.cursor))

    assert [line.tick for line in first.items + second.items] == [t.number for t in reversed(sim.golem.ticks)]
    assert second.cursor is None


async def test_a_plain_golem_has_no_extension(session):
    async with running(plain=True) as sim:
        assert (await session.get(sim.url + Discovery().path())).status == 404
        assert (await session.post(sim.url + Kill().path(), json={})).status == 404
        assert not sim.events("x.")


async def test_a_gas_limit_blocks_every_trade(sim, client):
    sim.golem.market.turn_to(("crash",))
    sim.step(5)
    preview = await client.read(command.ConfigPreview(key="max_gas_usd", value=0.01))
    assert ("Gas now", "blocks trades") in [(change.name, change.after) for change in preview.consequences]

    assert (await client.act(command.SetConfig(key="max_gas_usd", value=0.01))).status == "accepted"
    since = sim.sequence
    sim.step(40)

    assert sim.events("permit.blocked", since)
    assert not sim.events("permit.committed", since)


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (command.SetConfig(key="appetite", value=7), "from 0 to 1"),
        (command.SetConfig(key="appetite", value=0.1, expected=0.9), "meanwhile"),
        (command.SetConfig(key="courage", value=1), "no such setting"),
        (command.SetProbeThreshold(probe="gas_spike", threshold=-1), "must be from"),
        (soma.ExitPosition(position_id="pos-999"), "no such open position"),
        (sanctum.ExecuteQuote(quote_id="quote-9"), "expired or been used"),
    ],
)
async def test_a_bad_action_is_rejected_with_its_reason(sim, client, action, reason):
    reply = await client.act(action)

    assert reply.status == "rejected"
    assert reason in reply.reason
    assert not sim.events("x.action_done")


async def test_a_lowered_threshold_makes_the_probe_fire(sim, client):
    await client.act(command.SetProbeThreshold(probe="gas_spike", threshold=0.003))
    sim.step()

    assert "gas_spike" in (await client.read(hearth.Ticks(limit=1))).items[0].probes


async def test_a_position_is_resized_and_then_closed(sim, client):
    vault = sim.golem.portfolio.of_kind("vault")[0]
    nav = sim.nav

    for target in (vault.value + 100, 500):
        reply = await client.act(soma.AdjustPosition(position_id=vault.id, target_usd=target))
        sim.commit(fact(reply, "permit_id"))
        assert vault.value == pytest.approx(target)
    sim.commit(fact(await client.act(soma.ExitPosition(position_id=vault.id)), "permit_id"))

    assert vault.id not in sim.golem.portfolio.positions
    assert sim.nav == pytest.approx(nav, abs=0.1)


async def test_a_quote_is_carried_out_once_at_its_terms(sim, client):
    quote = await client.read(
        sanctum.SanctumQuote(protocol="uniswap", operation="swap", asset="USDC", amount=200, to_asset="cbBTC")
    )
    reply = await client.act(sanctum.ExecuteQuote(quote_id=quote.id), "once")

    assert await client.act(sanctum.ExecuteQuote(quote_id=quote.id), "once") == reply
    assert (await client.act(sanctum.ExecuteQuote(quote_id=quote.id))).status == "rejected"
    assert len(sim.golem.pending) == 1
    assert sim.commit(fact(reply, "permit_id")).units == pytest.approx(quote.amount_out)


async def test_every_offered_operation_gives_a_quote_or_a_reason(sim, client, session):
    for venue in (await client.read(sanctum.Sanctum())).protocols:
        for operation in venue.operations:
            asked = sanctum.SanctumQuote(protocol=venue.id, operation=operation, amount=20)
            response = await session.get(sim.url + asked.path(), params=asked.params())
            unheld = operation in ("withdraw", "claim") and not venue.held_usd
            assert response.status == (409 if unheld else 200), await response.text()


async def test_asleep_it_holds_an_edit_but_can_be_killed(sim, client):
    await client.act(ForceDream())
    sim.run_until(lambda: sim.golem.dream)
    held = len(sim.golem.portfolio.positions)

    assert (await client.act(command.SetConfig(key="appetite", value=0))).status == "held"
    assert (await client.act(Kill())).status == "accepted"

    assert sim.events("necrocracy.golem_died")[0]["cause"] == "killed"
    assert len(sim.golem.portfolio.positions) == held > 0


async def test_a_dissolving_golem_gives_an_heir_that_outlives_it(sim, client, session):
    await client.act(Dissolve())
    reply = await client.act(SpawnSuccessor(name="heir", funding_usd=750))
    sim.finish_dying()
    await sim.gone.wait()

    heir = await (await session.get(fact(reply, "url") + "/api/v1/state")).json()
    parent = sim.snapshot()["identity"]
    assert heir["identity"]["golem_id"] == fact(reply, "golem_id")
    assert heir["identity"]["generation_number"] == parent["generation_number"] + 1
    assert heir["identity"]["lineage_id"] == parent["lineage_id"]
    assert heir["performance"]["nav_usdc"] == pytest.approx(750, rel=0.01)
    assert not sim.golem.portfolio.positions
