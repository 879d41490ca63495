"""What happened, from the timeline; and the alerts and breakers that stand now."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from app import words
from golem.alerts import Severity
from golem.breakers import BreakerStatus
from golem.hermes.intent import Intent, Topic
from golem.hermes.messages import FindingRow, FindingTone, Response
from golem.timeline import Happening, HappeningKind, TimelineQuery
from service.hermes.answers.findings import HOME, MAX_ROWS, apart, finding, report, response_of, row
from service.hermes.answers.slices import window_of
from service.hermes.answers.wording import among, during, listed
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

_KINDS: Final = {
    Topic.NEWS: (frozenset(HappeningKind), "event"),
    Topic.HALTS: (frozenset({HappeningKind.HALT}), "halt"),
    Topic.RESTARTS: (frozenset({HappeningKind.RESTART}), "restart"),
    Topic.OUTAGES: (frozenset({HappeningKind.GAP}), "outage"),
    Topic.ALERTS: (frozenset({HappeningKind.ALERT}), "alert"),
}
_TONES: Final = {
    HappeningKind.DEATH: FindingTone.BAD,
    **dict.fromkeys((HappeningKind.ALERT, HappeningKind.GAP, HappeningKind.HALT), FindingTone.WARNING),
}


def _folded(happenings: Sequence[Happening]) -> list[tuple[Happening, int]]:
    """Put the gravest first, with the latest of a Golem's like happenings standing for them all."""
    kinds = list(HappeningKind)
    counts = Counter((one.golem, one.kind) for one in happenings)
    latest = {
        (one.golem, one.kind, one.text if one.kind is HappeningKind.ALERT else ""): one
        for one in reversed(happenings)
    }
    alike = Counter((one.golem, one.kind, one.text) for one in happenings)
    folded = [(one, alike[key] if key[2] else counts[key[:2]]) for key, one in latest.items()]
    return sorted(folded, key=lambda pair: (kinds.index(pair[0].kind), -pair[0].at))


async def events(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    (kinds, noun), (since, until) = _KINDS[intent.topic], window_of(intent)
    when = during(intent.period).replace(" at ", " within 5 minutes of ")
    findings, notes = [], list[str]()
    for money, group in apart(golems):
        by_key = {golem.key: golem for golem in group}
        timeline = await visible.timeline(
            TimelineQuery(since=since or 0.0, until=until, golems=tuple(by_key), kinds=kinds)
        )
        total, digest = sum(timeline.counts.values()), intent.topic is Topic.NEWS and not intent.limit
        told = words.count(total, noun) if total else f"no {noun}s"
        if digest and total:
            told = listed(
                [words.count(count, kind.value) for kind, count in timeline.counts.items() if count]
            )
        pairs = _folded(timeline.happenings) if digest else [(one, 1) for one in timeline.happenings]
        totals = {one.golem: one.counts for one in timeline.golems}
        rows = []
        for one, count in pairs[: intent.limit or MAX_ROWS]:
            count = (
                totals.get(one.golem, {}).get(one.kind, count)
                if digest and one.kind is not HappeningKind.ALERT
                else count
            )
            text = f"the last of {count:,}" if count > 1 else f"by {one.by}" if one.by else one.kind.value
            tone = _TONES.get(one.kind, FindingTone.PLAIN)
            rows.append(row(by_key[one.golem], HOME, text, one.at, label=one.text, tone=tone))
        more = len(pairs) - len(rows) if digest else total - len(rows)
        subjects = tuple(dict.fromkeys(one.golem for one, _ in pairs))
        findings.append(
            finding(
                money,
                f"{among(group)}: {told}{when}.",
                subjects=subjects,
                value=total,
                rows=tuple(rows),
                more=more,
            )
        )
        notes += timeline.notes
    if intent.topic is Topic.HALTS:
        notes.append("These are the halts that were ordered through Bardo.")
    return response_of(findings, notes=tuple(dict.fromkeys(notes)))


async def alerts(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    if intent.period:
        return await events(visible, intent, golems)
    raised = visible.alerts().open

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        by_key, rows = {golem.key: golem for golem in group}, []
        for alert in raised:
            if touched := [by_key[key] for key in alert.golems if key in by_key]:
                tone = FindingTone.BAD if alert.severity is Severity.CRITICAL else FindingTone.WARNING
                text = f"{alert.severity.label} {alert.id}"
                rows.append(row(touched[0], HOME, text, alert.opened_at, label=alert.title, tone=tone))
        return f"{among(group)}: {words.count(len(rows), 'open alert') if rows else 'no open alert'}.", rows

    return report(golems, tell, counts=True)


async def breakers(visible: VisibleGolems, _: Intent, golems: Sequence[VisibleGolem]) -> Response:
    standing = await visible.breakers()

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        by_key, rows, ids = {golem.key: golem for golem in group}, [], set()
        for breaker in standing:
            for distance in breaker.distances:
                if covered := [by_key[key] for key in distance.golems if key in by_key]:
                    ids.add(breaker.id)
                    tone = FindingTone.PLAIN if distance.status is BreakerStatus.ARMED else FindingTone.BAD
                    label = f"{distance.limit}{' together' if breaker.together else ''}: {distance.summary}"
                    rows.append(
                        row(
                            covered[0],
                            HOME,
                            f"{breaker.id} {distance.status}",
                            distance.at,
                            label=label,
                            tone=tone,
                        )
                    )
        return f"{among(group)}: {words.count(len(ids), 'breaker') if ids else 'no breaker'}.", rows

    return report(golems, tell)
