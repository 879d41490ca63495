"""Sets, resets and removes breakers, and shows what a new one would do. Each change is audited."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Final

import msgspec
from msgspec.structs import replace
from sqlalchemy import delete
from sqlalchemy.ext.asyncio import AsyncSession

from golem.breakers import AddBreaker, BreakerRequest, Measure, Preview, RemoveBreaker, ResetBreaker
from golem.orders import Halt
from golem.state.kinds import Money
from golem.values import Mode
from golem.view import GolemKey, GolemView, Link, LinkStatus
from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.base.errors import BardoError, Forbidden, NotFound, UsageError
from service.breakers import listing, on_record
from service.breakers.judging import judged, may_halt
from service.breakers.readings import shows_transfers
from service.breakers.records import SUM, BreakerRecord, BreakerState, Place
from service.breakers.registry import BREAKERS, BreakerRegistry, write_states
from service.history.stored import stored_state
from service.store.tables.breakers import BreakerRow

if TYPE_CHECKING:  # a local verb has no pool, and should not wait for its libraries
    from service.pool.pool import Pool

MAX_BREAKERS: Final = 100  # of one user


class BreakerRequests:
    """Without a pool, as on the server's own command line, it reads each Golem's stored state."""

    def __init__(self, registry: BreakerRegistry, pool: "Pool | None") -> None:
        self.registry, self._pool = registry, pool
        self._core, self._access = registry.core, registry.core.access

    async def handle(self, caller: Caller, request: BreakerRequest) -> str:
        """Do what the app asks, and return what to tell the user."""
        match request:
            case ResetBreaker(breaker_id):
                return await self.reset(caller, breaker_id)
            case RemoveBreaker(breaker_id):
                return await self.remove(caller, breaker_id)
        record, _, preview = await self.add(caller, request)
        return f"{record.id} is set. {preview.effect} {preview.distances[0].summary}."

    async def preview(self, caller: Caller, order: AddBreaker) -> Preview:
        return (await self._draft(caller, order))[2]

    async def add(self, caller: Caller, order: AddBreaker) -> tuple[BreakerRecord, bool, Preview]:
        """Set a breaker, and return whether it is new. Setting the same one again changes nothing."""
        record, states, preview = await self._draft(caller, order)
        own = [one for one in self.registry.records.values() if one.user_id == caller.user_id]
        if same := next((one for one in own if (one.order, one.money) == (record.order, record.money)), None):
            shown = next(one for one in listing.breakers_of(self.registry, caller) if one.id == same.id)
            return same, False, replace(preview, distances=shown.distances or preview.distances)
        if len(own) >= MAX_BREAKERS:
            raise BardoError(f"You have {MAX_BREAKERS} breakers. Remove one, or set one on a tag.")
        row = BreakerRow(
            user_id=caller.user_id,
            author=caller.name,
            created_at=record.created_at,
            request=msgspec.json.encode(record.order).decode(),
            money=record.money,
        )
        async with self._core.changes.writing(BREAKERS) as session:
            session.add(row)
            await session.flush()
            record = replace(record, number=row.id)
            await write_states(session, {(row.id, key): state for key, state in states.items()})
            self._audit(session, caller, "breaker.add", record, states)
        return record, True, preview

    async def reset(self, caller: Caller, breaker_id: str) -> str:
        """Arm a breaker again wherever it is tripped or disarmed. No Golem is resumed."""
        record, now = self._find(caller, breaker_id), time.time()
        fresh: dict[Place, BreakerState] = {}
        golems: list[GolemKey] = []
        refusals: list[BardoError] = []
        for place, state, keys in listing.places_of(self.registry, record, caller, now):
            if not (state.trip or state.disarming):
                continue
            if refusal := self._refusal(caller, record, state, keys):
                refusals.append(refusal)
                continue
            golems += keys
            fresh[record.number, place] = state.next_generation(
                trip=None, disarming=None, reset_by=caller.name, gauge=state.gauge.rearmed(now)
            )
        if not fresh:
            raise (
                refusals[0] if refusals else BardoError(f"{record.id} is not tripped, so it needs no reset.")
            )
        async with self._core.changes.writing(BREAKERS) as session:
            await write_states(session, fresh)
            self._audit(session, caller, "breaker.reset", record, golems)
        names = listing.listed([self._access.name_for(caller, key) for key in golems])
        anew = (
            "" if record.limit.measure is Measure.NAV else f", and counts the {record.limit.measure} from now"
        )
        said = f"{record.id} is armed again on {names}{anew}. A halt stands until `resume`."
        return " ".join((said, *map(str, refusals[: listing.MAX_NAMED])))

    async def remove(self, caller: Caller, breaker_id: str) -> str:
        record = self._find(caller, breaker_id)
        if not listing.may_remove(self.registry, caller, record):
            raise Forbidden(
                f"Only {record.author}, or the owner of all its Golems, may remove {record.id}, "
                "with a key that may halt."
            )
        states = self.registry.states[record.number]
        async with self._core.changes.writing(BREAKERS) as session:
            await session.execute(delete(BreakerRow).where(BreakerRow.id == record.number))
            self._audit(session, caller, "breaker.remove", record, states)
        tripped = any(state.trip for state in states.values())
        return f"{record.id} is removed." + (" Its halt stands until `resume`." if tripped else "")

    def _find(self, caller: Caller, breaker_id: str) -> BreakerRecord:
        if not any(one.id == breaker_id for one in listing.breakers_of(self.registry, caller)):
            raise NotFound(f"There is no breaker {breaker_id[:40]}. `breaker list` shows yours, as in b-1.")
        return self.registry.records[int(breaker_id.removeprefix("b-"))]

    def _refusal(
        self, caller: Caller, record: BreakerRecord, state: BreakerState, keys: Sequence[GolemKey]
    ) -> BardoError | None:
        names = listing.listed([self._access.name_for(caller, key) for key in keys])
        if not listing.may_reset(self._access, caller, record, keys):
            return Forbidden(f"Resetting it on {names} needs the responder role, and a key that allows it.")
        if state.disarming and not may_halt(self._access, record, keys[0]):
            return Forbidden(f"It stays disarmed: {state.disarming.reason}. Set a breaker in your own name.")
        limit = record.limit
        if limit.measure is Measure.NAV and state.trip and state.gauge.is_past(limit):
            return BardoError(
                f"It stays tripped on {names}: NAV is still {limit.show(state.gauge.figure(limit.measure))}, "
                f"so it would trip at once. Remove {record.id}, and set a lower limit."
            )
        return None

    def _audit(
        self,
        session: AsyncSession,
        caller: Caller,
        action: str,
        record: BreakerRecord,
        keys: Collection[GolemKey],
    ) -> None:
        """Write a row for each Golem, which its owner reads."""
        what = f"on a sum's {record.limit.measure.label}" if record.order.together else record.limit
        golems = [golem for key in keys if (golem := self._access.golems.get(key))]
        for golem in golems:
            detail = f"{record.id}: {what}"
            audit.record(
                session, caller, action, golem.full_name, detail, user_id=golem.owner_id, golem_id=golem.key
            )
        if not golems:
            audit.record(session, caller, action, record.id, str(what), user_id=caller.user_id)

    async def _draft(
        self, caller: Caller, order: AddBreaker
    ) -> tuple[BreakerRecord, dict[GolemKey, BreakerState], Preview]:
        """Check a request, and return its breaker with no number yet, its first states and its preview."""
        if problem := order.limit.problem():
            raise UsageError(problem)
        golems = self._chosen(caller, order)
        views, now = await self._views([golem.key for golem in golems]), time.time()
        keys = tuple(views)
        order, money = _settled(replace(order, golems=keys if order.golems else ()), golems, views)
        record = BreakerRecord(
            number=0, user_id=caller.user_id, author=caller.name, created_at=now, order=order, money=money
        )
        groups = {SUM: golems} if order.together else {golem.key: [golem] for golem in golems}
        is_loss = order.limit.measure is Measure.LOSS
        gains = await on_record.gains_today(self._core, record, keys, now) if is_loss else {}
        states, distances = dict.fromkeys(keys, BreakerState(version=1, covered=True)), []
        for place, group in groups.items():
            state = judged(states.get(place, BreakerState(version=1)), record, group, views.__getitem__, now)
            states[place] = state = replace(state, gauge=state.gauge.with_gains(gains))
            distances.append(
                listing.distance_of(record, state, [g.key for g in group], self._access, caller, now)
            )
        distances.sort(key=lambda one: (one.share is None, one.share or 0.0))
        accounts = {key: one for state in states.values() for key, one in state.gauge.accounts.items()}
        preview = Preview(
            order,
            listing.scope_of(record, self._access, caller),
            tuple(distances),
            await on_record.backtest(self._core, record, [one.golems for one in distances], now),
            tuple(
                self._access.name_for(caller, key)
                for key, account in accounts.items()
                if not shows_transfers(account.reading)
            ),
        )
        return record, states, preview

    def _chosen(self, caller: Caller, order: AddBreaker) -> list[RegisteredGolem]:
        access = self._access
        if order.golems:
            return [access.check(caller, key, Halt.role) for key in sorted(set(order.golems))]
        chosen = [one for one in access.roster(caller) if order.tag in (None, *one.tags)]
        if not (allowed := [access.golems[one.key] for one in chosen if one.role >= Halt.role]):
            tagged = f" with the tag {order.tag[:40]}" if order.tag is not None else ""
            raise NotFound(f"There is no Golem{tagged} that you may halt. `golem list` shows tags and roles.")
        return allowed

    async def _views(self, keys: Sequence[GolemKey]) -> dict[GolemKey, GolemView]:
        if self._pool is None:
            return {key: await _stored_view(self._core, key) for key in keys}
        await self._pool.wait_until_known(keys)
        await self._pool.flush(keys)  # for the books
        if any(self._pool.view(key) is None for key in keys):
            raise NotFound("That Golem was not found.")
        return {key: view for key in keys if (view := self._pool.view(key))}


async def _stored_view(core: Core, key: GolemKey) -> GolemView:
    """A stored state, taken as live: the age of its figures then decides whether they count."""
    return GolemView(state=await stored_state(core.database, key), link=Link(status=LinkStatus.LIVE))


def _settled(
    order: AddBreaker, golems: Sequence[RegisteredGolem], views: Mapping[GolemKey, GolemView]
) -> tuple[AddBreaker, Money | None]:
    """Give the limit its unit, and a sum its kind of money. Neither is ever mixed."""
    limit = order.limit
    if limit.measure is Measure.DRAWDOWN and not order.together:
        return replace(order, limit=replace(limit, unit=None)), None
    living = [golem for golem in golems if views[golem.key].state.mode is not Mode.DEAD] or golems
    units = {one.key: worth.unit for one in living if (worth := views[one.key].state.performance.worth)}
    known = sorted(set(units.values()))
    if limit.unit is None and len(known) != 1:
        why = f"These Golems count in {' and '.join(known)}" if known else "No NAV has been reported yet"
        raise UsageError(f"{why}. Say which unit the limit is in, as in --unit {(known or ['USDC'])[0]}.")
    unit = limit.unit or known[0]
    if known and (unit not in known or (order.golems and len(known) > 1)):
        others = " and ".join(one for one in known if one != unit)
        raise UsageError(
            f"The limit is in {unit}, and can't be held against a Golem that counts in {others}."
        )
    order = replace(order, limit=replace(limit, unit=unit))
    if not order.together:
        return order, None
    alike = (golem for golem in living if units.get(golem.key, unit) == unit)
    kinds = sorted(
        {Money.of(one.simulated, views[one.key].state.paper) for one in alike}, key=list(Money).index
    )
    if order.golems and len(kinds) > 1:
        raise UsageError(
            f"A sum can't hold both {kinds[0]} and {kinds[1]} money. Set a breaker on each kind."
        )
    return order, kinds[0]
