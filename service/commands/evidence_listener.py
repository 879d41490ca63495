"""Listens to one Golem for replies and evidence, stores them, and keeps its view's conversation current."""

import asyncio
import math
import time
from collections.abc import Iterable

import structlog

from golem.events.thought import InferenceToken, ResponseChunk
from golem.extension import events as notices
from golem.extension.base import Discovery, Offer
from golem.extension.command import Control
from golem.items import Envelope
from golem.orders import FollowUp
from golem.queries import Status
from golem.receipts import Message
from golem.state import GolemState
from golem.values import Mode
from golem.view import GolemKey, GolemView, HaltStatus, LinkStatus, Trading
from service.accounts.core import Core
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.base.waiting import Signal, within
from service.commands import conversation, halts, proofs, store
from service.commands.evidence import EvidenceReader
from service.commands.pending_audit import PendingAudit
from service.commands.preconditions import identity_mismatch
from service.commands.proofs import Opened, Proof, Restarted, StillQueued, TradingShown
from service.commands.receipt_matcher import Evidence
from service.commands.reply_stream import ReplyStream
from service.commands.state_requests import ask
from service.pool.pool import Pool
from service.pool.rest import RestClient
from service.store.tables.commands import CommandRow

# Evidence can arrive before we learn of the command, which another process may have sent.
PROOF_KEPT_SECONDS = 30.0
SETTLE_SECONDS = 1.0  # so a breach is shown only after this long: it may be somebody's resume
MAX_KEPT_PROOFS = 200
RECHECK_SECONDS = 1.0
CONTROL_SECONDS = 15.0  # how often a Golem under a halt is asked, unless its snapshots say
LINK_UP_SECONDS = 10.0  # after a start, evidence that we missed has this long to be replayed
CAUGHT_UP_SECONDS = 2.0  # or, once the replay is whole, this long for its control route to answer
TIE_SECONDS, TIE_STEP_SECONDS = 0.1, 1e-6

log = structlog.get_logger()


class EvidenceListener:
    def __init__(
        self,
        key: GolemKey,
        core: Core,
        pool: Pool,
        rest: RestClient,
        tasks: Tasks,
        pending_audit: PendingAudit,
    ) -> None:
        self._key, self._core, self._pool, self._rest = key, core, pool, rest
        self._tasks, self._pending_audit = tasks, pending_audit
        self._matcher = conversation.empty_matcher(key)
        self._stored: list[Message] = []
        self._proofs: dict[Proof, bool] = {}  # each with whether it changed something
        self._shape: object = None
        self._started = False
        self._unsaved = False
        self._saving = False
        self.progress = Signal()  # a command or a reply has changed, or been saved
        self._should_ask = False  # whether it trades is worth asking it now
        self._asked_at = self._arrived_at = -math.inf
        self._loading = asyncio.Lock()
        self._wake_writer = asyncio.Event()
        self._writer_task: asyncio.Task[None] | None = None
        self._polling_task: asyncio.Task[None] | None = None
        self.reset()

    @property
    def offer(self) -> Offer | None:
        view = self._pool.view(self._key)
        if view is None or not view.link.extended:
            return None
        return view.link.offer or self._pool.read(self._key, Discovery()).value

    @property
    def is_saved(self) -> bool:
        return not (self._unsaved or self._saving)

    def command(self, wire_id: str) -> CommandRow | None:
        """A recent command, with all the evidence so far, whether or not the store has it."""
        return self._matcher.named(wire_id)

    def start(self) -> None:
        """Starts weighing evidence. Call it after `load`, or a halted Golem would read as active."""
        self._started = True
        self._reconsider()

    async def load(self) -> None:
        """Takes in the stored commands. Nobody sees them before the unsaved evidence is weighed again."""
        async with self._loading, self._core.database.read() as session:
            matcher = await conversation.load_matcher(session, self._key)
            replies = await conversation.load_replies(session, self._key)
        self._matcher, self._stored = matcher, replies
        self._reconsider()
        self.progress.notify()

    def follow_pending_audit(self) -> None:
        """Takes in halts that the store does not hold yet, when one leaves, is answered or is stored."""
        self._reconsider()
        held = {one.command.wire_id for one in self._pending_audit.of(self._key)}
        if any(not row.id and row.wire_id not in held for row in self._matcher.commands):
            self._unsaved = True  # the next load puts the stored row in its place
            self._consider()

    def on_event(self, envelope: Envelope, state: GolemState) -> None:
        event, now, view = envelope.event, self._arrival(), self._pool.view(self._key)
        at, notice = self._reader.date(envelope, state, now), proofs.read_notice(event)
        if isinstance(notice, notices.Reply):
            self.note(*self._reply_stream.hear_piece(notice, state, at, now), show=True)
        elif isinstance(event, InferenceToken | ResponseChunk):
            if not self._announces(notices.Reply):
                self.note(*self._reply_stream.hear_state(state, at, now), show=True)
        elif view and (proof := self._reader.from_event(envelope, notice, view, at, now)):
            self.note(proof)
        elif self._reader.is_waiting:
            self._start_tasks()

    def on_view(self, view: GolemView) -> None:
        """Reads proofs from a changed view. It is called often, so it does little unless needed."""
        state = view.state
        found = self._reader.from_view(view, self._arrival())
        if all(map(self._is_routine, found)):
            found = []
        shape = (
            *(view.link.status, view.link.extended, view.link.reported_id, bool(view.link.state_error)),
            *(state.heard_at is None, state.mode is Mode.DEAD),
        )
        if shape != self._shape:
            self._shape = shape
            self._should_ask = view.link.status is LinkStatus.LIVE and bool(view.link.extended)
            self.note(*found, show=True)
        elif found or self._matcher.awaits_state:
            self.note(*found)

    def note(self, *found: Proof | None, show: bool = False) -> None:
        new = [proof for proof in found if proof and proof not in self._proofs]
        self._proofs |= dict.fromkeys(new, False)
        for proof in new:
            under_halt = self._matcher.halts.reported is not Trading.ACTIVE
            self._should_ask |= isinstance(proof, Restarted) or (isinstance(proof, Opened) and under_halt)
        self._consider(new, show=show)

    def show(self) -> None:
        golem, view = self._core.access.golems.get(self._key), self._pool.view(self._key)
        if golem is None or view is None or not self._started:
            return
        trading, status = self._matcher.halts.shown, self._matcher.halts.status
        known = view.state.heard_at is not None or trading is not Trading.ACTIVE
        replies = [*self._stored, *self._reply_stream.messages]
        self._pool.amend(
            self._key,
            conversation=conversation.compose(self._matcher, replies, golem.name, time.time()),
            trading=trading if known and view.state.mode is not Mode.DEAD else None,
            halt=status if _is_settled(status) else view.halt,
            stranger=identity_mismatch(golem, view.link.reported_id),
        )

    async def close(self) -> None:
        """Stores even a reply that is not whole."""
        worth_it = self._unsaved or self._reply_stream.messages
        if worth_it and self._pool.keeps(self._key) and not self._core.database.health.fault:
            await self._save(self._reply_stream.messages)

    def reset(self) -> None:
        """Forgets the events read so far, because a replay is about to bring them again."""
        view = self._pool.view(self._key)
        self._reader = EvidenceReader(view.state if view else GolemState())
        self._reply_stream = ReplyStream()
        self._shape = None
        self._began_at = time.time()

    def _arrival(self) -> float:
        """The time now, moved past the last arrival if the clock can't tell them apart: order decides."""
        now = time.time()
        is_tied = 0 <= self._arrived_at - now < TIE_SECONDS
        self._arrived_at = self._arrived_at + TIE_STEP_SECONDS if is_tied else now
        return self._arrived_at

    def _announces(self, notice: type[notices.Notice]) -> bool:
        return bool((offer := self.offer) and notice.tag in offer.events)

    def _is_routine(self, proof: Proof) -> bool:
        """Whether it is a snapshot's word that says what we know, while nothing waits for it."""
        known = self._matcher.halts
        agrees = isinstance(proof, TradingShown) and proof.trading is known.reported and self._started
        doubted = known.status.evidence_due or known.status.breach or self._matcher.trading.belied
        return agrees and not (doubted or known.awaited)

    def _evidence(self, found: Iterable[Proof]) -> Evidence:
        now, view, sent_at = time.time(), self._pool.view(self._key), self._matcher.halts.status.sent_at
        return Evidence(
            now=now,
            proofs=tuple(sorted(found, key=lambda proof: proof.heard_at)),
            state=view.state if view and view.link.status is LinkStatus.LIVE else None,
            reports_follow_ups=self._announces(notices.FollowUpConsumed),
            watched=(sent_at or 0) >= self._began_at or self._has_listened(view, now),
        )

    def _has_listened(self, view: GolemView | None, now: float) -> bool:
        """Whether evidence from before our start has had its chance to reach us."""
        waited = abs(now - self._began_at)
        if view is None or not CAUGHT_UP_SECONDS <= waited < LINK_UP_SECONDS:
            return waited >= LINK_UP_SECONDS
        stream, head = view.state.stream, view.state.stream.snapshot_sequence
        is_fresh = (stream.snapshot_at or 0) >= self._began_at and not stream.in_doubt
        is_whole = head is not None and (stream.whole or 0) >= head
        has_lost = any((gap.until or now) >= self._began_at for gap in view.state.gaps)
        return is_fresh and is_whole and not has_lost

    def _reconsider(self) -> None:
        """Weighs all recent proofs again, because the commands have changed."""
        for unstored in self._pending_audit.of(self._key):
            if (row := self._matcher.named(unstored.command.wire_id)) is None:
                self._matcher.commands.append(row := store.new_row(unstored.command))
            if unstored.verdict and row.sending_until is not None:
                store.take_verdict(row, unstored.verdict)
        self._consider(self._proofs, show=True)

    def _consider(self, found: Iterable[Proof] = (), *, show: bool = False) -> None:
        """Weighs new proofs. Viewers see the result at once; the store gets it a moment later."""
        if not self._started:
            return
        changed = self._matcher.weigh(self._evidence(found))
        self._reader.note_halt(self._matcher.halts.asked_at)
        self._unsaved |= changed
        self._proofs |= dict.fromkeys(self._matcher.decisive, True)
        self._forget_old_proofs()
        if changed or self._reply_stream.whole():
            self._wake_writer.set()
            self.progress.notify()
        self._start_tasks()
        if changed or show:
            self.show()

    def _forget_old_proofs(self) -> None:
        """Drops old proofs. One that changed something is kept until the store has the change."""
        horizon, saved = time.time() - PROOF_KEPT_SECONDS, self.is_saved
        spare = [proof for proof, decisive in self._proofs.items() if saved or not decisive]
        excess = len(self._proofs) - MAX_KEPT_PROOFS
        for index, proof in enumerate(spare or list(self._proofs)):
            if index < excess or (spare and proof.heard_at < horizon):
                del self._proofs[proof]

    def _start_tasks(self) -> None:
        if (self._writer_task is None or self._writer_task.done()) and self._has_work():
            self._writer_task = self._tasks.start(self._write_loop())
        if (self._polling_task is None or self._polling_task.done()) and self._poll_interval() is not None:
            self._polling_task = self._tasks.start(self._poll_control())

    def _has_work(self) -> bool:
        now, status, view = time.time(), self._matcher.halts.status, self._pool.view(self._key)
        sending = any(row.is_sending(now) for row in self._matcher.commands)
        timed = status.evidence_due or self._reader.is_waiting or (view and view.halt != status)
        return bool(
            view
            and (
                self._unsaved or sending or timed or self._reply_stream.messages or self._reply_stream.whole()
            )
        )

    async def _write_loop(self) -> None:
        saving: asyncio.Task[None] | None = None
        while self._has_work() or self._saving:
            await within(min(RECHECK_SECONDS, SETTLE_SECONDS), self._wake_writer.wait())
            now = time.time()
            self.note(*self._reply_stream.close_stalled(now), self._reader.overdue_commit(now))
            self._reconsider()
            self._wake_writer.clear()
            self.progress.notify()  # the store may have failed before a save began
            # Beside this loop, so that a store that hangs holds up no deadline.
            wanted = (self._unsaved or self._reply_stream.whole()) and not self._pending_audit.of(self._key)
            if wanted and not self._core.database.health.fault and (saving is None or saving.done()):
                self._saving = True
                saving = self._tasks.start(self._save(self._reply_stream.whole()))
        self._reconsider()

    async def _save(self, replies: list[Message]) -> None:
        evidence, self._unsaved, self._saving = self._evidence(self._proofs), False, True
        try:
            if self._pool.keeps(self._key):
                await conversation.record(self._core, self._key, evidence, replies)
            else:
                await asyncio.sleep(RECHECK_SECONDS)  # for the keeper, who hears the same
            await self.load()
            self._reply_stream.forget(replies)
        except StoreError as error:
            log.warning("conversation not stored yet", golem=self._key, reason=str(error))
            self._unsaved = True
            await asyncio.sleep(RECHECK_SECONDS)
        except asyncio.CancelledError:
            self._unsaved = True
            raise
        finally:
            self._saving = False
            self.progress.notify()
            self._wake_writer.set()

    def _poll_interval(self) -> float | None:
        """How often its control route is worth asking, if at all."""
        view, known = self._pool.kept_view(self._key), self._matcher.halts
        if view is None or view.link.extended is False:
            return None
        # A little past the deadline, so that one answer can overrule a resume that never took effect.
        since = time.time() - halts.EVIDENCE_SECONDS - 5 * RECHECK_SECONDS
        if self._should_ask or known.status.evidence_due or any(row.at > since for row in known.awaited):
            return RECHECK_SECONDS
        at_stake = known.status.sent_at is not None or known.reported is not Trading.ACTIVE
        silent = view.state.control.trading is None or view.link.state_error
        return CONTROL_SECONDS if at_stake and silent and view.state.mode is not Mode.DEAD else None

    async def _poll_control(self) -> None:
        while (interval := self._poll_interval()) and (golem := self._core.access.golems.get(self._key)):
            if (wait := self._asked_at + interval - time.monotonic()) > 0:
                await asyncio.sleep(min(wait, RECHECK_SECONDS))
                continue
            self._should_ask, self._asked_at, asked_at = False, time.monotonic(), time.time()
            answer = await ask(self._rest, golem, Control())
            if answer.status is Status.UNSUPPORTED:
                self._asked_at += halts.EVIDENCE_SECONDS
            elif control := answer.value:
                lost = {
                    row.wire_id for row in self._matcher.commands if row.lapsed and row.kind == FollowUp.kind
                }
                waiting = lost & {one.request_id for one in control.followups}
                self.note(
                    self._reader.from_route(control.trading, asked_at),
                    *(StillQueued(at=asked_at, heard_at=asked_at, wire_id=one) for one in waiting),
                )


def _is_settled(status: HaltStatus) -> bool:
    breaches = (status.breach, status.entry)
    return all(one is None or abs(time.time() - one.at) >= SETTLE_SECONDS for one in breaches)
