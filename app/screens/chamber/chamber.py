"""The Chamber keeps the dream's time and hands the room to its phase. The visitor only watches."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.editor import Editor
from app.panes.pane import Element, KeyBinding, ModalKind, Pane, Scene, Unavailable
from app.panes.send_order import may
from app.screens.chamber.backdrop import STEPS_PER_SECOND
from app.screens.chamber.dawn import DawnView
from app.screens.chamber.heading import NAMES, draw_heading
from app.screens.chamber.hypnagogia import HypnagogiaView
from app.screens.chamber.incubation import MAX_TOPIC_CHARS, incubate
from app.screens.chamber.integration import IntegrationView
from app.screens.chamber.nrem import NremView
from app.screens.chamber.phase_view import MARGIN, PhaseContext, PhaseView
from app.screens.chamber.rem import RemView
from app.screens.chamber.source import DreamSource, FoundDream, phase_now
from golem.dreaming import INTEGRATION, NREM, ONSET, PHASES, REM, RETURN
from golem.extension.dreams import Incubate
from golem.values import Mode

VIEWS: Final[dict[str, Callable[[], PhaseView]]] = {
    ONSET: HypnagogiaView,
    NREM: NremView,
    REM: RemView,
    INTEGRATION: IntegrationView,
    RETURN: DawnView,
}
SURFACING_SECONDS: Final = 3.0  # the return of a Golem that is awake already
_ARROWS: Final = ("up", "down", "left", "right")


class Chamber(Pane):
    def __init__(self, replay: str | None = None) -> None:
        """`replay` names a recorded dream. Without it, the dream under way is shown."""
        self.phase = ONSET
        self._replay = replay
        self._source = DreamSource()
        self._found: FoundDream | None = None
        self._view = VIEWS[ONSET]()
        self._context: PhaseContext | None = None
        self._seconds = self._held = self._reached = 0.0
        self._drawn_at: float | None = None
        self._awake = False
        self._topic: Editor | None = None

    @property
    def typing(self) -> bool:
        return self._topic is not None

    def _begin(self, phase: str) -> None:
        self.phase, self._view = phase, VIEWS[phase]()
        self._seconds = self._held = 0.0
        self._context = None

    def _advance(self, scene: Scene) -> PhaseContext:
        """Moves the dream's time on. It stands still under a modal, and while no news can come."""
        still = scene.still or (self._replay is None and not scene.live)
        if self._drawn_at is not None:
            self._seconds += max(scene.now - self._drawn_at, 0.0) * scene.speed
        above = scene.actions.topmost()
        covered = above is not None and above.kind is not ModalKind.FULL
        self._drawn_at = None if still or covered else scene.now
        if self._replay is None:
            found, progress = self._follow(scene)
        else:
            found, progress = self._play(scene, self._replay, still)
        if still:
            progress = 0.75 if self._replay else round(progress * 4) / 4
        self._context = PhaseContext(
            found.dream, self._seconds, progress, self._replay is not None, found.retold, still, scene.gentle
        )
        return self._context

    def _follow(self, scene: Scene) -> tuple[FoundDream, float]:
        before = self._found
        if before and scene.state.mode is not Mode.DREAMING:
            if not self._awake:
                self._reached = self._context.progress if self._context and self.phase == RETURN else 0.0
                self._awake = True
                self._begin(RETURN)
            return before, min(self._reached + self._seconds / SURFACING_SECONDS, 1.0)
        found = self._found = self._source.live(scene)
        phase = phase_now(scene.state, found)
        if phase != self.phase or self._awake or (before and before.dream.line.id != found.dream.line.id):
            self._awake = False
            self._begin(phase)
        return found, self._progress(found, scene)

    def _progress(self, found: FoundDream, scene: Scene) -> float:
        """How far the phase has got, by its planned end or else by the snapshot's depth."""
        span = next((span for span in reversed(found.dream.spans) if span.phase == self.phase), None)
        now = scene.now if scene.live else scene.state.heard_at or 0.0
        if span and span.ends_at and span.ends_at > span.started_at:
            scene.every(5)
            share = (now - span.started_at) / (span.ends_at - span.started_at)
        elif self.phase in (ONSET, RETURN):
            depth = scene.eased("depth", scene.state.hypnagogia.depth or 0.0, 5.0)
            share = depth if self.phase == ONSET else 1 - depth
        else:
            share = 0.0
        return min(max(share, 0.0), 1.0)

    def _play(self, scene: Scene, name: str, still: bool) -> tuple[FoundDream, float]:
        found = self._source.recorded(scene, name)
        lasts = self._view.replay_seconds(found.dream)
        if self._seconds >= self._held + lasts and self.phase != RETURN and not still:
            self._begin(PHASES[PHASES.index(self.phase) + 1])
        return found, min(self._seconds / lasts, 1.0)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        context = self._advance(scene)
        if self._drawn_at is not None:
            scene.every(1 / STEPS_PER_SECOND)
        canvas.clear(inks.VOID, 0)
        margins = canvas.inset(MARGIN)
        draw_heading(margins, context, self.phase, scene)
        if canvas.height >= 8:
            foot = self._view.draw(canvas.part(0, 2, None, canvas.height - 4), context, scene)
            for y, spans in enumerate(foot, canvas.height - 2):
                margins.line(y, *spans, align="centre")
        if self._topic is not None:
            prompt = margins.part(0, canvas.height - 2, None, 1)
            prompt.clear(marks=0)
            end = prompt.line(0, Span("Incubate: ", inks.GOLD))
            self._topic.draw(prompt.part(end), placeholder="a word to dream towards, then Enter")

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        if self._topic is not None:
            return [KeyBinding("enter", "incubate", self._incubate)]
        # Time moves the phase on, so whoever shows these keys must look again without a key press.
        scene.watch("phase", lambda: self._view)
        scene.watch("dream", lambda: self._context and self._context.dream)
        try:
            keys = list(self._view.keys(self._context or self._advance(scene)))
        except Unavailable:
            keys = []  # a phase can be chosen while the dream is still being recalled
        if self._replay is not None:
            keys += [
                KeyBinding(
                    str(n), "phase" if n == 1 else NAMES[phase], partial(self._skip, phase), "1-5" * (n == 1)
                )
                for n, phase in enumerate(PHASES, 1)
            ]
        else:  # in every phase, since the next may begin just before the key
            keys.append(KeyBinding("space", "incubate", self._ask_topic, offered=may(Incubate)))
        return keys

    def _skip(self, phase: str, _: Scene) -> None:
        self._begin(phase)

    def _ask_topic(self, _: Scene) -> None:
        self._topic = Editor(limit=MAX_TOPIC_CHARS, name="a topic")

    def _incubate(self, scene: Scene) -> None:
        topic, self._topic = self._topic.text.strip() if self._topic else "", None
        if topic:
            if isinstance(self._view, HypnagogiaView):
                self._view.topic = topic
            incubate(scene, topic, leans=self.phase == ONSET)

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        if self._topic is not None and key != "enter":
            if not self._topic.press(key, character) and key == "backspace":
                self._topic = None
            return not key.startswith("alt+")
        view = self._view
        taken = super().press(key, character, scene)
        if taken and view is self._view:
            self._held = self._seconds  # a replay waits for whoever is exploring it
        return taken or key in _ARROWS

    def paste(self, text: str, scene: Scene) -> None:
        if self._topic is None:
            super().paste(text, scene)
        else:
            self._topic.insert(text)

    def escape(self, scene: Scene) -> bool:
        was_typing, self._topic = self.typing, None
        return was_typing

    def element(self, scene: Scene) -> Element | None:
        return (self._context and self._view.element(self._context)) or Element(NAMES[self.phase])
