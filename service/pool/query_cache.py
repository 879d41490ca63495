"""One Golem's answers, shared by all its viewers and fetched only while someone asks."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import structlog

from golem.extension.base import Resource
from golem.history import DerivedQuery, Gaps, Log, Series
from golem.oracle.queries import OracleQuery
from golem.queries import Answer, Query, Status
from service.base.errors import BardoError
from service.base.tasks import Tasks
from service.pool.timing import Timing

MAX_ANSWERS = 256  # for one Golem
IDLE_SECONDS = 180.0  # an answer that nobody has asked for this long is dropped
FORGOTTEN_SECONDS = 10.0  # an open screen asks far more often
HISTORY_FRESH_SECONDS = 30.0
SERIES_FRESH_SECONDS = 5.0  # its window moves even when nothing is recorded

LOADING: Answer[Any] = Answer(Status.LOADING)

T = TypeVar("T")

log = structlog.get_logger()


@dataclass
class _Slot:
    answer: Answer[Any] = LOADING
    asked_at: float = 0.0
    due_at: float = -math.inf
    not_before: float = -math.inf
    rested_at: float = -math.inf  # when its source has been idle for as long as it last worked
    outdated: bool = False
    soon: bool = False
    waiters: int = 0
    task: asyncio.Task[None] | None = field(default=None, repr=False)  # while it is being fetched


class QueryCache:
    def __init__(
        self, source: Callable[[Query[Any]], Awaitable[Answer[Any]]], tasks: Tasks, timing: Timing
    ) -> None:
        self._source = source
        self._tasks = tasks
        self._timing = timing
        self._slots: dict[Query[Any], _Slot] = {}

    def read(self, query: Query[T]) -> Answer[T]:
        return self._ask(query).answer

    async def wait(self, query: Query[T]) -> Answer[T]:
        """Like `read`, but after any fetch that is under way."""
        slot = self._ask(query)
        if slot.task:
            slot.waiters += 1
            try:
                await asyncio.wait([slot.task])
            finally:
                slot.waiters -= 1
        return slot.answer

    def is_awaited(self, query: Query[Any]) -> bool:
        return query in self._slots and self._slots[query].waiters > 0

    def drop_if_forgotten(self, query: Query[Any]) -> bool:
        """For a fetch that had to queue: whoever asked may have left, or moved on to another screen."""
        slot = self._slots.get(query)
        if slot and not slot.waiters and time.monotonic() - slot.asked_at > FORGOTTEN_SECONDS:
            del self._slots[query]
        return query not in self._slots

    def outdate(self, affected: Callable[[Query[Any]], bool], *, soon: bool = False) -> None:
        """With `soon`, their next fetch does not wait out the usual spacing."""
        for query, slot in self._slots.items():
            if affected(query):
                slot.outdated, slot.soon = True, slot.soon or soon

    def expire(self, *, at_once: bool = False) -> None:
        """Whatever is read next is fetched anew."""
        for slot in self._slots.values():
            slot.outdated = True
            if at_once:
                slot.not_before = -math.inf

    def sweep(self) -> None:
        idle = time.monotonic() - IDLE_SECONDS
        for query in [query for query, slot in self._slots.items() if slot.asked_at < idle]:
            self._drop(query)

    def clear(self) -> None:
        for query in list(self._slots):
            self._drop(query)

    def _ask(self, query: Query[Any]) -> _Slot:
        now = time.monotonic()
        slot = self._slots.get(query)
        if slot is None:
            if len(self._slots) >= MAX_ANSWERS:
                self._drop(min(self._slots, key=lambda held: self._slots[held].asked_at))
            slot = self._slots[query] = _Slot()
        slot.asked_at = now
        may_fetch = now >= slot.not_before or (slot.soon and now >= slot.rested_at)
        if not slot.task and (slot.outdated or now >= slot.due_at) and may_fetch:
            slot.outdated = slot.soon = False
            slot.task = self._tasks.start(self._fill(query, slot))
        return slot

    def _drop(self, query: Query[Any]) -> None:
        if task := self._slots.pop(query).task:
            task.cancel()

    async def _fill(self, query: Query[Any], slot: _Slot) -> None:
        began = time.monotonic()
        try:
            answer = await self._source(query)
        except BardoError as error:
            answer = Answer(Status.FAILED, error=str(error))
        except Exception:
            log.exception("a read failed", query=type(query).__name__)
            answer = Answer(Status.FAILED, error="Bardo could not read it; the server's log says why")
        now = time.monotonic()
        failed = answer.status in (Status.FAILED, Status.LOADING)
        slot.answer = _successor(slot.answer, answer, dated=isinstance(query, Resource))
        slot.due_at = now + (self._timing.read_retry if failed else _fresh_seconds(query))
        # A slow answer is asked for less often, so that no one question keeps its source busy.
        slot.not_before = now + max(self._timing.read_spacing, 0 if failed else now - began)
        slot.rested_at = now + (now - began)
        slot.task = None


def _successor(old: Answer[Any], new: Answer[Any], *, dated: bool) -> Answer[Any]:
    """The old answer, or at least its value, wherever that still holds: `is` then spares a repaint."""
    if new.status is Status.LOADING:
        return old
    if new.status is Status.FAILED and new.value is None:
        new = Answer(Status.FAILED, old.value, old.at, new.error, old.left_out)
    if new.value != old.value or new.left_out != old.left_out:
        return new
    if (new.status, new.error) == (old.status, old.error) and (new.at == old.at or not dated):
        return old
    return Answer(new.status, old.value, new.at, new.error, new.left_out)


def _fresh_seconds(query: Query[Any]) -> float:
    if isinstance(query, Resource):
        return query.fresh_seconds
    if isinstance(query, Series):
        half_a_bucket = (query.span or 0) / max(query.buckets, 1) / 2
        return min(max(half_a_bucket, SERIES_FRESH_SECONDS), HISTORY_FRESH_SECONDS)
    return HISTORY_FRESH_SECONDS


def is_recorded_in(query: Query[Any], logs: frozenset[str], *, figures: bool) -> bool:
    """Whether a batch that wrote to `logs`, and perhaps some `figures`, bears on the query."""
    if isinstance(query, Series):
        return figures
    if isinstance(query, OracleQuery):
        return query.log in logs
    source = query.log if isinstance(query, DerivedQuery) else query
    return isinstance(source, Log) and (source.name in logs or Gaps.name in logs)
