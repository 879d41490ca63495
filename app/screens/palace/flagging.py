"""Flagging an entry, and the list of a user's flags."""

from collections.abc import Sequence
from typing import ClassVar

from app.canvas import inks
from app.canvas.canvas import Span
from app.panes.pane import KeyBinding, Modal, Scene
from app.panes.receipts import OUTCOME_INKS
from app.panes.send_order import confirm, obstacle
from app.panes.tables import Column, Table
from golem.extension.base import Discovery
from golem.flags import Flag, Flagged
from golem.receipts import Outcome
from golem.state import Urgency

_ARRIVALS = {
    Outcome.ACCEPTED: "arrived",
    Outcome.QUEUED: "arrived",
    Outcome.HELD: "not taken: asleep",
    Outcome.REFUSED: "did not arrive",
    Outcome.UNKNOWN: "may not have arrived",
}


def arrival(flag: Flagged) -> Span:
    what = "flag" if flag.flagged else "undo"
    if flag.sending:
        return Span(f"{what} on its way", inks.LABEL)
    outcome = flag.receipt.outcome if flag.receipt else Outcome.REFUSED
    return Span(f"{what} {_ARRIVALS[outcome]}", OUTCOME_INKS[outcome])


def send_flag(scene: Scene, entry_id: str, title: str, flagged: bool) -> None:
    golem, offer = scene.golem, scene.read(Discovery()).value
    flag = Flag(entry_id, title, flagged)

    def send(request: Flag) -> None:
        scene.actions.spawn(scene.host.flag(golem.key, request), scene.actions.toast_receipt)

    if why_not := obstacle(scene, flag.action):
        scene.actions.toast(why_not, Urgency.HIGH, bad=True)
    elif offer is not None and offer.obeys(flag.action):
        send(flag)
    else:
        worded = Flag(entry_id, title, flagged, in_words=True)
        effect = f"{golem.name} has no command for this. Ask it in words instead? It may not obey."
        confirm(
            scene, "Flag" if flagged else "Undo flag", effect, lambda _: send(worded),
            words=flag.action.as_steer(),
        )  # fmt: skip


class FlagList(Table[Flagged]):
    noun = "flag"
    empty = "You have flagged nothing. A steerer flags a room of the Palace with m."
    columns: ClassVar[Sequence[Column[Flagged]]] = (  # type: ignore[misc]
        Column("Entry", 16, lambda flag, _: Span(flag.title or flag.entry_id, inks.BRIGHT), grow=1),
        Column("When", 12, lambda flag, scene: scene.time(flag.at), spare=1),
        Column("Receipt", 7, lambda flag, _: flag.receipt.id if flag.receipt else "", spare=2),
        Column("Outcome", 25, lambda flag, _: arrival(flag)),
    )

    def items(self, scene: Scene) -> Sequence[Flagged]:
        if (answer := scene.flags).value is None:
            raise scene.lacking(answer, "your flags")
        return answer.value

    def id_of(self, item: Flagged) -> str:
        return item.entry_id

    def opens(self, item: Flagged, scene: Scene) -> Modal | None:
        return scene.actions.modal_for("entry", item.entry_id)

    def item_keys(self, item: Flagged, scene: Scene) -> Sequence[KeyBinding]:
        keys = [KeyBinding("u", "undo", lambda s: send_flag(s, item.entry_id, item.title, False))]
        if not item.arrived:
            keys.append(
                KeyBinding("r", "send again", lambda s: send_flag(s, item.entry_id, item.title, item.flagged))
            )
        return keys


def flags_modal() -> Modal:
    return Modal.of("Your flags", FlagList)
