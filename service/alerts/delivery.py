"""Sends what is in the outbox. Each channel has its own schedule, so a dead one delays no other."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

import structlog

from golem.alerts import ChannelKind
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.alerts import senders
from service.alerts.answers import SendResult
from service.alerts.cache import AlertCache
from service.alerts.channel_cache import CachedChannel
from service.alerts.outbox import QueuedNotification
from service.base.tasks import Tasks
from service.base.waiting import within
from service.net.backoff import backoff
from service.net.http import HttpClient

FIRST_RETRY_SECONDS: Final = 2.0
MAX_RETRY_SECONDS: Final = 120.0
IDLE_SECONDS: Final = 1.0
PING_SECONDS: Final = 60.0
MAX_BUNDLED: Final = 10
MAX_REFUSALS: Final = 3  # of a notification itself, before it is dropped to let the next one pass

log = structlog.get_logger()


@dataclass
class _SendSchedule:
    sealed: bytes | None  # the secret that it was learned with
    not_before: float = 0.0
    failures: int = 0  # in a row


class NotificationSender:
    def __init__(self, cache: AlertCache, http: HttpClient, may_ping: Callable[[int], bool]) -> None:
        """`may_ping` is asked with the id of the user whose dead man's switch is due."""
        self.sent = self.failed = 0
        self._cache, self._outbox, self._http, self._may_ping = cache, cache.outbox, http, may_ping
        self._tasks = Tasks()
        self._busy: set[int] = set()
        self._schedules: dict[int, _SendSchedule] = {}

    def start(self) -> None:
        self._tasks.start(self._run())

    async def stop(self) -> None:
        await self._tasks.stop()

    async def _run(self) -> None:
        while True:
            self._outbox.changed.clear()
            await within(self._dispatch(), self._outbox.changed.wait())

    def _dispatch(self) -> float:
        """Start a delivery on each channel that is due. Returns how long until another is."""
        cached_channels, queues = self._cache.cached_channels, self._outbox.queues
        for removed in queues.keys() - cached_channels.keys():
            self._outbox.remove(*queues[removed])
        now, pause = time.time(), IDLE_SECONDS
        for channel in cached_channels.values():
            pinged = channel.kind is ChannelKind.HEARTBEAT
            if channel.id in self._busy or not (
                self._may_ping(channel.user_id) if pinged else channel.id in queues
            ):
                continue
            if (wait := max(self._schedule(channel).not_before, channel.not_before) - now) > 0:
                pause = min(pause, wait)
            else:
                self._busy.add(channel.id)
                self._tasks.start(self._serve(channel))
        return pause

    def _schedule(self, channel: CachedChannel) -> _SendSchedule:
        """Return a channel's schedule. A new secret, or a test that passed, ends its backoff."""
        schedule = self._schedules.get(channel.id)
        works = not self._cache.channels[channel.user_id][channel.id].error
        if schedule is None or schedule.sealed != channel.sealed or (schedule.failures and works):
            schedule = self._schedules[channel.id] = _SendSchedule(channel.sealed)
        return schedule

    async def _serve(self, channel: CachedChannel) -> None:
        try:
            await self._deliver(channel)
        finally:
            self._busy.discard(channel.id)
            self._outbox.changed.set()
            self._cache.save_wanted.set()

    async def _deliver(self, channel: CachedChannel) -> None:
        schedule, first = (
            self._schedule(channel),
            self._outbox.next_for(channel.id)[:MAX_BUNDLED],
        )
        due = [one for one in first if self._is_due(channel.user_id, one)]
        self._outbox.remove(*(one for one in first if one not in due))
        notifications = [one.stored_form.notification for one in due]
        count = senders.batch_size(channel, notifications)
        if not due and channel.kind is not ChannelKind.HEARTBEAT:
            return
        try:
            attempt = await senders.send(
                self._cache.core.settings, self._http, channel, notifications[:count]
            )
        except Exception:
            log.exception("a message could not be sent", channel=channel.name)
            attempt = SendResult("Bardo could not send it; the server's log says why")
        self._record_result(channel, schedule, attempt, due[:count])

    def _is_due(self, user_id: int, waiting: QueuedNotification) -> bool:
        """Whether a notification's reader still has access to one of its Golems."""
        access, golems = self._cache.core.access, waiting.stored_form.golems
        return not golems or any(access.role(Caller(user_id=user_id, name=""), GolemKey(k)) for k in golems)

    def _record_result(
        self,
        channel: CachedChannel,
        schedule: _SendSchedule,
        attempt: SendResult,
        taken: list[QueuedNotification],
    ) -> None:
        pause = senders.SPACING_SECONDS.get(channel.kind, 0.0)
        if attempt.error:
            self.failed += 1
            schedule.failures += 1
            pause = max(pause, backoff(schedule.failures, FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS))
            for one in taken[:1]:
                one.tries += 1
                one.refusals = one.refusals + 1 if attempt.refused else 0
                if one.refusals >= MAX_REFUSALS:
                    self._outbox.drop(one, reason=attempt.error)
        else:
            self.sent += len(taken)
            schedule.failures = 0
            self._outbox.remove(*taken)
        pinged = channel.kind is ChannelKind.HEARTBEAT
        if pinged:
            pause = min(pause, PING_SECONDS) if attempt.error else PING_SECONDS
        schedule.not_before = time.time() + max(pause, attempt.wait)
        # A receiver's own limit and the time of the next ping are stored, for whoever sends next.
        not_before = schedule.not_before if attempt.wait or pinged else None
        self._cache.note_attempt(channel, attempt, not_before=not_before, proves=pinged)
