"""Breakers as one user meets them: only as far as they cover Golems that the user may see."""

import time
from collections.abc import Collection, Iterator
from typing import Final

from cachetools import LRUCache

from app import words
from golem.breakers import Breaker, BreakerStatus, Distance
from golem.orders import Halt
from golem.roles import Role
from golem.state.kinds import Money
from golem.state.parts import Worth
from golem.view import GolemKey
from service.accounts.access import Access
from service.accounts.caller import Caller
from service.breakers.judging import allowance_note, may_halt, unit_of
from service.breakers.records import DISARMED_SECONDS, SUM, BreakerRecord, BreakerState
from service.breakers.registry import BreakerRegistry

KEPT_SECONDS: Final = 0.5
MAX_KEPT_ANSWERS: Final = 4096
STORED_LAG_SECONDS: Final = 15.0  # by which another process's copy of a figure may be behind
MAX_NAMED: Final = 4


class BreakerLists:
    """Answers from memory, with the same object until the answer changes."""

    def __init__(self, registry: BreakerRegistry) -> None:
        self._registry = registry
        self._kept = LRUCache[Caller, tuple[float, object, object, tuple[Breaker, ...]]](MAX_KEPT_ANSWERS)

    def of(self, caller: Caller) -> tuple[Breaker, ...]:
        records, roster = self._registry.records, self._registry.core.access.roster(caller)
        at, *basis, kept = self._kept.get(caller, (0.0, None, None, ()))
        if basis[0] is records and basis[1] is roster and time.monotonic() - at < KEPT_SECONDS:
            return kept
        fresh = breakers_of(self._registry, caller)
        self._kept[caller] = (time.monotonic(), records, roster, kept if kept == fresh else fresh)
        return self._kept[caller][-1]


def breakers_of(registry: BreakerRegistry, caller: Caller) -> tuple[Breaker, ...]:
    """The caller's own breakers, and others' on Golems that the caller sees."""
    access, now, found = registry.core.access, time.time(), []
    for record in registry.records.values() if access.admitted(caller) else ():
        own = record.user_id == caller.user_id
        places = list(places_of(registry, record, caller, now))
        if not (own or places):
            continue
        distances = [distance_of(record, state, keys, access, caller, now) for _, state, keys in places]
        found.append(
            Breaker(
                id=record.id,
                author=record.author,
                limit=record.limit,
                scope=scope_of(record, access, caller),
                together=record.order.together,
                zone=record.order.zone,
                created_at=record.created_at,
                distances=tuple(sorted(distances, key=lambda one: (one.rank, one.names))),
                may_reset=any(
                    (state.trip or state.disarming) and may_reset(access, caller, record, keys)
                    for _, state, keys in places
                ),
                may_remove=may_remove(registry, caller, record),
            )
        )
    return tuple(found)


def places_of(
    registry: BreakerRegistry, record: BreakerRecord, caller: Caller, now: float
) -> Iterator[tuple[GolemKey, BreakerState, tuple[GolemKey, ...]]]:
    """Yield each place of a breaker that the caller may know of, with its state and its Golems."""
    access, own = registry.core.access, record.user_id == caller.user_id
    states, summed = registry.states.get(record.number, {}), []
    for key in dict.fromkeys((*states, *(listing.key for listing in access.roster(record.caller)))):
        if (golem := access.golems.get(key)) is None:
            continue
        state, seen = registry.state((record.number, key)), access.role(caller, key) is not None
        covered = record.chooses(golem) and may_halt(access, record, key)
        if state.disarming and (record.order.golems or not covered):
            lasts = record.order.golems or now - state.disarming.at < DISARMED_SECONDS
            if lasts and (own or (seen and not record.order.together)):
                yield key, state, (key,)
        elif record.order.together:
            summed += [key] if covered else []
        elif seen and (covered or state.trip):
            yield key, state, (key,)
    state = registry.state((record.number, SUM))
    if state.trip:
        summed = [key for key in state.trip.golems if key in access.golems]
    if summed and (own or all(access.role(caller, key) is not None for key in summed)):
        yield SUM, state, tuple(summed)


def distance_of(
    record: BreakerRecord,
    state: BreakerState,
    keys: Collection[GolemKey],
    access: Access,
    caller: Caller,
    now: float,
) -> Distance:
    gauge, limit, at = state.gauge, record.limit, state.gauge.at
    blind = state.blind
    if not blind and not gauge.accounts:
        blind = "no figure has come yet"
    elif not blind and now > gauge.good_until + STORED_LAG_SECONDS:
        blind = f"no server has judged it since its figure came {words.ago(at, now)}"
    if state.trip:
        status, note, at = BreakerStatus.TRIPPED, f"tripped at {state.trip.figures}", state.trip.at
    elif state.disarming:
        status, note, at = BreakerStatus.DISARMED, state.disarming.reason, state.disarming.at
    elif blind:
        status, note = BreakerStatus.BLIND, f"blind: {blind}"
    else:
        status, note = BreakerStatus.ARMED, allowance_note(record, gauge)
    if record.order.together and (left_out := [key for key in keys if key in state.left_out]):
        reasons = [f"{access.name_for(caller, key)} {state.left_out[key]}" for key in left_out]
        note = "; ".join(filter(None, (note, f"not in the sum: {listed(reasons)}")))
        keys = [key for key in keys if key not in left_out] or keys
    on_paper = any(account.reading.paper for account in gauge.accounts.values())
    return Distance(
        golems=tuple(keys),
        names=tuple(access.name_for(caller, key) for key in keys),
        limit=limit,
        status=status,
        money=record.money or Money.of(any(access.golems[key].simulated for key in keys), on_paper),
        nav=Worth(float(gauge.nav), unit, gauge.at) if not blind and (unit := unit_of(gauge)) else None,
        figure=None if blind else gauge.figure(limit.measure),
        share=None if blind else gauge.share_left(limit),
        at=at,
        note=note,
    )


def scope_of(record: BreakerRecord, access: Access, caller: Caller) -> str:
    order = record.order
    if not order.golems:
        return f"#{order.tag}" if order.tag else "all Golems"
    own = record.user_id == caller.user_id
    keys = [key for key in order.golems if key in access.golems and (own or access.role(caller, key))]
    return listed([access.name_for(caller, key) for key in keys]) or "no Golem"


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if names[MAX_NAMED:] else ""
    return ", ".join(names[:MAX_NAMED]) + more


def may_reset(access: Access, caller: Caller, record: BreakerRecord, keys: Collection[GolemKey]) -> bool:
    """Whether the caller may halt the Golems, or is the breaker's author."""
    if record.user_id == caller.user_id:
        return (access.ceiling(caller) or 0) >= Halt.role
    return all((access.role(caller, key) or 0) >= Halt.role for key in keys)


def may_remove(registry: BreakerRegistry, caller: Caller, record: BreakerRecord) -> bool:
    """Whether the caller is its author, or owns every Golem that it has been on."""
    access = registry.core.access
    if record.user_id == caller.user_id:
        return (access.ceiling(caller) or 0) >= Halt.role
    states = registry.states.get(record.number, {})
    keys = [key for key, one in states.items() if key in access.golems and (one.covered or one.disarming)]
    return bool(keys) and all(access.role(caller, key) is Role.OWNER for key in keys)
