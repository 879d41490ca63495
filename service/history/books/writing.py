"""Stores NAVs and the costs of ticks. Golems share each statement."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Final

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.amounts import exact_sum
from golem.books.queries import Mark
from golem.books.record import NavReading
from golem.books.sheets import MARK_SECONDS
from golem.view import GolemKey
from service.history.books.reopening import reopen
from service.store.bulk import chunks, upsert
from service.store.tables.books import AccountRow, CostRow, MarkRow

MAX_ACCOUNTS: Final = 1000  # of one Golem; past that its NAV is not kept, and its books say so


def slot_of(at: float) -> int:
    return int(at // MARK_SECONDS * MARK_SECONDS)


async def write_navs(session: AsyncSession, readings: Mapping[GolemKey, Sequence[NavReading]]) -> None:
    """Each Golem's readings come oldest first."""
    if not readings:
        return
    columns = (AccountRow.golem_id, AccountRow.id, AccountRow.life, AccountRow.unit, AccountRow.paper)
    accounts: defaultdict[int, list[tuple[int, tuple[Any, ...]]]] = defaultdict(list)
    query = select(*columns).where(AccountRow.golem_id.in_(readings)).order_by(AccountRow.id)
    for golem, number, *kind in await session.execute(query):
        accounts[golem].append((number, tuple(kind)))
    rows = {}
    for key, some in readings.items():
        own = accounts[key]
        for life, unit, paper, mark in some:
            if not own or own[-1][1] != (life, unit, paper):
                if len(own) >= MAX_ACCOUNTS:
                    continue
                session.add(
                    new := AccountRow(golem_id=key, life=life, unit=unit, paper=paper, **_cells(mark))
                )
                await session.flush()
                own.append((new.id, (life, unit, paper)))
            account, start = own[-1][0], slot_of(mark.at)
            rows[account, start] = {"account_id": account, "start": start, **_cells(mark)}
    for chunk in chunks(list(rows.values())):
        await upsert(session, MarkRow, ["account_id", "start"], list(chunk))
    await reopen(session, {key: some[0].mark.at for key, some in readings.items()})


def _cells(mark: Mark) -> dict[str, Any]:
    unrealised = None if mark.unrealised is None else str(mark.unrealised)
    return {"at": mark.at, "nav": str(mark.nav), "unrealised": unrealised, "rough": mark.rough}


async def add_costs(session: AsyncSession, costs: Iterable[tuple[GolemKey, float, Decimal]]) -> None:
    parts: defaultdict[tuple[GolemKey, int], list[Decimal]] = defaultdict(list)
    for key, at, amount in costs:
        parts[key, slot_of(at)].append(amount)
    for places in chunks(list(parts)):
        keys, starts = map(set, zip(*places, strict=True))
        query = select(CostRow.golem_id, CostRow.start, CostRow.amount)
        found = await session.execute(query.where(CostRow.golem_id.in_(keys), CostRow.start.in_(starts)))
        stored = {(key, start): [Decimal(amount)] for key, start, amount in found}
        sums = {place: exact_sum(parts[place] + stored.get(place, [])) for place in places}
        rows = [{"golem_id": key, "start": start, "amount": str(one)} for (key, start), one in sums.items()]
        await upsert(session, CostRow, ["golem_id", "start"], rows)
    # A slot lies within one day, so its last second stands for it.
    await reopen(session, {key: start + MARK_SECONDS - 1 for key, start in sorted(parts, reverse=True)})
