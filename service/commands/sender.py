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
    """How long the sender waits for each thing, in seconds."""

    answer: float = 8.0
    store: float = 1.5  # the longest that a halt waits for its audit row
    waking: float = 60.0  # a woken Golem first finishes the phase of its dream
    poll: float = 0.25
    lock: float = BUSY_SECONDS  # how long a halt's own writes wait for another process


class CommandSender:
    def __init__(
        self, core: Core, rest: RestClient, observe: Observer, timeouts: Timeouts, pending_audit: PendingAudit
    ) -> None:
        self._core, self._rest, self._observe, self._timeouts = core, rest, observe, timeouts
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
            command = NewCommand(
                caller=caller,
                golem=golem,
                order=_as_shown(order),
                wire_id=(HALT_PREFIX if isinstance(order, Halt) else "") + secrets.token_hex(12),
                at=time.time(),
                send_seconds=self._timeouts.answer + 2,
                request_id=request_id,
            )
            if not isinstance(order, Halt):
                return await self._carry_out(command, name)
            if order.wake and (access.role(caller, key) or 0) >= order.role:
                await self._wake_first(command, order)
            return await self._carry_out_halt(command, name, order)
        except BardoError as error:
            return Receipt(id="", golem=name, kind=order.kind, outcome=Outcome.REFUSED, reason=str(error))

    async def _carry_out(self, command: NewCommand, name: str) -> Receipt:
        """Sends any order but a halt: check it, store it, send it once, and store the answer."""
        # Check. A refusal is stored too, for the audit log.
        situation = await self._observe(command.golem, False)
        route = await route_for_request(self._rest, command.golem)
        command = await self._check(command, situation, halt=None)

        # Store it before it leaves.
        self._core.changes.refuse_if_hanging()  # or it would leave whenever the store came back
        if isinstance(command.order, Resume):
            await self._pending_audit.flush()  # the halt that it ends comes first in the record
        row, is_new = await store.open_command(self._core, command)
        if command.refusal or not is_new:  # a repeated request id gets the first try's receipt
            return await self._stored_receipt(row, name)

        # Send.
        verdict = await self._transmit(command, situation, command.golem.route(route))

        # Store the answer. The order is out, so the caller gets a receipt even if that fails.
        try:
            return store.receipt_of(await store.settle(self._core, row, verdict), name)
        except StoreError as error:
            self._store_later(command, verdict, str(error))
            return _unstored_receipt(command, verdict, name)

    async def _carry_out_halt(self, command: NewCommand, name: str, halt: Halt) -> Receipt:
        """Sends a halt, or the wake before one, by the same steps, but waits only briefly for the store."""
        # Check.
        situation = await self._observe(command.golem, True)
        route = await route_for_request(self._rest, command.golem)
        command = await self._check(command, situation, halt)

        # Try to store it. If the store is slow or down, go on without.
        opening = asyncio.ensure_future(self._store_halt(command))
        opening.add_done_callback(self._count_write)
        await asyncio.wait([opening], timeout=self._timeouts.store)
        if opening.done() and not isinstance(opening.exception(), StoreError):
            row, is_new = opening.result()
            if command.refusal or not is_new:
                return await self._stored_receipt(row, name)
        if command.refusal:
            return store.receipt_of(store.new_row(command), name)

        # Send. It counts from memory until it is stored.
        self._pending_audit.note(command)
        verdict = await self._transmit(command, situation, command.golem.route(route))
        self._pending_audit.note(command, verdict)

        # Store the answer in the background.
        settling = asyncio.ensure_future(self._store_halt_verdict(opening, command, verdict))
        self._settling[settling] = command, verdict
        settling.add_done_callback(self._settling.pop)
        settling.add_done_callback(self._count_write)
        await self._wait_while_store_progresses(settling, command)
        if settling.done() and not settling.cancelled() and (settled := settling.result()):
            return store.receipt_of(settled, name)
        return _unstored_receipt(command, verdict, name)

    async def _check(self, command: NewCommand, situation: Situation, halt: Halt | None) -> NewCommand:
        """Returns the command, with its `refusal` set if it must not be sent."""
        order, access = command.order, self._core.access
        unknown_permit = await self._unknown_permit(command, situation)
        try:
            # Checked last of all that waits, so that a right lost meanwhile counts.
            golem = access.check(command.caller, command.golem.key, order.role)
        except Forbidden as error:
            return replace(command, refusal=str(error), entitled=False)
        refusal = (
            validation_error(order) or reason_to_refuse(order, golem, situation, halt=halt) or unknown_permit
        )
        refusal = refusal or succession.successor_problem(self._core, command.caller, golem, order)
        return replace(command, golem=golem, at=time.time(), refusal=refusal, limited=halt is None)

    async def _unknown_permit(self, command: NewCommand, situation: Situation) -> str | None:
        """Refuses a responder's made-up permit id, which would reach a language model as free text."""
        order = command.order
        if not isinstance(order, CancelPermit) or validation_error(order):
            return None
        if self._core.access.role(command.caller, command.golem.key) is not Role.RESPONDER:
            return None
        if any(permit.id == order.permit_id for permit in situation.state.permits):
            return None
        permit = (await ask(self._rest, command.golem, PermitById(id=order.permit_id))).value
        return None if permit and permit.id == order.permit_id else "it has reported no permit with that id"

    async def _transmit(self, command: NewCommand, situation: Situation, route: Route) -> CommandVerdict:
        """Sends the order on this one route, whatever comes of it: on another it could arrive twice."""
        order, parent = command.order, command.golem
        if isinstance(order, NameSuccessor):
            return await succession.adopt(self._core, self._rest, command.caller, parent, order)
        endpoint, timeout = Endpoint.on(route), self._timeouts.answer
        request, in_words = (
            request_for(order, command.wire_id, situation.offer),
            request_for(order, command.wire_id),
        )
        delivery = await self._rest.send(endpoint, *request, timeout=timeout)
        if request != in_words and isinstance(delivery, Answered) and delivery.status in NO_ROUTE:
            # It no longer has the action that it offered, so nothing has been done yet.
            delivery = await self._rest.send(endpoint, *in_words, timeout=timeout)
        outcome, reason = verdict_on(command.order, delivery, situation)
        if isinstance(order, SpawnSuccessor) and isinstance(delivery, NotSent):
            reason = f"{reason}; {BY_ADDRESS}"
        elif isinstance(order, SpawnSuccessor) and isinstance(delivery, Answered) and outcome in TAKEN:
            reason = await succession.register_successor(
                self._core, command.caller, parent, order.name, delivery.body
            )
        if reason and route.token:
            reason = reason.replace(route.token, "[token]")
        who, golem = command.caller.name, command.golem.full_name
        log.info("command", kind=command.order.kind, user=who, golem=golem, outcome=outcome, reason=reason)
        return CommandVerdict(outcome, reason)

    async def _stored_receipt(self, row: CommandRow, name: str) -> Receipt:
        """Returns the row's receipt. A retry that overtook the first try, in any process, waits for that."""
        while row.is_sending(time.time()):
            await asyncio.sleep(self._timeouts.poll)
            async with self._core.database.read() as session:
                row = await session.get(CommandRow, row.id) or row
        await self._core.changes.catch_up()
        return store.receipt_of(row, name)

    async def _store_halt(self, command: NewCommand) -> tuple[CommandRow, bool]:
        """Stores a halt as `open_command` does. A store that is down is only asked for a repeat."""
        if not self._core.database.health.fault:
            try:
                return await store.open_command(self._core, command, self._timeouts.lock)
            except BardoError:
                raise
            except Exception as error:  # not even a fault of our own keeps a halt back
                log.exception("a halt could not be recorded", golem=command.golem.full_name)
                raise StoreError("The halt could not be recorded.") from error
        async with self._core.database.read() as session:
            if earlier := await store.find_repeat(session, command):
                return earlier, False
        raise StoreError("The database takes no writes.")

    async def _store_halt_verdict(
        self, opening: Awaitable[tuple[CommandRow, bool]], command: NewCommand, verdict: CommandVerdict
    ) -> CommandRow | None:
        try:
            row, is_new = await opening
            row = await store.settle(self._core, row, verdict) if is_new else row
        except BardoError as error:
            self._store_later(command, verdict, str(error))
            return None
        self._pending_audit.forget(command)
        return row

    def _count_write(self, write: "asyncio.Future[Any]") -> None:
        self._writes += not write.cancelled() and write.exception() is None

    async def _wait_while_store_progresses(
        self, settling: "asyncio.Future[CommandRow | None]", command: NewCommand
    ) -> None:
        """Waits for the halt's row while other writes succeed: behind a fleet's halts, not a lock."""
        while True:
            seen = self._writes
            await asyncio.wait([settling], timeout=self._timeouts.store)
            in_time = time.time() + self._timeouts.store < command.at + self._timeouts.answer / 2
            if settling.done() or seen == self._writes or not in_time:
                return

    def _store_later(self, command: NewCommand, verdict: CommandVerdict, reason: str) -> None:
        log.error(
            "a command went out, and its outcome could not be stored",
            kind=command.order.kind,
            user=command.caller.name,
            golem=command.golem.full_name,
            outcome=verdict.outcome,
            reason=reason,
        )
        self._pending_audit.store_later(command, verdict)

    async def _wake_first(self, command: NewCommand, halt: Halt) -> None:
        """Wakes a dreaming Golem and waits for it. A halt is sent once, and a sleeper would miss it."""
        with suppress(StoreError):
            self._core.changes.refuse_if_hanging()
            async with self._core.database.read() as session:
                if await store.find_repeat(session, command):
                    return
        if not await self._is_dreaming(command.golem):
            return
        wake = replace(command, order=Wake(), wire_id=secrets.token_hex(12), request_id=None)
        if (await self._carry_out_halt(wake, "", halt)).outcome not in (*TAKEN, Outcome.UNKNOWN):
            return
        deadline = time.monotonic() + self._timeouts.waking
        while time.monotonic() < deadline and await self._is_dreaming(command.golem):
            await asyncio.sleep(self._timeouts.poll)

    async def _is_dreaming(self, golem: RegisteredGolem) -> bool:
        situation = await self._observe(golem, True)
        state = situation.state if situation.fresh else await ask_state(self._rest, golem)
        return state is not None and state.mode is Mode.DREAMING

    async def close(self) -> None:
        """Stores together the halts that still wait for their turn at the store."""
        waiting = {settling: sent for settling, sent in self._settling.items() if settling.cancel()}
        await asyncio.gather(*waiting, return_exceptions=True)
        for command, verdict in waiting.values():
            self._pending_audit.store_later(command, verdict)
        await self._pending_audit.close()


def _unstored_receipt(command: NewCommand, verdict: CommandVerdict, name: str) -> Receipt:
    row = store.new_row(command)
    store.take_verdict(row, verdict)
    return store.receipt_of(row, name)


def _as_shown(order: Order) -> Order:
    """Cleans the order's text, so the Golem gets exactly what the conversation and audit log show."""
    if isinstance(order, Steer | FollowUp):
        return structs.replace(order, text=inert(order.text, len(order.text), lines=True).strip())
    return order
