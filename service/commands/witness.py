"""Listens to one Golem for replies and evidence, stores them, and keeps its view's conversation current."""

import asyncio
import time
from collections import deque
from contextlib import suppress

import structlog

from golem import events
from golem.extension import events as notices
from golem.extension.base import Discovery, Offer
from golem.extension.command import Control
from golem.items import Envelope
from golem.orders import Halt, Resume
from golem.queries import Status
from golem.receipts import Message
from golem.reducer import event_time
from golem.state import GolemState
from golem.values import Mode
from golem.view import GolemKey, GolemView, LinkStatus
from service.commands import conversation, proofs
from service.commands.docket import GRACE_SECONDS, Case, is_sending
from service.commands.inquiries import ask
from service.commands.proofs import Proof
from service.commands.speech import Speech
from service.core import Core
from service.errors import StoreError
from service.pool.pool import Pool
from service.tasks import Tasks

# Evidence can arrive before we learn of the command, which another process may have sent.
PROOF_KEPT_SECONDS = 30.0
MAX_KEPT_PROOFS = 100
RECHECK_SECONDS = 1.0

log = structlog.get_logger()


class Witness:
    def __init__(self, key: GolemKey, core: Core, pool: Pool, tasks: Tasks) -> None:
        self._key, self._core, self._pool, self._tasks = key, core, pool, tasks
        self._docket = conversation.empty_docket(key)
        self._stored: list[Message] = []
        self._speech = Speech()
        self._proofs: deque[tuple[float, Proof]] = deque(maxlen=MAX_KEPT_PROOFS)
        self._shape: object = None
        self._unsaved = False
        self._doubt = False  # whether it trades is worth asking it
        self._loading = asyncio.Lock()
        self._nudge = asyncio.Event()
        self._clerk: asyncio.Task[None] | None = None
        self._inquirer: asyncio.Task[None] | None = None

    @property
    def offer(self) -> Offer | None:
        view = self._pool.view(self._key)
        return self._pool.read(self._key, Discovery()).value if view and view.link.extended else None

    async def load(self) -> None:
        async with self._loading, self._core.database.read() as session:
            docket = await conversation.load_docket(session, self._key)
            self._docket, self._stored = docket, await conversation.load_replies(session, self._key)
        self._consider(show=True)

    def hear(self, envelope: Envelope, state: GolemState) -> None:
        event, now = envelope.event, time.time()
        at = event_time(state, envelope, now)
        notice = proofs.read_notice(event)
        if isinstance(notice, notices.Reply):
            self._note(*self._speech.hear_piece(notice, state, at, now))
        elif notice:
            self._note(proofs.from_notice(notice, at, now))
        elif isinstance(event, events.InferenceToken | events.ResponseChunk):
            if not self._announces(notices.Reply):
                self._note(*self._speech.hear_state(state, now))
        elif proof := proofs.from_event(event, at, now):
            # An owner may order a trade from a halted Golem, so one that can be asked is asked.
            if not proof.halted and self._has_control():
                self._doubt = self._doubt or self._docket.trading.halted
                self._consider()
            else:
                self._note(proof)

    def see(self, view: GolemView) -> None:
        """Called for every change of the view, so it does little unless something is at stake."""
        shape = (
            view.link.status,
            view.link.extended,
            view.state.heard_at is None,
            view.state.mode is Mode.DEAD,
        )
        if shape != self._shape:
            self._shape = shape
            self._doubt = view.link.status is LinkStatus.LIVE and bool(view.link.extended)
            self._consider(show=True)
        elif self._docket.awaited():
            self._consider()

    async def close(self) -> None:
        """Stores even a reply that is not whole."""
        if (self._unsaved or self._speech.messages) and self._pool.keeps(self._key):
            await self._save(self._speech.messages)

    def begin_anew(self) -> None:
        """A replay is about to bring the same words again."""
        self._speech, self._shape = Speech(), None

    def _announces(self, notice: type[notices.Notice]) -> bool:
        return bool((offer := self.offer) and notice.tag in offer.events)

    def _has_control(self) -> bool:
        return bool((offer := self.offer) and offer.serves(Control))

    def _note(self, *found: Proof | None) -> None:
        known = [proof for _, proof in self._proofs]
        self._proofs.extend((time.time(), proof) for proof in found if proof and proof not in known)
        self._consider(show=True)

    def _case(self) -> Case:
        now, view = time.time(), self._pool.view(self._key)
        while self._proofs and not self._unsaved and self._proofs[0][0] < now - PROOF_KEPT_SECONDS:
            self._proofs.popleft()
        return Case(
            now=now,
            proofs=tuple(sorted((proof for _, proof in self._proofs), key=lambda proof: proof.at)),
            state=view.state if view and view.link.status is LinkStatus.LIVE else None,
            reports_follow_ups=self._announces(notices.FollowUpConsumed),
        )

    def _consider(self, *, show: bool = False) -> None:
        """Viewers see what follows from the evidence at once; the store gets it a moment later."""
        changed = self._docket.weigh(self._case())
        self._unsaved = self._unsaved or changed
        if changed or self._speech.whole():
            self._nudge.set()
        if self._has_business() and (self._clerk is None or self._clerk.done()):
            self._clerk = self._tasks.start(self._keep_records())
        if self._has_question() and (self._inquirer is None or self._inquirer.done()):
            self._inquirer = self._tasks.start(self._inquire())
        if changed or show:
            self._show()

    def _show(self) -> None:
        golem, view = self._core.access.golems.get(self._key), self._pool.view(self._key)
        if golem is None or view is None:
            return
        known = (
            view.state.heard_at is not None or self._docket.trading.halted or self._docket.awaited(Halt.kind)
        )
        replies = [*self._stored, *self._speech.messages]
        self._pool.amend(
            self._key,
            conversation=conversation.compose(self._docket, replies, golem.name, time.time()),
            trading=self._docket.shown_trading if known and view.state.mode is not Mode.DEAD else None,
        )

    def _has_business(self) -> bool:
        now = time.time()
        sending = any(is_sending(row, now) for row in self._docket.commands)
        return bool(self._unsaved or sending or self._speech.messages or self._speech.whole())

    async def _keep_records(self) -> None:
        while self._has_business():
            with suppress(TimeoutError):
                async with asyncio.timeout(RECHECK_SECONDS):
                    await self._nudge.wait()
            self._note(*self._speech.close_stalled(time.time()))
            self._nudge.clear()
            if (self._unsaved or self._speech.whole()) and not await self._save(self._speech.whole()):
                await asyncio.sleep(RECHECK_SECONDS)
        self._consider(show=True)

    async def _save(self, replies: list[Message]) -> bool:
        case, self._unsaved = self._case(), False
        try:
            if self._pool.keeps(self._key):
                await conversation.record(self._core, self._key, case, replies)
            else:
                await asyncio.sleep(RECHECK_SECONDS)  # for the keeper, who hears the same
            await self.load()
        except StoreError as error:
            log.warning("conversation not stored yet", golem=self._key, reason=str(error))
            self._unsaved = True
            return False
        except asyncio.CancelledError:
            self._unsaved = True
            raise
        self._speech.forget(replies)
        return True

    def _has_question(self) -> bool:
        view = self._pool.view(self._key)
        if view is None or view.link.extended is False or not self._pool.keeps(self._key):
            return False
        # A little past the grace, so that one answer can overrule a halt that never took effect.
        since = time.time() - GRACE_SECONDS - 5 * RECHECK_SECONDS
        return self._doubt or any(row.at > since for row in self._docket.awaited(Halt.kind, Resume.kind))

    async def _inquire(self) -> None:
        while self._has_question() and (golem := self._core.access.golems.get(self._key)):
            self._doubt, asked_at = False, time.time()
            answer = await ask(self._pool.rest, golem, Control())
            if answer.value:
                self._note(proofs.from_control(answer.value, asked_at))
            await asyncio.sleep(GRACE_SECONDS if answer.status is Status.UNSUPPORTED else RECHECK_SECONDS)
