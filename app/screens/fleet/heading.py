"""Above the table: totals that say what is in them, and the Golems' faces."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label, spans_width
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.screens.fleet.wording import amount, concern_ink
from app.widgets.numbers import BIG_ROWS, big_number, big_width, gain_ink
from golem.fleet import Concern, Fleet, FleetEntry, FleetTotals, Sum
from golem.state.parts import USDC
from golem.view import GolemKey

FACE_ROWS: Final = 5
FACE_WIDTH: Final = 9
MAX_FACES: Final = 12
MAX_OTHER_TOTALS: Final = 3
WORDS_WIDTH: Final = 42  # the least that the three lines beside the large figure need
EXTREMES_WIDTH: Final = 34
_DOT: Final = Span(" · ", inks.DIM)


def reporting(total: FleetTotals) -> list[Span]:
    whole = total.reporting == total.living
    spans = [Span(f"{total.granted_by}'s ", inks.TEXT)] if total.granted_by else []
    if total.money.label:
        spans.append(Span(f"{total.money.upper()} ", inks.COOL))
    spans.append(Span(total.headcount, inks.BRIGHT if whole else inks.WARNING, BOLD))
    ink = inks.WARNING if total.old_navs else inks.LABEL
    return spans + [Span(f", {caveat}", ink) for caveat in total.caveats]


def _sum(total: Sum, *, signed: bool = False) -> list[Span]:
    ink = gain_ink(float(total.amount)) if signed else inks.BONE
    return [
        Span(amount(total.amount, total.unit, signed=signed), ink),
        Span(f" across {total.golems:,}", inks.LABEL),
    ]


def _joined(parts: Sequence[list[Span]]) -> list[Span]:
    return [span for part in parts for span in (_DOT, *part)][1:]


def _lines(fleet: Fleet, navs: Sequence[Sum]) -> Iterator[list[Span]]:
    """The lines of totals. `navs` are those of the first total that the large figure leaves."""
    first = fleet.totals[0]
    day = [[Span("24h ", inks.LABEL), *_sum(one, signed=True)] for one in first.pnls_24h]
    yield reporting(first)
    yield _joined([*map(_sum, navs), *day]) or [Span("No NAV to sum.", inks.LABEL)] * (not first.navs)


def totals_height(fleet: Fleet) -> int:
    return BIG_ROWS + min(len(fleet.totals) - 1, MAX_OTHER_TOTALS + 1)


def _draw_others(canvas: Canvas, others: Sequence[FleetTotals]) -> None:
    """Paper, simulated and granted Golems, a line for each total."""
    for y, total in enumerate(others[:MAX_OTHER_TOTALS]):
        canvas.spans(0, y, _joined([reporting(total), *map(_sum, total.navs)]))
    if (more := len(others) - MAX_OTHER_TOTALS) > 0:
        canvas.line(MAX_OTHER_TOTALS, Span(f"and {words.count(more, 'more total')} in `status`", inks.LABEL))


def _draw_strip(canvas: Canvas, members: Sequence[FleetEntry]) -> None:
    """A mark for each Golem, or for each stretch of many its worst, and how many want attention."""
    ailing = sum(member.concern.wants_attention for member in members)
    said = (
        Span(f"  {ailing:,} need{'s' * (ailing == 1)} you", inks.WARNING)
        if ailing
        else Span("  all calm", inks.LABEL)
    )
    count = max(min(len(members), (canvas.width - len(said.text) + 1) // 2, 24), 0)
    for place in range(count):
        concern = members[place * len(members) // count].concern
        glyph = "◆" if concern.wants_attention else "†" if concern is Concern.DEAD else "●"
        canvas.put(2 * place, 0, glyph, concern_ink(concern))
    canvas.spans(2 * count - 1, 0, [said])


def _draw_extremes(canvas: Canvas, members: Sequence[FleetEntry]) -> None:
    live = [(one.listing.name, one.view.state, one.worth) for one in members if one.reporting]
    gains = [
        (gain, name)
        for name, state, worth in live
        if (gain := state.performance.pnl_24h) is not None and worth and worth.unit == USDC
    ]
    runways = [(hours, name) for name, state, _ in live if (hours := state.runway_hours) is not None]
    rows = []
    if len(gains) > 1:
        wildest = max((gain for gain, _ in gains), key=abs)
        for title, (gain, name) in (("best 24h", max(gains)), ("worst 24h", min(gains))):
            rows.append(
                (title, name, Span(amount(gain, signed=True, room=10, beside=wildest), gain_ink(gain)))
            )
    if len(runways) > 1:
        hours, name = min(runways)
        rows.append(("least runway", name, Span(words.hours(hours))))
    for y, (title, name, figure) in enumerate(rows):
        canvas.line(y, label(title))
        canvas.part(13, y, 10).text(0, 0, name, inks.BRIGHT)
        canvas.line(y, figure, align="right")


def draw_totals(canvas: Canvas, fleet: Fleet) -> None:
    first, *others = fleet.totals
    _draw_others(canvas.part(0, BIG_ROWS), others)
    navs = first.navs
    if navs:
        unit = "" if navs[0].unit == USDC else f" {navs[0].unit}"
        forms = (amount(navs[0].amount, navs[0].unit, room=room + len(unit)) for room in (14, 11, 9))
        fits = (form for form in forms if big_width(form) + 3 + WORDS_WIDTH <= canvas.width)
        if text := next(fits, "").removesuffix(unit):
            big_number(canvas.part(height=BIG_ROWS), text, align="left")
            canvas.text(big_width(text), BIG_ROWS - 1, unit, inks.BONE)
            canvas = canvas.part(big_width(text) + len(unit) + 3)
            # Where it is not of all who report, the words say of how many it is.
            navs = navs[1:] if navs[0].golems == first.reporting else navs
    lines = list(_lines(fleet, navs))
    if canvas.width >= max(WORDS_WIDTH, *map(spans_width, lines)) + EXTREMES_WIDTH + 4 and not others:
        _draw_extremes(canvas.part(canvas.width - EXTREMES_WIDTH), fleet.members)
        canvas = canvas.part(width=canvas.width - EXTREMES_WIDTH - 2)
    if spans_width(lines[1]) > canvas.width and _DOT in lines[1]:  # the sums take the strip's row too
        cut = lines[1].index(_DOT)
        lines[1:] = [lines[1][:cut], lines[1][cut + 1 :]]
    for y, spans in enumerate(lines):
        canvas.spans(0, y, spans)
    if len(lines) < BIG_ROWS:
        _draw_strip(canvas.part(0, BIG_ROWS - 1), fleet.members)


def _select(golem: GolemKey, scene: Scene) -> None:
    scene.actions.select(golem)


def draw_faces(canvas: Canvas, members: Sequence[FleetEntry], scene: Scene) -> None:
    shown = members[: min(canvas.width // FACE_WIDTH, MAX_FACES)]
    width = min(canvas.width // max(len(shown), 1), FACE_WIDTH + 5)
    left = (canvas.width - width * len(shown)) // 2
    for place, member in enumerate(shown):
        key, part = member.listing.key, canvas.part(left + place * width, 0, width)
        scene.sprite(part.part(height=FACE_ROWS - 1), golem=key)
        ink = concern_ink(member.concern) if member.concern.wants_attention else inks.LABEL
        name = part.part(0, FACE_ROWS - 1, width - 1, 1)
        if key == scene.golem.key:
            name.clear(inks.ROSE_DEEP, 0)
            ink = inks.BRIGHT
        name.line(0, Span(member.listing.name, ink), align="centre")
        scene.hotspot(part, partial(_select, key))
