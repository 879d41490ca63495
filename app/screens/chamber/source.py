"""Finds a dream: as the Golem tells it, as we recorded that, or else from its events."""

from typing import Final, NamedTuple

from app.panes.pane import Scene, Unavailable
from golem.dreaming import ONSET, PHASES, RETURN, retold, surfacing
from golem.extension.dreams import Dream, DreamById, NextDream
from golem.history import Dreams, Learned, One, Trades
from golem.queries import Status
from golem.state import Counterfactual, DreamCycle, GolemState

KNOWLEDGE_ROWS: Final = 40
TRADE_ROWS: Final = 500


class FoundDream(NamedTuple):
    dream: Dream
    retold: bool


def _unheard(state: GolemState, name: str) -> DreamCycle:
    """A dream that began before we listened, as far as the snapshot tells it."""
    ideas = state.dream.active_hypotheses or ()
    imagined = (idea for idea in ideas if "counterfactual" in (idea.source or "").lower())
    return DreamCycle(
        name,
        state.dream.mode_since or state.stream.snapshot_at or 0.0,
        phase=state.dream.current_phase,
        hypotheses=ideas,
        counterfactuals=tuple(
            Counterfactual(idea.description, confidence=idea.confidence) for idea in imagined
        ),
    )


def phase_now(state: GolemState, found: FoundDream) -> str:
    # The return has no event, so the dream itself tells of it before the next snapshot does.
    told = found.dream.line.phase
    phase = told if told == RETURN else state.dream.current_phase or told
    return phase if phase in PHASES else ONSET


class DreamSource:
    def __init__(self) -> None:
        self._dream_from_events: tuple[object, FoundDream] | None = None

    def live(self, scene: Scene) -> FoundDream:
        state = scene.state
        cycle = state.current_dream
        if cycle is None:
            sleep = scene.read(NextDream()).value
            cycle = _unheard(state, sleep.dreaming if sleep and sleep.dreaming else "")
        answer = scene.read(DreamById(id=cycle.id)) if cycle.id else None
        if answer and answer.value:
            return FoundDream(answer.value, False)
        if answer and answer.status is Status.LOADING and scene.extended:
            return FoundDream(retold(DreamCycle(cycle.id, cycle.at, phase=cycle.phase)), False)
        return self._retell(scene, cycle, live=True)

    def recorded(self, scene: Scene, name: str) -> FoundDream:
        answer = scene.read(DreamById(id=name))
        if answer.value:
            return FoundDream(answer.value, False)
        stored = scene.read(One(Dreams(id=name)))
        if Status.LOADING in (answer.status, stored.status):
            raise Unavailable("Recalling the dream…")
        if stored.value is None:
            raise Unavailable("We hold no record of that dream.", stored.error or "")
        return self._retell(scene, stored.value, live=False)

    def _retell(self, scene: Scene, cycle: DreamCycle, *, live: bool) -> FoundDream:
        # Without its events we don't know when it began, and the time that stands in keeps moving.
        trades = scene.read(Trades(until=cycle.at if cycle.trigger else None, limit=TRADE_ROWS)).value
        until = cycle.ended_at and cycle.ended_at + 1
        known = scene.read(Learned(until=until, limit=KNOWLEDGE_ROWS)).value
        parts = (cycle, trades, known, scene.state.hypnagogia if live else None)
        if self._dream_from_events is None or self._dream_from_events[0] != parts:
            surfaced = surfacing(scene.state) if live else ()
            dream = retold(cycle, trades.items if trades else (), known.items if known else (), surfaced)
            self._dream_from_events = parts, FoundDream(dream, True)
        return self._dream_from_events[1]
