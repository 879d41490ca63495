"""The Permit modal: what a Golem allowed itself to do, and the last chance to stop it."""

from collections.abc import Iterator, Sequence
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.pane import KeyBinding, Modal, Scene, whole
from app.panes.send_order import confirm, obstacle
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, Sheet, SheetPicture, link
from app.panes.specs import CommandError
from app.screens.soma.formatting import PERMIT_INKS, risk_ink
from app.screens.soma.ledger import permit_of
from app.widgets.bars import bar
from golem.orders import CancelPermit
from golem.state import Permit


def _course(permit: Permit, canvas: Canvas, scene: Scene) -> None:
    """Draws a permit's time, from its making to its end, or to its expiry while it is open."""
    ink = PERMIT_INKS.get(permit.status, inks.LABEL)
    made, share = permit.at or None, 1.0
    if permit.status != "open":
        took = permit.closed_at - made if permit.closed_at and made else None
        note = "" if took is None else f"after {words.duration(took)}"
    elif permit.expires_at is None or made is None:
        note, share = "no expiry is reported", 0.0
    elif permit.expires_at <= scene.now:
        note = "past its expiry; its end has not been heard"
    else:
        note = f"expires in {scene.until(permit.expires_at)}"
        share = (scene.now - made) / max(permit.expires_at - made, 1)
    canvas.line(0, Span(words.word(permit.status).upper(), ink, BOLD), Span(f"  {note}", inks.TEXT))
    bar(canvas.part(2, 1, canvas.width - 4), share, ink)
    canvas.put(0, 1, "●", ink)
    canvas.put(canvas.width - 1, 1, "○" if permit.status == "open" else "●", ink)
    canvas.line(2, Span(scene.time(made), inks.LABEL))
    canvas.line(2, Span(scene.time(permit.closed_at or permit.expires_at), inks.LABEL), align="right")


def _blocks(permit_id: str, scene: Scene) -> Iterator[Block]:
    permit = permit_of(scene, permit_id)
    yield Prose(permit.summary or words.word(permit.action_kind), inks.BONE, BOLD)
    yield SheetPicture(3, partial(_course, permit))
    if permit.status == "open":
        yield Prose("Press c to cancel it before it commits.", inks.GOLD)
    yield BLANK
    yield link(scene, "Decided at", "tick", permit.tick, f"tick {words.number(permit.tick)}")
    if permit.trade_id or permit.tx_hash:
        yield link(scene, "Trade", "trade", permit.trade_id or permit.tx_hash, permit.trade_id or "its trade")
    yield Fact("Kind", words.word(permit.action_kind))
    yield Fact("Risk", permit.risk_tier, risk_ink(permit.risk_tier or ""))
    if permit.reason:
        yield Fact("Reason", permit.reason, inks.TEXT)
    params = {**(permit.params or {}), "value limit": permit.value_limit}
    yield from (Fact(words.word(name), str(value)) for name, value in params.items() if value is not None)
    for name, text in (("Signed by", permit.key_id), ("Transaction", permit.tx_hash)):
        if text:
            yield Fact(name, text, copy=True)
    if permit.checks:
        yield Heading("Checks")
    for check in permit.checks:
        verdict = "✓ passed" if check.passed else "✗ failed"
        yield Fact(
            check.name, f"{verdict}  {check.note}".strip(), inks.SUCCESS if check.passed else inks.ALARM
        )


class PermitSheet(Sheet):
    def __init__(self, permit_id: str) -> None:
        super().__init__(partial(_blocks, permit_id))
        self._permit_id = permit_id

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        is_open = permit_of(scene, self._permit_id).status == "open"
        return [KeyBinding("c", "cancel permit", self._cancel, None if is_open else ""), *super().keys(scene)]

    def _cancel(self, scene: Scene) -> None:
        permit, golem = permit_of(scene, self._permit_id), scene.golem
        order = CancelPermit(permit.id)
        if permit.status != "open":
            raise CommandError(f"Too late to cancel: {permit.id} is {words.word(permit.status)}.")
        if why_not := obstacle(scene, order):
            raise CommandError(why_not)
        what = permit.summary or f"carry out this {words.word(permit.action_kind)}"
        effect = f"{golem.name} will not {what}, unless {permit.id} commits first."
        confirm(scene, "Cancel permit", effect, lambda later: later.actions.send(golem, order))


def permit_modal(permit_id: str) -> Modal:
    tabs = {"": whole("Permit", partial(PermitSheet, permit_id))}
    return Modal(f"Permit {permit_id}", tabs, topic=f"permit:{permit_id}")
