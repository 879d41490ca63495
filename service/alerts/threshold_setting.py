"""Sets and removes thresholds: a Golem's, which its whole team shares, and a user's private ones."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Final

import msgspec
from msgspec.structs import replace
from sqlalchemy import delete
from sqlalchemy.ext.asyncio import AsyncSession

from golem.alerts import Rule, Threshold
from golem.roles import Role
from golem.view import GolemKey
from service.accounts import audit
from service.accounts.caller import Caller
from service.alerts.cache import SETUP, AlertCache, threshold_of
from service.alerts.records import UNKNOWN, Cleared
from service.alerts.saving import save_for_caller
from service.alerts.writer import AlertWriter
from service.base.errors import BardoError, NotFound, UsageError
from service.store.tables.alerts import ThresholdRow

MAX_THRESHOLDS: Final = 20  # of a Golem, and as many private ones of each user on it
MAX_POSITION_CHARS: Final = 200


async def set_thresholds(
    cache: AlertCache, caller: Caller, rules: Mapping[GolemKey, Rule], *, private: bool = False
) -> list[Threshold]:
    """Add a threshold to each Golem, or to none. A viewer's is private.

    Setting the same one again changes nothing. The Golem's takes the place of the caller's private twin.
    """
    access = cache.core.access
    access.require_full_key(caller)
    found: dict[GolemKey, Threshold] = {}
    rows: list[ThresholdRow] = []
    twins: list[Threshold] = []
    for key, rule in rules.items():
        access.check(caller, key)
        _check(rule)
        user_id = caller.user_id if private or access.role(caller, key) is Role.VIEWER else None
        present = cache.thresholds.get(key, ())
        same = {
            one.user_id: one for one in present if replace(one.rule, unit=one.rule.unit or rule.unit) == rule
        }
        if user_id is None and caller.user_id in same:
            twins.append(same[caller.user_id])
        if user_id in same:
            found[key] = same[user_id]
        elif sum(one.user_id == user_id for one in present) >= MAX_THRESHOLDS:
            name, kind = access.name_for(caller, key), "thresholds of yours" if user_id else "thresholds"
            raise BardoError(f"{name} has {MAX_THRESHOLDS} {kind}. Remove one first.")
        else:
            stored = msgspec.json.encode(rule).decode()
            rows.append(ThresholdRow(user_id=user_id, golem_id=key, rule=stored, author=caller.name))
    if rows or twins:
        async with cache.core.changes.writing(SETUP) as session:
            session.add_all(rows)
            await session.flush()
            for made in map(threshold_of, rows):
                found[made.golem] = made
                _audit(session, cache, caller, "alert.set", made)
            await _delete(session, twins)
    if twins:
        await _close_alerts(cache, twins)
    return [found[key] for key in rules]


async def remove_threshold(cache: AlertCache, caller: Caller, threshold_id: str) -> Threshold:
    cache.core.access.require_full_key(caller)
    found = next((one for one in cache.setup_of(caller).thresholds if one.id == threshold_id), None)
    if found is None:
        raise NotFound(f"You have no threshold {threshold_id[:40]}. `alert thresholds` shows yours.")
    if found.user_id is None:
        cache.core.access.check(caller, found.golem, Role.RESPONDER)
    async with cache.core.changes.writing(SETUP) as session:
        await _delete(session, [found])
        _audit(session, cache, caller, "alert.unset", found)
    await _close_alerts(cache, [found])
    return found


def _check(rule: Rule) -> None:
    if not (math.isfinite(rule.limit) and abs(rule.limit) < 1e15):
        raise UsageError("A threshold is an ordinary number, such as 950 or -12.5.")
    if rule.metric.of_position != bool(rule.position) or len(rule.position or "") > MAX_POSITION_CHARS:
        raise UsageError("value, profit and health need --position ID, and the other figures take none.")


async def _delete(session: AsyncSession, thresholds: Sequence[Threshold]) -> None:
    for one in thresholds:
        await session.execute(delete(ThresholdRow).where(ThresholdRow.id == int(one.id.removeprefix("t-"))))


async def _close_alerts(cache: AlertCache, gone: Sequence[Threshold]) -> None:
    writer = AlertWriter(cache, time.time())
    for one in gone:
        cases = cache.open.get(one.golem, {})
        writer.record(Cleared(cases[key], None) for key in (one.id, one.id + UNKNOWN) if key in cases)
    writer.post()
    await save_for_caller(cache)


def _audit(session: AsyncSession, cache: AlertCache, caller: Caller, action: str, one: Threshold) -> None:
    if one.user_id is None:
        golem, detail = cache.core.access.golems[one.golem], f"{one.id}: {one.rule}"
        audit.record_on(session, caller, action, golem, detail)
