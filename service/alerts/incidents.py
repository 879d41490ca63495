"""Cases as one user meets them: only those that they may see, and one alert for each incident."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

from golem.alerts import Alert, Topic
from golem.roles import Role
from golem.state.kinds import Money
from service.accounts.access import Access
from service.accounts.caller import Caller
from service.alerts.records import AlertRecord

MAX_NAMED: Final = 6


def sees(access: Access, caller: Caller, case: AlertRecord) -> bool:
    if case.user_id not in (None, caller.user_id):
        return False
    return (
        access.admitted(caller) if case.golem_id is None else access.role(caller, case.golem_id) is not None
    )


def may_answer(access: Access, caller: Caller, case: AlertRecord) -> bool:
    """Whether the caller may acknowledge or snooze a case. That quiets it for everybody who sees it."""
    own = case.user_id == caller.user_id or case.golem_id is None
    role = access.role(caller, case.golem_id) if case.golem_id and not own else access.ceiling(caller)
    return role is not None and role >= Role.RESPONDER


def alerts_for(access: Access, caller: Caller, cases: Iterable[AlertRecord]) -> list[Alert]:
    incidents: defaultdict[int, list[AlertRecord]] = defaultdict(list)
    for case in cases:
        if sees(access, caller, case):
            incidents[case.number].append(case)
    return [_alert(access, caller, members) for members in incidents.values()]


def _alert(access: Access, caller: Caller, members: Sequence[AlertRecord]) -> Alert:
    cases = [case for case in members if case.closed_at is None] or members
    # The incident is as loud as its loudest part.
    lead = min(cases, key=lambda c: (c.acknowledged_by is not None, c.snoozed_until or 0, -c.severity, c.id))
    keys = tuple(dict.fromkeys(case.golem_id for case in cases if case.golem_id is not None))
    names = tuple(access.name_for(caller, key) for key in keys)
    on_paper = {case.golem_id for case in cases if case.paper}
    kinds = (Money.of(access.golems[key].simulated, key in on_paper) for key in keys)
    shown = [kind.after(name) for kind, name in zip(kinds, names, strict=True)]
    ended = max(cases, key=lambda case: case.closed_at or 0)
    title, ending = " ".join([*shown, lead.text]), ended.ending and " ".join([*shown, ended.ending])
    if len(shown) > 1:
        more = f" and {len(shown) - MAX_NAMED} more" if len(shown) > MAX_NAMED else ""
        listed = ", ".join(shown[:MAX_NAMED]) + more
        silent = all(case.topic is Topic.SILENCE for case in cases)
        trouble = "have gone silent" if silent else "can't be reached"
        title = f"{len(shown)} Golems {trouble}: {listed}"
        ending = ending and f"{len(shown)} Golems are back: {listed}"
        if lead.topic is Topic.BREAKER:
            title, ending = f"{listed} {lead.text}", ended.ending and f"{listed} {ended.ending}"
    # The stage of a tripped sum is how many Golems it holds. Its figures are for those who see them all.
    is_partial = lead.topic is Topic.BREAKER and len(members) < lead.stage
    return Alert(
        id=lead.alert_id,
        topic=lead.topic,
        severity=max(case.severity for case in cases),
        golems=keys,
        names=names,
        title=title,
        detail="other Golems are in that sum too, and each was sent a halt" if is_partial else lead.detail,
        simulated=bool(keys) and all(access.golems[key].simulated for key in keys),
        paper=bool(keys) and on_paper.issuperset(keys),
        opened_at=min(case.opened_at for case in members),
        told_at=max(case.told_at for case in members),
        closed_at=ended.closed_at,
        ending=ending,
        acknowledged_by=lead.acknowledged_by,
        acknowledged_at=lead.acknowledged_at,
        note=lead.note,
        snoozed_until=lead.snoozed_until,
        escalated_to=next((case.escalated_to for case in cases if case.escalated_to), None),
        may_answer=any(may_answer(access, caller, case) for case in cases),
    )
