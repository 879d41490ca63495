"""The conversation with Hermes, and the box in which the next question is typed."""

import secrets
from collections.abc import Callable, Sequence
from typing import Final

from msgspec.structs import replace

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.text import wrap
from app.panes.chat import ChatPane
from app.panes.editor import Editor
from app.panes.pane import KeyBinding, Scene
from app.screens.hermes.turn_layout import TurnChoice, TurnLine, lines_of, suggestion
from app.screens.hermes.turns import Turn, review
from app.widgets.bars import bar
from golem.hermes.messages import MAX_EARLIER, MAX_QUESTION_CHARS, Question, Response, Subject
from golem.view import GolemKey

MAX_TURNS: Final = 50
_YES: Final = ("y", "yes", "yes please", "do it", "ok", "confirm", "go ahead")
_NO: Final = ("n", "no", "no thanks", "cancel", "never mind")


class HermesConversation(ChatPane):
    max_draft_rows = 3

    def __init__(self, about: Subject | None = None) -> None:
        self.subjects: tuple[GolemKey, ...] = ()  # of the last answer
        self._about = about
        self._id = secrets.token_hex(8)
        self._turns: list[Turn] = []
        self._editor = Editor(limit=MAX_QUESTION_CHARS, name="a question")
        self._stop: Callable[[], None] | None = None
        self._choices: list[TurnChoice] = []  # as last drawn, so that Enter does only what was on show
        self._chosen = 0
        self._seek: str | None = None  # what the next draw must bring into sight

    def ask(self, text: str, scene: Scene) -> None:
        self._stop_answer()
        for passed in self._turns:
            passed.dropped = True
        earlier = tuple(one.exchange for one in self._turns[-MAX_EARLIER:])
        turn = Turn(text)
        self._turns = [*self._turns[1 - MAX_TURNS :], turn]
        self._choices, self._chosen, self._back = [], 0, 0

        def heard(response: Response, now: float) -> None:
            if not turn.stopped:
                turn.response, turn.answered_at = response, now
                self.subjects = response.subjects
                self._seek = None if response.comment else "start"

        question = Question(text, scene.golem.key, self._about, earlier, self._id, str(scene.zone))
        self._stop = scene.actions.ask(question, heard)

    def _stop_answer(self) -> bool:
        if not (self._stop and self._turns[-1].response.busy):
            return False
        self._stop()
        turn = self._turns[-1]
        turn.stopped, turn.response = True, replace(turn.response, busy="")
        return True

    def _welcome(self, canvas: Canvas, scene: Scene) -> list[TurnLine]:
        about = "Ask about all your Golems, or give them an order. Nothing is sent until you confirm it."
        openings = ["Who runs out of credit first?", f"Why did {scene.golem.name} sell?"]
        openings += ["Halt everything that is losing money", "What can you do?"]
        title = "H E R M E S"
        if self._about:
            title, openings = self._about.name, ["Explain this", "How is it doing?"]
            about = f"Hermes answers from the record.\nTab turns to {scene.golem.name} itself."
        width = min(canvas.width, 52)
        lines = [
            TurnLine([Span("╶──── ◇ ────╴", inks.fade(inks.GOLD, 0.4))], "centre"),
            *[TurnLine()] * (canvas.height > 12),
            TurnLine([Span(title, inks.BONE, BOLD)], "centre"),
            *[TurnLine()] * (canvas.height > 12),
            *(TurnLine([Span(line)], "centre") for line in wrap(about, width)),
            TurnLine(),
            *(suggestion(opening, self.ask, "centre") for opening in openings),
        ]
        return lines + [TurnLine()] * ((canvas.height - len(lines)) // 2)

    def _lines(self, canvas: Canvas, scene: Scene) -> list[TurnLine]:
        """Lays out the turns, only as far back as can be seen."""
        lines = lines_of(self._turns[-1], canvas.width, scene, self.ask) if self._turns else []
        lines = lines or self._welcome(canvas, scene)
        self._choices = sorted((line.choice for line in lines if line.choice), key=lambda one: one.minor)
        self._chosen = min(self._chosen, max(len(self._choices) - 1, 0))
        if self._seek == "start":
            self._back = max(len(lines) - canvas.height, 0)
        elif self._seek == "choice" and self._choices:
            below = len(lines) - next(y for y, line in enumerate(lines) if line.choice is self._choice)
            self._back = min(max(self._back, below - canvas.height), below - 1)
        self._seek = None
        for turn in reversed(self._turns[:-1]):
            if len(lines) >= canvas.height + self._back:
                break
            lines = lines_of(turn, canvas.width, scene, self.ask) + lines
        self._back = min(self._back, max(len(lines) - canvas.height, 0))
        return lines

    @property
    def _choice(self) -> TurnChoice | None:
        return self._choices[self._chosen] if self._choices and not self._editor.text else None

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        top = self.past_height(canvas, self._editor)
        page = canvas.part(height=top)
        self._page = max(top - 2, 1)
        lines = self._lines(page, scene)
        for y, line in enumerate(lines, top - len(lines) + self._back):
            if 0 <= y < top:
                self._draw_line(page.part(0, y, None, 1), line, scene)
        if self._back > 1:
            scene.footnote = (Span("↓ more below", inks.ROSE),)
        canvas.rule(top, inks.fade(inks.ROSE, 0.5 if scene.locked else 0.8))
        canvas.text(0, top, "ASK ", inks.ROSE_BRIGHT, BOLD)
        canvas.text(0, top + 1, "❯", inks.ROSE_BRIGHT)
        hint = "Ask Hermes, or give an order" if scene.locked else "Press Enter to write"
        self._editor.draw(canvas.part(2, top + 1), active=scene.locked, ink=inks.BONE, placeholder=hint)

    def _draw_line(self, canvas: Canvas, line: TurnLine, scene: Scene) -> None:
        end = canvas.line(0, *line.spans, align=line.align)
        if line.bar:
            x, length, share, ink = line.bar
            bar(canvas.part(x, 0, length), share, ink)
        if line.choice:
            scene.hotspot(canvas, line.choice.run)
            if scene.locked and line.choice is self._choice:
                start = 1 if line.align == "left" else max(canvas.width - end - 2, 0)
                canvas.part(start, 0, end + 1 - start).tint(inks.ROSE_DEEP)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        choice = self._choice
        keys = [
            KeyBinding("enter", choice.label, choice.run)
            if choice
            else KeyBinding("enter", "ask", self._send)
        ]
        if self._turns and self._turns[-1].response.busy:
            keys.append(KeyBinding("escape", "stop", lambda _: self._stop_answer(), ""))
        if choice and len(self._choices) > 1:
            keys.append(KeyBinding("right", "choose", lambda _: self._choose(1), "←→"))
            keys.append(KeyBinding("left", "choose the one before", lambda _: self._choose(-1), ""))
        return [
            *keys,
            *self.past_keys(self._recall),
        ]

    def _choose(self, step: int) -> None:
        self._chosen, self._seek = (self._chosen + step) % len(self._choices), "choice"

    def _recall(self, _: Scene) -> None:
        if self._turns and not self._editor.text:
            self._editor.set(self._turns[-1].text)

    def _send(self, scene: Scene) -> None:
        text = self._editor.text.strip()
        self._editor.set("")
        proposing = self._turns and self._turns[-1].is_open(scene.now)
        if proposing and text.lower().rstrip(".!") in _YES:
            review(self._turns[-1], scene)
        elif proposing and text.lower().rstrip(".!") in _NO:
            self._turns[-1].dropped = True
        elif text:
            self.ask(text, scene)

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        chooses = key in ("left", "right") and not self._editor.text
        return (not chooses and self._editor.press(key, character)) or super().press(key, character, scene)

    def paste(self, text: str, scene: Scene) -> None:
        self._editor.insert(text)

    def escape(self, scene: Scene) -> bool:
        return self._stop_answer()
