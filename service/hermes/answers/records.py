"""Answers from our history: lessons, dreams and orders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final, Generic, TypeVar

from msgspec.structs import replace

from app import words
from golem import history
from golem.extension.dreams import DreamById
from golem.hermes.intent import Intent
from golem.hermes.messages import FindingRow, FindingTone, QuotedText, Response
from golem.receipts import Outcome
from golem.state import DreamCycle, Knowledge, Record
from golem.view import GolemKey
from service.hermes.answers.findings import report, row
from service.hermes.answers.slices import window_of
from service.hermes.answers.wording import among, during, named
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

LATEST: Final = 8

R = TypeVar("R", bound=Record)


@dataclass
class _Recorded(Generic[R]):
    rows: list[tuple[VisibleGolem, R]]
    notes: tuple[str, ...]  # on what may be missing
    cut: set[GolemKey]  # those that have more rows than were read


async def _recorded(
    visible: VisibleGolems, golems: Sequence[VisibleGolem], log: history.Log[R], intent: Intent
) -> _Recorded[R]:
    """Read the Golems' recorded rows, newest first."""
    since, until = window_of(intent)
    pages = await visible.history(golems, replace(log, since=since, until=until))
    pairs = list(zip(golems, pages, strict=True))
    found = sorted(((g, item) for g, page in pairs for item in page.items), key=lambda one: -one[1].at)
    notes = []
    if gapped := [golem for golem, page in pairs if page.gaps]:
        notes.append(f"Our record of {named(gapped)} has a gap, so there may be more.")
    if cut := [golem for golem, page in pairs if page.total > len(page.items)]:
        notes.append(f"I read only the latest {log.limit} of {named(cut)}.")
    return _Recorded(found, tuple(notes), {golem.key for golem in cut})


def _digest(
    golems: Sequence[VisibleGolem],
    found: _Recorded[R],
    noun: str,
    intent: Intent,
    draw: Callable[[VisibleGolem, R], FindingRow],
) -> Response:
    period = during(intent.period) or " on record"

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        keys = {golem.key for golem in group}
        ours = [(golem, item) for golem, item in found.rows if golem.key in keys]
        count = words.count(len(ours), noun) if ours else f"no {noun}s"
        if keys & found.cut:
            count = f"at least {count}"
        tail = ", the latest first" if ours[1:] else ""
        return f"{among(group)}: {count}{period}{tail}.", [
            draw(*one) for one in ours[: intent.limit or LATEST]
        ]

    return report(golems, tell, notes=found.notes)


async def lessons(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    def draw(golem: VisibleGolem, entry: Knowledge) -> FindingRow:
        text = "" if entry.confidence is None else f"{words.percent(entry.confidence)} sure"
        pointer = golem.on("mind.grimoire", "entry", entry.id)
        return row(golem, "", text, entry.at, label=entry.summary or "", pointer=pointer)

    found = await _recorded(visible, golems, history.Learned(), intent)
    found.rows = [one for one in found.rows if one[1].summary]
    return _digest(golems, found, "lesson", intent, draw)


async def dreams(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    def draw(golem: VisibleGolem, dream: DreamCycle) -> FindingRow:
        text = "ended" if dream.ended_at else words.word(dream.phase)
        pointer = golem.on("mind.dreams", "dream", dream.id)
        return row(
            golem, "", text, dream.at, label=f"set off by {words.word(dream.trigger)}", pointer=pointer
        )

    found = await _recorded(visible, golems, history.Dreams(), intent)
    quotes = []
    if found.rows:
        golem, dream = found.rows[0]
        whole = (await visible.fetch(golem, DreamById(id=dream.id))).value
        ideas = [
            whole.line.title if whole else None,
            *(one.description for one in dream.hypotheses),
            *(one.hypothesis for one in dream.counterfactuals),
        ]
        quotes = [QuotedText(f"{golem.name}'s latest dream", idea) for idea in ideas if idea][:2]
    return replace(_digest(golems, found, "dream", intent, draw), quotes=tuple(quotes))


async def commands(_: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    since, until = window_of(intent)

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        rows = [
            row(
                golem,
                "command.steer",
                f"{message.receipt.outcome} {message.receipt.id}",
                message.at,
                label=f"{message.author}: {message.text}",
                tone=FindingTone.PLAIN
                if message.receipt.outcome in (Outcome.ACCEPTED, Outcome.QUEUED)
                else FindingTone.BAD,
            )
            for golem in group
            for message in golem.view.conversation
            if message.receipt and (since or 0) <= message.at <= (until or message.at)
        ]
        rows = sorted(rows, key=lambda one: -(one.at or 0))[: intent.limit or LATEST]
        return (
            f"{among(group)}: {'the latest orders' if rows else 'I see no orders'}{during(intent.period)}.",
            rows,
        )

    return report(golems, tell, notes=("`audit` has the whole record.",))
