"""What each user may spend in a UTC day, and what they did. Own and shared providers count apart.

The most that a call can cost is booked before it is made and corrected after, so calls made at once, by any
process, can't overdraw a purse, and a crash errs towards spent.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Final, NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from service.accounts import audit
from service.accounts.caller import Caller, User
from service.accounts.core import Core
from service.accounts.users import require_admin
from service.base.errors import UsageError
from service.hermes.gateway.provider_kinds import FREE, Provider
from service.hermes.gateway.providers import choice_of
from service.hermes.gateway.requests import OverBudget
from service.store.tables.accounts import UserRow
from service.store.tables.models import ModelChoiceRow, SpendingRow

KEPT_DAYS: Final = 400
MAX_BUDGET_USD: Final = 100_000.0
NANO: Final = 10**9


class Charge(NamedTuple):
    """What a call adds to a day's spending. Its fields are named as the columns."""

    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    nano_usd: int = 0


class ModelBudget(NamedTuple):
    shared: bool
    budget_usd: float
    spent_usd: float
    budget_tokens: int
    spent_tokens: int


def charge_for(input_tokens: int, cached_tokens: int, output_tokens: int, usd: float) -> Charge:
    return Charge(1, input_tokens, cached_tokens, output_tokens, round(usd * NANO))


def day_of(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d}"


async def reserve(core: Core, user_id: int, provider: Provider, most: Charge, now: float) -> None:
    async with core.database.write() as session:
        await _lock(session, user_id)
        purse = await _budget_of(core, session, user_id, provider.shared, now)
        left = round((purse.budget_usd - purse.spent_usd) * NANO)
        if provider.price != FREE and max(most.nano_usd, 1) > left:
            fix = "an admin can raise it with `model budget --shared`"
            raise OverBudget(
                f"it could pass your budget of ${purse.budget_usd:g} a day "
                f"(${purse.spent_usd:.4f} is spent), which starts anew at 00:00 UTC; "
                f"{fix if provider.shared else 'raise it with `model budget`'}"
            )
        if purse.spent_tokens + most.input_tokens + most.output_tokens > purse.budget_tokens:
            raise OverBudget(
                f"it could pass your {purse.budget_tokens:,} tokens a day, which start anew at 00:00 UTC; "
                "an admin can raise model_budget_tokens"
            )
        await _add(session, user_id, provider, most, now)


async def settle(
    core: Core, user_id: int, provider: Provider, most: Charge, real: Charge, then: float
) -> None:
    """Replace a reservation with the real charge, on the day when it was made, `then`."""
    async with core.database.write() as session:
        if await _lock(session, user_id):
            await _add(
                session, user_id, provider, Charge(*(a - b for a, b in zip(real, most, strict=True))), then
            )


async def budgets_of(core: Core, user_id: int, now: float) -> list[ModelBudget]:
    async with core.database.read() as session:
        return [await _budget_of(core, session, user_id, shared, now) for shared in (False, True)]


async def spending(core: Core, user_id: int | None, since: float) -> Sequence[SpendingRow]:
    """Return a user's spending, or with no user everybody's on the shared providers."""
    whose = SpendingRow.shared if user_id is None else SpendingRow.user_id == user_id
    query = select(SpendingRow).where(whose, SpendingRow.day >= day_of(since), SpendingRow.calls > 0)
    async with core.database.read() as session:
        order = (SpendingRow.day, SpendingRow.user_id, SpendingRow.provider)
        return (await session.scalars(query.order_by(*order))).all()


async def set_budget(
    core: Core, caller: Caller | None, user: User, usd: float | None, *, shared: bool
) -> None:
    """Set a user's budget. None follows the server's setting again."""
    if caller and caller.user_id == user.id and not shared:
        core.access.require_full_key(caller)
    else:
        require_admin(core, caller)
    if usd is not None and not 0 <= usd <= MAX_BUDGET_USD:
        raise UsageError(f"A budget is 0 to {MAX_BUDGET_USD:,.0f} dollars a day.")
    async with core.database.write() as session:
        setattr(await choice_of(session, user.id), "shared_budget" if shared else "own_budget", usd)
        detail = f"{'shared' if shared else 'own'} providers, {'default' if usd is None else f'${usd:g}'}"
        audit.record(session, caller, "model.budget", user.name, detail, user_id=user.id)


async def _lock(session: AsyncSession, user_id: int) -> bool:
    """Lock a user's spending against other hosts until we commit. Return False if the user is gone."""
    return bool(
        await session.scalar(select(UserRow.id).where(UserRow.id == user_id).with_for_update(key_share=True))
    )


async def _budget_of(
    core: Core, session: AsyncSession, user_id: int, shared: bool, now: float
) -> ModelBudget:
    choice = await session.get(ModelChoiceRow, user_id)
    chosen = (choice.shared_budget if shared else choice.own_budget) if choice else None
    today = select(SpendingRow).filter_by(user_id=user_id, day=day_of(now), shared=shared)
    rows = (await session.scalars(today)).all()
    return ModelBudget(
        shared,
        core.settings.model_budget_usd if chosen is None else chosen,
        sum(row.nano_usd for row in rows) / NANO,
        core.settings.model_budget_tokens,
        sum(row.input_tokens + row.output_tokens for row in rows),
    )


async def _add(session: AsyncSession, user_id: int, provider: Provider, charge: Charge, now: float) -> None:
    place = {"user_id": user_id, "day": day_of(now), "shared": provider.shared, "provider": provider.name}
    if row := await session.get(SpendingRow, place):
        for column, amount in charge._asdict().items():
            setattr(row, column, getattr(row, column) + amount)
    else:
        old = SpendingRow.day < day_of(now - KEPT_DAYS * 86400)
        await session.execute(delete(SpendingRow).where(SpendingRow.user_id == user_id, old))
        session.add(SpendingRow(**place, unpriced=0, **charge._asdict()))
