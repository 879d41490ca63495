"""The status bar: how the Golem is, how fresh that is, and where the viewer stands."""

from collections.abc import Iterator
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.text import width_of
from app.frames.crisis import Crisis, crisis_of
from app.panes.condition import condition, link_word, trading_word
from app.panes.pane import Scene
from app.panes.provider import badge_of, failure_of
from app.panes.reader import NOBODY
from app.panes.segments import Segment, Spacer, draw_segments
from app.screens.alerts import open_alerts
from app.screens.alerts.listing import MARKS
from app.screens.fleet.heading import reporting
from app.screens.fleet.wording import fleet_of
from app.screens.oracle.verdict import FIGURE_INKS
from app.screens.soma.agent.spectre import activity
from app.shell.notifications import credit_level
from app.shell.workspace import Workspace
from app.spectre.sprite import SpriteKind
from app.widgets.numbers import FlashNumber
from golem.amounts import format_amount
from golem.oracle.grades import accuracy_grade
from golem.oracle.queries import OracleCheck
from golem.state.kinds import is_agent
from golem.values import Mode
from golem.view import LinkStatus

PULSE_WIDTH: Final = 8
BREADCRUMB_ROOM: Final = 34


def breadcrumb(workspace: Workspace) -> list[str]:
    navigator = workspace.navigator
    screen = navigator.screen
    crumbs = [screen.spec.window.upper(), screen.spec.title, screen.focus + " [LOCKED]" * screen.locked]
    crumbs += [layer.modal.title for layer in navigator.modals]
    if navigator.modals:
        top = navigator.modals[-1]
        crumbs[-1] += " [MODAL]"
        if not top.is_single:
            crumbs.append(top.focus + " [LOCKED]" * top.locked)
    return crumbs


def _draw_breadcrumb(canvas: Canvas, crumbs: list[str]) -> None:
    """Draw the breadcrumb. Too long, it keeps its end, which says where the viewer is."""
    first = len(crumbs) - 1
    while first and width_of(" › ".join(crumbs[first - 1 :])) + 2 * (first > 1) <= canvas.width:
        first -= 1
    path = "".join(f"{crumb} › " for crumb in crumbs[first:-1])
    path, last = "… " * (first > 0) + path, crumbs[-1]
    if width_of(path + last) > canvas.width:  # a double frame says as much
        last = last.removesuffix(" [MODAL]").removesuffix(" [LOCKED]")
    canvas.line(0, Span(path, inks.LABEL), Span(last, inks.ROSE))


def _link(scene: Scene) -> Iterator[Segment]:
    link, heard = scene.link, scene.state.heard_at
    scene.every(1)
    age = words.UNKNOWN if heard is None else words.duration(int(scene.now) - heard)
    if scene.state.mode is Mode.DEAD:
        yield Segment([Span(f"last heard {age} ago", inks.LABEL)])
    elif link.status is LinkStatus.LIVE:
        word = Span("was live", inks.GOLD) if scene.in_past else link_word(link)
        yield Segment([word, Span(f" {age:<3}", inks.LABEL)])
    else:
        yield Segment([link_word(link)])
        if heard is not None:
            yield Segment([Span(f"data {age} old", inks.WARNING)], 1, [Span(age, inks.WARNING)])
        if link.status is not LinkStatus.STALE:
            yield Segment([Span("read-only", inks.WARNING)], 2)


def _accuracy(scene: Scene) -> Iterator[Segment]:
    """The figure of the Oracle's verdict, to which a click leads."""
    predicts = scene.state.predictions or scene.state.oracle.at is not None
    report = scene.read(OracleCheck()).value if predicts else None
    if report and (accuracy := report.whole.accuracy) is not None:
        spans = [label("Acc: "), Span(words.percent(accuracy), FIGURE_INKS[accuracy_grade(accuracy)])]
        yield Segment(spans, 4, right=True, click=lambda later: later.actions.go("fate.overview"))


def _money(scene: Scene) -> Iterator[Segment]:
    """A Golem's credit, which is its life; an agent has none, so its NAV stands there."""
    state = scene.state
    credit = words.money(state.economic.balance_usdc)
    if is_agent(state):
        if worth := state.performance.worth:
            yield Segment([label("NAV "), Span(format_amount(worth.amount, worth.unit), inks.BRIGHT)], 2)
    elif low := credit_level(state):
        ink = inks.ALARM if low > 1 else inks.WARNING
        yield Segment([Span(f"{credit} LOW CREDIT", ink)], 2, [Span(credit)])
    else:
        yield Segment([Span(credit, inks.BRIGHT)], 2)


def _alerts(scene: Scene) -> Iterator[Segment]:
    """Across all of the viewer's Golems. It is loud only while one is unanswered."""
    if alerts := scene.alerts.open:
        pressing = [alert.severity for alert in alerts if alert.is_pressing(scene.present)]
        glyph, ink = MARKS[max(pressing)] if pressing else ("◇", inks.LABEL)
        whole = Span(f"{glyph} {words.count(len(alerts), 'alert')}", ink, BOLD * bool(pressing))
        short = Span(f"{glyph}{len(alerts)}", ink)
        yield Segment([whole], 2, [short], click=open_alerts)


def _segments(scene: Scene, badge: str, error: str | None) -> Iterator[Segment]:
    state = scene.state
    agent = is_agent(state) and state.mode is not Mode.DEAD
    if not agent:
        yield Segment([condition(state)])
    elif scene.live and not trading_word(scene.trading):
        yield Segment([activity(scene)])
    if (crisis := crisis_of(state)) >= Crisis.CRITICAL:
        yield Segment([Span(f"⌈ {crisis.name} CRISIS ⌋", inks.ALARM, BOLD)], 1, [Span("CRISIS", inks.ALARM)])
    if halted := trading_word(scene.trading):
        yield Segment([halted])
    if error:
        yield Segment([Span(f"⚠ {error[:32]}", inks.ALARM, BOLD)], 1, [Span("⚠ ERROR", inks.ALARM)])
    yield from _link(scene)
    yield from _alerts(scene)
    tick = FlashNumber("tick", state.tick, f"#{words.number(state.tick)}", inks.TEXT)
    if state.tick is not None or not agent:
        yield Segment([Span(tick.text)], 3, draw=tick.draw)
    yield from _money(scene)
    yield Segment([Span(badge, inks.LABEL)], 7, right=True)
    yield from _accuracy(scene)
    yield Segment([Span(" " * PULSE_WIDTH)], 5, right=True, draw=lambda c, s: s.sprite(c, SpriteKind.PULSE))


def status_bar(workspace: Workspace, canvas: Canvas, scene: Scene) -> None:
    crumbs = breadcrumb(workspace)
    if scene.golem is NOBODY:
        _draw_breadcrumb(canvas.inset(1), crumbs)
        return
    if workspace.navigator.in_fleet:
        segments = [Segment(reporting(total), place) for place, total in enumerate(fleet_of(scene).totals)]
        _draw_breadcrumb(draw_segments(canvas.inset(1), scene, [*segments, *_alerts(scene)]), crumbs)
        return
    failure = failure_of(scene)
    badge, error = badge_of(scene), failure.code if failure else None
    if error:
        canvas.clear(inks.ROSE_DEEP, 0)
    # The breadcrumb holds some room of its own, then takes all that the others leave.
    wanted = min(width_of(" › ".join(crumbs)), max(BREADCRUMB_ROOM, canvas.width * 2 // 5))
    room = Spacer(wanted, 6, min(wanted, canvas.width // 4))
    _draw_breadcrumb(
        draw_segments(canvas.inset(1), scene, list(_segments(scene, badge, error)), keep=room), crumbs
    )
