"""Reports over a year of 100 Golems at 200 trades a day: how long each takes, and how long others wait.

    python -m bench.books [--golems 100] [--days 365]

One Golem's year is written as the recorder writes it, which gives the disk figure and the time to close a
year's days for the first time. The other Golems get copies of its closed days, and of the trades and NAVs of
the days that a report reads afresh. The clock stands at 23:00, when the open day is at its longest.
The stall is the longest that the event loop, which all viewers share, was kept from a waiting task.
"""

import argparse
import gc
import statistics
import time
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import ZoneInfo

import asyncssh
import msgspec
from sqlalchemy import text

from bench.trades import measured
from golem.books.queries import Books, By, Mark
from golem.books.record import NavReading
from golem.books.rolling import rolling
from golem.books.sheets import MARK_SECONDS
from golem.history import DAY, HOUR
from golem.ledger.merging import MergeChange
from golem.state import Trade
from golem.times import day_bounds, day_of
from golem.view import GolemKey, LinkStatus
from service.accounts.core import Core, open_core
from service.accounts.directory import ACCOUNTS
from service.accounts.keyfiles import parse_keys
from service.accounts.users import add_user
from service.base import process
from service.base.logs import configure_logging
from service.base.settings import load_settings
from service.history.books.reading import read_books
from service.history.books.writing import add_costs, write_navs
from service.history.status_summary import StatusSummary
from service.history.trades.rows import trade_row
from service.history.trades.writing import move_tallies
from service.store.base import Base
from service.store.bulk import chunks
from service.store.tables.accounts import GolemRow
from service.store.tables.history import StateRow
from service.store.tables.trades import TradeRow

A_DAY, AIM_SECONDS, TRIES = 200, 0.3, 3
ZONE = ZoneInfo("Europe/Berlin")
PAIRS = [f"COIN{number}/USDT" for number in range(10)]
SIZES = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1"


def trades(start: float, end: float) -> Iterator[Trade]:
    rng = Random(1)
    for number in range(int((end - start) / DAY * A_DAY)):
        fields: dict[str, Any] = {"asset": rng.choice(PAIRS), "position_tag": rng.choice(("dip", "breakout"))}
        fields |= {
            "amount": Decimal("1.5"),
            "price": Decimal("66.6"),
            "value": Decimal("99.9"),
            "fee": Decimal("0.0999"),
        }
        if number % 2:
            fields |= {"pnl": Decimal(rng.randrange(-(10**8), 10**8)).scaleb(-8), "effect": "reduces"}
            fields |= {"reason": rng.choice(("roi", "stop_loss", "exit_signal"))}
        at = start + number * DAY / A_DAY + 1
        yield Trade(str(number), at, fill_id=str(number), kind="fill", unit="USDT", life="g", **fields)


async def write_year(core: Core, key: GolemKey, start: float, end: float) -> None:
    rng, made = Random(2), list(trades(start, end))
    slots = range(int(start), int(end), MARK_SECONDS)
    floating = (Decimal(rng.randrange(-(10**9), 10**9)).scaleb(-8) for _ in slots)
    navs = [
        NavReading("g", "USDT", False, Mark(at, 1000 + one, one))
        for at, one in zip(slots, floating, strict=True)
    ]
    async with core.database.write() as session:
        connection = await session.connection()
        for some in chunks(made, 2000):
            await connection.execute(
                Base.metadata.tables[TradeRow.__tablename__].insert(), [trade_row(key, one) for one in some]
            )
            await move_tallies(session, {key: [MergeChange(None, one) for one in some]})
        await write_navs(session, {key: navs})
        await add_costs(session, ((key, at, Decimal("0.0123")) for at in slots))


async def register(core: Core, owner: int, count: int) -> list[GolemKey]:
    """No pool runs, so nothing is dialled."""
    standing = msgspec.json.encode(StatusSummary(link=LinkStatus.LIVE, golem_id="g")).decode()
    async with core.changes.writing(ACCOUNTS) as session:
        shared = {"owner_id": owner, "simulated": False, "guarded": False, "created_at": 0}
        rows = [GolemRow(name=f"g{n}", url=f"http://127.0.0.1:9/g/{n}", **shared) for n in range(count)]
        session.add_all(rows)
        await session.flush()
        session.add_all(
            StateRow(golem_id=row.id, epoch=0, watched_until=1e12, standing=standing) for row in rows
        )
    return [GolemKey(row.id) for row in rows]


async def copy(core: Core, first: GolemKey, others: list[GolemKey], since: float) -> None:
    """Each copy's account has the number of its Golem, as the first's has."""
    recent = {
        "trades": f"at >= {since}",
        "trade_tallies": f"start >= {since}",
        "book_costs": f"start >= {since}",
    }
    tables = recent | {"book_accounts": "1", "book_marks": f"start >= {since}", "book_pages": "1"}
    async with core.database.write() as session:
        for name, wanted in tables.items():
            owner = "account_id" if name == "book_marks" else "golem_id"
            columns = [one.name for one in Base.metadata.tables[name].c if one.name != "serial"]
            own = {owner: "g.id"} | ({"id": "g.id"} if name == "book_accounts" else {})
            if name == "book_pages":
                mine, theirs = f"'[{first},\"g\"'", "'[' || g.id || ',\"g\"'"
                own |= {part: f"replace(t.{part}, {mine}, {theirs})" for part in ("whole", "body")}
            cells = ", ".join(own.get(one, f"t.{one}") for one in columns)
            await session.execute(
                text(
                    f"INSERT INTO {name} ({', '.join(columns)}) SELECT {cells} "
                    f"FROM golems g CROSS JOIN {name} t "
                    f"WHERE t.{owner} = {first} AND g.id BETWEEN {others[0]} AND {others[-1]} AND {wanted}"
                )
            )


async def main(golems: int, days: int) -> None:
    configure_logging("error")
    midnight = day_bounds(day_of(time.time(), ZONE), ZONE)[0]
    now, start = midnight + 23 * HOUR, midnight - (days - 1) * DAY
    with TemporaryDirectory() as home:
        async with open_core(load_settings(Path(home), environ={})) as core:
            key = asyncssh.generate_private_key("ssh-ed25519").export_public_key().decode()
            await add_user(core, None, "ops", parse_keys(key))
            owner = core.access.user("ops").id
            first, *others = await register(core, owner, golems)
            await write_year(core, first, start, now)
            gc.collect()
            gc.freeze()  # as a server does once it has started
            print(f"One Golem, {days} days, closed for the first time in a zone:")
            for by in (By.DAY, By.ASSET, By.REASON, By.ENTRY):
                timing = await measured(
                    read_books(core, Books(golems=(first,), zone=ZONE, by=by), owner, now)
                )
                print(f"  by {by:<7} {timing.took * 1000:6.0f} ms, stall {timing.stall * 1000:3.0f} ms")
            async with core.database.read() as session:
                sizes = {name: size / 1e6 for name, size in await session.execute(text(SIZES))}
            added, pages = (
                sum(size for name, size in sizes.items() if name.startswith("book_")),
                sizes["book_pages"],
            )
            ledger = sizes["trades"] + sizes["trade_tallies"]
            print(
                f"Disk: the books {added:.1f} MB, of which {pages:.1f} for each zone; trades {ledger:.1f} MB"
            )
            await copy(core, first, others, midnight - DAY - HOUR)

            keys, month = (first, *others), midnight - 29 * DAY
            questions = {f"all by {by}": Books(golems=keys, zone=ZONE, by=by, fine=True) for by in By}
            questions |= {
                f"30 days by {by}": Books(golems=keys, zone=ZONE, by=by, since=month, fine=True)
                for by in (By.DAY, By.ASSET)
            }
            questions["the FLEET tab, all time"] = Books(
                golems=keys, zone=ZONE, by=By.GOLEM, fine=True, curves=True
            )
            questions["the last 24 hours"] = rolling(keys, DAY, now, ZONE)
            questions["one Golem by day"] = Books(golems=(first,), zone=ZONE, by=By.DAY, fine=True)
            print(f"{golems} Golems; the aim is {AIM_SECONDS * 1000:.0f} ms:")
            for name, question in questions.items():
                gc.collect()
                timings = [await measured(read_books(core, question, owner, now)) for _ in range(TRIES)]
                took, stall, cpu = (statistics.median(some) * 1000 for some in zip(*timings, strict=True))
                print(f"  {name:<24} {took:5.0f} ms, CPU {cpu:5.0f} ms, stall {stall:3.0f} ms")
            report = await read_books(core, questions["all by month"], owner, now)
            assert report.books[0].total.tally.trades == golems * int((now - start) / DAY * A_DAY)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--golems", type=int, default=100)
    parser.add_argument("--days", type=int, default=365)
    process.run(main(**vars(parser.parse_args())))
