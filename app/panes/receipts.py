"""Receipts in words."""

from typing import Final

from app.canvas import inks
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
    line = f"{receipt.golem}: {receipt.kind} {receipt.outcome}" + (f" ({receipt.id})" if receipt.id else "")
    return f"{line}. {detail}" if detail else line
