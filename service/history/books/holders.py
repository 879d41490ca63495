"""A Golem as the books see it: its accounts, and in which of them a trade or a payment belongs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.amounts import USD
from golem.books.queries import Mark
from golem.books.sheets import Heading
from golem.state.parts import USDC
from golem.values import Mode
from golem.view import GolemKey
from service.history.books.reopening import revisions_of
from service.history.status_summary import StatusSummary
from service.store.bulk import one_of
from service.store.tables.accounts import GolemRow
from service.store.tables.books import AccountRow, MarkRow, PaymentRow
from service.store.tables.trades import TradeRow


class StoredAccount(NamedTuple):
    heading: Heading
    first: Mark
    last_at: float


def mark_of(at: float, nav: str, unrealised: str | None, rough: bool) -> Mark:
    return Mark(at, Decimal(nav), None if unrealised is None else Decimal(unrealised), rough)


@dataclass(frozen=True)
class Holder:
    key: GolemKey
    summary: StatusSummary
    accounts: Sequence[StoredAccount]  # the oldest first
    began_at: float | None  # its first NAV, trade or payment
    revision: int
    closing: Mark | None = None  # a reading that is not stored
    _fitting: dict[tuple[str, str], list[StoredAccount]] = field(default_factory=dict)

    @property
    def life(self) -> str:
        return self.summary.golem_id or ""

    @property
    def stamp(self) -> str:
        """What its closed days rest on, beside the records of those days."""
        return f"{len(self.accounts)} {self.summary.paper:d} {self.summary.mode is Mode.DEAD:d} {self.life}"

    def has_ended(self, account: StoredAccount) -> bool:
        return account is not self.accounts[-1] or self.summary.mode is Mode.DEAD

    def heading_at(self, at: float) -> Heading | None:
        return _current(self.accounts, at).heading if self.accounts else None

    def place(self, life: str, unit: str, at: float) -> tuple[Heading, bool]:
        """The account for an amount, and whether its NAV was on record by then."""
        life = life or self.life
        if (fitting := self._fitting.get((life, unit))) is None:
            own = [one for one in self.accounts if one.heading.life == life]
            fitting = [one for one in own if one.heading.unit == unit]
            if unit == USD and not fitting:
                # The protocol gives a Golem's NAV as `nav_usdc`, and the results that move it as `pnl_usd`.
                fitting = [one for one in own if one.heading.unit == USDC]
            self._fitting[life, unit] = fitting
        if fitting:
            account = _current(fitting, at)
            return account.heading, at >= account.first.at
        paper = _current(self.accounts, at).heading.paper if self.accounts else self.summary.paper
        return Heading(0, life, unit, paper), False


def _current(accounts: Sequence[StoredAccount], at: float) -> StoredAccount:
    if len(accounts) == 1:
        return accounts[0]
    return next((one for one in reversed(accounts) if one.first.at <= at), accounts[0])


async def holders_of(session: AsyncSession, summaries: Mapping[GolemKey, StatusSummary]) -> list[Holder]:
    # First, so that a change which the other reads may have missed shows as a newer revision.
    revisions = await revisions_of(session, summaries)
    row = AccountRow
    last = select(MarkRow.at).where(MarkRow.account_id == row.id).order_by(MarkRow.start.desc()).limit(1)
    headed = (row.golem_id, row.id, row.life, row.unit, row.paper)
    query = select(*headed, last.scalar_subquery(), row.at, row.nav, row.unrealised, row.rough)
    query = query.where(one_of(row.golem_id, summaries))
    accounts: defaultdict[int, list[StoredAccount]] = defaultdict(list)
    for key, number, life, unit, paper, last_at, at, nav, unrealised, rough in await session.execute(
        query.order_by(row.id)
    ):
        heading = Heading(number, life or summaries[GolemKey(key)].golem_id or "", unit, paper)
        accounts[key].append(StoredAccount(heading, mark_of(at, nav, unrealised, rough), last_at or at))
    firsts = (
        select(func.min(table.at)).where(table.golem_id == GolemRow.id).scalar_subquery()
        for table in (TradeRow, PaymentRow)
    )
    holders = []
    for key, *times in await session.execute(
        select(GolemRow.id, *firsts).where(one_of(GolemRow.id, summaries))
    ):
        known = [at for at in (*times, *(one.first.at for one in accounts[key])) if at is not None]
        holders.append(
            Holder(key, summaries[key], accounts[key], min(known, default=None), revisions.get(key, 0))
        )
    return holders
