"""Acknowledging and snoozing, which everybody who sees the alert shares, and a user's own thresholds."""

import math
import time
from collections.abc import Collection
from typing import Final

import msgspec
from sqlalchemy import delete
from sqlalchemy.ext.asyncio import AsyncSession

from golem.alerts import Rule, Threshold
from golem.view import GolemKey
from service.accounts import audit
from service.accounts.caller import Caller
from service.errors import BardoError, Forbidden, NotFound, UsageError
from service.store.changes import publish
from service.store.tables.alerts import ThresholdRow
from service.watchdog.board import SETUP, Board
from service.watchdog.cases import CLOSED_BY_ANSWER, Case
from service.watchdog.clerk import Clerk
from service.watchdog.incidents import may_answer, sees

MAX_SNOOZE_SECONDS: Final = 7 * 86_400
MAX_THRESHOLDS: Final = 20  # for one user and Golem
MAX_POSITION_CHARS: Final = 200


async def acknowledge(board: Board, caller: Caller, ids: Collection[str]) -> None:
    now = time.time()
    cases = [case for case in _answerable(board, caller, ids) if case.acknowledged_by is None]
    async with board.writing() as (session, revision):
        clerk = Clerk(board, session, revision, now)
        await clerk.amend(cases, "acknowledged", acknowledged_by=caller.name, acknowledged_at=now)
        await clerk.amend([case for case in cases if case.topic in CLOSED_BY_ANSWER], None, closed_at=now)
        await clerk.post(but_user=caller.user_id)
        _audit(board, session, caller, "alert.acknowledge", cases)


async def snooze(board: Board, caller: Caller, ids: Collection[str], seconds: float) -> float:
    """Returns when it ends. It also takes an acknowledgement back, since the alert is to come again."""
    if not 0 < seconds <= MAX_SNOOZE_SECONDS:
        raise UsageError("A snooze lasts up to 7 days. To quiet an alert for good, acknowledge it.")
    now, cases = time.time(), _answerable(board, caller, ids)
    async with board.writing() as (session, revision):
        clerk = Clerk(board, session, revision, now)
        await clerk.amend(
            cases, None, snoozed_until=now + seconds, acknowledged_by=None, acknowledged_at=None
        )
        _audit(board, session, caller, "alert.snooze", cases)
    return now + seconds


def _answerable(board: Board, caller: Caller, ids: Collection[str]) -> list[Case]:
    access, wanted = board.core.access, set(ids)
    cases = [case for cases in board.open.values() for case in cases.values() if case.alert_id in wanted]
    cases = [case for case in cases if sees(access, caller, case)]
    if missing := wanted - {case.alert_id for case in cases}:
        raise NotFound(f"There is no open alert {min(missing)[:40]}. `alert list` shows yours.")
    cases = [case for case in cases if may_answer(access, caller, case)]
    if barred := wanted - {case.alert_id for case in cases}:
        raise Forbidden(f"Answering {min(barred)} needs the responder role, and a key that allows it.")
    return cases


def _audit(board: Board, session: AsyncSession, caller: Caller, action: str, cases: list[Case]) -> None:
    for case in cases:
        if case.user_id is None and case.golem_id and (golem := board.core.access.golems.get(case.golem_id)):
            detail = f"{case.alert_id}: {case.text}"
            audit.record(
                session, caller, action, golem.full_name, detail, user_id=golem.owner_id, golem_id=golem.key
            )


async def set_threshold(board: Board, caller: Caller, key: GolemKey, rule: Rule) -> Threshold:
    """Setting the same one again changes nothing."""
    access = board.core.access
    access.require_full_key(caller)
    access.check(caller, key)
    if not (math.isfinite(rule.limit) and abs(rule.limit) < 1e15):
        raise UsageError("A threshold is an ordinary number, such as 950 or -12.5.")
    if rule.metric.of_position != bool(rule.position) or len(rule.position or "") > MAX_POSITION_CHARS:
        raise UsageError("value, profit and health need --position ID, and the other figures take none.")

    def own() -> dict[Rule, Threshold]:
        return {one.rule: one for one in board.thresholds.get(key, ()) if one.user_id == caller.user_id}

    if rule not in own():
        if len(own()) >= MAX_THRESHOLDS:
            raise BardoError(f"You have {MAX_THRESHOLDS} thresholds on this Golem. Remove one first.")
        row = ThresholdRow(user_id=caller.user_id, golem_id=key, rule=msgspec.json.encode(rule).decode())
        async with board.core.changes.writing(SETUP) as session:
            session.add(row)
        return Threshold(id=f"t-{row.id}", user_id=caller.user_id, golem=key, rule=rule)
    return own()[rule]


async def remove_threshold(board: Board, caller: Caller, threshold_id: str) -> Threshold:
    board.core.access.require_full_key(caller)
    found = next((one for one in board.setup_of(caller).thresholds if one.id == threshold_id), None)
    if found is None:
        raise NotFound(f"You have no threshold {threshold_id[:40]}. `alert thresholds` shows yours.")
    async with board.writing() as (session, revision):
        await session.execute(delete(ThresholdRow).where(ThresholdRow.id == int(found.id.removeprefix("t-"))))
        if case := board.open.get(found.golem, {}).get(found.id):
            await Clerk(board, session, revision, time.time()).amend([case], None, closed_at=time.time())
        await publish(session, SETUP)
    return found
