"""WORLD Bloodstains: warnings from the dead, the most relevant first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, ITALIC
from app.canvas.text import width_of
from app.panes.layout import Breakpoint, Columns
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene, Slot, Unavailable
from app.panes.sheets import Block, Heading, Prose, sheet
from app.panes.specs import ScreenSpec, Window
from app.screens.fate.lives import cause_ink
from app.screens.world import bloodstain_details
from app.widgets.bars import bar
from golem.extension.world import Bloodstain


class BloodstainList(ListPane[Bloodstain]):
    noun = "bloodstain"
    empty = "No warning has come from the dead."
    item_height = 5
    shows_selection = True

    def items(self, scene: Scene) -> Sequence[Bloodstain]:
        return bloodstain_details.stains_of(scene, self.limit)

    def name_of(self, item: Bloodstain) -> str:
        return f"† {item.source or item.id}"

    def copy_of(self, item: Bloodstain) -> str:
        return item.warning

    def is_from_dead(self, item: Bloodstain) -> bool:
        return True

    def opens(self, item: Bloodstain, scene: Scene) -> Modal:
        return bloodstain_details.stain_modal(item.id)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Bloodstain], object]]:
        def within(domain: str) -> Callable[[Bloodstain], bool]:
            return lambda stain: stain.domain == domain

        domains = sorted({stain.domain for stain in self.items(scene)} - {""})
        return {
            "the grave": lambda stain: bloodstain_details.gravity(stain) > 1,
            **{name: within(name) for name in domains},
        }

    def sorts(self) -> Mapping[str, Callable[[Bloodstain], Any]]:
        return {
            "severity": lambda stain: -bloodstain_details.gravity(stain),
            "newest": lambda stain: -(stain.at or 0),
        }

    def draw_item(self, canvas: Canvas, item: Bloodstain, scene: Scene) -> None:
        bloodstain_details.draw_blot(canvas.part(width=9, height=4), item)
        page = canvas.part(10, 0, canvas.width - 11, 4)
        death = Span(f"  {item.cause} death" if item.cause else "", cause_ink(item.cause))
        severity = bloodstain_details.severity_of(item)
        head = page.part(width=page.width - width_of(severity.text) - 1)
        head.line(0, Span(self.name_of(item), inks.BRIGHT, BOLD), death, Span(f"  {item.domain}", inks.LABEL))
        page.line(0, severity, align="right")
        page.part(height=3).prose(1, item.warning, inks.TEXT)
        if item.relevance is not None:
            bar(page.part(0, 3, page.width - 14), item.relevance, inks.ROSE_DIM)
            page.line(
                3,
                Span(words.percent(item.relevance), inks.ROSE),
                Span(" relevant", inks.LABEL),
                align="right",
            )


def _remains(scene: Scene) -> Iterator[Block]:
    if (stain := scene.pane("Feed", BloodstainList).selected(scene)) is None:
        raise Unavailable("No warning is selected.")
    yield from bloodstain_details.warning(stain, scene)
    if stain.relevance is not None:
        yield from bloodstain_details.relevance(stain, scene)
    if stain.last_words:
        yield Heading("Last words")
        yield Prose(f"“{stain.last_words}”", inks.BONE, ITALIC)


_FEED = Slot(
    "Feed", BloodstainList, share=60, least=(48, 7), help="The larger the stain, the graver the warning."
)

BLOODSTAINS = ScreenSpec(
    Window.WORLD,
    4,
    "Bloodstains",
    Columns(_FEED, Slot("Remains", sheet(_remains), share=40, minor=True)),
    layouts={Breakpoint.MINIMAL: _FEED, Breakpoint.COMPACT: _FEED},
    help="What dead Golems wanted the living to know, and how far it bears on this one.",
    has_data=lambda scene: scene.extended or scene.state.bloodstains,
    hint="It lights up when the first warning comes from the dead.",
    news=lambda state: state.bloodstains[-1].id if state.bloodstains else None,
)
