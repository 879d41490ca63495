"""What happened between two views of a Golem. Pure, and next to free when none of its logs has changed.

Whatever arrives is news, whatever time the Golem puts on it.
"""

from collections.abc import Iterator, Sequence
from typing import Final, TypeVar

from app import words
from golem.alerts import GRAVE_PHASES, Severity, Topic
from golem.describe import cause_of_death
from golem.state import GolemState, Notice, Record
from golem.values import Mode
from service.alerts.records import Finding

R = TypeVar("R", bound=Record)

REPLICANT_PROBE: Final = "replicant_report"
DEATH_NEWS_SECONDS: Final = 86_400  # for how long a death is news, and an answered warning of one is not
_DEAD_WHEN_FIRST_HEARD: Final = "s0-death"  # the id of the notice that a first snapshot raises
_DEATHS: Final = {"death_imminent": "is about to die", "dying": "is dying", "death": "has died"}
DIED: Final = len(_DEATHS) - 1  # the stage of a death that is done
_NEWS: Final = {
    "phase": (Topic.PHASE, "changed phase"),
    "clade": (Topic.CLADE, "has an alert from its Clade"),
    "achievement": (Topic.ACHIEVEMENT, "unlocked an achievement"),
}


def events_between(old: GolemState, new: GolemState, watched_since: float) -> Iterator[Finding]:
    """Find the events between two states. A first replay counts only after `watched_since`.

    So its clock can add a page, and never take one away.
    """

    def arrivals(before: Sequence[R], after: Sequence[R]) -> Sequence[R]:
        if after is before or old.heard_at is None:  # it was already so when it was registered
            return ()
        known = {record.id for record in before}
        added = [record for record in after if record.id not in known]
        return [record for record in added if record.at >= watched_since] if new.stream.in_past else added

    for notice in arrivals(old.notices, new.notices):
        if finding := _of_notice(notice, old, new):
            yield finding
    for trade in arrivals(old.trades, new.trades):
        if trade.kind != "liquidation":
            yield _news(trade, Topic.TRADE, "traded", trade.summary)
    if new.ticks is not old.ticks and new.ticks and old.heard_at is not None and not new.stream.in_past:
        tick = new.ticks[-1]
        known = old.ticks[-1].probes if old.ticks and old.ticks[-1].id == tick.id else None
        for probe in tick.probes or ():
            if probe.name == REPLICANT_PROBE and probe not in (known or ()):
                yield _news(tick, Topic.REPLICANT, "has a report from its replicant", probe.detail or "")


def untold_death(state: GolemState, now: float) -> Iterator[Finding]:
    """Find a death in a restored state: we may have been killed between storing and reporting it."""
    if state.mode is Mode.DEAD:
        for notice in state.notices:
            recent = now - notice.at < DEATH_NEWS_SECONDS
            if notice.kind == "death" and notice.id != _DEAD_WHEN_FIRST_HEARD and recent:
                yield _death(notice, state)


def death_key(state: GolemState) -> str:
    """Return the alert key for this life's death, so that a Golem which came back can die again."""
    return f"death:{state.stream.restarts}" if state.stream.restarts else "death"


def death_figures(state: GolemState, now: float) -> str:
    """Describe how near a Golem's death is, for a warning that is still open."""
    death, vitality, hours = state.death, state.vitality.composite, state.runway_hours
    figures = []
    if state.mode is Mode.DYING:
        figures += [cause_of_death(death.cause), death.phase and f"in its {death.phase} phase"]
        if death.positions_total is not None and death.positions_closed is not None:
            figures.append(f"{death.positions_closed} of {death.positions_total} positions closed")
    elif death.estimated_remaining_ticks is not None:
        said = words.ago(death.time_of("estimated_remaining_ticks"), now)
        figures.append(f"it gave itself {words.count(death.estimated_remaining_ticks, 'tick')} {said}")
    if vitality is not None:
        figures.append(f"vitality {vitality:.0%}")
    if hours is not None:
        figures.append(f"credit for {words.hours(hours)}")
    return "; ".join(filter(None, figures))


def _of_notice(notice: Notice, old: GolemState, new: GolemState) -> Finding | None:
    if notice.kind in _DEATHS:
        return _death(notice, new)
    if notice.kind == "liquidation":
        return _news(notice, Topic.LIQUIDATION, "had a position liquidated", notice.text, Severity.CRITICAL)
    # An open case tells of the way into these phases and out of them.
    grave = notice.kind == "phase" and (old.phase in GRAVE_PHASES or new.phase in GRAVE_PHASES)
    return _news(notice, *_NEWS[notice.kind], notice.text) if notice.kind in _NEWS and not grave else None


def _death(notice: Notice, state: GolemState) -> Finding:
    return Finding(
        key=death_key(state),
        topic=Topic.DEATH,
        severity=Severity.CRITICAL,
        text=_DEATHS[notice.kind],
        detail=notice.text if notice.kind == "death_imminent" else cause_of_death(state.death.cause),
        stage=list(_DEATHS).index(notice.kind),
    )


def _news(
    record: Record, topic: Topic, text: str, detail: str, severity: Severity = Severity.INFO
) -> Finding:
    return Finding(key=f"{topic}:{record.id}", topic=topic, severity=severity, text=text, detail=detail)
