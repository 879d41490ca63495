"""One Golem's answers, shared by all its viewers and fetched only while someone asks."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import structlog

from golem.extension.base import Resource
from golem.history import DerivedQuery, Gaps, Log, Series, Trades
from golem.oracle.queries import OracleQuery
from golem.queries import Answer, Query, Status
from service.base.cache import CacheEntry, RefreshingCache
from service.base.errors import BardoError
from service.base.tasks import Tasks
from service.pool.timing import Timing

MAX_ANSWERS = 256  # for one Golem
IDLE_SECONDS = 180.0  # an answer that nobody has asked for this long is dropped
CROWD_ANSWERS = 300  # in a process, beside each Golem's discovery; past it only those in use are kept
FORGOTTEN_SECONDS = 10.0  # an open screen asks far more often
HISTORY_FRESH_SECONDS = 30.0
SERIES_FRESH_SECONDS = 5.0  # its window moves even when nothing is recorded

T = TypeVar("T")

log = structlog.get_logger()


@dataclass
class _Slot(CacheEntry[Any]):
    not_before: float = -math.inf
    rested_at: float = -math.inf  # when its source has been idle for as long as it last worked
    soon: bool = False
    waiters: int = 0

    def is_due(self, now: float) -> bool:
        may_fetch = now >= self.not_before or (self.soon and now >= self.rested_at)
        return may_fetch and super().is_due(now)


class QueryCache:
    def __init__(
        self, source: Callable[[Query[Any]], Awaitable[Answer[Any]]], tasks: Tasks, timing: Timing
    ) -> None:
        self._source = source
        self._timing = timing
        self._slots = RefreshingCache(self._fill, tasks, MAX_ANSWERS)

    def read(self, query: Query[T]) -> Answer[T]:
        return self._slots.ask(query, _Slot).answer

    async def wait(self, query: Query[T]) -> Answer[T]:
        """Like `read`, but after any fetch that is under way."""
        slot = self._slots.ask(query, _Slot)
        if slot.task:
            slot.waiters += 1
            try:
                await asyncio.wait([slot.task])
            finally:
                slot.waiters -= 1
        return slot.answer

    def is_awaited(self, query: Query[Any]) -> bool:
        return query in self._slots and self._slots[query].waiters > 0

    def is_in_use(self, wanted: Callable[[Query[Any]], bool]) -> bool:
        """Whether a screen has lately asked for any such query."""
        since = time.monotonic() - FORGOTTEN_SECONDS
        return any(slot.asked_at > since and wanted(query) for query, slot in self._slots.items())

    def drop_if_forgotten(self, query: Query[Any]) -> bool:
        """Drop a queued query that nobody has asked for lately. Return whether it is gone."""
        slot = self._slots.get(query)
        if slot and not slot.waiters and time.monotonic() - slot.asked_at > FORGOTTEN_SECONDS:
            del self._slots[query]
        return query not in self._slots

    def outdate(self, affected: Callable[[Query[Any]], bool], *, soon: bool = False) -> None:
        """Mark the affected answers as old. With `soon`, their next fetch skips the usual spacing."""
        for query, slot in self._slots.items():
            if affected(query):
                slot.outdated, slot.soon = True, slot.soon or soon

    def expire(self, *, at_once: bool = False) -> None:
        """Mark every answer as old, so that whatever is read next is fetched anew."""
        for slot in self._slots.values():
            slot.outdated = True
            if at_once:
                slot.not_before = -math.inf

    @property
    def size(self) -> int:
        return len(self._slots)

    def sweep(self, *, crowded: bool) -> None:
        self._slots.drop_idle(FORGOTTEN_SECONDS if crowded else IDLE_SECONDS)

    def clear(self) -> None:
        for query in list(self._slots):
            self._slots.drop(query)

    async def _fill(self, query: Query[Any], slot: _Slot) -> None:
        began = time.monotonic()
        slot.soon = slot.soon and slot.outdated  # only news since this fetch was started hurries the next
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


def _successor(old: Answer[Any], new: Answer[Any], *, dated: bool) -> Answer[Any]:
    """Return the new answer, or the old one or its value where that still holds, to spare a repaint."""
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


def reads_trades(query: Query[Any]) -> bool:
    return is_recorded_in(query, frozenset({Trades.name}), figures=False)
