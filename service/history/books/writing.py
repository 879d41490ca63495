"""Stores NAVs and the costs of ticks. Golems share each statement."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Final

from sqlalchemy import insert, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.amounts import exact_sum
from golem.books.queries import Mark
from golem.books.record import NavReading
from golem.books.sheets import MARK_SECONDS
from golem.view import GolemKey
from service.history.books.reopening import reopen
from service.store.bulk import among, chunks, fetch_all, upsert
from service.store.tables.books import AccountRow, CostRow, MarkRow

MAX_ACCOUNTS: Final = 1000  # of one Golem; past that its NAV is not kept, and its books say so

_ACCOUNTS: Final = (
    select(AccountRow.golem_id, AccountRow.id, AccountRow.life, AccountRow.unit, AccountRow.paper)
    .where(among(AccountRow.golem_id, "keys"))
    .order_by(AccountRow.id)
)
_COSTS: Final = select(CostRow.golem_id, CostRow.start, CostRow.amount).where(
    among(CostRow.golem_id, "keys"), among(CostRow.start, "starts")
)


def slot_of(at: float) -> int:
    return int(at // MARK_SECONDS * MARK_SECONDS)


async def write_navs(session: AsyncSession, readings: Mapping[GolemKey, Sequence[NavReading]]) -> None:
    """Each Golem's readings come oldest first."""
    if not readings:
        return
    accounts = await _accounts(session, readings)
    opened, marks = [], {}
    for key, some in readings.items():
        kinds = [tuple(kind) for _, *kind in accounts[key]]
        for life, unit, paper, mark in some:
            if kinds[-1:] != [(life, unit, paper)]:
                if len(kinds) >= MAX_ACCOUNTS:
                    continue
                opened.append({"golem_id": key, "life": life, "unit": unit, "paper": paper, **_cells(mark)})
                kinds.append((life, unit, paper))
            marks[key, len(kinds) - 1, slot_of(mark.at)] = mark
    if opened:
        await (await session.connection()).execute(insert(AccountRow), opened)
        accounts = await _accounts(session, readings)
    rows = [
        {"account_id": accounts[key][place][0], "start": start, **_cells(mark)}
        for (key, place, start), mark in marks.items()
    ]
    for chunk in chunks(rows):
        await upsert(session, MarkRow, ["account_id", "start"], list(chunk))
    await reopen(session, {key: some[0].mark.at for key, some in readings.items()})


async def _accounts(session: AsyncSession, keys: Iterable[GolemKey]) -> dict[int, list[list[Any]]]:
    """The id, life, unit and paper of each Golem's accounts, oldest first."""
    accounts: defaultdict[int, list[list[Any]]] = defaultdict(list)
    for key, *account in await fetch_all(session, _ACCOUNTS, keys=set(keys)):
        accounts[key].append(account)
    return accounts


def _cells(mark: Mark) -> dict[str, Any]:
    unrealised = None if mark.unrealised is None else str(mark.unrealised)
    return {"at": mark.at, "nav": str(mark.nav), "unrealised": unrealised, "rough": mark.rough}


async def add_costs(session: AsyncSession, costs: Iterable[tuple[GolemKey, float, Decimal]]) -> None:
    parts: defaultdict[tuple[GolemKey, int], list[Decimal]] = defaultdict(list)
    for key, at, amount in costs:
        parts[key, slot_of(at)].append(amount)
    for places in chunks(list(parts)):
        keys, starts = map(set, zip(*places, strict=True))
        found = await fetch_all(session, _COSTS, keys=keys, starts=starts)
        stored = {(key, start): [Decimal(amount)] for key, start, amount in found}
        sums = {place: exact_sum(parts[place] + stored.get(place, [])) for place in places}
        rows = [{"golem_id": key, "start": start, "amount": str(one)} for (key, start), one in sums.items()]
        await upsert(session, CostRow, ["golem_id", "start"], rows)
    # A slot lies within one day, so its last second stands for it.
    await reopen(session, {key: start + MARK_SECONDS - 1 for key, start in sorted(parts, reverse=True)})
