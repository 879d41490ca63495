"""`timeline`: what happened to some Golems in a period, in order, and what it came to for each."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from golem.amounts import exact, format_amount, plain_digits
from golem.history import DAY
from golem.ledger.export import tally_fields
from golem.state.kinds import Money
from golem.timeline import (
    MAX_LISTED,
    MAX_OF_A_KIND,
    GolemPeriod,
    Happening,
    HappeningKind,
    Timeline,
    TimelineQuery,
)
from golem.times import format_duration
from golem.view import GolemKey
from service.base.errors import UsageError, did_you_mean
from service.fleet.timeline import read_timeline
from service.verbs.call import Call
from service.verbs.selection import chosen_many
from service.verbs.times import CallerTime, caller_time

_KINDS = {kind.code: kind for kind in HappeningKind}
_SUMMARY = ("golem", "nav", "change", "trades", "realised", "outages", "alerts")


async def timeline(
    call: Call,
    *golem: str,
    all: bool = False,
    tag: str | None = None,
    since: str | None = None,
    until: str | None = None,
    type: str | None = None,
    last: int = MAX_OF_A_KIND,
) -> None:
    """Show alerts, orders, halts, restarts, gaps and trades, oldest first, each with the NAV at the time.

    A line for each Golem follows. The period is the last 24 hours, or the 24 before --until.

    Parameters
    ----------
    golem
        Only these.
    all
        Every Golem that you may see, which is the default.
    until
        To when, written the same way. A date takes in its whole day.
    type
        Only these kinds, set apart by commas, such as alert,halt,order.
    last
        How many of each kind to list, the latest. The counts cover them all. Default: 200.
    """
    if not 1 <= last <= MAX_LISTED:
        raise UsageError(f"--last takes a number from 1 to {MAX_LISTED}.")
    times = await caller_time(call)
    start, end = times.period(since, until)
    if start is None:
        start = min(times.now if end is None else end, times.now) - DAY
    if start > times.now:
        raise UsageError("--since is in the future. Give a time that has passed, such as 8h.")
    keys = tuple(one.key for one in chosen_many(call, golem, tag, all))
    query = TimelineQuery(since=start, until=end, golems=keys, kinds=_kinds(type), limit=last)
    pool = call.runtime.pool if call.runtime else None
    if pool:
        await pool.settle_trades(keys)
    found = await read_timeline(call.core, pool, call.caller, query)
    printer = _Printer(call, times, found, query.kinds)
    await call.answer(printer.json() if call.json else {}, "" if call.json else printer.text())


def _kinds(text: str | None) -> frozenset[HappeningKind]:
    names = _KINDS if text is None else [name.strip().lower() for name in text.split(",")]
    for name in names:
        if name not in _KINDS:
            hint = did_you_mean(name, _KINDS) or f" The kinds are {', '.join(_KINDS)}."
            raise UsageError(f"--type: '{name[:40]}' is no kind of happening.{hint}")
    return frozenset(_KINDS[name] for name in names)


def _digits(amount: Decimal | float | None) -> str | None:
    return None if amount is None else plain_digits(exact(amount))


class _Printer:
    def __init__(
        self, call: Call, times: CallerTime, found: Timeline, kinds: frozenset[HappeningKind]
    ) -> None:
        self._call, self._times, self._found, self._kinds = call, times, found, kinds
        self._periods = {key: one for one in found.golems for key in (one.golem, *one.doubles)}
        access = call.core.access
        self._golems = {key: access.check(call.caller, key) for key in self._periods}
        self._names = {key: access.name_for(call.caller, key) for key in self._periods}

    def json(self) -> dict[str, Any]:
        found = self._found
        return {
            "since": found.since,
            "until": found.until,
            "happenings": [self._happening_json(one) for one in reversed(found.happenings)],
            "unlisted": found.unlisted,
            "golems": [self._period_json(one) for one in found.golems],
            "notes": found.notes,
        }

    def _who(self, key: GolemKey) -> dict[str, Any]:
        golem, paper = self._golems[key], self._periods[key].money is Money.PAPER
        return {"golem": golem.name, "owner": golem.owner, "simulated": golem.simulated, "paper": paper}

    def _happening_json(self, one: Happening) -> dict[str, Any]:
        return self._who(one.golem) | {
            "type": one.kind.code,
            "id": one.record_id or None,
            "at": one.at,
            "until": one.until,
            "ongoing": one.ongoing,
            "text": one.text,
            "by": one.by or None,
            "pnl": _digits(one.gain),
            "unit": one.unit or None,
            "nav": _digits(one.nav and round(one.nav, 8)),
            "nav_unit": self._periods[one.golem].unit or None,
        }

    def _period_json(self, one: GolemPeriod) -> dict[str, Any]:
        return self._who(one.golem) | {
            "doubles": [self._names[key] for key in one.doubles],
            "unit": one.unit or None,
            "nav_open": _digits(one.nav_open),
            "nav_open_at": one.nav_open_at,
            "nav_close": _digits(one.nav_close),
            "nav_close_at": one.nav_close_at,
            "nav_change": _digits(one.nav_change),
            "counts": {kind.code: one.counts.get(kind, 0) for kind in HappeningKind if kind in self._kinds},
            "outage_seconds": round(one.outage_seconds, 1) if HappeningKind.GAP in self._kinds else None,
            "sums": [tally_fields(unit, tally) for unit, tally in one.tallies.items()],
        }

    def text(self) -> str:
        found, stamp = self._found, self._times.stamp
        if not found.golems:
            return "You have no Golems yet. Add one with `golem add NAME URL`."
        rows = [self._row(one) for one in reversed(found.happenings)]
        header = ("time", "golem", "what", "mean nav", "detail")
        listed = self._call.table(header, rows, header[3:4], header[3:4]) if rows else "Nothing is on record."
        period = f"From {stamp(found.since)} to {stamp(found.until)}"
        return "\n".join([listed, "", period, self._summaries(), *self._notes()])

    def _name(self, key: GolemKey) -> str:
        money = self._periods[key].money
        return f"{self._names[key]} ({money.short})" if money.short else self._names[key]

    def _row(self, one: Happening) -> Sequence[str | None]:
        gain = "" if one.gain is None else f" ({format_amount(one.gain, one.unit, signed=True)})"
        nav = None if one.nav is None else format_amount(one.nav, self._periods[one.golem].unit)
        return self._times.stamp(one.at), self._name(one.golem), one.kind.code, nav, one.text + gain

    def _summaries(self) -> str:
        needs = {"trades": "trade", "realised": "trade", "outages": "gap", "alerts": "alert"}
        header = [title for title in _SUMMARY if title not in needs or _KINDS[needs[title]] in self._kinds]
        cells = (dict(zip(_SUMMARY, self._summary(one), strict=True)) for one in self._found.golems)
        return self._call.table(header, [[row[title] for title in header] for row in cells], _SUMMARY[1:])

    def _summary(self, one: GolemPeriod) -> Sequence[str | None]:
        change, gaps = one.nav_change, one.counts.get(HappeningKind.GAP, 0)
        results = [
            format_amount(tally.realised, unit, signed=True)
            for unit, tally in one.tallies.items()
            if tally.realised is not None
        ]
        return (
            self._name(one.golem),
            None if one.nav_close is None else format_amount(one.nav_close, one.unit),
            None if change is None else format_amount(change, one.unit, signed=True),
            f"{one.counts.get(HappeningKind.TRADE, 0):,}",
            ", ".join(results) or None,
            f"{gaps:,}, {format_duration(one.outage_seconds)}" if gaps else "0",
            f"{one.counts.get(HappeningKind.ALERT, 0):,}",
        )

    def _notes(self) -> list[str]:
        found, notes = self._found, []
        for one in found.golems:
            name = self._names[one.golem]
            notes += [
                f"{self._names[key]} is the same Golem as {name}, and counts once." for key in one.doubles
            ]
            if found.opens_late(one):
                notes.append(
                    f"{name}: its change counts from its first NAV, {self._times.stamp(one.nav_open_at)}."
                )
            if found.closes_early(one):
                notes.append(f"{name}: its last NAV is from {self._times.stamp(one.nav_close_at)}.")
            if one.earlier_trades:
                notes.append(f"{name}: trades of an earlier life, in no sum: {one.earlier_trades:,}.")
            if unstated := sum(tally.unstated for tally in one.tallies.values()):
                notes.append(f"{name}: closing trades that state no result: {unstated:,}.")
        for kind, count in found.counts.items():
            if (listed := sum(one.kind is kind for one in found.happenings)) < count:
                notes.append(f"The last {listed:,} of {count:,} {kind}s are listed. --last gives more.")
        return notes + [f"{note.capitalize()}." for note in found.notes]
