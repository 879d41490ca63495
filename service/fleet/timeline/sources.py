"""The tables in which happenings are found, and the words for each row."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final, NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, or_

from golem.alerts import Severity, Topic
from golem.history import Log, Notices, Permits
from golem.orders import FollowUp, Halt, Steer
from golem.state import Notice, Permit
from golem.timeline import Happening, HappeningKind, TimelineQuery
from golem.times import format_duration
from golem.view import GolemKey
from service.history.reader import conditions
from service.history.trades.rows import decode_trade
from service.store.bulk import one_of
from service.store.tables.alerts import AlertRow, WindowRow
from service.store.tables.commands import CommandRow
from service.store.tables.history import RecordRow
from service.store.tables.trades import TradeRow

MAX_QUOTED_CHARS: Final = 500

_NOTICES: Final = {
    HappeningKind.DEATH: "death",
    HappeningKind.TRADING: "trading",
    HappeningKind.SHUTDOWN: "shutdown",
    HappeningKind.RESTART: "restart",
    HappeningKind.PHASE: "phase",
}
# Alerts about one registration. Any other is raised for a double too, and so would count twice.
_OF_A_REGISTRATION: Final = (Topic.THRESHOLD, Topic.HALT, Topic.HALTED_TRADE, Topic.TOKEN, "breaker")


class Source(NamedTuple):
    """Where one kind of happening is stored. Its table has a `golem_id`."""

    kind: HappeningKind
    table: Any
    at: Any  # its column
    wanted: Sequence[ColumnElement[bool]]  # all but the period
    describe: Callable[[Any], dict[str, Any]]  # a row's `record_id`, its `text` and any optional field
    until: Any = None  # the column of its end, if it belongs to every period that it touches

    def within(self, since: float, until: float) -> list[ColumnElement[bool]]:
        begun = self.at >= since if self.until is None else or_(self.until.is_(None), self.until >= since)
        return [*self.wanted, begun, self.at <= until]

    def happening(self, row: Any) -> Happening:
        at = getattr(row, self.at.key)
        return Happening(kind=self.kind, golem=GolemKey(row.golem_id), at=at, **self.describe(row))


def sources(
    query: TimelineQuery, counted: Sequence[GolemKey], doubles: Sequence[GolemKey], user_id: int
) -> Iterator[Source]:
    """Every source but trades and gaps. What a Golem itself did is not read again from its `doubles`."""

    def logged(kind: HappeningKind, log: Log[Any], describe: Callable[[Any], dict[str, Any]]) -> Source:
        return Source(kind, RecordRow, RecordRow.at, conditions(counted, log), describe)

    for kind, category in _NOTICES.items():
        yield logged(kind, Notices(category=category), _notice)
    yield logged(HappeningKind.REJECTED, Permits(category="blocked"), _rejection)

    everyone = [*counted, *doubles]
    alerts = (
        one_of(AlertRow.golem_id, everyone),
        or_(one_of(AlertRow.golem_id, counted), one_of(AlertRow.topic, _OF_A_REGISTRATION)),
        or_(AlertRow.user_id.is_(None), AlertRow.user_id == user_id),
        AlertRow.severity > Severity.INFO.value,
    )
    closed = None if query.absence else AlertRow.closed_at
    yield Source(HappeningKind.ALERT, AlertRow, AlertRow.opened_at, alerts, _alert, closed)

    windows = (one_of(WindowRow.golem_id, everyone), WindowRow.ends_at > WindowRow.starts_at)
    yield Source(
        HappeningKind.MAINTENANCE, WindowRow, WindowRow.starts_at, windows, _window, WindowRow.ends_at
    )

    orders = [one_of(CommandRow.golem_id, everyone), CommandRow.shown.expression]
    if query.absence:
        orders.append(CommandRow.user_id != user_id)
    is_halt = CommandRow.kind == Halt.kind
    yield Source(HappeningKind.HALT, CommandRow, CommandRow.at, [*orders, is_halt], _order)
    yield Source(
        HappeningKind.ORDER, CommandRow, CommandRow.at, [*orders, CommandRow.kind != Halt.kind], _order
    )


def trade_source(keys: Sequence[GolemKey]) -> Source:
    return Source(HappeningKind.TRADE, TradeRow, TradeRow.at, [one_of(TradeRow.golem_id, keys)], _trade)


def _notice(row: RecordRow) -> dict[str, Any]:
    return {"record_id": row.id, "text": msgspec.json.decode(row.body, type=Notice).text}


def _rejection(row: RecordRow) -> dict[str, Any]:
    permit = msgspec.json.decode(row.body, type=Permit)
    text = f"{permit.action_kind or 'permit'}: {permit.reason or 'no reason given'}"
    return {"record_id": row.id, "text": text}


def _trade(row: TradeRow) -> dict[str, Any]:
    trade = decode_trade(row.body)
    reason = f": {trade.reason[:MAX_QUOTED_CHARS]}" if trade.reason and trade.fill_id else ""
    text = replace(trade, pnl=None).summary + reason
    return {"record_id": row.id, "text": text, "gain": trade.pnl, "unit": trade.unit}


def _alert(row: AlertRow) -> dict[str, Any]:
    parts = (
        f"{Severity(row.severity).label}: {row.text}",
        row.detail[:MAX_QUOTED_CHARS],
        row.acknowledged_by and f"acknowledged by {row.acknowledged_by}",
        row.note and f"“{row.note}”",
        "still open"
        if row.closed_at is None
        else f"closed after {format_duration(row.closed_at - row.opened_at)}",
    )
    return {
        "record_id": f"a-{row.incident or row.id}",
        "text": "; ".join(filter(None, parts)),
        "until": row.closed_at,
        "ongoing": row.closed_at is None,
    }


def _window(row: WindowRow) -> dict[str, Any]:
    parts = (
        f"{row.author}: maintenance for {format_duration(row.ends_at - row.starts_at)}",
        row.note and f"“{row.note}”",
        row.ended_by and f"ended by {row.ended_by}",
    )
    text = "; ".join(filter(None, parts))
    return {"record_id": str(row.id), "text": text, "until": row.ends_at, "by": row.author}


def _order(row: CommandRow) -> dict[str, Any]:
    said = row.text[:MAX_QUOTED_CHARS]
    if row.kind in (Steer.kind, FollowUp.kind):
        said = f"“{said}”"
    fate = row.outcome
    if row.lapsed or row.confirmed is not None:
        fate = "lapsed" if row.lapsed else "confirmed" if row.confirmed else f"{row.outcome}, unconfirmed"
    return {"record_id": f"r-{row.id}", "text": f"{row.author} ({fate}): {said}", "by": row.author}
