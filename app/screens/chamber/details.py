"""What Enter opens in a dream. Here every figure is shown as it was sent."""

from collections.abc import Iterator, Sequence
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, ITALIC
from app.panes.pane import Modal, ModalKind, Scene
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, links, sheet
from app.screens.chamber.soft_focus import DAGGER, result_ink
from app.screens.chamber.vignettes import card_style_of, felt
from golem.extension.dreams import Branch, Dream, Flash, Vignette


def connection(dream: Dream, flash: Flash) -> Modal:
    def blocks(scene: Scene) -> Iterator[Block]:
        known = {fragment.id: fragment for fragment in dream.fragments}
        for name, fragment in (("this", known.get(flash.first)), ("met this", known.get(flash.second))):
            if fragment is None:
                yield Fact(name, None)
                continue
            text = f"{DAGGER} {fragment.text}" if fragment.from_dead else fragment.text
            yield (
                link(scene, name, fragment.ref.kind, fragment.ref.id, text)
                if fragment.ref
                else Fact(name, text)
            )
        yield Heading("Nascent hypothesis")
        yield Prose(flash.hypothesis, inks.BONE, ITALIC)
        yield BLANK
        yield Fact("novelty", words.number(flash.novelty, 2))
        yield Fact("at", scene.time(flash.at))

    return Modal.of("Connection", sheet(blocks), ModalKind.EDITOR, rows=14)


def _draw_values(vignette: Vignette, canvas: Canvas, _: Scene) -> None:
    third, ink = min(canvas.width // 3, 20), card_style_of(vignette).ink
    canvas.spans(third, 0, [label("original")])
    canvas.spans(2 * third, 0, [label("in the dream")])
    for y, value in enumerate(vignette.values, 1):
        canvas.part(0, y, third - 1, 1).line(0, Span(value.name, inks.LABEL))
        canvas.part(third, y, third - 1, 1).line(0, Span(value.original, ink, BOLD))
        mutated = Span(f"~{value.mutated}", inks.DREAM_BRIGHT, ITALIC)
        canvas.spans(2 * third, y, [label("held") if value.mutated is None else mutated])


def memory(vignette: Vignette) -> Modal:
    def blocks(scene: Scene) -> Iterator[Block]:
        ink = card_style_of(vignette).ink
        yield Prose(vignette.title, ink, BOLD)
        if vignette.feeling and vignette.feeling.trigger:
            yield Prose(vignette.feeling.trigger, ink, ITALIC)
        if vignette.values:
            yield BLANK
            yield SheetPicture(len(vignette.values) + 1, partial(_draw_values, vignette))
        yield Heading("As it was lived")
        yield Fact("result", words.money(vignette.pnl_usd, signed=True), result_ink(vignette.pnl_usd))
        yield Fact("felt", felt(vignette), ink)
        yield Fact("salience", f"{vignette.salience:.2f}", ink)
        yield link(scene, "tick", "tick", vignette.tick)
        yield from links(scene, [vignette.ref] if vignette.ref else [])

    return Modal.of("Memory", sheet(blocks), rows=min(len(vignette.values), 12) + 16)


def provenance(branch: Branch, text: str, how_far: str, path: Sequence[Branch]) -> Modal:
    def blocks(scene: Scene) -> Iterator[Block]:
        yield Prose(text, inks.BRIGHT if branch.real else inks.DREAM_BRIGHT, BOLD)
        yield Prose("This happened." if branch.real else "This never happened.", inks.LABEL, ITALIC)
        yield BLANK
        if text != branch.text:
            yield Fact("first dreamed as", branch.text)
        yield Fact("outcome", branch.outcome)
        if not branch.real:
            yield Fact("strangeness", how_far)
            yield Fact("lesson", branch.lesson, inks.BONE)
            yield Fact(
                "Observer", "did not score it" if branch.score is None else f"scored it {branch.score:.2f}"
            )
        yield Heading("Combined from")
        yield from links(scene, branch.sources)
        if not branch.sources:
            yield Prose("Its sources were not reported.", inks.LABEL)
        if branch.from_dead:
            yield Prose(f"{DAGGER} Part of this came from a dead Golem.", inks.BRIGHT)
        yield Heading("What really happened")
        for step in path:
            if step.real:
                yield Fact(words.money(step.pnl_usd, signed=True), step.text)

    return Modal.of("Provenance", sheet(blocks), rows=24)
