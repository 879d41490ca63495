"""Names who is paged when nobody answers a Golem's critical alert, and finds the alerts that are due."""

from collections.abc import Iterable, Iterator
from typing import Final

from sqlalchemy import delete

from golem.alerts import Severity
from golem.oncall import Escalation, SetEscalation
from golem.roles import Role
from golem.times import format_duration
from golem.view import GolemKey
from service.accounts import audit
from service.accounts.caller import Caller, User
from service.accounts.names import listed
from service.accounts.sessions import tell_user
from service.alerts.cache import SETUP, AlertCache
from service.alerts.records import AlertRecord
from service.base.errors import BardoError, UsageError
from service.store.tables.alerts import EscalationRow

MIN_SECONDS: Final = 60
MAX_SECONDS: Final = 86_400


async def set_escalation(cache: AlertCache, caller: Caller, request: SetEscalation) -> None:
    """Replace the escalation of each Golem, or of none of them."""
    access = cache.core.access
    access.require_full_key(caller)
    golems = [access.check(caller, key, Role.RESPONDER) for key in dict.fromkeys(request.golems)]
    user, after = None if request.to is None else access.user(request.to), format_duration(request.seconds)
    if user and not MIN_SECONDS <= request.seconds <= MAX_SECONDS:
        raise UsageError("An alert escalates after 1 minute to 24 hours.")
    if user and (barred := [one.full_name for one in golems if not _responds(cache, user, one.key)]):
        raise BardoError(
            f"{user.name} could not answer an alert of {listed(barred)}. "
            f"Its owner can change that with `grant add GOLEM {user.name} responder`."
        )
    detail = f"to {user.name} after {after}" if user else "off"
    async with cache.core.changes.writing(SETUP) as session:
        await session.execute(delete(EscalationRow).where(EscalationRow.golem_id.in_(request.golems)))
        for one in golems:
            if user:
                session.add(EscalationRow(golem_id=one.key, user_id=user.id, seconds=request.seconds))
            audit.record_on(session, caller, "alert.escalate", one, detail)
        if user and user.id != caller.user_id:
            names = listed([one.full_name for one in golems])
            news = f"{caller.name} has the critical alerts of {names} escalate to you after {after}."
            await tell_user(session, user.id, f"escalation.{caller.name}", news)


def escalations_due(cache: AlertCache, now: float) -> Iterator[tuple[AlertRecord, str]]:
    """Yield each critical case that has waited long enough, with the name of who gets it."""
    for key, cases in cache.open.items():
        if key is None or (escalation := cache.escalations.get(key)) is None:
            continue
        for case in cases.values():
            waits = case.user_id is None and not (case.acknowledged_by or case.escalated_to)
            overdue = now - (case.unanswered_since or case.opened_at) >= escalation.seconds
            if waits and overdue and case.severity is Severity.CRITICAL and _may_answer(cache, escalation):
                yield case, escalation.to


def unreachable(cache: AlertCache, user: User) -> str | None:
    """Why no page would reach a user who is away, if none would."""
    channels = [one for one in cache.channels.get(user.id, {}).values() if one.kind.takes_notifications]
    if any(one.tested_at and not one.error for one in channels):
        return None
    fix = "`alert test NAME`" if channels else "`alert connect NAME KIND`, then `alert test NAME`"
    return f"{user.name} has no tested channel, so a page may not reach them. They should run {fix}"


def faults(cache: AlertCache, escalations: Iterable[Escalation]) -> Iterator[tuple[Escalation, str]]:
    """Yield each escalation that would wake nobody, and why."""
    for one in escalations:
        if not _may_answer(cache, one):
            yield one, f"{one.to} is no longer a responder"
        elif unreachable(cache, cache.core.access.user(one.to)):
            yield one, f"{one.to} has no tested channel"


def _may_answer(cache: AlertCache, escalation: Escalation) -> bool:
    users = cache.core.access.directory.users.values()
    return any(user.name == escalation.to and _responds(cache, user, escalation.golem) for user in users)


def _responds(cache: AlertCache, user: User, key: GolemKey) -> bool:
    grant = cache.core.access.grant(user.id, key)
    return grant is not None and grant.role >= Role.RESPONDER
