"""Acknowledges and snoozes alerts, for everybody who sees them, and sets a user's own thresholds."""

import math
import time
from collections.abc import Collection
from functools import partial
from typing import Final

import msgspec
from msgspec.structs import replace
from sqlalchemy import delete
from sqlalchemy.ext.asyncio import AsyncSession

from golem.alerts import Rule, Threshold
from golem.view import GolemKey
from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.directory import RegisteredGolem
from service.alerts.cache import MAX_UNSAVED_CASES, SETUP, AlertCache
from service.alerts.incidents import may_answer, sees
from service.alerts.records import CLOSED_BY_ANSWER, UNKNOWN, AlertRecord, Cleared
from service.alerts.saving import save_for_caller
from service.alerts.writer import AlertWriter
from service.base.errors import BardoError, Forbidden, NotFound, StoreError, UsageError
from service.store.tables.alerts import ThresholdRow

MAX_SNOOZE_SECONDS: Final = 7 * 86_400
MAX_THRESHOLDS: Final = 20  # for one user and Golem
MAX_POSITION_CHARS: Final = 200


async def acknowledge(cache: AlertCache, caller: Caller, ids: Collection[str]) -> bool:
    """Acknowledge alerts, and return whether that is stored yet. It holds on this worker either way."""
    now = time.time()
    cases = [case for case in _answerable(cache, caller, ids) if case.acknowledged_by is None]
    writer = AlertWriter(cache, now)
    writer.amend(cases, "acknowledged", acknowledged_by=caller.name, acknowledged_at=now)
    writer.amend([case for case in cases if case.topic in CLOSED_BY_ANSWER], None, closed_at=now)
    _audit(cache, caller, "alert.acknowledge", cases, now)
    writer.post(but_user=caller.user_id)
    return await save_for_caller(cache)


async def snooze(cache: AlertCache, caller: Caller, ids: Collection[str], seconds: float) -> float:
    """Snooze alerts, and return when that ends. It undoes an acknowledgement, so that they come again."""
    if not 0 < seconds <= MAX_SNOOZE_SECONDS:
        raise UsageError("A snooze lasts up to 7 days. To quiet an alert for good, acknowledge it.")
    now, cases = time.time(), _answerable(cache, caller, ids)
    writer = AlertWriter(cache, now)
    writer.amend(cases, None, snoozed_until=now + seconds, acknowledged_by=None, acknowledged_at=None)
    _audit(cache, caller, "alert.snooze", cases, now)
    writer.post()
    await save_for_caller(cache)
    return now + seconds


def _answerable(cache: AlertCache, caller: Caller, ids: Collection[str]) -> list[AlertRecord]:
    access, wanted = cache.core.access, set(ids)
    if len(cache.unsaved_audits) >= MAX_UNSAVED_CASES:
        raise StoreError("Too many answers wait for the database. Try again when it is back.")
    cases = [case for case in cache.cases.values() if case.closed_at is None and case.alert_id in wanted]
    cases = [case for case in cases if sees(access, caller, case)]
    if missing := wanted - {case.alert_id for case in cases}:
        raise NotFound(f"There is no open alert {min(missing)[:40]}. `alert list` shows yours.")
    cases = [case for case in cases if may_answer(access, caller, case)]
    if barred := wanted - {case.alert_id for case in cases}:
        raise Forbidden(f"Answering {min(barred)} needs the responder role, and a key that allows it.")
    return cases


def _audit(cache: AlertCache, caller: Caller, action: str, cases: list[AlertRecord], now: float) -> None:
    def write(session: AsyncSession, golem: RegisteredGolem, detail: str) -> None:
        ids = {"user_id": golem.owner_id, "golem_id": golem.key}
        audit.record(session, caller, action, golem.full_name, detail, **ids, outcome=None).at = now

    for case in cases:
        if case.user_id is None and case.golem_id and (golem := cache.core.access.golems.get(case.golem_id)):
            cache.unsaved_audits.append(partial(write, golem=golem, detail=f"{case.alert_id}: {case.text}"))


async def set_threshold(cache: AlertCache, caller: Caller, key: GolemKey, rule: Rule) -> Threshold:
    """Add a threshold for the caller. Setting the same one again changes nothing."""
    access = cache.core.access
    access.require_full_key(caller)
    access.check(caller, key)
    if not (math.isfinite(rule.limit) and abs(rule.limit) < 1e15):
        raise UsageError("A threshold is an ordinary number, such as 950 or -12.5.")
    if rule.metric.of_position != bool(rule.position) or len(rule.position or "") > MAX_POSITION_CHARS:
        raise UsageError("value, profit and health need --position ID, and the other figures take none.")

    def own() -> dict[Rule, Threshold]:
        theirs = (one for one in cache.thresholds.get(key, ()) if one.user_id == caller.user_id)
        return {replace(one.rule, unit=one.rule.unit or rule.unit): one for one in theirs}

    if rule not in own():
        if len(own()) >= MAX_THRESHOLDS:
            raise BardoError(f"You have {MAX_THRESHOLDS} thresholds on this Golem. Remove one first.")
        row = ThresholdRow(user_id=caller.user_id, golem_id=key, rule=msgspec.json.encode(rule).decode())
        async with cache.core.changes.writing(SETUP) as session:
            session.add(row)
        return Threshold(id=f"t-{row.id}", user_id=caller.user_id, golem=key, rule=rule)
    return own()[rule]


async def remove_threshold(cache: AlertCache, caller: Caller, threshold_id: str) -> Threshold:
    cache.core.access.require_full_key(caller)
    found = next((one for one in cache.setup_of(caller).thresholds if one.id == threshold_id), None)
    if found is None:
        raise NotFound(f"You have no threshold {threshold_id[:40]}. `alert thresholds` shows yours.")
    async with cache.core.changes.writing(SETUP) as session:
        await session.execute(delete(ThresholdRow).where(ThresholdRow.id == int(found.id.removeprefix("t-"))))
    cases, writer = cache.open.get(found.golem, {}), AlertWriter(cache, time.time())
    writer.record(Cleared(cases[key], None) for key in (found.id, found.id + UNKNOWN) if key in cases)
    writer.post()
    await save_for_caller(cache)
    return found
