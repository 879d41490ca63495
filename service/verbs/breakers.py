"""breaker add, list, reset, remove"""

import time
from decimal import Decimal
from typing import Any

from app import words
from golem.amounts import plain_digits, unit_name
from golem.breakers import AddBreaker, Breaker, BreakerStatus, Distance, Limit, Measure, Preview, parse_amount
from service.base.errors import UsageError
from service.breakers.listing import breakers_of, listed
from service.breakers.registry import BreakerRegistry
from service.breakers.requests import BreakerRequests
from service.verbs.call import Call
from service.verbs.times import caller_time

MAX_SHOWN = 12  # of a new breaker's Golems
FORM = "End with nav AMOUNT, loss AMOUNT or drawdown PERCENT, as in `breaker add quill loss 500`."


async def add(
    call: Call,
    *golems_and_limit: str,
    all: bool = False,
    tag: str | None = None,
    together: bool = False,
    unit: str | None = None,
    zone: str | None = None,
    dry_run: bool = False,
) -> None:
    """Halt a Golem, in your name, as soon as its NAV, its day's loss or its drawdown passes a limit.

    It trips once, pages, and stays tripped until `breaker reset`. One that is past its limit already trips
    at once. It never trips on an old figure, or on money that it can see was withdrawn.

    Parameters
    ----------
    golems_and_limit
        The Golems, unless --tag or --all chooses them. Then nav AMOUNT, loss AMOUNT (since the day began,
        open positions included) or drawdown PERCENT (from the highest NAV from now on).
    all
        Every Golem that you may halt, also those that come later.
    tag
        Those with this tag, also those that get it later.
    together
        Hold the limit against their sum, and halt them all. Default: against each.
    unit
        The unit of the amount. Default: the one in which they all count.
    zone
        The time zone in which the day begins. Default: yours.
    dry_run
        Show the distance to the limit and the record, and set nothing.
    """
    names, limit = golems_and_limit[:-2], _limit(golems_and_limit[-2:], unit)
    if bool(names) + all + (tag is not None) != 1:
        raise UsageError("Name the Golems to guard, or say --all or --tag: one of the three.")
    clock = await caller_time(call, zone)
    keys = tuple(call.core.access.resolve(call.caller, name).key for name in names)
    order = AddBreaker(limit=limit, golems=keys, tag=tag, together=together, zone=str(clock.zone))
    requests = await _requests(call)
    if dry_run:
        preview, breaker, head = await requests.preview(call.caller, order), None, "Nothing is set."
    else:
        record, is_new, preview = await requests.add(call.caller, order)
        breaker = next(one for one in breakers_of(requests.registry, call.caller) if one.id == record.id)
        head = f"{record.id} is set." if is_new else f"{record.id} was set already."
    tried = preview.backtest
    data = {
        "breaker": breaker and _breaker(breaker),
        "distances": [_distance(one) for one in preview.distances],
        "record": {
            "trips": tried.trips,
            "since": tried.since,
            "last_at": tried.last_at,
            "untried": tried.untried,
        },
    }
    await call.answer(data, "\n".join((f"{head} {preview.effect}", *_lines(preview, clock.now))))


async def show(call: Call, golem: str | None = None, /) -> None:
    """List your breakers, and other people's on your Golems, with the distance to each limit."""
    key = call.core.access.resolve(call.caller, golem).key if golem else None
    breakers = breakers_of((await _requests(call)).registry, call.caller)
    rows: list[list[object]] = []
    shown, now = [], time.time()
    for breaker in breakers:
        distances = [one for one in breaker.distances if key is None or key in one.golems]
        if distances or key is None:
            shown.append(_breaker(breaker) | {"distances": [_distance(one) for one in distances]})
        start = [
            breaker.id,
            breaker.author,
            breaker.scope + (", summed" if breaker.together else ""),
            breaker.limit,
        ]
        for one in distances:
            age = None if one.at is None else words.duration(now - one.at, parts=1)
            rows.append([*start, _named(one), one.status, age, one.summary])
        if not distances and key is None:
            rows.append([*start, None, None, None, "it covers no Golem now"])
    header = ["id", "by", "on", "halts at", "golem", "state", "age", "now"]
    none = "There are no breakers. Set one: breaker add GOLEM loss AMOUNT"
    await call.answer({"breakers": shown}, call.table(header, rows, ["age"], ["on", "by"]) if rows else none)


async def reset(call: Call, id: str, /) -> None:
    """Arm a tripped breaker again. It then counts a loss or a drawdown from now. No Golem is resumed.

    Parameters
    ----------
    id
        The breaker's id, such as b-1.
    """
    requests = await _requests(call)
    said = await requests.reset(call.caller, id)
    breaker = next((one for one in breakers_of(requests.registry, call.caller) if one.id == id), None)
    await call.answer({"breaker": breaker and _breaker(breaker)}, said)


async def remove(call: Call, id: str, /) -> None:
    """Remove a breaker. A halt that it sent stands until `resume`.

    Parameters
    ----------
    id
        The breaker's id, such as b-1.
    """
    await call.answer({"removed": id}, await (await _requests(call)).remove(call.caller, id))


async def _requests(call: Call) -> BreakerRequests:
    if call.runtime:
        return call.runtime.breakers.requests
    return BreakerRequests(await BreakerRegistry.load(call.core), None)


def _limit(last_words: tuple[str, ...], unit: str | None) -> Limit:
    if len(last_words) != 2 or last_words[0] not in list(Measure):
        raise UsageError(FORM)
    measure, text = Measure(last_words[0]), last_words[1]
    if (amount := parse_amount(text.removesuffix("%") if measure is Measure.DRAWDOWN else text)) is None:
        share = " For a share of the NAV, use drawdown." if text.endswith("%") else ""
        raise UsageError(f"'{text[:40]}' is not a number such as 500 or 0.02.{share}")
    return Limit(measure, amount, unit_name(unit or "") or None)


def _lines(preview: Preview, now: float) -> list[str]:
    shown = preview.distances[:MAX_SHOWN]
    lines = [f"  {_named(one)}: {one.summary}" for one in shown]
    if more := len(preview.distances) - len(shown):
        lines.append(f"  and {more:,} more, which `breaker list` shows")
    return [*lines, preview.backtest.summary(now), *preview.warnings]


def _named(distance: Distance) -> str:
    return distance.money.after(listed(list(distance.names)))


def _digits(amount: Decimal | None) -> str | None:
    return None if amount is None else plain_digits(amount)


def _breaker(breaker: Breaker) -> dict[str, Any]:
    return {
        "id": breaker.id,
        "author": breaker.author,
        "scope": breaker.scope,
        "together": breaker.together,
        "measure": breaker.limit.measure,
        "limit": plain_digits(breaker.limit.amount),
        "unit": breaker.limit.unit,
        "zone": breaker.zone,
        "status": breaker.status,
        "created_at": breaker.created_at,
    }


def _distance(distance: Distance) -> dict[str, Any]:
    is_armed = distance.status is BreakerStatus.ARMED
    return {
        "golems": distance.names,
        "money": distance.money,
        "status": distance.status,
        "figure": _digits(distance.figure),
        "room": _digits(distance.room if is_armed else None),
        "at": distance.at,
        "note": distance.note or None,
    }
