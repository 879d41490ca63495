"""Empties the outbox. Each channel has its own pace and backoff, so a dead one delays no other."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Final

import msgspec
import structlog
from sqlalchemy import delete, func, select, update

from golem.alerts import ChannelKind
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.core import Core
from service.errors import StoreError
from service.pool.rest import Rest
from service.store.changes import publish
from service.store.tables.alerts import ChannelRow, LetterRow
from service.tasks import Tasks
from service.watchdog import senders
from service.watchdog.board import ALERTS, SETUP
from service.watchdog.letters import Enclosed
from service.watchdog.senders import Attempt

FIRST_RETRY_SECONDS: Final = 2.0
MAX_RETRY_SECONDS: Final = 120.0
CLAIM_SECONDS: Final = senders.TIMEOUT_SECONDS + 5  # after a crash, the channel is free again by then
IDLE_SECONDS: Final = 10.0
PING_SECONDS: Final = 60.0
MAX_BUNDLED: Final = 10
MAX_REFUSALS: Final = 3  # of a letter itself, before it is dropped to let the next one pass
MAX_WAITING: Final = 2000  # for one channel
MAX_WAITING_SECONDS: Final = 3 * 86_400

log = structlog.get_logger()


class Courier:
    def __init__(self, core: Core, rest: Rest, is_watching: Callable[[], bool]) -> None:
        self.waiting = self.sent = self.failed = self.dropped = 0
        self._core, self._rest, self._is_watching = core, rest, is_watching
        self._tasks = Tasks()
        self._busy: set[int] = set()
        self._claimed: set[int] = set()  # another worker may have the claim on a channel that is busy here
        self._nudge = asyncio.Event()

    def start(self) -> None:
        self._core.changes.listen(ALERTS, self._wake)
        self._core.changes.listen(SETUP, self._wake)
        self._tasks.start(self._run())

    async def stop(self) -> None:
        claimed = list(self._claimed)
        await self._tasks.stop()
        if claimed:
            with suppress(StoreError):
                async with self._core.database.write() as session:
                    await session.execute(
                        update(ChannelRow).where(ChannelRow.id.in_(claimed)).values(not_before=0)
                    )

    async def _wake(self, _: int | None) -> None:
        self._nudge.set()

    async def _run(self) -> None:
        while True:
            self._nudge.clear()
            pause = FIRST_RETRY_SECONDS
            with suppress(StoreError):
                pause = await self._dispatch()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._nudge.wait()

    async def _dispatch(self) -> float:
        """Returns how long until another channel is due."""
        letters = select(func.count()).where(LetterRow.channel_id == ChannelRow.id).scalar_subquery()
        pinged = ChannelRow.kind == ChannelKind.HEARTBEAT
        query = select(ChannelRow.id, ChannelRow.not_before, letters).where(pinged | (letters > 0))
        async with self._core.database.read() as session:
            channels = (await session.execute(query)).all()
        self.waiting = sum(count for *_, count in channels)
        now, pause = time.time(), IDLE_SECONDS
        for channel_id, not_before, count in channels:
            if channel_id in self._busy or not (count or self._is_watching()):
                continue
            if not_before > now:
                pause = min(pause, not_before - now)
            else:
                self._busy.add(channel_id)
                self._tasks.start(self._serve(channel_id, count))
        return pause

    async def _serve(self, channel_id: int, count: int) -> None:
        try:
            await self._deliver(channel_id, count)
        except StoreError:
            await asyncio.sleep(FIRST_RETRY_SECONDS)
        finally:
            self._busy.discard(channel_id)
            self._claimed.discard(channel_id)
            self._nudge.set()

    async def _deliver(self, channel_id: int, count: int) -> None:
        now, its = time.time(), LetterRow.channel_id == channel_id
        claim = update(ChannelRow).where(ChannelRow.id == channel_id, ChannelRow.not_before <= now)
        async with self._core.database.write() as session:
            row = await session.scalar(claim.values(not_before=now + CLAIM_SECONDS).returning(ChannelRow))
            if row is None:
                return
            self._claimed.add(channel_id)
            surplus = select(LetterRow.id).where(its).order_by(LetterRow.urgent, LetterRow.id)
            spoilt = LetterRow.created_at < now - MAX_WAITING_SECONDS
            spoilt |= LetterRow.id.in_(surplus.limit(max(count - MAX_WAITING, 0)))
            if lost := len(
                (await session.scalars(delete(LetterRow).where(its, spoilt).returning(LetterRow.id))).all()
            ):
                self.dropped += lost
                log.error("undelivered alerts were dropped", channel=row.name, count=lost)
            first = select(LetterRow).where(its).order_by(LetterRow.urgent.desc(), LetterRow.id)
            found = await session.scalars(first.limit(MAX_BUNDLED))
            waiting = {one.id: msgspec.json.decode(one.letter, type=Enclosed) for one in found}
        kind = ChannelKind(row.kind)
        withdrawn = [number for number, one in waiting.items() if not self._is_granted(row.user_id, one)]
        letters = {number: one.letter for number, one in waiting.items() if number not in withdrawn}
        taken = list(letters)[: senders.fitting(kind, list(letters.values()))]
        attempt = None
        if taken or kind is ChannelKind.HEARTBEAT:
            attempt = await senders.send(self._core, self._rest, row, [letters[number] for number in taken])
        await self._settle(row, attempt, taken, withdrawn)

    def _is_granted(self, user_id: int, enclosed: Enclosed) -> bool:
        caller = Caller(user_id=user_id, name="")
        return not enclosed.golems or any(
            self._core.access.role(caller, GolemKey(k)) for k in enclosed.golems
        )

    async def _settle(
        self, row: ChannelRow, attempt: Attempt | None, taken: list[int], gone: list[int]
    ) -> None:
        kind, error = ChannelKind(row.kind), attempt.error if attempt else row.error
        failures, pause = 0, senders.SPACING_SECONDS.get(kind, 0.0)
        if attempt and attempt.error:
            self.failed += 1
            refused = senders.is_refusal(error)
            # An outage before a refusal is not held against the letter.
            failures = 1 if refused and not senders.is_refusal(row.error) else row.failures + 1
            pause = max(pause, min(FIRST_RETRY_SECONDS * 2 ** min(row.failures, 16), MAX_RETRY_SECONDS))
            if refused and failures >= MAX_REFUSALS and taken:
                self.dropped += 1
                gone, failures = [*gone, taken[0]], 0
                log.error("an alert was refused, and dropped", channel=row.name, reason=error)
        else:
            self.sent += len(taken)
            gone = gone + taken
        if kind is ChannelKind.HEARTBEAT:
            pause = min(pause, PING_SECONDS) if error else PING_SECONDS
        not_before = time.time() + max(pause, attempt.wait if attempt else 0)
        async with self._core.database.write() as session:
            await session.execute(delete(LetterRow).where(LetterRow.id.in_(gone)))
            its = update(ChannelRow).where(ChannelRow.id == row.id)
            await session.execute(its.values(not_before=not_before, failures=failures, error=error))
            if error != row.error:
                log.warning(
                    "channel is failing" if error else "channel works again", channel=row.name, reason=error
                )
                await publish(session, SETUP)
