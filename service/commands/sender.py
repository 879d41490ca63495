"""The one way from a person to a Golem: check the grant, write the audit row, send once, give a receipt."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import structlog
from msgspec import structs

from golem.extension.fate import SpawnSuccessor
from golem.extension.soma import PermitById
from golem.orders import CancelPermit, FollowUp, Halt, NameSuccessor, Order, Resume, Steer, Wake
from golem.receipts import TAKEN, Outcome, Receipt
from golem.roles import Role
from golem.text import inert
from golem.values import Mode
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.accounts.route import Route
from service.base.errors import BardoError, Forbidden, StoreError
from service.commands import store, succession
from service.commands.halts import HALT_PREFIX
from service.commands.pending_audit import PendingAudit
from service.commands.preconditions import BY_ADDRESS, Situation, reason_to_refuse, validation_error
from service.commands.requests import request_for
from service.commands.state_requests import ask, ask_state
from service.commands.store import NewCommand
from service.commands.verdicts import NO_ROUTE, CommandVerdict, verdict_on
from service.net.delivery import Answered, NotSent
from service.pool.endpoint import Endpoint
from service.pool.rest import RestClient
from service.pool.route_choice import route_for_request
from service.store.engines import BUSY_SECONDS
from service.store.tables.commands import CommandRow

# Tells how a Golem stands. Asked with `urgent`, it hardly waits for the network, and never for the store.
Observer = Callable[[RegisteredGolem, bool], Awaitable[Situation]]

log = structlog.get_logger()


@dataclass(frozen=True, kw_only=True)
class Timeouts:
    """In seconds."""

    answer: float = 8.0
    store: float = 1.5  # the longest that a halt waits for its audit row
    waking: float = 60.0  # a woken Golem first finishes the phase of its dream
    poll: float = 0.25
    lock: float = BUSY_SECONDS  # how long a halt's own writes wait for another process


class CommandSender:
    def __init__(
        self, core: Core, rest: RestClient, observe: Observer, patience: Timeouts, pending_audit: PendingAudit
    ) -> None:
        self._core, self._rest, self._observe, self._patience = core, rest, observe, patience
        self._writes = 0
        self._settling: dict[asyncio.Future[CommandRow | None], tuple[NewCommand, CommandVerdict]] = {}
        self._pending_audit = pending_audit

    async def send(
        self, caller: Caller, key: GolemKey, order: Order, request_id: str | None = None
    ) -> Receipt:
        access, name = self._core.access, ""
        try:
            golem = access.check(caller, key)
            name = access.name_for(caller, key)
            entry = NewCommand(
                caller=caller,
                golem=golem,
                order=_as_shown(order),
                wire_id=(HALT_PREFIX if isinstance(order, Halt) else "") + secrets.token_hex(12),
                at=time.time(),
                patience=self._patience.answer + 2,
                request_id=request_id,
            )
            if not isinstance(order, Halt):
                return await self._carry_out(entry, name)
            if order.wake and (access.role(caller, key) or 0) >= order.role:
                await self._wake_first(entry, order)
            return await self._rush(entry, name, order)
        except BardoError as error:
            return Receipt(id="", golem=name, kind=order.kind, outcome=Outcome.REFUSED, reason=str(error))

    async def close(self) -> None:
        """Stores together the halts that still wait for their turn at the store."""
        waiting = {settling: sent for settling, sent in self._settling.items() if settling.cancel()}
        await asyncio.gather(*waiting, return_exceptions=True)
        for entry, verdict in waiting.values():
            self._pending_audit.owe(entry, verdict)
        await self._pending_audit.close()

    async def _carry_out(self, entry: NewCommand, name: str) -> Receipt:
        """Sends an order that must be stored before it leaves."""
        entry, situation, route = await self._prepare(entry, None)
        self._core.changes.refuse_if_hanging()  # or it would leave whenever the store came back
        if isinstance(entry.order, Resume):
            await self._pending_audit.pay()  # the halt that it ends comes first in the record
        row, new = await store.open_command(self._core, entry)
        if entry.refusal or not new:
            return await self._stored_receipt(row, name)
        verdict = await self._transmit(entry, situation, route)
        try:
            return store.receipt_of(await store.settle(self._core, row, verdict), name)
        except StoreError as error:
            self._owe(entry, verdict, str(error))
            return _unstored_receipt(entry, verdict, name)

    async def _rush(self, entry: NewCommand, name: str, halt: Halt) -> Receipt:
        """Sends a halt, or the wake before one, whatever state the store is in."""
        entry, situation, route = await self._prepare(entry, halt)
        opening = asyncio.ensure_future(self._open(entry))
        opening.add_done_callback(self._note_progress)
        await asyncio.wait([opening], timeout=self._patience.store)
        if opening.done() and not isinstance(opening.exception(), StoreError):
            row, new = opening.result()
            if entry.refusal or not new:
                return await self._stored_receipt(row, name)
        if entry.refusal:
            return store.receipt_of(store.new_row(entry), name)
        self._pending_audit.note(entry)
        verdict = await self._transmit(entry, situation, route)
        self._pending_audit.note(entry, verdict)
        settling = asyncio.ensure_future(self._settle(opening, entry, verdict))
        self._settling[settling] = entry, verdict
        settling.add_done_callback(self._settling.pop)
        settling.add_done_callback(self._note_progress)
        await self._while_store_moves(settling, entry)
        if settling.done() and not settling.cancelled() and (settled := settling.result()):
            return store.receipt_of(settled, name)
        return _unstored_receipt(entry, verdict, name)

    async def _prepare(self, entry: NewCommand, halt: Halt | None) -> tuple[NewCommand, Situation, Route]:
        situation = await self._observe(entry.golem, halt is not None)
        route = await route_for_request(self._rest, entry.golem)
        entry = await self._judge(entry, situation, halt)
        return entry, situation, entry.golem.route(route)

    async def _open(self, entry: NewCommand) -> tuple[CommandRow, bool]:
        """Like `open_command`, but a store that is known to take no writes is only asked for a repeat."""
        if not self._core.database.health.fault:
            try:
                return await store.open_command(self._core, entry, self._patience.lock)
            except BardoError:
                raise
            except Exception as error:  # not even a fault of our own keeps a halt back
                log.exception("a halt could not be recorded", golem=entry.golem.full_name)
                raise StoreError("The halt could not be recorded.") from error
        async with self._core.database.read() as session:
            if earlier := await store.find_repeat(session, entry):
                return earlier, False
        raise StoreError("The database takes no writes.")

    async def _stored_receipt(self, row: CommandRow, name: str) -> Receipt:
        row = await self._once_settled(row)
        await self._core.changes.catch_up()
        return store.receipt_of(row, name)

    def _note_progress(self, write: "asyncio.Future[Any]") -> None:
        self._writes += not write.cancelled() and write.exception() is None

    async def _while_store_moves(
        self, settling: "asyncio.Future[CommandRow | None]", entry: NewCommand
    ) -> None:
        """The halt is out. Behind a whole fleet's, its receipt is worth the wait; behind a lock it is not."""
        while True:
            seen = self._writes
            await asyncio.wait([settling], timeout=self._patience.store)
            in_time = time.time() + self._patience.store < entry.at + self._patience.answer / 2
            if settling.done() or seen == self._writes or not in_time:
                return

    async def _once_settled(self, row: CommandRow) -> CommandRow:
        """A retry that overtook the first try waits for that one's receipt."""
        while row.is_sending(time.time()):
            await asyncio.sleep(self._patience.poll)
            async with self._core.database.read() as session:
                row = await session.get(CommandRow, row.id) or row
        return row

    async def _judge(self, entry: NewCommand, situation: Situation, halt: Halt | None) -> NewCommand:
        order, access = entry.order, self._core.access
        stranger = await self._unknown_permit(entry, situation)
        try:
            # Checked last of all that waits, so that a right lost meanwhile counts.
            golem = access.check(entry.caller, entry.golem.key, order.role)
        except Forbidden as error:
            return replace(entry, refusal=str(error), entitled=False)
        refusal = validation_error(order) or reason_to_refuse(order, golem, situation, halt=halt) or stranger
        refusal = refusal or succession.successor_problem(self._core, entry.caller, golem, order)
        return replace(entry, golem=golem, at=time.time(), refusal=refusal, limited=halt is None)

    async def _unknown_permit(self, entry: NewCommand, situation: Situation) -> str | None:
        """The id travels as words to a language model, so one who may send no text must name a real one."""
        order = entry.order
        if not isinstance(order, CancelPermit) or validation_error(order):
            return None
        if self._core.access.role(entry.caller, entry.golem.key) is not Role.RESPONDER:
            return None
        if any(permit.id == order.permit_id for permit in situation.state.permits):
            return None
        permit = (await ask(self._rest, entry.golem, PermitById(id=order.permit_id))).value
        return None if permit and permit.id == order.permit_id else "it has reported no permit with that id"

    async def _transmit(self, entry: NewCommand, situation: Situation, route: Route) -> CommandVerdict:
        """On this one route, whatever comes of it: on another it could arrive twice."""
        order, parent = entry.order, entry.golem
        if isinstance(order, NameSuccessor):
            return await succession.adopt(self._core, self._rest, entry.caller, parent, order)
        there, timeout = Endpoint.on(route), self._patience.answer
        request, in_words = (
            request_for(order, entry.wire_id, situation.offer),
            request_for(order, entry.wire_id),
        )
        delivery = await self._rest.send(there, *request, timeout=timeout)
        if request != in_words and isinstance(delivery, Answered) and delivery.status in NO_ROUTE:
            # It no longer has the action that it offered, so nothing has been done yet.
            delivery = await self._rest.send(there, *in_words, timeout=timeout)
        outcome, reason = verdict_on(entry.order, delivery, situation)
        if isinstance(order, SpawnSuccessor) and isinstance(delivery, NotSent):
            reason = f"{reason}; {BY_ADDRESS}"
        elif isinstance(order, SpawnSuccessor) and isinstance(delivery, Answered) and outcome in TAKEN:
            reason = await succession.register_successor(
                self._core, entry.caller, parent, order.name, delivery.body
            )
        if reason and route.token:
            reason = reason.replace(route.token, "[token]")
        who, golem = entry.caller.name, entry.golem.full_name
        log.info("command", kind=entry.order.kind, user=who, golem=golem, outcome=outcome, reason=reason)
        return CommandVerdict(outcome, reason)

    async def _settle(
        self, opening: Awaitable[tuple[CommandRow, bool]], entry: NewCommand, verdict: CommandVerdict
    ) -> CommandRow | None:
        try:
            row, new = await opening
            row = await store.settle(self._core, row, verdict) if new else row
        except BardoError as error:
            self._owe(entry, verdict, str(error))
            return None
        self._pending_audit.forget(entry)
        return row

    def _owe(self, entry: NewCommand, verdict: CommandVerdict, reason: str) -> None:
        log.error(
            "a command went out, and its outcome could not be stored",
            kind=entry.order.kind,
            user=entry.caller.name,
            golem=entry.golem.full_name,
            outcome=verdict.outcome,
            reason=reason,
        )
        self._pending_audit.owe(entry, verdict)

    async def _wake_first(self, entry: NewCommand, halt: Halt) -> None:
        """A halt is sent once, so it must not be spent on a sleeper."""
        with suppress(StoreError):
            self._core.changes.refuse_if_hanging()
            async with self._core.database.read() as session:
                if await store.find_repeat(session, entry):
                    return
        if not await self._is_dreaming(entry.golem):
            return
        wake = replace(entry, order=Wake(), wire_id=secrets.token_hex(12), request_id=None)
        if (await self._rush(wake, "", halt)).outcome not in (*TAKEN, Outcome.UNKNOWN):
            return
        deadline = time.monotonic() + self._patience.waking
        while time.monotonic() < deadline and await self._is_dreaming(entry.golem):
            await asyncio.sleep(self._patience.poll)

    async def _is_dreaming(self, golem: RegisteredGolem) -> bool:
        situation = await self._observe(golem, True)
        state = situation.state if situation.fresh else await ask_state(self._rest, golem)
        return state is not None and state.mode is Mode.DREAMING


def _unstored_receipt(entry: NewCommand, verdict: CommandVerdict, name: str) -> Receipt:
    row = store.new_row(entry)
    store.take_verdict(row, verdict)
    return store.receipt_of(row, name)


def _as_shown(order: Order) -> Order:
    """The Golem gets exactly the words that people can read in the conversation and the audit log."""
    if isinstance(order, Steer | FollowUp):
        return structs.replace(order, text=inert(order.text, len(order.text), lines=True).strip())
    return order
