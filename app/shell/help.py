"""F1 and `?`, made from the same declarations that make the keys work."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

from app.canvas import inks
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene, slots_of, whole
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, sheet
from app.panes.specs import Command
from app.screens import registry
from app.screens.feeds import why_left_out
from app.shell.layer import ScreenLayer
from app.shell.navigator import Navigator
from golem.glossary import SECTIONS, Term

_NAMES: Final = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "backspace": "Bksp",
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
}
_MOVING: Final = (
    ("Tab, Shift+Tab", "The next or previous window"),
    ("1-9", "A tab of this window, or of a modal"),
    ("Arrows", "Move between panes; in a locked pane, within it (so do h j k l)"),
    ("Enter", "Lock the pane, then open what is selected"),
    ("Backspace", "Up one layer"),
    ("Esc", "Back to the screen, from any depth"),
    ("Ctrl+↑ Ctrl+↓", "The previous or next Golem (so do [ and ])"),
    ("f  s  Space  y", "In a locked list: filter, sort, pause, copy the full hash"),
    ("/", "Search the focused list, or else every screen and command"),
    (":", "Commands. :m opens MIND, and :m3 its third tab"),
    ("Ctrl+Q", "Leave"),
)


def key_name(name: str) -> str:
    if len(name) == 1:
        return name
    return "+".join(_NAMES.get(part, part.capitalize()) for part in name.split("+"))


def _key_facts(keys: Sequence[KeyBinding]) -> Iterator[Fact]:
    names_by_label: dict[str, list[str]] = {}
    for key in keys:
        names_by_label.setdefault(key.label, []).extend(map(key_name, key.names.split()))
    for label, names in names_by_label.items():
        yield Fact(" ".join(names), label)


def keys_modal(keys: Sequence[KeyBinding]) -> Modal:
    facts = [*_key_facts(keys), Fact("Esc", "back to the screen"), Fact("Ctrl+Q", "leave")]
    return Modal.of("Keys", sheet(lambda _: facts), ModalKind.EDITOR, rows=len(facts) + 4)


def _about(screen: ScreenLayer, keys: Sequence[KeyBinding]) -> Iterator[Block]:
    spec = screen.spec
    yield Heading(f"{spec.window} {spec.title}")
    yield Prose(spec.help, inks.BRIGHT)
    if panes := [Fact(slot.title, slot.help, inks.TEXT) for slot in slots_of(screen.layout) if slot.help]:
        yield Heading("Panes")
        yield from panes
    if keys:
        yield Heading("Keys here")
        yield from _key_facts(keys)
    yield Heading("Moving about")
    yield from (Fact(names, meaning, inks.TEXT) for names, meaning in _MOVING)


def _screens(navigator: Navigator, scene: Scene) -> Iterator[Block]:
    for window in registry.TABS:
        yield Heading(window)
        for spec in registry.TABS[window]:
            jump = f" Jump with {key_name(spec.jump)}." if spec.jump else ""
            if navigator.has(spec):
                yield Fact(f"{spec.number} {spec.title}", spec.help + jump, inks.TEXT)
            else:
                why = why_left_out(spec.name, scene.golem.name)
                yield Fact(f"{spec.number} {spec.title}", f"Left out: {why}", inks.LABEL)


def _glossary(_: Scene) -> Iterator[Block]:
    for title, terms in SECTIONS.items():
        yield Heading(title)
        yield from (Fact(term.name, term.meaning, inks.TEXT) for term in terms)


def term_modal(term: Term) -> Modal:
    """Build the dialog that shows one term of the glossary."""
    blocks = [Prose(term.meaning, inks.BRIGHT), BLANK, Prose("F1 has the whole glossary.", inks.LABEL)]
    return Modal.of(term.name, sheet(lambda _: blocks), ModalKind.EDITOR, rows=9)


def help_modal(navigator: Navigator, keys: Sequence[KeyBinding], commands: Sequence[Command]) -> Modal:
    about = list(_about(navigator.screen, keys))
    listed = [
        Fact(f":{c.name} {c.argument}", c.help + (f" ({key_name(c.key)})" if c.key else ""), inks.TEXT)
        for c in sorted(commands, key=lambda command: command.name)
    ]
    tabs = {
        "Here": sheet(lambda _: about),
        "Screens": sheet(partial(_screens, navigator)),
        "Commands": sheet(lambda _: listed),
        "Glossary": sheet(_glossary),
    }
    return Modal("Help", {title: whole(title, make) for title, make in tabs.items()})
