"""Acknowledges and snoozes alerts, for everybody who sees them."""

import time
from collections.abc import Collection
from functools import partial
from typing import Final

from sqlalchemy.ext.asyncio import AsyncSession

from golem.oncall import note_fault
from service.accounts import audit
from service.accounts.caller import Caller
from service.alerts.cache import MAX_UNSAVED_CASES, AlertCache
from service.alerts.incidents import may_answer, sees
from service.alerts.records import CLOSED_BY_ANSWER, UNANSWERED, AlertRecord
from service.alerts.saving import save_for_caller
from service.alerts.writer import AlertWriter
from service.base.errors import Forbidden, NotFound, StoreError, UsageError

MAX_SNOOZE_SECONDS: Final = 7 * 86_400


def check_note(note: str) -> None:
    if fault := note_fault(note):
        raise UsageError(f"Nothing was done: {fault}.")


async def acknowledge(cache: AlertCache, caller: Caller, ids: Collection[str], note: str = "") -> bool:
    """Acknowledge alerts, and return whether that is stored yet. It holds on this worker either way.

    A new note takes over an alert that is already acknowledged.
    """
    check_note(note)
    now, cases = time.time(), _answerable(cache, caller, ids)
    cases = [case for case in cases if case.acknowledged_by is None or note not in ("", case.note)]
    writer = AlertWriter(cache, now)
    answer = {"acknowledged_by": caller.name, "acknowledged_at": now, "note": note}
    writer.amend(cases, "acknowledged", **(UNANSWERED | answer))
    writer.amend([case for case in cases if case.topic in CLOSED_BY_ANSWER], None, closed_at=now)
    _audit(cache, caller, "alert.acknowledge", cases, now, note)
    writer.post(but_user=caller.user_id)
    return await save_for_caller(cache)


async def snooze(cache: AlertCache, caller: Caller, ids: Collection[str], seconds: float) -> float:
    """Snooze alerts, and return when that ends. It undoes an acknowledgement, so that they come again."""
    if not 0 < seconds <= MAX_SNOOZE_SECONDS:
        raise UsageError("A snooze lasts up to 7 days. To quiet an alert for good, acknowledge it.")
    now, cases = time.time(), _answerable(cache, caller, ids)
    writer, until = AlertWriter(cache, now), now + seconds
    for case in cases:
        answer = {"snoozed_until": until, "snoozed_stage": case.stage, "unanswered_since": until}
        writer.amend([case], "snoozed", **(UNANSWERED | answer))
    _audit(cache, caller, "alert.snooze", cases, now)
    writer.post()
    await save_for_caller(cache)
    return until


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


def _audit(
    cache: AlertCache, caller: Caller, action: str, cases: list[AlertRecord], now: float, note: str = ""
) -> None:
    """Audit each answer. That to a private alert goes in its reader's own log, and not in the Golem's."""

    def write(session: AsyncSession, subject: str, detail: str, user_id: int, key: int | None) -> None:
        audit.record(session, caller, action, subject, detail, user_id=user_id, golem_id=key).at = now

    for case in cases:
        golem = cache.core.access.golems.get(case.golem_id) if case.golem_id else None
        user_id, key = (
            (golem.owner_id, golem.key) if golem and case.user_id is None else (caller.user_id, None)
        )
        detail = f"{case.alert_id}: {case.text}" + (f" ({note})" if note else "")
        subject = golem.full_name if golem else caller.name
        cache.unsaved_audits.append(partial(write, subject=subject, detail=detail, user_id=user_id, key=key))
