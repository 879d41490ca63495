"""The parts that every answer is built from. Real, paper and simulated Golems never share a finding."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final

from golem.hermes.messages import Finding, FindingRow, FindingTone, Response
from golem.state.kinds import Money
from service.hermes.answers.measures import Value
from service.hermes.visible_golems import VisibleGolem

MAX_ROWS: Final = 12  # unless more are asked for
HOME: Final = "hearth.overview"


def apart(golems: Sequence[VisibleGolem]) -> Iterator[tuple[Money, list[VisibleGolem]]]:
    groups: dict[Money, list[VisibleGolem]] = {money: [] for money in Money}
    for golem in golems:
        groups[golem.money].append(golem)
    return ((money, group) for money, group in groups.items() if group)


def distinct(golems: Sequence[VisibleGolem]) -> list[VisibleGolem]:
    """Keep one entry for a Golem that is registered twice, preferring a link that hears it."""
    return list({golem.identity: golem for golem in sorted(golems, key=lambda one: one.live)}.values())


def finding(money: Money, headline: str, **fields: Any) -> Finding:
    """Make a finding. Paper money is labelled in its headline; whatever shows it labels simulated."""
    label = "On paper: " if money is Money.PAPER else ""
    return Finding(simulated=money is Money.SIMULATED, headline=label + headline, **fields)


def row(golem: VisibleGolem, screen: str, text: str, at: float | None, **more: Any) -> FindingRow:
    more.setdefault("pointer", golem.on(screen))
    return FindingRow(golem=golem.name, text=text, at=at, stale=not golem.live, **more)


def tone_of(gain: Value | None) -> FindingTone:
    return FindingTone.PLAIN if not gain else FindingTone.GOOD if gain > 0 else FindingTone.BAD


def response_of(findings: Sequence[Finding], **more: Any) -> Response:
    more.setdefault("pointers", tuple(r.pointer for one in findings for r in one.rows[:1] if r.pointer))
    return Response(findings=tuple(findings), **more)


def report(
    golems: Sequence[VisibleGolem],
    tell: Callable[[list[VisibleGolem]], tuple[str, Sequence[FindingRow]]],
    limit: int | None = None,
    *,
    counts: bool = False,
    **more: Any,
) -> Response:
    """Build a response. `tell` gives the headline and the rows, once for each kind of money."""
    findings = []
    for money, group in apart(golems):
        headline, rows = tell(group)
        kept = tuple(rows[: limit or MAX_ROWS])
        shown = {row.golem for row in (kept if limit else rows)}
        subjects = tuple(golem.key for golem in group if golem.name in shown or len(golems) == 1)
        value = len(rows) if counts else None
        findings.append(
            finding(money, headline, subjects=subjects, value=value, rows=kept, more=len(rows) - len(kept))
        )
    return response_of(findings, **more)
