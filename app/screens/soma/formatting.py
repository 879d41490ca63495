"""How SOMA writes amounts, kinds, risks and feelings."""

from collections.abc import Iterable, Iterator
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.pane import Scene
from app.panes.sheets import Fact, link
from app.spectre.emotions import EXPRESSIONS, named
from golem.amounts import format_price
from golem.extension.values import Feeling, Moment

KIND_INKS: Final = {
    **dict.fromkeys(("swap", "spot", "fill"), inks.ROSE),
    "lp": inks.DREAM_BRIGHT,
    **dict.fromkeys(("deposit", "vault"), inks.COOL),
    **dict.fromkeys(("withdraw", "loan"), inks.WARNING),
    "claim": inks.SUCCESS,
    "liquidation": inks.ALARM,
    "cash": inks.BONE_DIM,
}
PERMIT_INKS: Final = {
    "open": inks.GOLD,
    "committed": inks.SUCCESS,
    "blocked": inks.ALARM,
    "rejected": inks.ALARM,
}
_RISK_INKS: Final = {
    **dict.fromkeys(("low", "routine"), inks.SUCCESS),
    **dict.fromkeys(("medium", "standard"), inks.WARNING),
    **dict.fromkeys(("high", "elevated"), inks.ROSE_BRIGHT),
    "critical": inks.ALARM,
}


def dim(text: str) -> Span:
    """Text as quiet as a label, but which never decays, so it may hold a figure."""
    return Span(text, inks.LABEL)


def kind_word(kind: str) -> Span:
    return Span(words.word(kind).upper(), KIND_INKS.get(kind, inks.TEXT))


def risk_ink(risk: str) -> Ink:
    return _RISK_INKS.get(risk, inks.TEXT)


def amount(value: float | None, token: str = "", figures: int = 6) -> str:
    """A quantity or a price: cents where it is large, and so many `figures` where it is small."""
    return format_price(value, token, figures=figures)


def dollars(value: float) -> str:
    """Formats dollars for an axis, where cents on a large sum are noise."""
    return f"{'-' * (value < 0)}${words.number(abs(value))}" if abs(value) >= 100 else words.money(value)


def feeling_spans(feeling: Feeling | None) -> list[Span]:
    """A feeling as the eye that the Spectre wears for it, and its name."""
    if feeling is None:
        return [Span(words.UNKNOWN, inks.LABEL), Span("")]
    emotion, strength = named(feeling.emotion)
    face = EXPRESSIONS[emotion]
    return [Span(face.eye, face.inks[strength]), Span(f" {words.word(feeling.emotion)}")]


def exchange(canvas: Canvas, paid: tuple[str, str], got: tuple[str, str], ink: Ink) -> Canvas:
    """Two named amounts and an arrow, three rows tall. Returns the room round the arrow."""
    side = min(max(len(paid[1]), len(got[1])) + 4, (canvas.width - 3) // 2)
    for x, (name, text) in ((0, paid), (canvas.width - side, got)):
        box = canvas.part(x, 0, side, 3)
        box.box(inks.fade(ink, 0.4), ROUNDED)
        box.text(1, 0, f" {name} ", inks.LABEL)
        box.inset(1).line(1, Span(text, inks.BONE, BOLD), align="centre")
    between = canvas.inset(side + 1)
    between.rule(1, ink)
    between.put(between.width - 1, 1, "▸", ink)
    return between


def dealings(scene: Scene, moments: Iterable[Moment]) -> Iterator[Fact]:
    for moment in moments:
        text = moment.text + ("" if moment.value is None else f", {words.money(moment.value)}")
        ref = moment.ref
        yield link(scene, scene.time(moment.at), ref.kind if ref else "", ref and ref.id, text)
