"""`payment`: money paid in or out that a Golem does not report, as freqtrade does not. It moves nothing."""

import math
import re
import secrets
from decimal import Decimal
from typing import Any, Literal

from golem.amounts import format_amount, plain_digits
from golem.books.queries import Payment
from golem.roles import Role
from service.accounts import audit
from service.base.errors import BardoError, NotFound, UsageError
from service.history.books.payments import add_payments, payments_of, remove_declared
from service.history.books.reading import counted_holders
from service.verbs.call import Call
from service.verbs.selection import chosen
from service.verbs.times import caller_time

MAX_NOTE_CHARS = 200
MAX_LISTED = 5000
_AMOUNT = re.compile(r"\d{1,18}(\.\d{1,18})?", re.ASCII)


async def add(
    call: Call,
    golem: str,
    way: Literal["in", "out"],
    amount: str,
    /,
    *,
    at: str | None = None,
    note: str = "",
) -> None:
    """Tell the books of money that you paid into a Golem's NAV or took out. It moves no money.

    Parameters
    ----------
    way
        in or out.
    amount
        In the unit of its NAV.
    at
        When its NAV changed, such as 03:12 or 2030-01-31T18:00. Default: now.
    note
        What it was for.
    """
    one = call.core.access.resolve(call.caller, golem, Role.OWNER)
    if not _AMOUNT.fullmatch(amount) or not Decimal(amount):
        raise UsageError("Write the amount in digits, above zero and without a unit, as in 500 or 0.25.")
    if len(note) > MAX_NOTE_CHARS:
        raise UsageError(f"A note has at most {MAX_NOTE_CHARS} characters.")
    times = await caller_time(call)
    if (moment := times.now if at is None else times.moment(at, "--at")) > times.now:
        raise UsageError("--at is still to come. Add a payment once it is made.")
    if call.runtime:
        await call.runtime.pool.flush([one.key])
    holders, _ = await counted_holders(call.core, [one.key], call.caller.user_id, times.now)
    if not holders or (heading := holders[0].heading_at(moment)) is None:
        raise BardoError(f"No NAV of {golem} is on record, so its unit is unknown. Try once it has sent one.")
    signed = Decimal(amount if way == "in" else f"-{amount}")
    payment = Payment(
        f"p-{secrets.token_hex(4)}", moment, signed, heading.unit, heading.life, note, call.caller.name
    )
    async with call.core.database.write() as session:
        await add_payments(session, one.key, [payment])
        audit.record_on(session, call.caller, "payment.add", one, _words(payment))
    text = f"Booked as {payment.id}: {_words(payment)}."
    if call.runtime:
        registry = call.runtime.breakers.registry
        if ids := [it.id for n, it in registry.records.items() if registry.state((n, one.key)).covered]:
            text += (
                f"\nA breaker that is already set ({', '.join(ids)}) does not read the books. "
                "See in `breaker list` that it allows for this; if not, remove it and add it again."
            )
    await call.answer({"payment": _json(golem, payment)}, text)


async def remove(call: Call, golem: str, id: str, /) -> None:
    """Take back a payment that you added.

    Parameters
    ----------
    id
        As `payment list` shows it.
    """
    one = call.core.access.resolve(call.caller, golem, Role.OWNER)
    async with call.core.database.write() as session:
        if (payment := await remove_declared(session, one.key, id)) is None:
            raise NotFound(f"Nobody added a payment {id[:40]} for {golem}. `payment list` shows them.")
        audit.record_on(session, call.caller, "payment.remove", one, _words(payment))
    await call.answer({"removed": _json(golem, payment)}, f"Removed {payment.id}: {_words(payment)}.")


async def show(call: Call, golem: str | None = None, /, *, since: str | None = None) -> None:
    """List the money paid in and out, oldest first.

    Parameters
    ----------
    golem
        Only this one's.
    """
    times, keys = await caller_time(call), [one.key for one in chosen(call, golem)]
    if call.runtime:
        await call.runtime.pool.flush(keys)
    async with call.core.database.read() as session:
        found = await payments_of(session, keys, times.period(since, None)[0] or 0, math.inf)
    named = [(call.core.access.name_for(call.caller, key), one) for key, one in found[-MAX_LISTED:]]
    rows = [
        [
            times.stamp(one.at),
            name,
            one.id,
            format_amount(one.amount, one.unit, signed=True),
            one.author or "itself",
            one.note,
        ]
        for name, one in named
    ]
    text = (
        call.table(["time", "golem", "id", "amount", "told by", "note"], rows, ["amount"])
        if rows
        else "No payment is on record."
    )
    if len(found) > len(named):
        text += f"\nThe last {len(named):,} of {len(found):,}. `report --csv` gives them all."
    await call.answer({"payments": [_json(name, one) for name, one in named], "total": len(found)}, text)


def _words(payment: Payment) -> str:
    way = "in" if payment.amount > 0 else "out"
    return f"{plain_digits(payment.amount.copy_abs())} {payment.unit} paid {way}"


def _json(golem: str, payment: Payment) -> dict[str, Any]:
    fields = {name: getattr(payment, name) for name in ("id", "at", "unit", "note")}
    return {
        "golem": golem,
        **fields,
        "amount": plain_digits(payment.amount),
        "author": payment.author or None,
    }
