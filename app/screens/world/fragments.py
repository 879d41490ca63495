"""A fragment of the Lethe, and what an owner may do with it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import ITALIC
from app.panes.lists import PAGE
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable
from app.panes.send_order import act, may
from app.panes.sheets import BLANK, Block, Fact, Prose, SheetPicture, sheet
from app.panes.specs import CommandError
from app.screens.world.gathering import paged, reference
from app.widgets.bars import stacked_bar
from golem.extension.world import Drift, DrinkFromLethe, JudgeFragment, Lethe


def river_of(scene: Scene, limit: int = PAGE) -> Sequence[Drift]:
    return scene.need(paged(scene, Lethe, limit), "the Lethe").items


def fragment_keys(fragment_id: str, limit: int = PAGE) -> list[KeyBinding]:
    def judging(*, holds: bool) -> Callable[[Scene], None]:
        return lambda scene: act(scene, JudgeFragment(fragment_id=fragment_id, holds=holds))

    def is_drunk(scene: Scene) -> bool:
        page = scene.read(paged(scene, Lethe, limit)).value
        return page is not None and any(drift.id == fragment_id and drift.entry for drift in page.items)

    def drink(scene: Scene) -> None:
        if is_drunk(scene):
            raise CommandError(f"{scene.golem.name} has drunk this already.")
        act(scene, DrinkFromLethe(fragment_id=fragment_id))

    may_drink, may_judge = may(DrinkFromLethe), may(JudgeFragment)
    return [
        KeyBinding("d", "drink", drink, offered=lambda scene: may_drink(scene) and not is_drunk(scene)),
        KeyBinding("v", "validate", judging(holds=True), offered=may_judge),
        KeyBinding("c", "contradict", judging(holds=False), offered=may_judge),
    ]


def draw_votes(drift: Drift, canvas: Canvas, scene: Scene) -> None:
    ayes, noes = (
        f"{words.number(drift.confirmations)} confirm ",
        f" {words.number(drift.contradictions)} contradict",
    )
    canvas.line(0, Span(ayes, inks.SUCCESS))
    canvas.line(0, Span(noes, inks.WARNING), align="right")
    votes = ((drift.confirmations or 0, inks.SUCCESS), (drift.contradictions or 0, inks.WARNING))
    stacked_bar(canvas.part(len(ayes), 0, canvas.width - len(ayes) - len(noes), 1), votes, "━")


def _detail(fragment_id: str, scene: Scene) -> Iterator[Block]:
    if (drift := next((each for each in river_of(scene) if each.id == fragment_id), None)) is None:
        raise Unavailable("This fragment has drifted out of sight.")
    yield Prose(drift.text, inks.BRIGHT, ITALIC)
    yield BLANK
    yield SheetPicture(2, partial(draw_votes, drift))
    yield Fact("Domain", drift.domain)
    yield Fact("Confidence", words.percent(drift.confidence))
    yield Fact("Surfaced", scene.ago(drift.at))
    yield Fact("Your verdict", drift.verdict or "none yet")
    yield reference(scene, scene.golem, "Drunk as", drift.entry) if drift.entry else Fact("Drunk", "not yet")


def fragment_modal(fragment_id: str) -> Modal:
    return Modal.of(
        "Fragment", sheet(partial(_detail, fragment_id)), buttons=fragment_keys(fragment_id), rows=17
    )
