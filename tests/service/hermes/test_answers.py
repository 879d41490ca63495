"""Hermes's figures against those of `report` and `positions`, on agents that run on the kit."""

import shlex
import time
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from bardo_kit import Golem
from scripts.harness import open_harness
from tests.support.verbs import ssh
from tests.support.waiting import until

ZONE = ZoneInfo("Pacific/Auckland")


def fills(name, scale):
    """Two trades a day for three days, just inside each end of the user's day."""
    midnight = datetime.now(ZONE).replace(hour=0, minute=0, second=0, microsecond=0)
    for back in range(3):
        start, end = ((midnight + timedelta(step - back)).timestamp() for step in (0, 1))
        for n, at in enumerate((start, min(end - 1, time.time()))):
            asset, venue, side = (("ETH/USDT", "binance", "long"), ("ETHFI/USDT", "kraken", "short"))[n]
            yield {
                "id": f"{name}{back}{n}",
                "at": at,
                "asset": asset,
                "venue": venue,
                "position_side": side,
            } | {
                "side": "sell" if side == "long" else "buy",
                "amount": 2,
                "price": 100,
                "fee": "0.25",
                "pnl": str(Decimal("1.1") * scale * (back + 1) * (1, -3)[n]),
                "reason": f"{name} {side} {back}",
            }


def position(asset, side, size, **more):
    return {
        "id": asset,
        "asset": f"{asset}/USDT",
        "side": side,
        "size": size,
        "price": 10,
        "pnl": size,
    } | more


class Desk:
    def __init__(self, harness, agents):
        self.harness, self.agents = harness, agents

    async def run(self, line):
        return await ssh(self.harness.runtime, self.harness.caller(), line)

    async def ask(self, text):
        answer = (await self.run(f"ask --json {text}")).json
        assert answer["answered"], answer["text"]
        return answer

    async def real(self, text):
        return (await self.ask(text))["findings"][0]

    async def report(self, flags):
        return [row for row in (await self.run(f"report {flags} --json")).json["rows"] if not row["paper"]]


@asynccontextmanager
async def desk():
    held = {
        "quill": [position("ETH", "long", 3, stop_price=9, venue="binance"), position("AERO", "long", 5)],
        "ember": [position("ETH", "short", 1, venue="kraken")],
        "idle": [],
        "dry": [position("ETH", "long", 700)],
    }
    agents = {name: Golem(name, every=600, folder=None, unit="USDT", paper=name == "dry") for name in held}
    try:
        async with open_harness() as harness:
            for scale, (name, agent) in enumerate(agents.items(), 1):
                agent.add_past([] if name == "idle" else list(fills(name, scale)))
                agent.tick(nav=1000 * scale, cash=950 - scale, positions=held[name])
                await harness.add_golem(name, agent.serve("127.0.0.1:0").url, None, simulated=False)
            await until(lambda: all(harness.view(name).state.performance.worth for name in agents))
            await harness.runtime.pool.settle_trades(list(harness.keys.values()))
            harness.runtime.core.notes.remember(harness.caller().user_id, "setting.zone", ZONE.key)
            yield Desk(harness, agents)
    finally:
        for agent in agents.values():
            agent.close()


def values(finding):
    return {row["golem"] or row["label"]: row["value"] for row in finding["rows"]}


async def test_figures_over_a_period_equal_the_reports():
    async with desk() as at:
        yesterday = (datetime.now(ZONE) - timedelta(1)).date()
        for words, flags in (
            ("yesterday", f"--since {yesterday} --until {yesterday}"),
            ("ever", "--since 400d"),
        ):
            for by in ("golem", "asset", "day"):
                rows = [row for row in await at.report(f"{flags} --by {by}") if row["trades"]]
                assert rows
                for measure, field in (
                    ("realised profit", "realised"),
                    ("fees", "fees"),
                    ("trade count", "trades"),
                ):
                    found = await at.real(f"{measure} by {by} {words}")
                    wanted = {row["key"]: float(row[field]) for row in rows}
                    assert {key: value for key, value in values(found).items() if value} == wanted
                    assert found["value"] == pytest.approx(sum(wanted.values()))

        assert (await at.real("what was my P&L yesterday?"))["value"] == -13.2
        assert (await at.real("how much have I made in total?"))["value"] == -39.6
        assert (await at.real("which asset lost the most?"))["text"].startswith("ETHFI/USDT has the lowest")
        for day in ("today", "yesterday"):
            assert (await at.real(f"how many trades did quill make {day}"))["value"] == 2
        assert list(values(await at.real("who has not traded today?"))) == ["idle"]
        assert list(values(await at.real("who lost more than 5 yesterday"))) == ["ember"]


async def test_a_part_of_the_trades_equals_that_line_of_the_report():
    async with desk() as at:
        lines = {row["key"]: float(row["realised"]) for row in await at.report("--since 400d --by asset")}
        for part, line in (("on ETH", "ETH/USDT"), ("on binance", "ETH/USDT"), ("on shorts", "ETHFI/USDT")):
            assert (await at.real(f"how much did we make {part}"))["value"] == lines[line]
        assert values(await at.real("our volume by venue yesterday")) == {"binance": 400, "kraken": 400}
        assert (await at.real("average daily profit on ETH since 3 days ago"))["value"] == pytest.approx(
            19.8 / 4
        )
        real, paper = (await at.ask("worst trade"))["findings"]
        assert (values(real), values(paper)) == ({"ember": -19.8}, {"dry": -39.6})
        why = await at.ask("why did quill sell yesterday?")
        assert why["quotes"] == [{"source": "quill's reason", "text": "quill long 1"}]


async def test_exposure_equals_that_of_positions():
    async with desk() as at:
        listed = (await at.run("positions --json")).json
        held = [one for one in listed["positions"] if not one["paper"]]
        for asset in ("ETH", "AERO"):
            own = {one["golem"]: float(one["notional"]) for one in held if one["asset"] == asset}
            assert values(await at.real(f"who holds {asset}?")) == own
            assert (await at.real(f"exposure to {asset}"))["value"] == sum(own.values())
        assert "net +20.00 USDT" in (await at.real("exposure to ETH"))["text"]
        assert (await at.real("unrealised pnl"))["value"] == sum(float(one["pnl"]) for one in held)
        assert (await at.real("what is the stop loss on quill?"))["value"] == 9
        assert (await at.real("who has the most cash?"))["text"].startswith("quill has the highest cash")
        assert (await at.real("total NAV"))["value"] == 6000


async def test_a_question_about_a_link_or_a_moment_is_answered_of_that():
    async with desk() as at:
        assert (await at.real("is ember down?"))["text"] == "ember is up."
        at.agents["ember"].close()
        await until(lambda: at.harness.view("ember").link.status != "live")
        assert (await at.real("is ember down?"))["text"].startswith("ember is down")
        assert "across 2 of 3" in (await at.real("total NAV"))["text"]
        past = await at.ask("quill's cash 3 hours ago")
        assert not past["findings"] and "no record" in past["notes"][0]


async def test_a_breaker_and_a_window_are_proposed_and_their_commands_do_just_that():
    async with desk() as at:
        for text in ("halt quill if its drawdown passes 10%", "put ember in maintenance for 90 minutes"):
            [command] = (await at.ask(text))["proposal"]["commands"]
            assert (await at.run(shlex.join(command))).code == 0
        assert command == ["maintenance", "ember", "90m"]
        [row] = (await at.real("does quill have a breaker?"))["rows"]
        assert row["label"].startswith("drawdown over 10%")

        visit = await at.harness.visit("command.hermes", (100, 30))
        await visit.type("halt ember if it loses 250 in a day")
        assert "Set a breaker on ember" in await visit.press("enter")
        assert len((await at.run("breaker list --json")).json["breakers"]) == 1
        await visit.press("enter")
        await visit.wait_for("Set this breaker")
        await visit.press("y")
        await visit.wait_for("The breaker is set.")
        assert "day's loss over 250" in (await at.run("breaker list")).stdout
        await visit.type("quill maintenance 20m")
        assert "Put quill in maintenance" in await visit.press("enter")
        await visit.press("enter", "y")
        await until(lambda: len(visit.host.on_call().windows) == 2)
