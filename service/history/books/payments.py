"""Money paid in and out, as Golems report it and as their owners declare it."""

from collections.abc import Collection, Sequence

import msgspec
from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.books.queries import Payment
from golem.view import GolemKey
from service.history.books.reopening import reopen
from service.store.bulk import chunks, one_of, upsert
from service.store.tables.books import PaymentRow

_decode = msgspec.json.Decoder(Payment).decode


async def payments_of(
    session: AsyncSession, keys: Collection[GolemKey], since: float, until: float
) -> list[tuple[GolemKey, Payment]]:
    """Those from `since` up to, but not including, `until`, oldest first."""
    query = select(PaymentRow.golem_id, PaymentRow.body).where(
        one_of(PaymentRow.golem_id, keys), PaymentRow.at >= since, PaymentRow.at < until
    )
    rows = await session.execute(query.order_by(PaymentRow.at))
    return [(GolemKey(key), _decode(body)) for key, body in rows]


async def add_payments(session: AsyncSession, key: GolemKey, payments: Sequence[Payment]) -> None:
    """Store those that are new. One that is sent again changes nothing."""
    for some in chunks(payments):
        stored = select(PaymentRow.life, PaymentRow.id).where(
            PaymentRow.golem_id == key, one_of(PaymentRow.id, {one.id for one in some})
        )
        known = {(life, name) for life, name in await session.execute(stored)}
        new = {(one.life, one.id): one for one in reversed(some) if (one.life, one.id) not in known}.values()
        rows = [
            {"golem_id": key, "life": one.life, "id": one.id, "at": one.at, "body": _encode(one)}
            for one in new
        ]
        await upsert(session, PaymentRow, ["golem_id", "life", "id"], rows)
        await reopen(session, {key: min(one.at for one in new)} if new else {})


async def remove_declared(session: AsyncSession, key: GolemKey, payment_id: str) -> Payment | None:
    """Remove a payment that a person declared, and return it. The Golem's own stay."""
    wanted = (PaymentRow.golem_id == key, PaymentRow.id == payment_id)
    stored = map(_decode, await session.scalars(select(PaymentRow.body).where(*wanted)))
    if found := next((one for one in stored if one.author), None):
        await session.execute(delete(PaymentRow).where(*wanted, PaymentRow.life == found.life))
        await reopen(session, {key: found.at})
    return found


def _encode(payment: Payment) -> str:
    return msgspec.json.encode(payment).decode()
