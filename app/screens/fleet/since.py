"""Since you left: what happened to all your Golems meanwhile."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, spans_width
from app.canvas.cells import BOLD
from app.panes.pane import KeyBinding, Scene, Unavailable
from app.panes.tables import Column, Table
from app.screens.fleet.wording import fleet_of, name_of
from app.widgets.numbers import gain
from golem.absence import MAX_OF_A_KIND, Digest, Happening, HappeningKind
from golem.queries import Answer
from golem.state.kinds import Money

PERIODS: Final = (8 * words.HOUR, words.DAY, 7 * words.DAY)
GRAVITY: Final = "gravity"
_LOOKS: Final = {
    HappeningKind.DEATH: ("†", "died", inks.ALARM),
    HappeningKind.GAP: ("◌", "no data", inks.WARNING),
    HappeningKind.REJECTED: ("×", "rejected", inks.ROSE_BRIGHT),
    HappeningKind.ORDER: ("◇", "order", inks.GOLD),
    HappeningKind.PHASE: ("◆", "phase", inks.DREAM_BRIGHT),
    HappeningKind.TRADE: ("●", "trade", inks.SUCCESS),
}
_PLACES: Final = {
    HappeningKind.DEATH: "fate.graveyard",
    HappeningKind.ORDER: "command.steer",
    HappeningKind.PHASE: "fate.mortality",
}


@dataclass
class Period:
    """The time that the digest covers: a span, else since the user left, else the last day."""

    since: float
    span: int | None

    @classmethod
    def of(cls, scene: Scene) -> "Period":
        return scene.lasting("period", lambda: cls._first(scene))

    @classmethod
    def _first(cls, scene: Scene) -> "Period":
        left = scene.actions.left_at()
        return cls(_minute(scene.now - words.DAY), words.DAY) if left is None else cls(left, None)

    def turn(self, scene: Scene) -> None:
        left = scene.actions.left_at()
        spans = [*[None] * (left is not None), *PERIODS]
        self.span = spans[(spans.index(self.span) + 1) % len(spans)]
        self.since = (left or 0) if self.span is None else _minute(scene.now - self.span)

    def words(self, scene: Scene) -> str:
        if self.span is None:
            return (
                f"Since you left, {words.duration(scene.actions.opened_at() - self.since)} before this visit"
            )
        return f"Since {scene.time(self.since)}, {words.duration(self.span)} back"


def _minute(at: float) -> float:
    """Rounds a time to the minute, so that sessions share an answer."""
    return at - at % words.MINUTE


def tally(digest: Digest) -> list[Span]:
    counts = (Span(words.count(count, kind), _LOOKS[kind][2]) for kind, count in digest.counts.items())
    return [part for count in counts for part in (Span(" · ", inks.DIM), count)][1:] or [
        Span("nothing", inks.LABEL)
    ]


def _asked(scene: Scene) -> Answer[Digest]:
    since = Period.of(scene).since
    return scene.watch(("digest", since), partial(scene.host.digest, since))


def summary(scene: Scene) -> list[Span]:
    digest, span = _asked(scene).value, Period.of(scene).span
    lead = "Since you left: " if span is None else f"Last {words.duration(span)}: "
    return [Span(lead, inks.LABEL), *tally(digest)] if digest else []


def _golem(one: Happening, scene: Scene) -> Span:
    listing = next((listing for listing in scene.roster if listing.key == one.golem), None)
    return Span(name_of(listing, scene) if listing else words.UNKNOWN, inks.BRIGHT, BOLD)


def _kind(one: Happening, _: Scene) -> Span:
    glyph, word, ink = _LOOKS[one.kind]
    return Span(f"{glyph} {word}", ink)


def _text(one: Happening, _: Scene) -> list[Span]:
    return [Span(one.text), *([Span("  "), gain(one.gain)] if one.gain is not None else [])]


def _is_of(kind: HappeningKind, one: Happening) -> bool:
    return one.kind is kind


def _time(one: Happening, scene: Scene) -> Span:
    return Span(scene.time(one.at), inks.LABEL)


class Happenings(Table[Happening]):
    noun = "happening"
    foot_height = 3  # for the whole text of the selected one
    columns = (
        Column("time", 12, _time, spare=1),
        Column("golem", 10, _golem, grow=1),
        Column("what", 10, _kind),
        Column("", 14, _text, grow=5),
    )

    def __init__(self) -> None:
        super().__init__()
        self._names: Mapping[int, str] = {}
        self._money = Money.REAL

    def _digest(self, scene: Scene) -> Digest:
        answer, scene.dates_itself = _asked(scene), True
        if answer.value is None:
            raise Unavailable(
                "Could not read the record." if answer.error else "Reading the record…", answer.error or ""
            )
        scene.dated(answer.at)
        return answer.value

    def items(self, scene: Scene) -> Sequence[Happening]:
        return self._digest(scene).happenings

    def id_of(self, item: Happening) -> Hashable:
        return item.kind, item.golem, item.record_id

    def name_of(self, item: Happening) -> str:
        return item.kind

    def record_of(self, item: Happening) -> Mapping[str, object]:
        return {
            "at": item.at,
            "golem": self._names.get(item.golem),
            "simulated": self._money is Money.SIMULATED,
            "paper": self._money is Money.PAPER,
            "kind": item.kind,
            "text": item.text,
            "pnl_usd": item.gain,
        }

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Happening], object]]:
        return {_LOOKS[kind][1]: partial(_is_of, kind) for kind in self._digest(scene).counts}

    def sorts(self) -> Mapping[str, Callable[[Happening], Any]]:
        return {GRAVITY: lambda one: list(HappeningKind).index(one.kind)}

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._names = {listing.key: listing.name for listing in scene.roster}
        digest = self._digest(scene)
        self._money = digest.money
        top = self._draw_heading(canvas, digest, scene)
        if digest.money.label:
            scene.footnote = (Span(digest.money.label, inks.COOL),)
        if others := {total.money for total in fleet_of(scene).totals} - {digest.money}:
            scene.footnote += (Span(f"without the {' or '.join(sorted(others))}", inks.LABEL),)
        if max(digest.counts.values(), default=0) > MAX_OF_A_KIND:
            scene.footnote += (Span(f"the newest {MAX_OF_A_KIND} of a kind", inks.LABEL),)
        if digest.happenings:
            foot = self.foot_height * (canvas.height > 12)
            super().draw(canvas.part(0, top, None, canvas.height - top - foot), scene)
            if foot and (one := self.selected(scene)):
                canvas.rule(canvas.height - foot)
                canvas.part(2).prose(canvas.height - foot + 1, one.text)
        else:
            calm = "No trade, change, order or gap."
            canvas.line((canvas.height + top) // 2 - 1, Span(calm, inks.LABEL), align="centre")

    def _draw_heading(self, canvas: Canvas, digest: Digest, scene: Scene) -> int:
        """Draws the heading, and returns the rows that it took."""
        canvas.text(2, 0, Period.of(scene).words(scene), inks.BONE, BOLD)
        x, y = 2, 1
        for count in tally(digest)[::2] if digest.counts else ():
            if x > 2 and x + spans_width([count]) > canvas.width:
                x, y = 2, y + 1
            x = canvas.spans(x, y, [count]) + 3
        canvas.rule(y + 1)
        return y + 2

    def item_keys(self, item: Happening, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("enter", "go there", lambda later: self._open(item, later))]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        turn = KeyBinding("p", "period", lambda later: Period.of(later).turn(later))
        return [*super().keys(scene), *[turn] * (not self.typing)]

    def _open(self, item: Happening, scene: Scene) -> None:
        actions = scene.actions
        actions.select(item.golem)
        kind = {HappeningKind.TRADE: "trade", HappeningKind.REJECTED: "permit"}.get(item.kind)
        if kind and (modal := actions.modal_for(kind, item.record_id)):
            actions.open(modal)
        else:
            actions.go(_PLACES.get(item.kind, "hearth.overview"))


class Latest(Happenings):
    """The happenings in a small pane, where trades must not crowd out a death."""

    header_height = foot_height = 0
    columns = (
        Column(
            "",
            3,
            lambda one, scene: Span(words.duration(scene.now - one.at).split()[0], inks.LABEL),
            align="right",
        ),
        Column("", 8, _golem),
        Column("", 1, lambda one, _: Span(_LOOKS[one.kind][0], _LOOKS[one.kind][2])),
        Column("", 14, _text, grow=1),
    )

    def __init__(self) -> None:
        super().__init__()
        self.sort = GRAVITY

    def _draw_heading(self, canvas: Canvas, digest: Digest, scene: Scene) -> int:
        scene.every(1)
        canvas.line(0, *summary(scene)[Period.of(scene).span is None :])
        return 2
