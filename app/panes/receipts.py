"""Receipts in words."""

from typing import Final

from app.canvas import inks
from golem.orders import Halt
from golem.receipts import Outcome, Receipt

OUTCOME_INKS: Final = {
    Outcome.ACCEPTED: inks.SUCCESS,
    Outcome.QUEUED: inks.LABEL,
    Outcome.HELD: inks.DREAM_BRIGHT,
    Outcome.REFUSED: inks.ALARM,
    Outcome.UNKNOWN: inks.WARNING,
}


def went_wrong(receipt: Receipt) -> bool:
    return receipt.outcome not in (Outcome.ACCEPTED, Outcome.QUEUED)


def describe(receipt: Receipt) -> str:
    detail = receipt.reason or receipt.evidence
    what = f"{receipt.kind} {receipt.outcome}"
    if receipt.kind == Halt.kind and not went_wrong(receipt):
        what = "halted" if receipt.confirmed else "halt sent"
    line = f"{receipt.golem}: {what}" + (f" ({receipt.id})" if receipt.id else "")
    return f"{line}. {detail}" if detail else line
