"""The command layer as screens and verbs see it, in the server and on its own command line."""

import asyncio
import contextvars
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext, suppress

from msgspec.structs import replace

from golem.extension.base import Discovery
from golem.extension.command import Control
from golem.extension.soma import ExitPosition
from golem.items import Envelope
from golem.orders import Halt, Order, Resume
from golem.queries import Status
from golem.receipts import TAKEN, Message, Outcome, Receipt
from golem.state import GolemState
from golem.values import Mode
from golem.view import GolemKey, GolemView, LinkStatus, Trading
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.accounts.golems import note_identity
from service.base.errors import NotFound, StoreError
from service.base.tasks import Tasks
from service.base.waiting import within
from service.commands import conversation, proofs
from service.commands.evidence_listener import RECHECK_SECONDS, EvidenceListener
from service.commands.pending_audit import LOCK_SECONDS, PendingAudit
from service.commands.preconditions import Situation, identity_mismatch
from service.commands.receipt_matcher import Evidence
from service.commands.sender import CommandSender, Timeouts
from service.commands.state_requests import ask, ask_briefly, ask_state
from service.commands.store import COMMANDS, find_sent, receipt_of
from service.net.address_guard import AddressGuard
from service.pool.pool import Pool
from service.pool.rest import RestClient
from service.store.tables.commands import CommandRow, ReplyRow

STOP_SECONDS = 1.0  # for commands in flight; one that needs longer is left `unknown`
FIRST_POLL_SECONDS = 0.01  # the wait doubles from this, since most answers come at once
EXIT_SECONDS = 10.0  # the viewer is told that a position is closed, not just that it was asked for


class CommandService:
    """Sends orders and follows their effects. Without a pool it asks the Golem, and keeps no watch."""

    def __init__(
        self,
        core: Core,
        rest: RestClient,
        pool: Pool | None,
        timeouts: Timeouts | None = None,
        giving_way: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._core = core
        self._giving_way = giving_way  # inside it, the rest of the process leaves the loop to an order
        self._rest, self._pool = rest, pool
        self.timeouts = timeouts or Timeouts()
        self._pending_audit = PendingAudit(core, self._follow_pending_audit)
        self._sender = CommandSender(core, self._rest, self._observe, self.timeouts, self._pending_audit)
        self._started = False
        self._listeners: dict[GolemKey, EvidenceListener] = {}
        self._in_flight: set[asyncio.Task[Receipt]] = set()
        self.outcomes: Counter[str] = Counter()  # since the start
        self._tasks = Tasks()
        self._unsubscribes: list[Callable[[], None]] = []

    async def start(self) -> None:
        """Starts listening. On return every view has its conversation and its halt status."""
        if self._pool:
            self._core.changes.listen(COMMANDS, self._reload)
            self._core.access.on_change(self._follow_directory)
            self._core.access.on_identity(self._follow_identity)
            self._pool.listen_resets(self._on_replay)
            self._unsubscribes = [self._pool.listen(self._on_event), self._pool.listen_views(self._on_view)]
            for key in self._core.access.golems:
                if view := self._pool.view(key):
                    self._on_view(key, view)
            await self._reload(None)
            self._started = True
            for listener in list(self._listeners.values()):
                listener.start()

    async def stop(self) -> None:
        if self._in_flight:
            for late in (await asyncio.wait(self._in_flight, timeout=STOP_SECONDS))[1]:
                late.cancel()
            await asyncio.gather(*self._in_flight, return_exceptions=True)
        await self._sender.close()
        while self._unsubscribes:
            self._unsubscribes.pop()()
        await self._tasks.stop()
        for listener in list(self._listeners.values()):
            await listener.close()
        await self._tasks.stop()

    @property
    def unstored(self) -> int:
        """How many orders went out that the store has refused to take, so far."""
        return self._pending_audit.backlog

    @property
    def in_flight(self) -> int:
        return len(self._in_flight)

    async def send(
        self, caller: Caller, key: GolemKey, order: Order, request_id: str | None = None
    ) -> Receipt:
        """Sends an order, even if the caller leaves. A missing right or a dead link is a refusal."""
        task = asyncio.create_task(self._send(caller, key, order, request_id), context=contextvars.Context())
        self._in_flight.add(task)
        task.add_done_callback(self._in_flight.discard)
        with self._giving_way():
            return await asyncio.shield(task)

    async def send_from_screen(self, caller: Caller, key: GolemKey, order: Order) -> Receipt:
        """Like `send`, but an accepted exit also waits for its position to close."""
        receipt = await self.send(caller, key, order)
        if receipt.kind == ExitPosition.kind and receipt.outcome is Outcome.ACCEPTED:
            return await self.confirmation(caller, receipt, EXIT_SECONDS)
        return receipt

    async def receipt(self, caller: Caller, receipt_id: str) -> Receipt:
        row = await self._row(caller, receipt_id)
        return receipt_of(row, self._core.access.name_for(caller, GolemKey(row.golem_id)))

    async def reply(self, caller: Caller, receipt_id: str, wait: float = 0.0) -> Message | None:
        began = time.monotonic()
        deadline = began + wait
        while True:
            row = await self._row(caller, receipt_id)
            async with self._core.database.read() as session:
                reply = await session.get(ReplyRow, (row.golem_id, row.reply_id)) if row.reply_id else None
            if reply or row.outcome == Outcome.REFUSED or time.monotonic() >= deadline:
                return conversation.as_message(reply) if reply else None
            await self._wait_for_progress(GolemKey(row.golem_id), began, deadline)

    async def confirmation(self, caller: Caller, receipt: Receipt, wait: float) -> Receipt:
        """The receipt once nothing more is awaited, or as it stands after `wait` seconds.

        A slow store must not hide a halt that worked, so memory or else the Golem itself is asked.
        """
        can_ask = receipt.kind in (Halt.kind, Resume.kind)
        began = time.monotonic()
        deadline = began + wait
        with suppress(NotFound):
            while receipt.wire_id and receipt.outcome not in (Outcome.REFUSED, Outcome.HELD):
                key = self._core.access.resolve(caller, receipt.golem).key
                kept = bool(self._pool and self._pool.keeps(key))
                if row := await self._latest(key, receipt.wire_id, kept):
                    receipt = receipt_of(row, receipt.golem)
                    if not (row.awaited or row.is_sending(time.time())):
                        return await self._once_saved(key, receipt) if kept else receipt
                if time.monotonic() >= deadline:
                    break
                if can_ask and not kept:
                    can_ask, receipt = await self._ask_control(key, receipt)
                    if receipt.confirmed:
                        break
                await self._wait_for_progress(key, began, deadline)
        return receipt

    def accept(self, key: GolemKey, at: float, *, entry: bool) -> None:
        """Takes an acknowledgement, given at `at`, of the alert about a halt or about an entry under one."""
        if listener := self._listener(key):
            listener.note(proofs.Accepted(at=at, heard_at=at, entry=entry))

    async def _wait_for_progress(self, key: GolemKey, began: float, deadline: float) -> None:
        """Waits until the Golem's commands may have changed. Only another process's work is polled for."""
        if self._pool and self._pool.keeps(key) and (listener := self._listeners.get(key)):
            # Bounded, since progress made while the caller read the store wakes nobody.
            await within(min(RECHECK_SECONDS, deadline - time.monotonic()), listener.progress.wait())
        else:
            await asyncio.sleep(min(max(time.monotonic() - began, FIRST_POLL_SECONDS), self.timeouts.poll))

    async def _latest(self, key: GolemKey, wire_id: str, kept: bool) -> CommandRow | None:
        listener = self._listeners.get(key)
        heard = listener.command(wire_id) if listener else None
        if heard and (kept or heard.confirmed):
            return heard
        with suppress(TimeoutError, StoreError):
            async with asyncio.timeout(self.timeouts.store), self._core.database.read() as session:
                return await find_sent(session, key, wire_id)
        return None

    async def _once_saved(self, key: GolemKey, receipt: Receipt) -> Receipt:
        """Waits a little for the store, so that `receipt` and `audit` agree with what is about to be said."""
        if (listener := self._listeners.get(key)) is None:
            return receipt
        health = self._core.database.health
        await within(
            self.timeouts.store, listener.progress.wait_for(lambda: listener.is_saved or health.fault)
        )
        row = listener.command(receipt.wire_id)
        return receipt_of(row, receipt.golem) if row else receipt

    async def _send(self, caller: Caller, key: GolemKey, order: Order, request_id: str | None) -> Receipt:
        if self._pool and order.kind == "life.kill" and self._core.access.role(caller, key) is order.role:
            await within(
                self.timeouts.answer, self._pool.save_resources(key)
            )  # nothing can be read from it afterwards
        receipt = await self._sender.send(caller, key, order, request_id)
        self.outcomes[receipt.outcome] += 1
        view = self._pool.view(key) if self._pool else None
        if self._pool and view and view.state.mode is Mode.DEAD and receipt.outcome in TAKEN:
            self._pool.refresh(key)  # something is there after all
        return receipt

    async def _row(self, caller: Caller, receipt_id: str) -> CommandRow:
        row = None
        if number := re.fullmatch(r"r-(\d{1,15})", receipt_id):
            async with self._core.database.read() as session:
                row = await session.get(CommandRow, int(number[1]))
        visible = row and (row.shown or row.user_id == caller.user_id)
        if not row or not visible or self._core.access.role(caller, GolemKey(row.golem_id)) is None:
            raise NotFound(f"Receipt {receipt_id[:40]} was not found. `audit` lists the latest, as in r-81.")
        return row

    async def _ask_control(self, key: GolemKey, receipt: Receipt) -> tuple[bool, Receipt]:
        """Whether it is worth asking again, and the receipt, confirmed if the answer shows its effect."""
        asked_at = time.time()
        answer = await ask(self._rest, self._core.access.golems[key], Control())
        proof = answer.value and proofs.from_control(answer.value.trading, "control route", asked_at)
        if proof and (proof.trading is Trading.ACTIVE) is (receipt.kind == Resume.kind):
            if receipt.id:
                with suppress(TimeoutError, StoreError):
                    async with asyncio.timeout(self.timeouts.store):
                        await conversation.record(
                            self._core, key, Evidence(time.time(), (proof,)), (), self.timeouts.lock
                        )
                        return True, receipt  # the rules decide, and the next look shows how
            receipt = replace(receipt, outcome=Outcome.ACCEPTED, confirmed=True, evidence=proof.evidence)
        return answer.status is not Status.UNSUPPORTED, receipt

    async def _observe(self, golem: RegisteredGolem, urgent: bool) -> Situation:
        view = self._pool.view(golem.key) if self._pool and self._pool.knows(golem.key) else None
        if view and (listener := self._listener(golem.key)):
            known = Situation(view.state, view.link.status is LinkStatus.LIVE, view.link, listener.offer)
            connected = (
                view.link.status in (LinkStatus.LIVE, LinkStatus.STALE) and view.state.mode is not Mode.DEAD
            )
            if not urgent or (connected and (known.offer or view.link.extended is False)):
                return known
            state, offer = await ask_briefly(self._rest, golem)
            return Situation(
                state or known.state, known.fresh or bool(state), known.link, offer or known.offer
            )
        if urgent:
            state, offer = await ask_briefly(self._rest, golem)
        else:
            state, answer = await asyncio.gather(
                ask_state(self._rest, golem), ask(self._rest, golem, Discovery())
            )
            offer = answer.value
            if state and state.identity.golem_id:
                await note_identity(self._core, golem.key, state.identity.golem_id)
        return Situation(state or GolemState(), fresh=state is not None, offer=offer)

    def _listener(self, key: GolemKey) -> EvidenceListener | None:
        if self._pool and key not in self._listeners and key in self._core.access.golems:
            listener = self._listeners[key] = EvidenceListener(
                key, self._core, self._pool, self._rest, self._tasks, self._pending_audit
            )
            if self._started:
                listener.start()
        return self._listeners.get(key)

    def _follow_pending_audit(self, key: GolemKey) -> None:
        if listener := self._listener(key):
            listener.follow_pending_audit()

    def _on_event(self, key: GolemKey, envelope: Envelope, state: GolemState) -> None:
        if listener := self._listener(key):
            listener.on_event(envelope, state)

    def _on_view(self, key: GolemKey, view: GolemView) -> None:
        if listener := self._listener(key):
            listener.on_view(view)

    def _on_replay(self, key: GolemKey) -> None:
        if listener := self._listeners.get(key):
            listener.reset()

    async def _reload(self, changed: int | None) -> None:
        if not self._unsubscribes:
            return
        keys = {changed} if changed else set()
        if changed is None:
            async with self._core.database.read() as session:
                keys = await conversation.golems_with_commands(session)
        for key in keys:
            if listener := self._listener(GolemKey(key)):
                await listener.load()

    def _follow_directory(self) -> None:
        for key in self._listeners.keys() - self._core.access.golems.keys():
            del self._listeners[key]
        for golem in self._core.access.golems.values():
            self._follow_identity(golem)

    def _follow_identity(self, golem: RegisteredGolem) -> None:
        view = self._pool.view(golem.key) if self._pool and self._unsubscribes else None
        if (
            view
            and view.stranger != identity_mismatch(golem, view.link.reported_id)
            and (listener := self._listener(golem.key))
        ):
            listener.show()


@asynccontextmanager
async def without_server(core: Core, timeouts: Timeouts | None = None) -> AsyncIterator[CommandService]:
    async with RestClient(AddressGuard(core.settings.allow_golem_net)) as rest:
        commands = CommandService(core, rest, None, timeouts or Timeouts(lock=LOCK_SECONDS))
        try:
            yield commands
        finally:
            await commands.stop()
