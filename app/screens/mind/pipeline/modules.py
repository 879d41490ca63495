"""The Modules pane and the Module modal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene, Unavailable, whole
from app.panes.sheets import Block, Fact, Heading, Prose, SheetPicture, sheet
from app.screens.mind.common_drawing import figure_picture, happenings, readings_chart
from app.screens.mind.pipeline.known_modules import KnownModule, known_modules, module_ink, workspace_of
from app.screens.mind.pipeline.workspace import item_modal
from app.widgets.traces import Sparkline
from golem.extension.mind import ContextItem, Module


def _item_link(item: ContextItem) -> Fact:
    return Fact(f"{item.weight:.2f}", item.label, opens=lambda _: item_modal(item))


def module_modal(name: str) -> Modal:
    def faculty(scene: Scene) -> KnownModule:
        if found := next((each for each in known_modules(scene) if each.id == name), None):
            return found
        raise Unavailable(f"It no longer reports {name.upper()}.")

    def reported(scene: Scene, what: str) -> Module:
        if (module := faculty(scene).reported) is None:
            raise scene.unreported(what)
        return module

    def output(scene: Scene) -> Iterator[Block]:
        found, workspace = faculty(scene), workspace_of(scene)
        if module := found.reported:
            state = Span("at work" if module.active else "at rest", module_ink(name))
            yield figure_picture(f"{module.load:.2f}", [label("LOAD")], [state])
            yield SheetPicture(
                6, readings_chart(module.loads, module_ink(name), span=(0, 1)).draw, grows=True
            )
        yield from (Heading("Its latest output"), Prose(found.output, inks.BRIGHT))
        if items := [item for item in (workspace.items if workspace else ()) if item.source == name]:
            yield Heading("What it put in the workspace")
            yield from map(_item_link, items)

    def history(scene: Scene) -> Iterator[Block]:
        return happenings(scene, "Tick by tick", reported(scene, "a module's past").history, "Nothing yet.")

    def config(scene: Scene) -> Iterator[Block]:
        settings = reported(scene, "a module's settings").config
        yield Heading("Settings")
        yield from (Fact(words.word(fact.name), fact.value) for fact in settings)
        yield Prose("\nThey are changed in COMMAND Config." if settings else "It has none.", inks.LABEL)

    tabs = {"Output": output, "History": history, "Config": config}
    return Modal(f"Module {name.upper()}", {tab: whole(tab, sheet(blocks)) for tab, blocks in tabs.items()})


class Modules(ListPane[KnownModule]):
    noun = "module"
    item_height = 1

    def items(self, scene: Scene) -> Sequence[KnownModule]:
        return known_modules(scene)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self.item_height = min(max(canvas.height // max(len(self.items(scene)), 1), 1), 4)
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: KnownModule, scene: Scene) -> None:
        module, ink = item.reported, module_ink(item.id)
        canvas.line(0, Span(item.id.upper(), ink, BOLD * bool(module and module.active)))
        if module:
            trace = canvas.part(12, 0, canvas.width - 17, max(self.item_height - 2, 1))
            Sparkline(module.loads, inks.fade(ink, 0.2), (0, 1)).draw(trace, scene)
            canvas.line(0, Span(words.percent(module.load), inks.BRIGHT), align="right")
        if self.item_height > 1:
            canvas.text(0, max(self.item_height - 2, 1), item.output, inks.LABEL if module else inks.TEXT)
        elif module is None:
            canvas.text(12, 0, item.output)

    def opens(self, item: KnownModule, scene: Scene) -> Modal:
        return module_modal(item.id)

    def record_of(self, item: KnownModule) -> Mapping[str, object]:
        return {"module": item.id, "load": item.reported and item.reported.load, "output": item.output}

    def sorts(self) -> Mapping[str, Callable[[KnownModule], Any]]:
        return {"load": lambda item: -item.reported.load if item.reported else 0}
