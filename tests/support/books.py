"""A store with books in it, written as the recorder would."""

from contextlib import asynccontextmanager
from decimal import Decimal

import msgspec

from golem.books.queries import Books, Mark
from golem.books.record import NavReading
from golem.state import Trade
from golem.view import LinkStatus
from service.accounts.golems import add_golem
from service.history.books.reading import read_books
from service.history.journal import Batch
from service.history.rows import STATE_LOGS
from service.history.status_summary import StatusSummary
from service.history.writing import write_history
from service.store.bulk import upsert
from service.store.tables.history import StateRow
from tests.support.accounts import new_user, scratch_core


class Shop:
    def __init__(self, core, ops):
        self.core, self.ops, self.keys = core, ops, []

    async def add(self, name, *, simulated=False, **standing):
        url = f"http://127.0.0.1:9/{name}"
        key = (await add_golem(self.core, self.ops, name, url, simulated=simulated)).key
        self.keys.append(key)
        await self.stand(key, **{"golem_id": "g"} | standing)
        return key

    async def stand(self, key, **standing):
        body = msgspec.json.encode(StatusSummary(link=LinkStatus.LIVE, **standing)).decode()
        row = {"golem_id": key, "epoch": 0, "sequence": None, "watched_until": 1e12, "standing": body}
        async with self.core.database.write() as session:
            await upsert(session, StateRow, ["golem_id"], [row])

    async def write(self, key, records=(), navs=(), payments=()):
        logs = {log.record: log.name for log in STATE_LOGS}
        rows = {(logs[type(one)], one.id): one for one in records}
        async with self.core.database.write() as session:
            await write_history(session, {key: Batch(rows=rows, navs=list(navs), payments=list(payments))})

    async def report(self, now, **asked):
        return await read_books(
            self.core, Books(**{"golems": tuple(self.keys)} | asked), self.ops.user_id, now
        )


@asynccontextmanager
async def open_shop(folder):
    async with scratch_core(folder) as core:
        yield Shop(core, await new_user(core, "ops"))


def nav(at, amount, unrealised=0, unit="USDT", life="g", paper=False):
    return NavReading(
        life, unit, paper, Mark(at, Decimal(amount), None if unrealised is None else Decimal(unrealised))
    )


def fill(name, at, pnl, unit="USDT", life="g", **more):
    known = {"kind": "fill", "asset": "ETH/USDT", "effect": "reduces"} | more
    return Trade(
        name, at, fill_id=name, unit=unit, life=life, pnl=None if pnl is None else Decimal(pnl), **known
    )
