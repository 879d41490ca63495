"""Empties the outbox. Each channel has its own pace and backoff, so a dead one delays no other."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Final

import structlog

from golem.alerts import ChannelKind
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.alerts import senders
from service.alerts.cache import AlertCache
from service.alerts.channel_cache import CachedChannel
from service.alerts.outbox import QueuedNotification
from service.alerts.senders import SendResult
from service.base.tasks import Tasks
from service.pool.rest import RestClient

FIRST_RETRY_SECONDS: Final = 2.0
MAX_RETRY_SECONDS: Final = 120.0
IDLE_SECONDS: Final = 1.0
PING_SECONDS: Final = 60.0
MAX_BUNDLED: Final = 10
MAX_REFUSALS: Final = 3  # of a letter itself, before it is dropped to let the next one pass

log = structlog.get_logger()


@dataclass
class _Pace:
    sealed: bytes | None  # the secret that it was learned with
    not_before: float = 0.0
    failures: int = 0  # in a row


class NotificationSender:
    def __init__(self, board: AlertCache, rest: RestClient, may_ping: Callable[[int], bool]) -> None:
        """`may_ping` is asked with the id of the user whose dead man's switch is due."""
        self.sent = self.failed = 0
        self._board, self._outbox, self._rest, self._may_ping = board, board.outbox, rest, may_ping
        self._tasks = Tasks()
        self._busy: set[int] = set()
        self._paces: dict[int, _Pace] = {}

    def start(self) -> None:
        self._tasks.start(self._run())

    async def stop(self) -> None:
        await self._tasks.stop()

    async def _run(self) -> None:
        while True:
            self._outbox.changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(self._dispatch()):
                    await self._outbox.changed.wait()

    def _dispatch(self) -> float:
        """Start a delivery on each channel that is due. Returns how long until another is."""
        outlets, queues = self._board.outlets, self._outbox.queues
        for removed in queues.keys() - outlets.keys():
            self._outbox.remove(*queues[removed])
        now, pause = time.time(), IDLE_SECONDS
        for outlet in outlets.values():
            pinged = outlet.kind is ChannelKind.HEARTBEAT
            if outlet.id in self._busy or not (
                self._may_ping(outlet.user_id) if pinged else outlet.id in queues
            ):
                continue
            if (wait := max(self._pace(outlet).not_before, outlet.not_before) - now) > 0:
                pause = min(pause, wait)
            else:
                self._busy.add(outlet.id)
                self._tasks.start(self._serve(outlet))
        return pause

    def _pace(self, outlet: CachedChannel) -> _Pace:
        """A new secret, or a test that passed, ends a backoff."""
        pace = self._paces.get(outlet.id)
        works = not self._board.channels[outlet.user_id][outlet.id].error
        if pace is None or pace.sealed != outlet.sealed or (pace.failures and works):
            pace = self._paces[outlet.id] = _Pace(outlet.sealed)
        return pace

    async def _serve(self, outlet: CachedChannel) -> None:
        try:
            await self._deliver(outlet)
        finally:
            self._busy.discard(outlet.id)
            self._outbox.changed.set()
            self._board.save_wanted.set()

    async def _deliver(self, outlet: CachedChannel) -> None:
        pace, first = self._pace(outlet), self._outbox.next_for(outlet.id)[:MAX_BUNDLED]
        due = [one for one in first if self._is_due(outlet.user_id, one)]
        self._outbox.remove(*(one for one in first if one not in due))
        letters = [one.enclosed.letter for one in due]
        count = senders.fitting(outlet, letters)
        if not due and outlet.kind is not ChannelKind.HEARTBEAT:
            return
        try:
            attempt = await senders.send(self._board.core.settings, self._rest, outlet, letters[:count])
        except Exception:
            log.exception("a message could not be sent", channel=outlet.name)
            attempt = SendResult("Bardo could not send it; the server's log says why")
        self._settle(outlet, pace, attempt, due[:count])

    def _is_due(self, user_id: int, waiting: QueuedNotification) -> bool:
        """Whether its reader still has one of its Golems."""
        access, golems = self._board.core.access, waiting.enclosed.golems
        return not golems or any(access.role(Caller(user_id=user_id, name=""), GolemKey(k)) for k in golems)

    def _settle(
        self, outlet: CachedChannel, pace: _Pace, attempt: SendResult, taken: list[QueuedNotification]
    ) -> None:
        pause = senders.SPACING_SECONDS.get(outlet.kind, 0.0)
        if attempt.error:
            self.failed += 1
            pause = max(pause, min(FIRST_RETRY_SECONDS * 2 ** min(pace.failures, 16), MAX_RETRY_SECONDS))
            pace.failures += 1
            for one in taken[:1]:
                one.tries += 1
                one.refusals = one.refusals + 1 if attempt.refused else 0
                if one.refusals >= MAX_REFUSALS:
                    self._outbox.drop(one, reason=attempt.error)
        else:
            self.sent += len(taken)
            pace.failures = 0
            self._outbox.remove(*taken)
        pinged = outlet.kind is ChannelKind.HEARTBEAT
        if pinged:
            pause = min(pause, PING_SECONDS) if attempt.error else PING_SECONDS
        pace.not_before = time.time() + max(pause, attempt.wait)
        # A receiver's own limit and the time of the next ping are stored, for whoever sends next.
        not_before = pace.not_before if attempt.wait or pinged else None
        self._board.note_attempt(outlet, attempt, not_before=not_before, proves=pinged)
