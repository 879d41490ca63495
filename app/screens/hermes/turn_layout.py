"""A turn set as lines: the question at the right, and under it the findings, quotes, proposal and links."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final

from msgspec.structs import replace

from app.canvas import inks
from app.canvas.canvas import Align, Span
from app.canvas.cells import BOLD, ITALIC
from app.canvas.inks import Ink
from app.canvas.text import fit, width_of, wrap
from app.panes.pane import Run, Scene
from app.panes.receipts import OUTCOME_INKS, describe
from app.screens.hermes.turns import Turn, follow, review, words_of
from golem.hermes.messages import (
    PROPOSAL_SECONDS,
    Finding,
    FindingRow,
    FindingTone,
    Pointer,
    Proposal,
    ProposalStep,
)
from golem.receipts import Receipt

MAX_WIDTH: Final = 96
MAX_QUOTE_ROWS: Final = 6
MAX_STEPS: Final = 12  # the confirmation lists them all
MAX_LABEL_ROWS: Final = 2
MAX_NAME_WIDTH: Final = 18
LEAST_LABEL_WIDTH: Final = 16
LONGEST_BAR: Final = 32
AGE_WIDTH: Final = 9
TONES: Final = {
    FindingTone.PLAIN: inks.BRIGHT,
    FindingTone.GOOD: inks.SUCCESS,
    FindingTone.BAD: inks.ALARM,
    FindingTone.WARNING: inks.WARNING,
}
_MARGIN: Final = Span("▎ ", inks.fade(inks.ROSE_BRIGHT, 0.4))
_HEADING: Final = "◇ Hermes  "
_PULSE: Final = ("∙··", "·∙·", "··∙", "·∙·")


@dataclass(frozen=True)
class TurnChoice:
    label: str  # for the command bar
    run: Run
    minor: bool = False  # it comes after the others


@dataclass(frozen=True)
class TurnLine:
    spans: Sequence[Span] = ()
    align: Align = "left"
    choice: TurnChoice | None = None
    bar: tuple[int, int, float, Ink] | None = None  # from which column, how long, how full


def _prose(text: str, width: int, ink: Ink, marks: int = 0, lead: Span = Span("")) -> list[TurnLine]:  # noqa: B008
    lines = wrap(text, width - width_of(lead.text)) if text else ()
    return [TurnLine([_MARGIN, lead, Span(line, ink, marks)]) for line in lines]


def _padded(text: str, width: int, *, right: bool = False) -> str:
    text = fit(text, width) if width > 0 else ""
    gap = " " * (width - width_of(text))
    return gap + text if right else text + gap


def _age(at: float | None, scene: Scene) -> str:
    """In its largest unit alone."""
    first, *rest = scene.ago(at).split()
    return " ".join([first, *rest[-1:]])


def _rows(rows: Sequence[FindingRow], width: int, scene: Scene) -> Iterator[TurnLine]:
    """Columns for whatever the rows have. Where labels would be squeezed, they get lines of their own."""
    rows = [row if row.golem else replace(row, golem=row.label, label="") for row in rows]
    several = len({row.golem for row in rows}) > 1 or not any(row.label for row in rows)
    names = min(max(width_of(row.golem) for row in rows), MAX_NAME_WIDTH) + 2 if several else 0
    figures = min(max(width_of(row.text) for row in rows), width - names - AGE_WIDTH)
    room = width - names - figures - AGE_WIDTH
    longest = max(width_of(row.label) for row in rows)
    barred = any(row.share is not None for row in rows)
    middle = min(room, longest + 2 if longest else LONGEST_BAR * barred)
    above = middle < min(longest + 2, LEAST_LABEL_WIDTH)
    numeric = all(row.value is not None for row in rows)
    for row in rows:
        ink = inks.ASH if row.stale else TONES[row.tone]
        labels = list(wrap(row.label, width if above else middle - 2)) if row.label else []
        if len(labels) > MAX_LABEL_ROWS:
            labels[MAX_LABEL_ROWS - 1 :] = [" ".join(labels[MAX_LABEL_ROWS - 1 :])]
        first = "" if above or not labels else labels.pop(0)
        spans = [
            _MARGIN,
            Span(_padded(row.golem, names - 2) + "  " * several, inks.BONE),
            Span(_padded(first, middle), inks.TEXT),
            Span(_padded(row.text, figures, right=numeric), ink),
            Span(
                _padded(_age(row.at, scene) if row.at or row.pointer else "", AGE_WIDTH, right=True),
                inks.WARNING if row.stale else inks.LABEL,
            ),
        ]
        choice = TurnChoice("show", partial(follow, row.pointer), minor=True) if row.pointer else None
        bar_ink = inks.ROSE if ink == inks.BRIGHT else ink
        bar = (2 + names, middle - 2, row.share, bar_ink) if row.share is not None and middle > 5 else None
        indent, span = (0, width) if above else (names, middle - 2)
        rest = [TurnLine([_MARGIN, Span(" " * indent + fit(label, span), inks.TEXT)]) for label in labels]
        line = TurnLine(spans, choice=choice, bar=bar)
        yield from [*rest, line] if above else [line, *rest]


def _finding(finding: Finding, mixed: bool, width: int, scene: Scene) -> Iterator[TurnLine]:
    if mixed or finding.simulated:
        word = Span("SIMULATED", inks.COOL) if finding.simulated else Span("REAL", inks.ROSE)
        yield TurnLine([_MARGIN, word])
    yield from _prose(finding.headline, width, inks.BONE, BOLD)
    if finding.rows:
        yield from _rows(finding.rows, width, scene)
    yield from _prose(f"and {finding.more} more" * bool(finding.more), width, inks.LABEL)


def _latest(receipt: Receipt, step: ProposalStep, scene: Scene) -> Receipt:
    """The receipt as it now stands, since the evidence of a halt comes later."""
    told = (message.receipt for message in reversed(scene.view_of(step.golem.key).conversation))
    return next((one for one in told if one and one.id and one.id == receipt.id), receipt)


def _proposal(turn: Turn, proposal: Proposal, width: int, scene: Scene) -> Iterator[TurnLine]:
    waiting = turn.is_open(scene.now)
    edge = Span("┃ ", inks.GOLD if waiting else inks.ROSE_DIM)
    yield from _prose(proposal.title, width, inks.GOLD if waiting else inks.BONE, BOLD, edge)
    yield from _prose(words_of(proposal) and f"“{words_of(proposal)}”", width, inks.BONE, 0, edge)
    yield from _prose(proposal.effect if proposal.request else "", width, inks.TEXT, 0, edge)
    names = min(max(len(step.name) for step in proposal.steps), MAX_NAME_WIDTH)
    for index, step in enumerate(proposal.steps[:MAX_STEPS]):
        said, ink = f"{step.why}, {scene.ago(step.at)}", inks.TEXT
        if turn.receipts:
            said, ink = "sending…", inks.LABEL
            if receipt := turn.receipts[index]:
                receipt = _latest(receipt, step, scene)
                said = describe(receipt).removeprefix(f"{receipt.golem}: ")
                ink = inks.WARNING if receipt.confirmed is False else OUTCOME_INKS[receipt.outcome]
        name = [
            Span(f"{step.name:{names}} ", inks.BONE),
            Span("simulated " * step.golem.simulated, inks.COOL),
        ]
        if sum(width_of(span.text) for span in name) + width_of(said) + 3 <= width:
            yield TurnLine([_MARGIN, edge, *name, Span(f" {said}", ink)])
        else:
            yield TurnLine([_MARGIN, edge, *name])
            yield from _prose(said, width, ink, 0, Span("┃   ", edge.ink))
    if rest := range(MAX_STEPS, len(proposal.steps)):
        receipts = (turn.receipts[index] for index in rest) if turn.receipts else ()
        tally = Counter(receipt.outcome if receipt else "sending" for receipt in receipts)
        counts = "".join(f", {count} {outcome}" for outcome, count in tally.items())
        yield from _prose(f"and {len(rest)} more{counts}", width, inks.LABEL, 0, edge)
    if waiting:
        left = Span(f"  {scene.until(turn.answered_at + PROPOSAL_SECONDS)} left", inks.LABEL)
        spans = [_MARGIN, edge, Span("Review and confirm", inks.GOLD, BOLD), left]
        yield TurnLine(spans, choice=TurnChoice("review", partial(review, turn)))
    elif proposal.request and turn.receipts is not None:
        ink = inks.ALARM if turn.result and turn.result.refused else inks.SUCCESS
        yield from _prose(turn.result.text if turn.result else "sending…", width, ink, 0, edge)
    elif turn.receipts is None:
        yield TurnLine([_MARGIN, edge, Span("Not confirmed, so nothing was sent.", inks.LABEL, ITALIC)])


def _link(pointer: Pointer) -> TurnLine:
    window, _, tab = pointer.screen.partition(".")
    place = f"the {pointer.kind}" if pointer.kind else f"{window.upper()} {tab.title()}"
    spans = [
        _MARGIN,
        Span("→ ", inks.ROSE),
        Span(pointer.name, inks.BONE),
        Span(f" · {place}", inks.ROSE_BRIGHT),
    ]
    return TurnLine(spans, choice=TurnChoice("show", partial(follow, pointer)))


def suggestion(text: str, ask: Callable[[str, Scene], None], align: Align = "left") -> TurnLine:
    spans = [*[_MARGIN] * (align == "left"), Span(f"“{text}”", inks.ROSE_BRIGHT, ITALIC)]
    return TurnLine(spans, align, TurnChoice("ask this", partial(ask, text)))


def _paragraphs(
    turn: Turn, width: int, scene: Scene, ask: Callable[[str, Scene], None]
) -> Iterator[list[TurnLine]]:
    response = turn.response
    yield _prose(response.text, width, inks.BONE if response.intent else inks.WARNING)
    for finding in response.findings:
        yield list(_finding(finding, len(response.findings) > 1, width, scene))
    for quote in response.quotes:
        lines = _prose(quote.text, width, inks.ROSE_BRIGHT, ITALIC, Span("│ ", inks.ROSE_DIM))
        cut = [TurnLine([_MARGIN, Span("│ …", inks.ROSE_DIM)])] * (len(lines) > MAX_QUOTE_ROWS)
        yield [*_prose(quote.source, width, inks.LABEL), *lines[:MAX_QUOTE_ROWS], *cut]
    if response.proposal:
        yield list(_proposal(turn, response.proposal, width, scene))
    if response.comment:
        comment = _prose(response.comment + " ▍" * bool(response.busy), width, inks.DREAM_BRIGHT)
        yield [*_prose("A model's words, which may be wrong", width, inks.LABEL), *comment]
    last = [line for note in response.notes for line in _prose(note, width, inks.LABEL, ITALIC)]
    last += [*map(_link, response.pointers), *(suggestion(text, ask) for text in response.suggestions)]
    last += _prose(" ".join(response.badges), width, inks.COOL)
    last += _prose("Stopped." * turn.stopped, width, inks.WARNING)
    if response.busy:
        scene.every(0.25)
        pulse = _PULSE[0 if scene.still else int(scene.now * 4) % len(_PULSE)]
        last += _prose(f"{pulse} {response.busy} · Esc stops it", width, inks.DREAM_BRIGHT)
    yield last


def lines_of(turn: Turn, width: int, scene: Scene, ask: Callable[[str, Scene], None]) -> list[TurnLine]:
    edge = Span(" ▕", inks.BONE_DIM)
    asked = [TurnLine([Span(line, inks.BONE), edge], "right") for line in wrap(turn.text, width * 4 // 5)]
    first, *rest = wrap(turn.response.reading, max(width - len(_HEADING), 1)) or [""]
    lines = [*asked, TurnLine([Span(_HEADING, inks.ROSE, BOLD), Span(first, inks.LABEL)])]
    lines += [TurnLine([_MARGIN, Span(" " * (len(_HEADING) - 2) + line, inks.LABEL)]) for line in rest]
    paragraphs = [one for one in _paragraphs(turn, min(width, MAX_WIDTH) - 2, scene, ask) if one]
    for index, paragraph in enumerate(paragraphs):
        lines += [*[TurnLine([_MARGIN])] * bool(index), *paragraph]
    return [*lines, TurnLine()]
