"""Draws notices: boxes at the top right, or a banner over the top bars where a box would hide something."""

from collections.abc import Sequence
from typing import Final

from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import DOUBLE, ROUNDED, Canvas, Span, spans_width
from app.canvas.cells import BOLD
from app.canvas.text import width_of, wrap
from app.shell import confetti
from app.shell.toasts import Toast, Toasts
from golem.state import Urgency

MAX_SHOWN: Final = 3
MAX_WIDTH: Final = 48
MAX_ROWS: Final = 5
MAX_BANNER_ROWS: Final = 4
ROOMY_BANNER: Final = 60  # columns

_DISMISS: Final = (Span(" Ctrl+D ", inks.BRIGHT, BOLD), Span("dismisses ", inks.LABEL))

Shown = list[tuple[Region, Toast]]


def draw_toasts(screen: Canvas, toasts: Toasts, body: Region, in_use: Sequence[Region], now: float) -> None:
    """Draw the notices, clear of `in_use`: the dialogs, and the line that is being typed."""
    chosen = _chosen(toasts.all) if body.area else []
    shown = _boxes(chosen, body.shrink((0, 1, 0, 1)))
    as_banner = len(shown) < len(chosen) or any(box.overlaps(used) for box, _ in shown for used in in_use)
    if as_banner:
        free_rows = min((used.y for used in in_use), default=body.y)
        shown = _banner_rows(chosen, screen.width, min(free_rows, MAX_BANNER_ROWS))
    toasts.shown = shown
    for region, toast in shown:
        hidden = len(toasts.all) - len(shown) if toast is shown[-1][1] else 0
        if now - toast.burst_at < confetti.SECONDS and not in_use:
            x, y = region.x + region.width // 2 - body.x, region.bottom - 1 - body.y
            confetti.draw_confetti(screen.part(*body), x, y, now - toast.burst_at)
        (_draw_banner if as_banner else _draw_box)(screen.part(*region), toast, hidden)


def _chosen(toasts: Sequence[Toast]) -> list[Toast]:
    """The few notices to show. Critical ones leave room for the newest other, which may answer a key."""
    critical = [toast for toast in toasts if toast.critical]
    others = [toast for toast in toasts if not toast.critical]
    return [*critical[: MAX_SHOWN - bool(others)], *others][:MAX_SHOWN]


def _boxes(toasts: Sequence[Toast], area: Region) -> Shown:
    """The boxes of the notices that fit, one under the other."""
    boxes, y = [], area.y
    for toast in toasts:
        width = min(max(width_of(toast.text) + 4, 32 if toast.critical else 16), MAX_WIDTH, area.width)
        height = min(len(wrap(toast.text, width - 4)), MAX_ROWS) + 2
        if y + height > area.bottom:
            break
        boxes.append((Region(area.right - width, y, width, height), toast))
        y += height
    return boxes


def _banner_rows(toasts: Sequence[Toast], width: int, rows: int) -> Shown:
    """Share out the banner's rows: first one each to the first critical notice and the newest other."""
    first = [toast for toast in toasts if toast.critical][:1] + [t for t in toasts if not t.critical][:1]
    heights: dict[Toast, int] = dict.fromkeys(first[:rows], 1)
    for toast in (*reversed(first), *(toast for toast in toasts if toast not in first)):
        room = width - spans_width([*_label(toast), *_banner_end(toast, 0, width)]) - 2
        free = rows - sum(heights.values()) + heights.get(toast, 0)
        heights[toast] = min(len(wrap(toast.text, room)), free)
    shown, y = [], 0
    for toast in filter(heights.get, toasts):
        shown.append((Region(0, y, width, heights[toast]), toast))
        y += heights[toast]
    return shown


def _ink(toast: Toast) -> inks.Ink:
    if toast.festive:
        return inks.GOLD
    if toast.critical or toast.bad:
        return inks.ALARM
    return inks.WARNING if toast.urgency is Urgency.HIGH else inks.ROSE_DIM


def _label(toast: Toast) -> list[Span]:
    name = "▌CRITICAL" if toast.critical else "▌✦" if toast.festive else "▌"
    return [Span(name, _ink(toast), BOLD)]


def _banner_end(toast: Toast, hidden: int, width: int) -> list[Span]:
    more = [Span(f" +{hidden} ", inks.WARNING)] if hidden else []
    return [*more, *_DISMISS[: 2 if width >= ROOMY_BANNER else 1]] if toast.critical else more


def _draw_banner(canvas: Canvas, toast: Toast, hidden: int) -> None:
    canvas.clear(inks.ROSE_DEEP if toast.critical else inks.RAISED, 0)
    canvas.part(width=1).fill("▌", _ink(toast), 0)
    start, end = canvas.line(0, *_label(toast)) + 1, _banner_end(toast, hidden, canvas.width)
    canvas.line(0, *end, align="right")
    canvas.part(start, 0, canvas.width - start - spans_width(end) - 1).prose(0, toast.text, inks.BRIGHT)


def _draw_box(canvas: Canvas, toast: Toast, hidden: int) -> None:
    canvas.clear(inks.RAISED, 0)
    canvas.box(_ink(toast), DOUBLE if toast.critical or toast.festive else ROUNDED, 0)
    canvas.inset(2, 1).prose(0, toast.text, inks.BRIGHT)
    foot = canvas.part(2, canvas.height - 1, canvas.width - 4)
    if toast.festive:
        canvas.line(0, Span(" ✦ UNLOCKED ✦ ", inks.GOLD, BOLD), align="centre")
    if toast.critical:
        canvas.text(2, 0, " ⌈ CRITICAL ⌋ ", inks.ALARM, BOLD)
        foot.line(0, *_DISMISS, align="right")
    if hidden:
        foot.line(0, Span(f" +{hidden} more ", inks.LABEL))
