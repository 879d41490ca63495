"""Above the roll: totals that say what is in them, and the Golems' faces."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.scene import Scene
from app.screens.fleet.wording import amount, concern_ink
from app.widgets.numbers import BIG_ROWS, big_number, big_width, gain_ink
from golem.fleet import Concern, Fleet, Member, Sum, Totals
from golem.state.parts import USDC
from golem.view import GolemKey

FACE_ROWS: Final = 5
FACE_WIDTH: Final = 9
MAX_FACES: Final = 12
WORDS_WIDTH: Final = 42  # the least that the three lines beside the large figure need
EXTREMES_WIDTH: Final = 33
_DOT: Final = Span(" · ", inks.DIM)


def reporting(total: Totals) -> list[Span]:
    whole = total.reporting == total.golems - total.dead
    spans = [
        Span(
            f"{total.reporting:,} of {total.golems:,} reporting", inks.BRIGHT if whole else inks.WARNING, BOLD
        )
    ]
    spans += [Span(f", {total.dead:,} dead", inks.LABEL)] * bool(total.dead)
    return [Span("SIMULATED ", inks.COOL), *spans] if total.simulated else spans


def _sum(total: Sum, *, signed: bool = False) -> list[Span]:
    ink = gain_ink(total.amount) if signed else inks.BONE
    return [
        Span(amount(total.amount, total.unit, signed=signed), ink),
        Span(f" across {total.golems:,}", inks.LABEL),
    ]


def _joined(parts: Sequence[list[Span]]) -> list[Span]:
    return [span for part in parts for span in (_DOT, *part)][1:]


def _lines(fleet: Fleet, navs: Sequence[Sum]) -> Iterator[list[Span]]:
    """`navs` are those of the first total that the large figure leaves."""
    first, *simulated = fleet.totals
    day = [[Span("24h ", inks.LABEL), *_sum(first.pnl_24h, signed=True)]] if first.pnl_24h else []
    yield reporting(first)
    yield _joined([*map(_sum, navs), *day]) or [Span("No NAV to sum.", inks.LABEL)] * (not first.navs)
    for total in simulated:
        yield _joined([reporting(total), *map(_sum, total.navs)])


def _draw_strip(canvas: Canvas, members: Sequence[Member]) -> None:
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


def _draw_extremes(canvas: Canvas, members: Sequence[Member]) -> None:
    live = [(one.listing.name, one.view.state, one.worth) for one in members if one.reporting]
    gains = [
        (gain, name)
        for name, state, worth in live
        if (gain := state.performance.pnl_24h) is not None and worth and worth.unit == USDC
    ]
    runways = [(hours, name) for name, state, _ in live if (hours := state.runway_hours) is not None]
    rows = []
    if len(gains) > 1:
        for title, (gain, name) in (("best 24h", max(gains)), ("worst 24h", min(gains))):
            rows.append((title, name, Span(amount(gain, signed=True, room=9), gain_ink(gain))))
    if len(runways) > 1:
        hours, name = min(runways)
        rows.append(("least runway", name, Span(words.hours(hours))))
    for y, (title, name, figure) in enumerate(rows):
        canvas.line(y, label(title))
        canvas.part(13, y, 10).text(0, 0, name, inks.BRIGHT)
        canvas.line(y, figure, align="right")


def draw_totals(canvas: Canvas, fleet: Fleet) -> None:
    navs = fleet.totals[0].navs
    if navs and navs[0].unit == USDC:
        forms = (amount(navs[0].amount, room=room) for room in (14, 11, 9))
        text = next((form for form in forms if big_width(form) + 3 + WORDS_WIDTH <= canvas.width), None)
        if text is not None:
            big_number(canvas.part(height=BIG_ROWS), text, align="left")
            canvas = canvas.part(big_width(text) + 3)
            # Where it is not of all who report, the words say of how many it is.
            navs = navs[1:] if navs[0].golems == fleet.totals[0].reporting else navs
    if canvas.width >= WORDS_WIDTH + EXTREMES_WIDTH + 4 and len(fleet.totals) == 1:
        _draw_extremes(canvas.part(canvas.width - EXTREMES_WIDTH), fleet.members)
        canvas = canvas.part(width=canvas.width - EXTREMES_WIDTH - 2)
    lines = list(_lines(fleet, navs))
    for y, spans in enumerate(lines):
        canvas.spans(0, y, spans)
    if len(lines) < BIG_ROWS:
        _draw_strip(canvas.part(0, BIG_ROWS - 1), fleet.members)
    elif canvas.width > 70:
        _draw_strip(canvas.part(34), fleet.members)


def _select(golem: GolemKey, scene: Scene) -> None:
    scene.desk.select(golem)


def draw_faces(canvas: Canvas, members: Sequence[Member], scene: Scene) -> None:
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
