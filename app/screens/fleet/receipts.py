"""A receipt for each Golem of the last order to many, and a retry of those that failed."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.pane import KeyBinding, Modal, Scene
from app.panes.receipts import OUTCOME_INKS, went_wrong
from app.panes.specs import CommandError
from app.panes.tables import Column, Table
from app.screens.fleet.bulk_order import BulkOrder, BulkOrderTarget, TargetProgress
from app.screens.fleet.confirmation import confirm
from app.widgets.bars import stacked_bar
from golem.orders import Halt, Order
from golem.view import Listing


def show_receipts(scene: Scene, coming: Sequence[Listing] = ()) -> None:
    bulk_order = BulkOrder.of(scene)
    if not (count := len(coming or bulk_order.by_golem)):
        raise CommandError("You have sent no order from the fleet view in this visit.")
    bulk_order.modal = Modal.of(
        f"{bulk_order.order.kind.title()} receipts", Receipts, rows=min(count, 30) + 11
    )
    scene.actions.open(bulk_order.modal)


class ReceiptRow(NamedTuple):
    target: BulkOrderTarget
    progress: TargetProgress


def _outcome(line: ReceiptRow, _: Scene) -> Span:
    receipt = line.target.receipt
    if receipt is None:
        return Span("◌ sending", inks.LABEL)
    if line.progress is TargetProgress.CONFIRMED:
        return Span("● halted" if receipt.kind == Halt.kind else "● resumed", inks.SUCCESS, BOLD)
    if line.progress is TargetProgress.DEAD:
        return Span("† dead", inks.LABEL)
    if receipt.lapse:
        return Span(f"× {receipt.lapse}", inks.ALARM, BOLD)
    if went_wrong(receipt):
        return Span(f"× {receipt.outcome}", OUTCOME_INKS[receipt.outcome], BOLD)
    return (
        Span("◌ accepted", inks.TEXT)
        if line.progress is TargetProgress.WAITING
        else Span("? unconfirmed", inks.WARNING, BOLD)
    )


def _detail(line: ReceiptRow) -> str:
    receipt = line.target.receipt
    if receipt is None:
        return "no answer yet"
    return "; ".join(filter(None, (receipt.reason, receipt.evidence))) or "no evidence of its effect yet"


class Receipts(Table[ReceiptRow]):
    noun = "receipt"
    header_height = 0
    _moved = False
    columns = (
        Column("", 10, lambda line, _: Span(line.target.name, inks.BRIGHT, BOLD), grow=1),
        Column("", 13, _outcome),
        Column(
            "",
            6,
            lambda line, _: Span(line.target.receipt.id if line.target.receipt else "", inks.LABEL),
            spare=1,
        ),
        Column("", 16, lambda line, _: _detail(line), grow=4, spare=2),
    )

    def items(self, scene: Scene) -> Sequence[ReceiptRow]:
        scene.every(0.25)
        lines = (
            ReceiptRow(target, target.progress(scene)) for target in BulkOrder.of(scene).by_golem.values()
        )
        return sorted(lines, key=lambda line: line.progress)

    def id_of(self, item: ReceiptRow) -> Hashable:
        return item.target.listing.key

    def record_of(self, item: ReceiptRow) -> Mapping[str, object]:
        receipt = item.target.receipt
        return {
            "golem": item.target.name,
            "id": receipt and receipt.id,
            "outcome": receipt and receipt.outcome,
            "confirmed": item.progress is TargetProgress.CONFIRMED,
            "detail": _detail(item),
        }

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        lines, scene.dates_itself = self.items(scene), True
        failed, waiting, confirmed, dead = (
            sum(line.progress is one for line in lines) for one in TargetProgress
        )
        whole = confirmed == len(lines) - dead
        canvas.line(
            0,
            Span(
                f"{confirmed:,} of {len(lines) - dead:,} confirmed",
                inks.SUCCESS if whole else inks.BONE,
                BOLD,
            ),
            Span(f"   {waiting:,} awaited" * bool(waiting), inks.LABEL),
            Span(f"   {failed:,} not confirmed" * bool(failed), inks.ALARM, BOLD),
            Span(f"   {dead:,} dead" * bool(dead), inks.LABEL),
        )
        if failed:
            scene.footnote = (Span("r retries only those", inks.BONE),)
        parts = [(confirmed, inks.SUCCESS), (waiting, inks.DIM), (failed, inks.ALARM)]
        stacked_bar(canvas.part(0, 1, None, 1), parts, "━")
        if not self._moved:
            self._selected = None  # it rests on the worst, as rows arrive
        super().draw(canvas.part(0, 3, None, canvas.height - 7), scene)
        if line := self.selected(scene):
            canvas.rule(canvas.height - 4)
            canvas.prose(canvas.height - 3, f"{line.target.name}: {_detail(line)}")

    def _move(self, scene: Scene, step: int) -> None:
        self._moved = True
        super()._move(scene, step)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        keys = [key for key in super().keys(scene) if key.names != "space"]
        failed = [line.target.listing for line in self.items(scene) if line.progress is TargetProgress.FAILED]
        if self.typing or not failed:
            return keys
        bulk_order = BulkOrder.of(scene)

        def send_again(later: Scene, final: Order) -> None:
            bulk_order.order = final
            bulk_order.send(failed, later)

        def retry(later: Scene) -> None:
            confirm(later, failed, bulk_order.order, send_again)

        return [KeyBinding("r", "retry failures", retry), *keys]
