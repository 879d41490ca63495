"""`timeline`, `positions` and `events` for a period, on kit agents and on the simulator."""

import json
import re
import time
from contextlib import asynccontextmanager
from decimal import Decimal

import pytest
from sqlalchemy import insert

from bardo_kit import Golem
from golem.alerts import Severity
from golem.history import DAY, HOUR
from golem.orders import Steer
from golem.roles import Role
from golem.state import Entry, Gap
from golem.timeline import HappeningKind, TimelineQuery
from golem.view import LinkStatus
from scripts.harness import open_harness
from service.accounts.golems import add_golem
from service.accounts.grants import set_grant
from service.base.timestamps import stamp
from service.fleet.timeline import read_timeline
from service.history.journal import Batch
from service.history.recorder import Recorder
from service.store.tables.alerts import AlertRow, WindowRow
from tests.support.harness import simulated_harness
from tests.support.ledger import event, kit_ledger, restart, rows_of, scripted_ledger
from tests.support.verbs import bardo, ssh
from tests.support.waiting import until

SPOT = {"id": "1", "asset": "ETH/USDT", "side": "long", "size": "2", "price": "3000.10", "value": "6000.20"}
SPOT |= {"pnl": "10.5", "venue": "binance"}
PERP = {"id": "1", "asset": "ETH/USDT:USDT", "side": "short", "size": "0.5", "price": "3000", "value": "300"}
PERP |= {"pnl": "-0.25", "leverage": 5, "venue": "bybit", "tag": "=cmd()"}


@asynccontextmanager
async def agents(home=None, **held):
    """Kit agents by name, each with these positions and a NAV of 1,000 USDT."""
    golems = {name: Golem(name, every=600, folder=None, unit="USDT") for name in held}
    try:
        async with open_harness(home) as harness:
            harness.urls = {}
            for name, golem in golems.items():
                golem.tick(nav=1000, positions=held[name])
                harness.urls[name] = golem.serve("127.0.0.1:0").url
                await register(harness, name, harness.urls[name])
            yield harness, golems
    finally:
        for golem in golems.values():
            golem.close()


async def register(harness, name, url):
    harness.keys[name] = (await add_golem(harness.runtime.core, harness.caller(), name, url)).key
    await until(lambda: harness.view(name).state.performance.worth)
    await until(lambda: harness.view(name).link.status is LinkStatus.LIVE)


async def run(harness, line, user="ops", code=0):
    ran = await ssh(harness.runtime, harness.caller(user), line)
    assert ran.code == code, ran
    return ran


def fill(number, at, **fields):
    return {
        "id": str(number),
        "at": at,
        "asset": "ETH/USDT",
        "side": "sell",
        "amount": 1,
        "price": 9,
    } | fields


async def store(harness, table, **row):
    async with harness.runtime.core.database.write() as session:
        await session.execute(insert(table).values(golem_id=harness.keys["quill"], **row))


async def store_alert(harness, text, at, **row):
    fixed = {"revision": 0, "key": text, "topic": "threshold", "stage": 0, "detail": "", "told_at": at}
    row = {"severity": Severity.CRITICAL.value, "closed_at": at + 60} | row
    await store(harness, AlertRow, text=text, opened_at=at, **fixed, **row)


async def record(harness, rows=(), navs=()):
    batch = Batch(rows={(log, one.id): one for log, one in rows})
    for at, nav in navs:
        batch.bucket(at).add("nav:USDT", nav, at)
    await Recorder(harness.runtime.core.database).write({harness.keys["quill"]: batch}, time.time())


async def test_positions_net_a_spot_long_against_a_leveraged_short_exactly(tmp_path):
    async with agents(tmp_path, spot=[SPOT], perp=[PERP]) as (harness, _):
        answer = (await run(harness, "positions --json")).json
        text = (await run(harness, "positions --all")).stdout
        rows = rows_of((await run(harness, "positions perp --csv")).stdout)
        await harness.runtime.pool.flush()
        local = (await bardo(tmp_path, "positions --json")).json
        screen = await harness.visit("fleet.exposure", (120, 40))
        by_asset, by_venue = screen.text, await screen.press("b")

    (group,) = answer["exposure"]
    (line,) = group["by_asset"]
    sums = [Decimal(line[name]) for name in ("long", "short", "net", "net_size", "pnl")]
    assert sums == [Decimal(one) for one in ("6000.20", "1500", "4500.20", "1.5", "10.25")]
    assert (line["asset"], line["unit"], line["golems"]) == ("ETH", "USDT", 2)
    assert [one["venue"] for one in group["by_venue"]] == ["binance", "bybit"]
    assert local["exposure"] == answer["exposure"]
    assert re.search(r"ETH +2 +6,000.20 USDT +1,500.00 USDT +\+4,500.20 USDT", text)
    assert [(row["golem"], row["pnl"], row["tag"]) for row in rows] == [("perp", "-0.25", "'=cmd()")]
    assert re.search(r"ETH .* 1,500.00 USDT .* 6,000.20 USDT +\+4,500.20 USDT", by_asset)
    assert re.search(r"bybit .* -1,500.00 USDT", by_venue)


async def test_the_positions_of_a_golem_that_we_do_not_hear_are_listed_and_in_no_sum():
    async with agents(spot=[SPOT], perp=[PERP]) as (harness, golems):
        golems["perp"].close()
        await until(lambda: harness.view("perp").link.status is not LinkStatus.LIVE)
        answer = (await run(harness, "positions --json")).json

    (group,) = answer["exposure"]
    assert [one["left_out"] for one in answer["positions"]] == ["not reporting", None]
    assert (group["totals"][0]["short"], group["caveats"]) == (None, ["1 not reporting, left out"])


async def test_a_short_without_a_price_makes_its_sums_unknown_rather_than_smaller():
    unpriced = {name: value for name, value in PERP.items() if name != "price"}
    async with agents(spot=[SPOT], perp=[unpriced]) as (harness, _):
        (line,) = (await run(harness, "positions --json")).json["exposure"][0]["by_asset"]

    assert (line["short"], line["net"], line["unvalued"], line["net_size"]) == (None, None, 1, "1.5")


async def test_a_double_counts_once_and_an_order_to_it_is_still_told():
    async with agents(quill=[SPOT]) as (harness, golems):
        await register(harness, "again", harness.urls["quill"].replace("127.0.0.1", "localhost"))
        golems["quill"].trade(**fill(1, time.time(), pnl="2.5"))
        await until(lambda: all(harness.view(name).state.trades for name in harness.keys))
        await run(harness, "halt again --wait 0", code=3)
        answer = (await run(harness, "timeline --json")).json
        held = (await run(harness, "positions --json")).json["exposure"][0]
        since = (await harness.visit("fleet.since", (140, 40))).text

    (golem,) = answer["golems"]
    assert (golem["counts"]["trade"], golem["counts"]["halt"], golem["doubles"]) == (1, 1, ["again"])
    assert (held["by_asset"][0]["net_size"], held["caveats"]) == ("2", ["1 double counted once"])
    assert "1 trade " in since and "2 trades" not in since and "also listed as again" in since


async def test_a_night_is_told_in_order_with_the_nav_at_each_step():
    start = (time.time() - 6 * HOUR) // HOUR * HOUR
    past = [fill(0, start - 60, pnl="99"), fill(1, start + 600, pnl="-40.10", reason="stop_loss")]
    async with kit_ledger(past, unit="USDT") as (books, _):
        harness, kim = books.harness, await books.harness.add_user("kim")
        gaps = [Gap("a", start - 100, until=start + 50, reason="cut"), Gap("b", start + 20, until=start + 80)]
        navs = [(start + 5, 1000.0), (start + 605, 959.9), (start + 3000, 950.0), (start + 4000, 1.0)]
        await record(harness, [("gaps", gap) for gap in gaps], navs)
        await store_alert(harness, "NAV is under 960", start + 610, acknowledged_by="kim")
        await store_alert(harness, "kim's own", start + 620, user_id=kim.user_id)
        await store_alert(harness, "mere news", start + 630, severity=0)
        await store(
            harness, WindowRow, starts_at=start + 900, ends_at=start + 9000, author="kim", note="disk"
        )
        line = f"timeline quill --since '{stamp(start)}' --until '{stamp(start + HOUR)}'"
        answer, text = (await run(harness, f"{line} --json")).json, (await run(harness, line)).stdout
        alerts = (await run(harness, f"{line} --type alert --json")).json["happenings"]

    told = [(one["type"], one["at"] - start) for one in answer["happenings"]]
    assert told == [("gap", -100), ("gap", 20), ("trade", 600), ("alert", 610), ("maintenance", 900)]
    (golem,) = answer["golems"]
    assert (Decimal(golem["nav_change"]), golem["outage_seconds"]) == (-50, 80)
    assert re.search(r"trade +959.90 USDT +sell 1 ETH/USDT: stop_loss \(-40.10 USDT\)", text)
    assert [one["text"] for one in alerts] == [
        "critical: NAV is under 960; acknowledged by kim; closed after 1m"
    ]


async def test_halts_tell_who_gave_them_and_what_the_golem_then_said():
    async with kit_ledger() as (books, golem):
        await run(books.harness, "halt quill --wait 0", code=3)
        await until(lambda: golem.halted)
        golem.tick(nav=990)
        await until(lambda: books.harness.view().trading == "halted")
        await until(lambda: books.harness.view().state.control.trading == "halted")

        async def told():
            found = (await books.verb("timeline --type halt,trading --json")).json["happenings"]
            return "(confirmed)" in found[0]["text"] and found

        halt, change = await until(told)

    assert (halt["type"], halt["by"], halt["text"]) == ("halt", "ops", "ops (confirmed): halt")
    assert change["text"].startswith("Active → halted")


async def test_a_restart_is_on_the_timeline_once():
    async with scripted_ledger() as (books, golem):
        await restart(golem)
        await restart(golem, "g-2")
        restarts = await until(lambda: books.harness.view().state.identity.golem_id == "g-2") and (
            books.harness.view().state.stream.restarts
        )
        counts = (await books.verb("timeline --json")).json["golems"][0]["counts"]

    assert counts["restart"] == restarts > 0


async def test_the_trades_of_another_golem_at_the_address_are_counted_and_not_summed():
    async with scripted_ledger() as (books, golem):
        trade = {"asset": "ETH", "side": "sell", "amount": 1, "price": 9, "unit": "USDT"}
        await golem.send(json.dumps(event("fill", 1, fill_id="a", pnl=100, **trade)))
        await books.heard(1)
        await restart(golem, "g-2")
        await until(lambda: books.harness.view().state.identity.golem_id == "g-2")
        text = (await books.verb("timeline")).stdout

    assert text.count("+100.00") == 1 and "in no sum: 1" in text


async def test_a_timeline_holds_only_what_was_granted():
    async with simulated_harness(golems=2, past_ticks=1) as (harness, _):
        kim, core = await harness.add_user("kim"), harness.runtime.core
        await set_grant(core, harness.caller(), harness.keys["quill"], core.access.user("kim"), Role.VIEWER)
        await harness.runtime.commands.send(harness.caller(), harness.keys["wren"], Steer("secret"))
        asked = TimelineQuery(since=0, golems=tuple(harness.keys.values()))
        found = await read_timeline(core, harness.runtime.pool, kim, asked)
        refusals = [await ssh(harness.runtime, kim, f"{verb} ops/wren") for verb in ("timeline", "positions")]

    assert [one.golem for one in found.golems] == [harness.keys["quill"]]
    assert "secret" not in repr(found) and all(ran.code and not ran.stdout for ran in refusals)


@pytest.mark.limit("Timeline", "Things of one kind")
async def test_counts_and_lanes_cover_the_trades_that_are_not_listed():
    now = time.time()
    async with kit_ledger([fill(n, now - n * 1000 - 9, pnl="0.1") for n in range(230)][::-1]) as (books, _):
        runtime, ops = books.harness.runtime, books.harness.caller()
        for days in (3, 30):
            query = TimelineQuery(since=now - days * DAY, lanes=True)
            found = await read_timeline(runtime.core, runtime.pool, ops, query)
            marks = sum(count for _, kind, count in found.golems[0].lane.marks if kind is HappeningKind.TRADE)
            listed = [one.at for one in found.happenings if one.kind is HappeningKind.TRADE]
            assert (found.counts[HappeningKind.TRADE], marks, len(listed)) == (230, 230, 200)
            assert listed[0] == pytest.approx(now - 9, abs=0.01)
        text = (await books.verb("timeline --since 1w")).stdout
        refused = await run(books.harness, "timeline --last 5001", code=2)

    assert "The last 200 of 230 trades are listed" in text and "+$23.00" in text
    assert "1 to 5000" in refused.stderr


async def test_since_you_left_folds_trades_under_a_line_for_each_golem():
    past = [fill(n, time.time() - 600 + n, pnl="1.25", reason="roi") for n in range(3)]
    async with kit_ledger(past, unit="USDT") as (books, _):
        await record(books.harness, navs=[(time.time() - 2 * HOUR, 800.0)])
        visit = await books.harness.visit("fleet.since", (120, 40))
        folded, unfolded = visit.text, await visit.press("end", "enter")

    assert re.search(r"quill\* +\+200.00 USDT +\+25.0% +3 +\+3.75 USDT", folded)
    assert "▸ 3 trades realised +3.75 USDT" in folded and "sell 1" not in folded
    assert unfolded.count("sell 1 ETH/USDT: roi") == 3


async def test_a_nav_that_stood_still_has_no_change_however_many_digits_it_has():
    async with kit_ledger(unit="USDT") as (books, golem):
        golem.tick(nav=1000.123456789123)
        await until(lambda: books.harness.view().state.performance.worth.amount > 1000)
        await record(books.harness, navs=[(time.time() - 2 * HOUR, 1000.123456789123)])
        (one,) = (await books.verb("timeline --json")).json["golems"]

    assert Decimal(one["nav_change"]) == 0


async def test_enter_on_a_row_of_the_timeline_rewinds_to_it():
    async with kit_ledger(unit="USDT") as (books, golem):
        golem.trade(**fill(1, time.time(), pnl="1"))
        (trade,) = await until(lambda: books.harness.view().state.trades)
        await books.settle()
        visit = await books.harness.visit("fleet.timeline", (120, 40))
        assert re.search(r"quill +● trade +sell 1 ETH/USDT +\+1.00 USDT", visit.text)
        assert "Nothing is on record" in await visit.press("left", "left", "left")
        await visit.press("n", "enter")

        assert visit.shell.workspace.viewer_state.past.now == pytest.approx(trade.at, abs=0.01)


@pytest.fixture
async def logged():
    """A Golem with an event each minute of an hour that began at `start`, and a gap in its middle."""
    start = (time.time() - 6 * HOUR) // HOUR * HOUR
    async with kit_ledger() as (books, _):
        types = ("trading.fill", "heartbeat.tick", "permit.blocked")
        rows = [
            ("events", Entry(f"e{n}", start + 60 * n, type=types[n % 3], text=f"#{n}")) for n in range(60)
        ]
        await record(books.harness, [*rows, ("gaps", Gap("g", start + 1810, until=start + 1820))])
        yield books, f"events --since '{stamp(start + 60)}' --until '{stamp(start + 3000)}'"


async def test_events_of_a_period_come_whole_with_its_gaps_in_place(logged):
    books, line = logged
    told = [row.split()[-1] for row in (await books.verb(line)).stdout.splitlines()]

    assert [word for word in told if word[0] == "#"] == [f"#{n}" for n in range(1, 51)]
    assert told[30][0] != "#"


async def test_events_are_chosen_by_type_or_group_and_a_cut_is_told(logged):
    books, line = logged
    ran = await books.verb(f"{line} --type trading,permit.blocked --last 3")
    typo = await books.verb(f"{line} --type tradng")

    assert [row.split()[-1] for row in ran.stdout.splitlines()] == ["#47", "#48", "#50"]
    assert "The last 3 of 33" in ran.stderr and "Did you mean trading?" in typo.stderr


@pytest.mark.limit("Timeline", "Types in")
async def test_bad_requests_name_their_cause():
    async with open_harness() as harness:
        for line, cause in {
            "events --follow --until 1h": "--follow has no end",
            "events --since 1h --until 2h": "later than",
            "events --type ,": "--type takes",
            f"events --type {','.join(map(str, range(51)))}": "1 to 50",
            "timeline --type trades": "Did you mean trade?",
            "timeline --since 2999-01-01": "in the future",
            "positions quill --all": "only one of these",
        }.items():
            assert cause in (await run(harness, line, code=2)).stderr
