"""The `:` palette: screens, commands, settings, Golems and the glossary, by any part of their names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final

from rapidfuzz import fuzz

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.editor import Editor
from app.panes.money import money_of
from app.panes.pane import KeyBinding, Modal, ModalKind, Pane, Run, Scene
from app.panes.specs import Command, CommandError, ScreenSpec
from app.preferences import OPTIONS, SettingError
from app.screens import registry
from app.screens.feeds import why_left_out
from app.shell.help import key_name, term_modal
from app.shell.workspace import Workspace
from app.widgets.memo import Memo
from golem.glossary import TERMS, Term
from golem.orders import MAX_TEXT_CHARS
from golem.view import GolemKey

LEAST_LIKENESS: Final = 75
MAX_MATCHED_CHARS: Final = 60
NAME_WIDTH: Final = 26


@dataclass(frozen=True)
class PaletteEntry:
    name: str
    help: str
    hint: str = ""  # the key that does the same
    run: Run | None = None  # None: it only completes the line
    line: str = ""  # what Tab turns the line into
    grave: bool = False


def rank(name: str, typed: str, *, strict: bool = False) -> float | None:
    """Rank a match, lowest best: the whole name, its start, a word's start, anywhere, a near miss.

    `strict` takes only the first two.
    """
    name, typed = name.lower(), typed.lower()[:MAX_MATCHED_CHARS]
    if strict and not name.startswith(typed):
        return None
    if typed in name:
        return 0 if name == typed else 1 if name.startswith(typed) else 2 if f" {typed}" in name else 3
    likeness = fuzz.partial_ratio(typed, name) if 3 < len(typed) <= len(name) + 1 else 0
    return 5 - likeness / 100 if likeness >= LEAST_LIKENESS else None


class CommandPalette(Pane):
    def __init__(self, workspace: Workspace, commands: Sequence[Command]) -> None:
        self._workspace = workspace
        self._commands = {command.name: command for command in commands}
        self._editor = Editor(limit=MAX_TEXT_CHARS, name="a line")
        self._offered = Memo()
        self._index = 0
        self._error = ""

    @property
    def typing(self) -> bool:
        return True

    def _screen(self, spec: ScreenSpec) -> PaletteEntry:
        def show(_: Scene) -> None:
            self._workspace.navigator.show(spec, jump=True)

        name = f"{spec.window.upper()} {spec.title}"
        if not self._workspace.navigator.has(spec):
            return PaletteEntry(name, why_left_out(spec.name, "Left out: it"), run=show)
        return PaletteEntry(name, spec.help, f":{spec.window.letter}{spec.number}", show)

    def _command(self, command: Command, argument: str = "") -> PaletteEntry:
        ready = argument or not command.argument or command.argument.startswith("[")
        run = (lambda scene: command.run(scene, argument)) if ready else None
        name = f"{command.name} {argument or command.argument}".strip()
        line = f"{command.name} {argument}"
        return PaletteEntry(name, command.help, key_name(command.key), run, line, command.grave)

    def _everything(self, scene: Scene) -> Iterator[tuple[str, PaletteEntry]]:
        for command in self._commands.values():
            yield command.name, self._command(command)
        for spec in sorted(registry.SCREENS.values(), key=self._workspace.navigator.has, reverse=True):
            yield f"{spec.window} {spec.title}", self._screen(spec)
        for listing in scene.roster:
            about = f"Switch to this {money_of(scene, listing).after('Golem')} of {listing.owner}"
            yield listing.name, PaletteEntry(listing.name, about, run=partial(_select, listing.key))
        for name, option in OPTIONS.items():
            yield (
                f"set {name}",
                PaletteEntry(f"set {name}", option.help, option.text(scene.preferences), line=f"set {name} "),
            )

    def _choices(self, scene: Scene) -> list[PaletteEntry]:
        typed = self._editor.text.lstrip(": ")
        name, space, argument = typed.partition(" ")
        if space and (command := self._commands.get(name.lower())):
            return self._arguments(command, argument.strip(), scene)
        typed = typed.strip()
        exact = registry.shortcut(typed) or registry.SCREENS.get(typed.lower())
        basis = (scene.roster, scene.preferences, self._workspace.navigator.profile)
        offered = self._offered.get(basis, lambda: list(self._everything(scene)))
        ranked = [(rank(text, typed, strict=choice.grave), choice) for text, choice in offered]
        ranked += _ranked_terms(typed)
        found = sorted(((place, c) for place, c in ranked if place is not None), key=lambda pair: pair[0])
        return ([self._screen(exact)] if exact else []) + [choice for _, choice in found]

    def _arguments(self, command: Command, argument: str, scene: Scene) -> list[PaletteEntry]:
        """The choices of argument. What was typed comes first: a command never runs on a guess."""
        offered = command.complete(scene, argument) if command.complete else ()
        ranked = ((rank(text, argument, strict=command.grave), text) for text in offered)
        near = sorted((place, text) for place, text in ranked if place is not None)
        return [self._command(command, text) for text in (argument, *(t for _, t in near if t != argument))]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        canvas.text(0, 0, "❯", inks.ROSE_BRIGHT, BOLD)
        self._editor.draw(canvas.part(2, 0, None, 1), placeholder="a screen, command, setting, Golem or word")
        canvas.rule(1)
        body = canvas.part(0, canvas.prose(2, self._error, inks.ALARM) if self._error else 2)
        choices = self._choices(scene)
        if not choices:
            body.text(2, 0, "Nothing has that name. F1 lists everything.", inks.LABEL)
        self._index = min(self._index, max(len(choices) - 1, 0))
        first = max(self._index - body.height + 1, 0)
        for y, choice in enumerate(choices[first : first + body.height]):
            row = body.part(0, y, None, 1)
            _draw_choice(row, choice, first + y == self._index)
            scene.hotspot(row, partial(self._take, choice))

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return (
            KeyBinding("enter", "run", lambda s: self._with_choice(s, self._take)),
            KeyBinding("up ctrl+p", "choose", lambda _: self._move(-1), "↑↓"),
            KeyBinding("down ctrl+n", "next", lambda _: self._move(1), ""),
            KeyBinding("tab", "complete", lambda s: self._with_choice(s, self._complete)),
        )

    def _move(self, step: int) -> None:
        self._index = max(self._index + step, 0)

    def _with_choice(self, scene: Scene, use: Callable[[PaletteEntry, Scene], None]) -> None:
        if choices := self._choices(scene):
            use(choices[min(self._index, len(choices) - 1)], scene)

    def _complete(self, choice: PaletteEntry, scene: Scene) -> None:
        if choice.line == self._editor.text and len(others := self._choices(scene)) > 1:
            choice = others[1]
        self._editor.set(choice.line or choice.name)
        self._index = 0

    def _take(self, choice: PaletteEntry, scene: Scene) -> None:
        if choice.run is None:
            self._editor.set(choice.line)
            self._index = 0
            return
        navigator = self._workspace.navigator
        palette = navigator.modals.pop()
        try:
            choice.run(navigator.top.present_scene(self._workspace.viewer_state))
        except (CommandError, SettingError) as error:
            self._error = str(error)
            navigator.modals.append(palette)

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        if not self._editor.press(key, character):
            return super().press(key, character, scene)
        self._index, self._error = 0, ""
        return True

    def paste(self, text: str, scene: Scene) -> None:
        self._index, self._error = 0, ""
        self._editor.insert(text)


def _ranked_terms(typed: str) -> Iterator[tuple[float, PaletteEntry]]:
    """Find terms of the glossary. None outranks an entry with a word that starts as typed."""
    for name, term in TERMS.items():
        if typed.lower() in name or typed.lower() == "glossary":
            entry = PaletteEntry(term.name, term.meaning, "glossary", partial(_explain, term))
            yield 2.5 if typed.lower() == name else 3.5, entry


def _explain(term: Term, scene: Scene) -> None:
    scene.actions.open(term_modal(term))


def _select(golem: GolemKey, scene: Scene) -> None:
    scene.actions.select(golem)


def _draw_choice(canvas: Canvas, choice: PaletteEntry, selected: bool) -> None:
    if selected:
        canvas.clear(inks.ROSE_DEEP, 0)
        canvas.put(0, 0, "▸", inks.ROSE_BRIGHT)
    room = canvas.part(2, 0, canvas.width - 3 - len(choice.hint))
    end = room.text(0, 0, choice.name, inks.BRIGHT if selected else inks.ROSE)
    room.text(max(end + 2, NAME_WIDTH), 0, choice.help, inks.TEXT if selected else inks.LABEL)
    canvas.line(0, Span(choice.hint, inks.BONE_DIM), align="right")


def palette_modal(workspace: Workspace, commands: Sequence[Command], title: str = "Commands") -> Modal:
    return Modal.of(title, lambda: CommandPalette(workspace, commands), ModalKind.PALETTE)
