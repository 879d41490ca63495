"""A dream as we can know it: whole from the extension, or as far as events told of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from app.canvas import inks
from app.canvas.inks import Ink
from app.panes.pane import Scene, Unavailable
from app.widgets.memo import DerivedValue, Memo
from golem.extension.base import Page
from golem.extension.dreams import (
    Branch,
    Dream,
    DreamById,
    DreamJournal,
    DreamLine,
    NextDream,
    Span,
    Vignette,
)
from golem.extension.values import Ref
from golem.history import MAX_PAGE_ROWS, Dreams, LogPage, One
from golem.queries import Status
from golem.state import DreamCycle, Hypothesis

PHASES: Final = {
    "hypnagogic_onset": ("Onset", inks.ROSE),
    "nrem": ("NREM", inks.DREAM_BRIGHT),
    "rem": ("REM", inks.MAGENTA),
    "integration": ("Integration", inks.GOLD),
    "hypnopompic_return": ("Return", inks.BONE),
}


def phase_look(phase: str) -> tuple[str, Ink]:
    return PHASES.get(phase, (phase.replace("_", " ") or "—", inks.LABEL))


@dataclass(frozen=True)
class KnownHypothesis:
    """A hypothesis. One that an event told of may have no id, and then can't be acted on."""

    id: str | None
    text: str
    confidence: float | None
    state: str
    notes: tuple[str, ...] = ()
    entry: Ref | None = None

    @classmethod
    def of_event(cls, heard: Hypothesis) -> "KnownHypothesis":
        state = heard.status or ("validated" if heard.validated else "staged")
        return cls(heard.id, heard.description, heard.confidence, state)


@dataclass(frozen=True)
class KnownDream:
    """A line of the journal."""

    id: str
    title: str
    started_at: float
    ended_at: float | None
    phase: str
    trigger: str
    incubated: str
    quality: float | None
    insights: int | None
    ideas: tuple[KnownHypothesis, ...]

    @classmethod
    def of_line(cls, line: DreamLine) -> "KnownDream":
        ideas = tuple(
            KnownHypothesis(h.id, h.text, h.confidence, h.state, h.notes, h.entry) for h in line.hypotheses
        )
        course = (line.started_at, line.ended_at, line.phase, line.trigger, line.incubated)
        return cls(line.id, line.title or line.id, *course, line.quality, line.insights, ideas)

    @classmethod
    def of_cycle(cls, cycle: DreamCycle) -> "KnownDream":
        title = cycle.hypotheses[0].description if cycle.hypotheses else "A dream"
        course = (cycle.at, cycle.ended_at, cycle.phase or "", cycle.trigger or "", "")
        ideas = tuple(map(KnownHypothesis.of_event, cycle.hypotheses))
        return cls(cycle.id, title, *course, cycle.quality_score, cycle.insights_crystallized, ideas)


def _dream_from_events(cycle: DreamCycle) -> Dream:
    """A dream as its events told it, in the extension's shape."""
    vignettes = tuple(
        Vignette(id=f"replay-{number}", title=replay.episode_id or "An episode", salience=replay.utility)
        for number, replay in enumerate(cycle.replays)
        if replay.utility is not None
    )
    branches = tuple(
        Branch(
            id=f"branch-{number}",
            real=False,
            text=branch.hypothesis or "",
            outcome=branch.outcome or "",
            lesson=branch.lesson or "",
            score=branch.confidence,
        )
        for number, branch in enumerate(cycle.counterfactuals)
    )
    spans = tuple(Span(phase=phase, started_at=at) for phase, at in cycle.phases)
    line = DreamLine(id=cycle.id, started_at=cycle.at, ended_at=cycle.ended_at, phase=cycle.phase or "")
    return Dream(line=line, spans=spans, vignettes=vignettes, branches=branches)


def _of_page(page: Page[DreamLine]) -> Sequence[KnownDream]:
    return [KnownDream.of_line(line) for line in page.items]


def _of_rows(rows: LogPage[DreamCycle]) -> Sequence[KnownDream]:
    return [KnownDream.of_cycle(cycle) for cycle in rows.items]


def _newest(own: Sequence[KnownDream], heard: Sequence[KnownDream], limit: int) -> Sequence[KnownDream]:
    dreams = {dream.id: dream for dream in (*heard, *own)}
    return sorted(dreams.values(), key=lambda dream: dream.started_at, reverse=True)[:limit]


class DreamCache:
    """Dreams, newest first: the same sequence for as long as nothing changes."""

    def __init__(self) -> None:
        self._whole, self._heard = DerivedValue(_of_page), DerivedValue(_of_rows)
        self._merged = Memo()

    def read(self, scene: Scene, limit: int) -> Sequence[KnownDream]:
        """Its own journal, with the dreams that we stored and it no longer lists, as after a restart."""
        asked, stored = DreamJournal(limit=limit), Dreams(limit=min(limit, MAX_PAGE_ROWS))
        if (page := scene.get(asked)) is not None:
            own = self._whole(page)
            if (rows := scene.read(stored).value) is None:
                return own
            heard = self._heard(rows)
            return self._merged.get((own, heard, limit), lambda: _newest(own, heard, limit))
        if (answer := scene.read(asked)).status is Status.LOADING:
            raise scene.lacking(answer, "its dreams")
        return self._heard(scene.need(stored, "its dreams"))


def recall(scene: Scene, dream_id: str) -> tuple[KnownDream, Dream]:
    asked = DreamById(id=dream_id)
    if dream := scene.get(asked):
        return KnownDream.of_line(dream.line), dream
    if (answer := scene.read(asked)).status is not Status.LOADING:
        recent = next((cycle for cycle in scene.state.dreams if cycle.id == dream_id), None)
        if cycle := recent or scene.get(One(Dreams(id=dream_id))):
            return KnownDream.of_cycle(cycle), _dream_from_events(cycle)
    raise scene.lacking(answer, "this dream")


def tonight(scene: Scene) -> tuple[KnownDream, Dream]:
    """The dream under way."""
    if (sleep := scene.get(NextDream())) and sleep.dreaming:
        return recall(scene, sleep.dreaming)
    if cycle := scene.state.current_dream:
        return recall(scene, cycle.id)
    raise Unavailable(f"{scene.golem.name} is asleep.", "It has told nothing of this dream yet.")
