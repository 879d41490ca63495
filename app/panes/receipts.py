"""Receipts in words."""

from typing import Final

from app.canvas import inks
from golem.extension.soma import ExitPosition
from golem.orders import Halt
from golem.receipts import TAKEN, Outcome, Receipt, noun_of

OUTCOME_INKS: Final = {
    Outcome.ACCEPTED: inks.SUCCESS,
    Outcome.QUEUED: inks.LABEL,
    Outcome.HELD: inks.DREAM_BRIGHT,
    Outcome.REFUSED: inks.ALARM,
    Outcome.UNKNOWN: inks.WARNING,
}


def went_wrong(receipt: Receipt) -> bool:
    return receipt.outcome not in TAKEN or receipt.lapsed


def describe(receipt: Receipt) -> str:
    detail = detail_of(receipt)
    what = f"{noun_of(receipt.kind)} {receipt.lapse or receipt.outcome}"
    if receipt.kind == Halt.kind and not went_wrong(receipt):
        what = "halted" if receipt.confirmed else "halt sent"
    elif receipt.kind == ExitPosition.kind and receipt.outcome is Outcome.ACCEPTED:
        what = "position closed" if receipt.confirmed else "exit sent, and the position is not closed yet"
    line = f"{receipt.golem}: {what}" + (f" ({receipt.id})" if receipt.id else "")
    return f"{line}. {detail}" if detail else line


def detail_of(receipt: Receipt) -> str | None:
    """The Golem's answer, unless later evidence says that the order has not worked."""
    return (not receipt.confirmed and receipt.evidence) or receipt.reason or receipt.evidence
