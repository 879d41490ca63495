"""The notifications that this process has yet to deliver. The store keeps a copy, so that they outlive it."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

import structlog

from golem.alerts import Severity
from service.alerts.notifications import StoredNotification

MAX_WAITING: Final = 2000  # for one channel
MAX_WAITING_SECONDS: Final = 3 * 86_400
TRIES_IN_TURN: Final = 3  # after which a notification that wakes nobody lets those behind it pass
_NEWS: Final = Severity.INFO.label

log = structlog.get_logger()


@dataclass(eq=False)
class QueuedNotification:
    channel_id: int
    stored_form: StoredNotification
    created_at: float
    row_id: int | None = None  # once it is stored
    tries: int = 0
    refusals: int = 0  # in a row

    @property
    def urgent(self) -> bool:
        return self.stored_form.notification.severity != _NEWS

    def outdates(self, other: "QueuedNotification") -> bool:
        """Whether this replaces `other`: a waiting repeat, or an earlier count of an outage's Golems."""
        new, old = self.stored_form.notification, other.stored_form.notification
        recount = new.event == old.event == "updated" and len(new.golems) > 1
        return new.alert == old.alert and (old.event == "repeated" or recount)


class ChannelQueue:
    """One channel's notifications. It yields alerts before news, each oldest first."""

    def __init__(self) -> None:
        self.alerts: OrderedDict[QueuedNotification, None] = OrderedDict()
        self.news: OrderedDict[QueuedNotification, None] = OrderedDict()

    def __iter__(self) -> Iterator[QueuedNotification]:
        yield from self.alerts
        yield from self.news

    def __len__(self) -> int:
        return len(self.alerts) + len(self.news)

    def part_for(self, one: QueuedNotification) -> OrderedDict[QueuedNotification, None]:
        return self.alerts if one.urgent else self.news


class Outbox:
    def __init__(self) -> None:
        self.queues: dict[int, ChannelQueue] = {}  # by channel; none is empty
        self.unsaved: dict[QueuedNotification, None] = {}
        self.to_delete: set[int] = set()  # rows that have yet to be deleted
        self.dropped = 0
        self.changed = asyncio.Event()

    def __len__(self) -> int:
        return sum(map(len, self.queues.values()))

    def add(self, new: QueuedNotification) -> None:
        if new.stored_form.notification.event not in ("opened", "news"):
            self.remove(*filter(new.outdates, self.queues.get(new.channel_id, ChannelQueue()).alerts))
        queue = self.queues.setdefault(new.channel_id, ChannelQueue())
        queue.part_for(new)[new] = None
        if new.row_id is None:
            self.unsaved[new] = None
        if len(queue) > MAX_WAITING:
            self.drop(next(iter(queue.news or queue.alerts)), reason="too many wait")
        self.changed.set()

    def next_for(self, channel_id: int) -> list[QueuedNotification]:
        """A channel's notifications in the order in which they should leave: alerts before news."""
        oldest = time.time() - MAX_WAITING_SECONDS
        self.drop(*(one for one in self.queues.get(channel_id, ()) if one.created_at < oldest), reason="old")
        return sorted(
            self.queues.get(channel_id, ()),
            key=lambda one: (
                not one.urgent,
                one.tries >= TRIES_IN_TURN and not one.stored_form.notification.wakes,
            ),
        )

    def drop(self, *lost: QueuedNotification, reason: str) -> None:
        """Remove notifications that were never delivered, and say so."""
        before, self.dropped = self.dropped, self.dropped + len(lost)
        if self.dropped.bit_length() > before.bit_length():  # ever more rarely, so as not to fill the log
            log.error("undelivered alerts were dropped", reason=reason, total=self.dropped)
        self.remove(*lost)

    def remove(self, *gone: QueuedNotification) -> None:
        for one in gone:
            if queue := self.queues.get(one.channel_id):
                queue.part_for(one).pop(one, None)
                if not queue:
                    del self.queues[one.channel_id]
            self.unsaved.pop(one, None)
            if one.row_id is not None:
                self.to_delete.add(one.row_id)

    def note_saved(self, one: QueuedNotification, row_id: int) -> None:
        one.row_id = row_id
        if one in self.unsaved:
            del self.unsaved[one]
        else:  # it left while its row was being written
            self.to_delete.add(row_id)
