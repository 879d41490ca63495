"""Receipts as verbs print them, and the verb `receipt`."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from golem.extension.soma import ExitPosition
from golem.orders import Halt
from golem.receipts import Message, Outcome, Receipt, join_notes, noun_of
from service.base.errors import Exit, UsageError
from service.commands.service import CommandService, without_server
from service.verbs.call import Call

MAX_WAIT_SECONDS = 600
_NEED_EVIDENCE = (Halt.kind, ExitPosition.kind)


async def show(call: Call, id: str, /, *, wait: float = 0) -> int:
    """Show what is known now of an earlier command. It exits as that command would today.

    Parameters
    ----------
    id
        The receipt's id, as in r-81.
    wait
        How long to wait for evidence of its effect. Default: not at all.
    """
    check_wait(wait)
    async with commands_of(call) as commands:
        receipt = await commands.confirmation(call.caller, await commands.receipt(call.caller, id), wait)
        return await report_with_reply(call, receipt, await commands.reply(call.caller, id))


def commands_of(call: Call) -> AbstractAsyncContextManager[CommandService]:
    return nullcontext(call.runtime.commands) if call.runtime else without_server(call.core)


def check_wait(wait: float) -> None:
    if not 0 <= wait <= MAX_WAIT_SECONDS:
        raise UsageError(f"--wait is between 0 and {MAX_WAIT_SECONDS} seconds.")


async def report_with_reply(
    call: Call, receipt: Receipt, reply: Message | None, *, told: bool = False
) -> int:
    """Print a receipt and any reply. `told` says that the receipt's line is already on the screen."""
    lines = [] if told else [line(receipt)]
    if reply and receipt.outcome is not Outcome.HELD:
        # Indented, so that nothing in the Golem's words can pass for a receipt.
        lines.append(f"{receipt.golem}: " + reply.text.replace("\n", "\n  "))
    await call.answer({"receipts": [as_json(receipt) | {"reply": reply and reply.text}]}, "\n".join(lines))
    return exit_code([receipt])


def as_json(receipt: Receipt) -> dict[str, Any]:
    return {
        "id": receipt.id or None,
        "golem": receipt.golem,
        "outcome": receipt.outcome,
        "reason": receipt.reason,
        "kind": receipt.kind,
        "confirmed": receipt.confirmed,
        "evidence": receipt.evidence,
        "lapsed": receipt.lapsed,
    }


def line(receipt: Receipt, name_width: int = 0) -> str:
    return f"{receipt.id or '-':5}  {receipt.golem:{name_width}}  {what_became_of(receipt)}"


def what_became_of(receipt: Receipt) -> str:
    said = f"{noun_of(receipt.kind)} {receipt.outcome}"
    if receipt.confirmed:
        said += f" and confirmed: {receipt.evidence}"
    else:
        if receipt.outcome is Outcome.QUEUED:
            said += " for its next decision"
        elif receipt.outcome is Outcome.ACCEPTED and receipt.confirmed is False:
            said += ", no longer confirmed" if receipt.lapsed else ", not confirmed"
        if notes := join_notes(receipt.reason, receipt.evidence):
            said += f": {notes}"
    return said


def exit_code(receipts: Sequence[Receipt]) -> Exit:
    not_done = [one for one in receipts if one.outcome in (Outcome.REFUSED, Outcome.HELD)]
    for receipt in receipts:
        unproven = receipt.kind in _NEED_EVIDENCE and not receipt.confirmed and receipt not in not_done
        if receipt.outcome is Outcome.UNKNOWN or unproven:
            return Exit.UNKNOWN
    return Exit.FAILED if not_done else Exit.DONE
