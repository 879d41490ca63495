"""What has gone wrong: the Golem's failed inferences, and the times when we did not hear it."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from app import words
from app.canvas import inks
from app.canvas.canvas import Span
from app.panes.pane import Modal, ModalKind, Scene
from app.panes.sheets import Block, Fact, sheet
from app.panes.tables import Column, Table
from golem.extension.hearth import Fault, HostStatus

LINK = "link"


def _advice(fault: Fault, scene: Scene) -> str | None:
    event = scene.state.latest("x.inference_error")
    advice = event.fields.get("advice") if event and event.fields.get("code") == fault.code else None
    return advice if isinstance(advice, str) else None


def _details(fault: Fault, scene: Scene) -> Iterator[Block]:
    yield Fact("Code", fault.code, inks.ALARM, copy=True)
    yield Fact("When", scene.date(fault.at))
    yield Fact("Source", fault.source)
    yield Fact("Message", fault.message)
    if fault.count:
        yield Fact("Times", words.number(fault.count))
    if advice := _advice(fault, scene):
        yield Fact("What to do", advice, inks.BONE)


class Faults(Table[Fault]):
    noun = "error"
    empty = "No error that we know of."
    columns = (
        Column("When", 12, lambda fault, scene: Span(scene.time(fault.at), inks.LABEL)),
        Column(
            "Code",
            18,
            lambda fault, _: Span(fault.code, inks.WARNING if fault.source == LINK else inks.ALARM),
        ),
        Column("Source", 9, lambda fault, _: Span(fault.source, inks.LABEL), spare=2),
        Column("Message", 24, lambda fault, _: fault.message, grow=1, spare=1),
    )

    def items(self, scene: Scene) -> Sequence[Fault]:
        state, host = scene.state, scene.get(HostStatus())
        heard = [
            Fault(
                at=call.at,
                code="provider_failed",
                message=f"{call.failed_provider}: {call.error}",
                source="inference",
            )
            for call in state.calls
            if call.error
        ]
        gaps = [Fault(at=gap.at, code="gap", message=gap.reason, source=LINK) for gap in state.gaps]
        return sorted([*(host.errors if host else heard), *gaps], key=lambda fault: -fault.at)

    def id_of(self, item: Fault) -> Hashable:
        # Its time shifts a little with each estimate of the Golem's clock.
        return item.code, round(item.at)

    def name_of(self, item: Fault) -> str:
        return item.code

    def opens(self, item: Fault, scene: Scene) -> Modal:
        return Modal.of("Error", sheet(lambda later: _details(item, later)), ModalKind.EDITOR, rows=13)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Fault], object]]:
        return {"its own": lambda fault: fault.source != LINK, "our link": lambda fault: fault.source == LINK}
