"""One order to many Golems: ask once, send to all at once, keep a receipt for each, retry the failures."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.text import wrap
from app.panes.desk import Desk
from app.panes.pane import Key, Pane, Run
from app.panes.receipts import OUTCOME_INKS, went_wrong
from app.panes.scene import Scene
from app.panes.specs import CommandError, Modal, ModalKind
from app.panes.tables import Column, Table
from app.screens.fleet.wording import fleet_of, name_of
from app.widgets.bars import stacked_bar
from golem.fleet import Member
from golem.orders import Halt, Order
from golem.receipts import Receipt
from golem.state import Urgency
from golem.view import GolemKey, Listing

EVIDENCE_SECONDS: Final = 8.0
MAX_NAMED: Final = 24
_WIDTH: Final = 56  # a confirmation is at least so wide, wherever it has room


class Progress(IntEnum):
    FAILED = 0
    WAITING = 1
    CONFIRMED = 2


@dataclass
class Errand:
    listing: Listing
    name: str
    sent_at: float
    receipt: Receipt | None = None
    answered_at: float | None = None  # when its receipt was first shown

    def progress(self, scene: Scene) -> Progress:
        """Evidence comes after the receipt, by way of the Golem's conversation."""
        if self.receipt is None:
            return Progress.WAITING
        if not self.receipt.confirmed:
            self.receipt = self._stored(self.receipt, scene)
        if self.receipt.confirmed:
            return Progress.CONFIRMED
        self.answered_at = self.answered_at or scene.now
        patient = not went_wrong(self.receipt) and scene.now - self.answered_at < EVIDENCE_SECONDS
        return Progress.WAITING if patient else Progress.FAILED

    def _stored(self, ours: Receipt, scene: Scene) -> Receipt:
        """One that the store was slow to take came without an id, and is known by its sender and time."""
        for message in reversed(scene.view_of(self.listing.key).conversation):
            if (stored := message.receipt) and not message.sending and stored.kind == ours.kind:
                is_late = not ours.id and message.author == scene.host.user and message.at >= self.sent_at
                if stored.id == ours.id or is_late:
                    return stored
        return ours


@dataclass
class Sweep:
    """A viewer's last order to many."""

    order: Order = field(default_factory=Halt)
    errands: dict[GolemKey, Errand] = field(default_factory=dict)
    modal: Modal | None = None

    @classmethod
    def of(cls, scene: Scene) -> "Sweep":
        return scene.lasting("sweep", cls)

    def send(self, targets: Sequence[Listing], scene: Scene) -> None:
        for listing in targets:
            errand = self.errands[listing.key] = Errand(listing, name_of(listing, scene), scene.now)
            scene.desk.send(listing, self.order, partial(self._answered, errand, scene.desk))

    def _answered(self, errand: Errand, desk: Desk, receipt: Receipt) -> None:
        errand.receipt = receipt
        if went_wrong(receipt) and not (self.modal and desk.is_open(self.modal)):
            desk.toast(
                f"A Golem did not take your {receipt.kind}. :receipts shows which.", Urgency.HIGH, bad=True
            )


class Confirmation(Pane):
    """Its Golems were fixed when it opened, however the list has moved since."""

    def __init__(self, paragraphs: Sequence[Span], run: Run) -> None:
        self._paragraphs, self._run = paragraphs, run

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        y, page, scene.dates_itself = 0, canvas.part(height=canvas.height - 1), True
        for text, ink, marks in self._paragraphs:
            y = page.prose(y, text, ink, marks) + 1
        yes, no = Span("y", inks.BONE, BOLD), Span("n", inks.BONE, BOLD)
        canvas.line(canvas.height - 1, yes, Span(" do it    "), no, Span(" leave it"))

    def keys(self, scene: Scene) -> Sequence[Key]:
        return [Key("y Y", "do it", self._confirm), Key("n N", "leave it", lambda later: later.desk.close())]

    def _confirm(self, scene: Scene) -> None:
        scene.desk.close()
        self._run(scene)


def _named(listings: Sequence[Listing], scene: Scene) -> str:
    names = [
        name_of(one, scene) + " (simulated)" * (one.simulated and not all(o.simulated for o in listings))
        for one in listings[:MAX_NAMED]
    ]
    more = f" and {len(listings) - MAX_NAMED:,} more" * (len(listings) > MAX_NAMED)
    return ", ".join(names) + more


def _confirm(scene: Scene, targets: Sequence[Listing], order: Order, run: Run, note: str = "") -> None:
    they = "They" if len(targets) > 1 else "It"
    effect = f"{they} will trade again."
    if isinstance(order, Halt):
        effect = f"{they} will stop trading and drop pending permits. Positions stay open."
        effect += " One that dreams is woken first."
    paragraphs = [Span(_named(targets, scene), inks.BONE, BOLD), Span(effect, inks.BRIGHT)]
    paragraphs += [Span(note, inks.WARNING)] * bool(note)
    kind = "simulated Golem" if all(one.simulated for one in targets) else "Golem"
    title = f"{order.kind.title()} {words.count(len(targets), kind)}"
    rows = 4 + sum(len(wrap(paragraph.text, _WIDTH)) + 1 for paragraph in paragraphs)
    scene.desk.open(Modal.of(title, lambda: Confirmation(paragraphs, run), ModalKind.CONFIRMATION, rows=rows))


def ask(
    scene: Scene, members: Sequence[Member], order: Order, sent: Callable[[], object] = lambda: None
) -> None:
    living = [member.listing for member in members if not member.dead]
    targets = [listing for listing in living if listing.role >= order.role]
    barred = [listing for listing in living if listing.role < order.role]
    if not targets:
        why = f"that needs the {order.role.label} role" if barred else "no living Golem is chosen"
        raise CommandError(f"Nothing was sent: {why}.")

    def run(later: Scene) -> None:
        sweep = Sweep.of(later)
        sweep.order, sweep.errands = order, {}
        show_receipts(later, targets)
        sweep.send(targets, later)
        sent()

    note = f"Left out, as you are no {order.role.label} there: {_named(barred, scene)}" if barred else ""
    _confirm(scene, targets, order, run, note)


def halt_all(scene: Scene) -> None:
    ask(scene, fleet_of(scene).members, Halt(wake=True))


def show_receipts(scene: Scene, coming: Sequence[Listing] = ()) -> None:
    sweep = Sweep.of(scene)
    if not (count := len(coming or sweep.errands)):
        raise CommandError("You have sent no order from the fleet view in this visit.")
    sweep.modal = Modal.of(f"{sweep.order.kind.title()} receipts", Receipts, rows=min(count, 30) + 11)
    scene.desk.open(sweep.modal)


class Line(NamedTuple):
    errand: Errand
    progress: Progress


def _outcome(line: Line, _: Scene) -> Span:
    receipt = line.errand.receipt
    if receipt is None:
        return Span("◌ sending", inks.LABEL)
    if line.progress is Progress.CONFIRMED:
        return Span("● halted" if receipt.kind == Halt.kind else "● resumed", inks.SUCCESS, BOLD)
    if went_wrong(receipt):
        return Span(f"× {receipt.outcome}", OUTCOME_INKS[receipt.outcome], BOLD)
    return (
        Span("◌ accepted", inks.TEXT)
        if line.progress is Progress.WAITING
        else Span("? unconfirmed", inks.WARNING, BOLD)
    )


def _detail(line: Line) -> str:
    receipt = line.errand.receipt
    if receipt is None:
        return "no answer yet"
    return "; ".join(filter(None, (receipt.reason, receipt.evidence))) or "no evidence of its effect yet"


class Receipts(Table[Line]):
    noun = "receipt"
    header_height = 0
    _moved = False
    columns = (
        Column("", 10, lambda line, _: Span(line.errand.name, inks.BRIGHT, BOLD), grow=1),
        Column("", 13, _outcome),
        Column(
            "",
            6,
            lambda line, _: Span(line.errand.receipt.id if line.errand.receipt else "", inks.LABEL),
            spare=1,
        ),
        Column("", 16, lambda line, _: _detail(line), grow=4, spare=2),
    )

    def items(self, scene: Scene) -> Sequence[Line]:
        scene.every(0.25)
        lines = (Line(errand, errand.progress(scene)) for errand in Sweep.of(scene).errands.values())
        return sorted(lines, key=lambda line: line.progress)

    def id_of(self, item: Line) -> Hashable:
        return item.errand.listing.key

    def record_of(self, item: Line) -> Mapping[str, object]:
        receipt = item.errand.receipt
        return {
            "golem": item.errand.name,
            "id": receipt and receipt.id,
            "outcome": receipt and receipt.outcome,
            "confirmed": item.progress is Progress.CONFIRMED,
            "detail": _detail(item),
        }

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        lines, scene.dates_itself = self.items(scene), True
        failed, waiting, confirmed = (sum(line.progress is one for line in lines) for one in Progress)
        whole = confirmed == len(lines)
        canvas.line(
            0,
            Span(f"{confirmed:,} of {len(lines):,} confirmed", inks.SUCCESS if whole else inks.BONE, BOLD),
            Span(f"   {waiting:,} awaited" * bool(waiting), inks.LABEL),
            Span(f"   {failed:,} not confirmed" * bool(failed), inks.ALARM, BOLD),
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
            canvas.prose(canvas.height - 3, f"{line.errand.name}: {_detail(line)}")

    def _move(self, scene: Scene, step: int) -> None:
        self._moved = True
        super()._move(scene, step)

    def keys(self, scene: Scene) -> Sequence[Key]:
        keys = [key for key in super().keys(scene) if key.names != "space"]
        failed = [line.errand.listing for line in self.items(scene) if line.progress is Progress.FAILED]
        if self.typing or not failed:
            return keys
        sweep = Sweep.of(scene)

        def retry(later: Scene) -> None:
            _confirm(later, failed, sweep.order, partial(sweep.send, failed))

        return [Key("r", "retry failures", retry), *keys]
