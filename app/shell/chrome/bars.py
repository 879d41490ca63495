"""The window bar, the tab bar and the command bar."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, ITALIC
from app.panes.money import money_of
from app.panes.pane import KeyBinding, Scene
from app.panes.segments import Segment, draw_segments
from app.panes.specs import ScreenSpec, Window
from app.shell.help import key_name
from app.shell.input_guard import Interruption
from app.shell.keymap import Keymap
from app.shell.workspace import Workspace
from golem.roles import Role
from golem.state.kinds import Money
from golem.view import Listing

LIGHT_UP_SECONDS: Final = 0.4
MAX_BAR_KEYS: Final = 8
SHORT_TABS: Final = ((12, " "), (4, " "), (3, " "), (3, ""))  # letters kept, and the gap after the number


def window_bar(workspace: Workspace, canvas: Canvas, scene: Scene) -> None:
    navigator = workspace.navigator
    unread = scene.watch("unread", lambda: workspace.notifications.unread)

    def show(window: Window, _: Scene) -> None:
        navigator.show_window(window)

    segments = [Segment([Span("B A R D O ", inks.ROSE)], 4)]
    if len(scene.roster) > 1 and not navigator.in_fleet:
        key = Span(Window.FLEET.letter, inks.ROSE)
        segments.append(
            Segment([key, Span(" FLEET ", inks.LABEL)], 2, [key], click=partial(show, Window.FLEET))
        )
    for window in [*[Window.FLEET] * navigator.in_fleet, *navigator.windows]:
        name, click = window.upper(), partial(show, window)
        if window is navigator.screen.spec.window:
            spans = [Span("⌈ ", inks.ROSE), Span(name, inks.ROSE_BRIGHT, BOLD), Span(" ⌋", inks.ROSE)]
            segments.append(Segment(spans, click=click))
        else:
            dot = Span("•" if window in unread else " ", inks.ROSE_BRIGHT)
            short = [Span(name[0], inks.LABEL), dot]
            segments.append(Segment([Span(f" {name}", inks.LABEL), dot], 1, short, click=click))
    if navigator.in_fleet:
        segments.append(Segment([Span(scene.host.user, inks.BRIGHT, BOLD)], 2, right=True))
    else:
        segments += _whose(scene.golem, money_of(scene), narrow=canvas.width < 72)
    draw_segments(canvas.inset(1), scene, segments, 1)


def _whose(golem: Listing, money: Money, *, narrow: bool) -> Iterator[Segment]:
    if golem.role is not Role.OWNER and golem.owner:
        yield Segment([Span(f"{golem.owner}'s, as {golem.role.label}", inks.LABEL)], 3, right=True)
    yield Segment([Span(golem.name, inks.BRIGHT, BOLD)], right=True)
    if money.label:
        tag = Span(money.upper(), inks.COOL)
        yield Segment([tag], int(narrow), [tag._replace(text=money.short.upper())], right=True)


def _short_tab(title: str, letters: int, gap: str) -> str:
    """What follows a shortened tab's number. A word that would lose only one letter stays whole."""
    word = title.split()[0]
    return gap + (word if letters > 3 and len(word) <= letters + 1 else word[:letters])


def _tab_style(tabs: Sequence[ScreenSpec], here: ScreenSpec, width: int) -> tuple[str, int, str]:
    """The open tab's title, and the letters and gap of the others: the most that leave each a name."""
    for letters, gap in SHORT_TABS:
        others = sum(2 + len(_short_tab(spec.title, letters, gap)) for spec in tabs if spec is not here)
        for title in (here.title, here.title.split()[0]):
            if others + len(title) + 4 <= width:
                return title, letters, gap
    return here.title, 0, ""


def _tab(workspace: Workspace, spec: ScreenSpec, style: tuple[str, int, str], scene: Scene) -> Segment:
    open_title, letters, gap = style

    def show(_: Scene) -> None:
        workspace.navigator.show(spec)

    if spec is workspace.navigator.screen.spec:
        spans = [Span(f"{spec.number} ", inks.ROSE), Span(open_title, inks.ROSE_BRIGHT, BOLD)]

        def lit(canvas: Canvas, _: Scene) -> None:
            canvas.clear(inks.ROSE_DEEP, 0)
            canvas.inset(1).spans(0, 0, spans)

        return Segment([Span(" "), *spans, Span(" ")], draw=lit)
    lit_at = workspace.notifications.lit_at(scene.golem.key, spec)
    share = 0.0 if lit_at is None else (scene.now - lit_at) / LIGHT_UP_SECONDS
    if lit_at is not None and share < 1:
        scene.again_in(LIGHT_UP_SECONDS / 4)
    number = Span(f" {spec.number} ", inks.ROSE if lit_at is not None else inks.LABEL)
    title = Span(f"{spec.title} ", inks.mix(inks.DIM, inks.TEXT, share), ITALIC if lit_at is None else 0)
    distance = abs(spec.number - workspace.navigator.screen.spec.number)
    short = [
        number._replace(text=f" {spec.number}"),
        title._replace(text=_short_tab(spec.title, letters, gap)),
    ]
    return Segment([number, title], 1 + distance, short, click=show)


def tab_bar(workspace: Workspace, canvas: Canvas, scene: Scene) -> None:
    here = workspace.navigator.screen.spec
    scene.watch("lit", lambda: workspace.notifications.lit)
    style = _tab_style(workspace.navigator.tabs, here, canvas.width - 2)
    segments = [_tab(workspace, spec, style, scene) for spec in workspace.navigator.tabs]
    rest = draw_segments(canvas.inset(1), scene, segments, 0)
    if here.hint and workspace.notifications.lit_at(scene.golem.key, here) is None and rest.width > 20:
        rest.text(2, 0, here.hint, inks.LABEL, ITALIC)


def wall_clock(canvas: Canvas, scene: Scene) -> None:
    scene.every(1)
    time, zone = words.moment(scene.now, scene.zone), words.moment(scene.now, scene.zone, " %Z ")
    clock = Span(f"◀ {time}", inks.GOLD, BOLD) if scene.in_past else Span(time, inks.TEXT)
    canvas.line(0, clock, Span(zone, inks.LABEL), align="right")


def _interrupted(workspace: Workspace) -> bool:
    """Whether Esc is the only key that works."""
    return isinstance(workspace.navigator.top.focused.pane, Interruption)


def _hints(
    workspace: Workspace, keymap: Keymap, scene: Scene
) -> Iterator[tuple[str, str, KeyBinding | None]]:
    layer = workspace.navigator.top
    typing = layer.locked and layer.focused.pane.typing
    inner = layer.scene(workspace.viewer_state)
    keys = [*keymap.of_pane(inner), *([] if _interrupted(workspace) else keymap.of_shell())]
    # Which keys a pane has depends on what it read, so the bar is as outdated as the pane would be.
    scene.watch("pane", inner.is_outdated)
    taken: set[str] = set()
    for key in keys:
        first = key.names.split()[0]
        if key.shown != "" and first not in taken and not (typing and len(first) == 1) and key.offered(inner):
            yield key.shown or key_name(first), key.label, key
        taken.update(key.names.split())
        if key.names == "backspace" and workspace.navigator.depth:
            yield "Esc", "home", None
        if key.names == "tab" and not layer.locked and len(scene.roster) > 1:
            yield "Ctrl+↑↓", "Golem", None


def command_bar(workspace: Workspace, keymap: Keymap, canvas: Canvas, scene: Scene) -> None:
    def segment(
        name: str, meaning: str, spare: int, key: KeyBinding | None = None, right: bool = False
    ) -> Segment:
        click = None if key is None else key.run
        return Segment(
            [Span(name, inks.ROSE, BOLD), Span(f" {meaning}", inks.LABEL)], spare, (), right, click
        )

    hints = list(_hints(workspace, keymap, scene))[:MAX_BAR_KEYS]
    segments = [segment(name, meaning, place + 1, key) for place, (name, meaning, key) in enumerate(hints)]
    if not _interrupted(workspace):
        segments += [segment("F1", "help", 0, right=True), segment("Ctrl+Q", "quit", 6, right=True)]
    draw_segments(canvas.inset(1), scene, segments, 3 if canvas.width >= 120 else 2)
