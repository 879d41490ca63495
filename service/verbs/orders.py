"""steer, followup, halt, resume, wake, cancel, exit, spawn"""

import asyncio
import re
import time
from contextlib import suppress

from golem.extension.fate import SpawnSuccessor
from golem.extension.soma import ExitPosition
from golem.oncall import note_fault
from golem.orders import (
    MAX_TEXT_CHARS,
    CancelPermit,
    FollowUp,
    Halt,
    NameSuccessor,
    Order,
    Resume,
    Steer,
    Wake,
)
from golem.receipts import Outcome, Receipt
from golem.values import Mode
from golem.view import GolemKey
from service.base.errors import BardoError, NotFound, StoreError, UsageError
from service.commands.service import CommandService
from service.history.stored import stored_summaries
from service.verbs.call import Call
from service.verbs.free_text import free_text
from service.verbs.receipts import as_json, check_wait, commands_of, exit_code, line, report_with_reply
from service.verbs.selection import chosen

EVIDENCE_SECONDS = 8
EXIT_SECONDS = 30
LOOKUP_SECONDS = 1.5
NOT_STORED = (
    "The halt went out, but the database did not take it, so Bardo may not watch that it holds. "
    "Halt again once the database takes writes."
)


async def steer(
    call: Call,
    golem: str,
    text: str,
    /,
    *,
    urgent: bool = False,
    wait: float = 0,
    request_id: str | None = None,
) -> int:
    """Tell a Golem something that it reads at the start of its next turn. It is sent once.

    Parameters
    ----------
    urgent
        Have it drop what it is doing.
    wait
        How long to wait for its reply, and print it. Default: not at all.
    """
    return await _talk(
        call, golem, Steer(await free_text(call, text, MAX_TEXT_CHARS), urgent), wait, request_id
    )


async def followup(
    call: Call, golem: str, text: str, /, *, wait: float = 0, request_id: str | None = None
) -> int:
    """Give a Golem guidance that waits for its next decision.

    Parameters
    ----------
    wait
        How long to wait for its reply, and print it. Default: not at all.
    """
    return await _talk(call, golem, FollowUp(await free_text(call, text, MAX_TEXT_CHARS)), wait, request_id)


async def halt(
    call: Call,
    *golem: str,
    all: bool = False,
    tag: str | None = None,
    wake: bool = False,
    force: bool = False,
    note: str = "",
    wait: float = EVIDENCE_SECONDS,
    request_id: str | None = None,
) -> int:
    """Stop Golems from opening positions, all at once, and wait for each one's own evidence.

    Open positions stay, and may still be closed. The halt stands until `resume`, and one that does not hold
    is an alert. It exits with 3 if any halt is unconfirmed or its outcome unknown.

    Parameters
    ----------
    all
        Every Golem that you may halt. The dead are tried too, in case one runs again.
    wake
        Wake a dreaming Golem first, which may take up to a minute more. Otherwise its halt is held.
    force
        Send it even if another Golem than the registered one answers at the address.
    wait
        How long to wait for evidence. Default: 8.
    request_id
        Your own name for this command. Repeating it returns the first receipts and sends nothing.
    """
    order = Halt(wake, force, note)
    names = _fleet(call, golem, all, tag, order)
    return await _order(call, names, order, wait, request_id, excuse_dead=not golem)


async def resume(
    call: Call,
    *golem: str,
    all: bool = False,
    tag: str | None = None,
    note: str = "",
    wait: float = EVIDENCE_SECONDS,
    request_id: str | None = None,
) -> int:
    """Let halted Golems trade again.

    Parameters
    ----------
    all
        Every living Golem that you may resume.
    wait
        How long to wait for evidence. Default: 8.
    request_id
        Your own name for this command. Repeating it returns the first receipts and sends nothing.
    """
    names = _fleet(call, golem, all, tag, Resume())
    if not golem:
        dead = await _dead(call, names)
        if not (names := [name for name in names if name not in dead]):
            raise _nobody(Resume())
    return await _order(call, names, Resume(note), wait, request_id)


async def wake(call: Call, golem: str, /, *, wait: float = 0, request_id: str | None = None) -> int:
    """Wake a dreaming Golem. It first finishes the phase that it is in.

    Parameters
    ----------
    wait
        How long to wait for it to be awake. Default: not at all.
    """
    call.core.access.resolve(call.caller, golem)
    return await _order(call, [golem], Wake(), wait, request_id)


async def cancel(
    call: Call, golem: str, permit: str, /, *, wait: float = EVIDENCE_SECONDS, request_id: str | None = None
) -> int:
    """Cancel a permit before it commits, and be told if it already had.

    Parameters
    ----------
    permit
        The permit's id, as `events` and the app show it.
    wait
        How long to wait for evidence. Default: 8.
    """
    call.core.access.resolve(call.caller, golem)
    return await _order(call, [golem], CancelPermit(permit), wait, request_id)


async def exit_position(
    call: Call, golem: str, position: str, /, *, wait: float = EXIT_SECONDS, request_id: str | None = None
) -> int:
    """Close one position at market, and wait until the Golem says that it is closed.

    It exits with 3 if the Golem took the order and has not said so yet.

    Parameters
    ----------
    position
        The position's id, as the app shows it.
    wait
        How long to wait for evidence. Default: 30.
    """
    call.core.access.resolve(call.caller, golem)
    return await _order(call, [golem], ExitPosition(position_id=position), wait, request_id)


async def spawn(
    call: Call, golem: str, name: str, /, *, funding: float = 0, url: str = "", request_id: str | None = None
) -> int:
    """Give a Golem a successor, registered as yours and linked into its lineage.

    Parameters
    ----------
    name
        The successor's name.
    funding
        USDC that it is born with. Default: as the Golem's host decides.
    url
        The base address of a successor that you have started yourself. Nothing is then asked of the host.
    """
    if url and funding:
        raise UsageError("A successor that already runs has its funds. Give --url or --funding, not both.")
    call.core.access.resolve(call.caller, golem)
    order = NameSuccessor(name, url) if url else SpawnSuccessor(name=name, funding_usd=funding)
    return await _order(call, [golem], order, 0, request_id)


async def _talk(call: Call, name: str, order: Order, wait: float, request_id: str | None) -> int:
    _check(wait, request_id)
    key = call.core.access.resolve(call.caller, name).key
    async with commands_of(call) as commands:
        first = await commands.send(call.caller, key, order, request_id)
        if not (wait and first.id) or first.outcome in (Outcome.REFUSED, Outcome.HELD):
            return await report_with_reply(call, first, None)
        if not call.json:
            await call.say(line(first))
        receipt, reply = first, None
        # Whatever goes wrong now, the command has left, and its receipt decides the exit code.
        with suppress(BardoError):
            reply = await commands.reply(call.caller, first.id, wait)
            receipt = await commands.receipt(call.caller, first.id)
    if reply is None:
        await call.warn(f"No reply within {wait:g} s. `receipt {receipt.id}` shows one that comes later.")
    return await report_with_reply(call, receipt, reply, told=receipt == first)


def _fleet(call: Call, names: tuple[str, ...], everyone: bool, tag: str | None, order: Order) -> list[str]:
    if (everyone or tag is not None) == bool(names):
        raise UsageError(f"Name the Golems to {order.kind}, or say --all or --tag, but not both.")
    found = names or [
        call.core.access.name_for(call.caller, one.key) for one in chosen(call, None, tag, order.role)
    ]
    if not found:
        raise _nobody(order)
    return list(found)


def _nobody(order: Order) -> BardoError:
    return BardoError(f"There is no living Golem that you may {order.kind}. `golem list` shows your roles.")


async def _dead(call: Call, names: list[str]) -> set[str]:
    """The named Golems that we believe dead. With no store to say, none."""
    with suppress(StoreError, NotFound, TimeoutError):
        keys = {call.core.access.resolve(call.caller, name).key: name for name in names}
        async with asyncio.timeout(LOOKUP_SECONDS):
            if call.runtime:
                status_summaries = await call.runtime.pool.status_summaries(keys, seconds=LOOKUP_SECONDS / 3)
            else:
                status_summaries = await stored_summaries(call.core.database, keys, time.time())
        return {keys[key] for key, standing in status_summaries.items() if standing.mode is Mode.DEAD}
    return set()


async def _order(
    call: Call,
    names: list[str],
    order: Order,
    wait: float,
    request_id: str | None,
    *,
    excuse_dead: bool = False,
) -> int:
    """Send an order to all the Golems at once, printing each result: no failure holds up another.

    With `excuse_dead`, a dead Golem that does not take the order is named, and is no failure.
    """
    _check(wait, request_id)
    if isinstance(order, Halt | Resume) and (fault := note_fault(order.note)):
        raise UsageError(f"Nothing was sent: {fault}.")
    targets: dict[GolemKey | NotFound, str] = {}
    for name in dict.fromkeys(names):
        try:
            targets[call.core.access.resolve(call.caller, name).key] = name
        except NotFound as error:
            targets[error] = name[:70]
    width = max(map(len, targets.values()))
    async with commands_of(call) as commands:
        work = [
            asyncio.create_task(_one(call, commands, target, name, order, wait, request_id))
            for target, name in targets.items()
        ]
        try:
            dead = await _dead(call, names) if excuse_dead else set()

            def is_excused(receipt: Receipt) -> bool:
                return receipt.golem in dead and receipt.outcome in (Outcome.REFUSED, Outcome.UNKNOWN)

            for finished in asyncio.as_completed(work):
                receipt = await finished
                if not (call.json or is_excused(receipt)):
                    await call.say(line(receipt, width))
        finally:
            for task in work:
                task.cancel()
    results = {name: task.result() for name, task in zip(targets.values(), work, strict=True)}
    receipts = {name: one for name, one in results.items() if not is_excused(one)}
    if not receipts:
        raise _nobody(order)
    excused = [one for one in results.values() if is_excused(one)]
    data = {"receipts": [as_json(one) for one in receipts.values()]}
    notes = [_tally(order, receipts)] if len(receipts) > 1 else []
    if excused:
        data["dead"] = [as_json(one) for one in excused]
        notes.append(f"Dead, and did not take the halt: {', '.join(one.golem for one in excused)}.")
    await call.answer(data, "\n".join(notes))
    if not call.runtime and isinstance(order, Halt) and commands.unstored:
        await call.warn(NOT_STORED)
    return exit_code(list(receipts.values()))


def _tally(order: Order, receipts: dict[str, Receipt]) -> str:
    failed = [name for name, one in receipts.items() if not one.confirmed]
    tally = f"{len(receipts) - len(failed)} of {len(receipts)} confirmed."
    if failed:
        held = any(one.outcome is Outcome.HELD and one.kind == Halt.kind for one in receipts.values())
        tally += f" To try only the others again: {order.kind} {' '.join(failed)}{' --wake' if held else ''}"
    return tally


async def _one(
    call: Call,
    commands: CommandService,
    target: GolemKey | NotFound,
    name: str,
    order: Order,
    wait: float,
    request_id: str | None,
) -> Receipt:
    if isinstance(target, NotFound):
        return Receipt(id="", golem=name, kind=order.kind, outcome=Outcome.REFUSED, reason=str(target))
    began = time.monotonic()
    receipt = await commands.send(call.caller, target, order, request_id)
    spent = 0.0 if isinstance(order, Halt) and order.wake else time.monotonic() - began
    return await commands.confirmation(call.caller, receipt, wait - spent)


def _check(wait: float, request_id: str | None) -> None:
    check_wait(wait)
    if request_id is not None and not re.fullmatch(r"[!-~]{1,100}", request_id):
        raise UsageError("--request-id is 1 to 100 ASCII characters, without spaces.")
