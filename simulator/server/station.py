"""One Golem, kept in step with the real clock, and the clients that are listening to it."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import msgspec

from bardo_kit.feed import Feed, Frame
from simulator.extension.mount import Extension
from simulator.model.golem import Golem
from simulator.model.records import Json
from simulator.snapshot import snapshot

# Time for its last events to be read before a dead Golem's server closes.
FAREWELL_SECONDS = 1.0
# After a longer stall, such as a suspended laptop, it carries on rather than living the gap at once.
CATCH_UP_SECONDS = 30.0


@dataclass(frozen=True)
class Command:
    via: str  # rest or socket
    name: str  # the route's or the message's
    body: Json


class Station:
    def __init__(self, golem: Golem, extension: Extension | None) -> None:
        self.golem = golem
        self.extension = extension
        self.feeds: set[Feed] = set()
        self.links: set[asyncio.BaseTransport] = set()
        self.links_made = 0
        self.skew = 0.0
        self.ticking = True
        self.gone = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        golem.listeners.append(self._broadcast)

    def _broadcast(self, event: Json) -> None:
        for feed in self.feeds:
            feed.offer(self.golem.fabric.ring[-1])

    def snapshot_line(self) -> bytes:
        return msgspec.json.encode(snapshot(self.golem))

    def after(self, sequence: int) -> list[Frame] | None:
        return self.golem.fabric.after(sequence)

    async def carry_out(self, command: Command, effect: Callable[[], Json]) -> Json:
        """Every command passes through here, so that a test can watch or break it."""
        with self.present():
            return effect()

    @contextmanager
    def present(self) -> Iterator[Golem]:
        """The Golem as it is now; whatever is started on it meanwhile gets scheduled."""
        self.sync()
        try:
            yield self.golem
        finally:
            self.sync()

    def sync(self) -> None:
        golem, now = self.golem, time.time() + self.skew
        if not self.ticking:
            golem.life.shift(now - golem.now)
        elif (due := golem.life.next_at) is not None and now - due > CATCH_UP_SECONDS:
            golem.life.shift(now - due)
        golem.advance(now, voice_only=not self.ticking)
        self.rest()
        loop = asyncio.get_running_loop()
        agendas = (golem.life, golem.voice) if self.ticking else (golem.voice,)
        if golem.death and golem.death.ended_at is not None:
            self._timer = loop.call_later(golem.death.ended_at + FAREWELL_SECONDS - now, self._leave)
        elif times := [at for agenda in agendas if (at := agenda.next_at) is not None]:
            self._timer = loop.call_later(min(times) - now, self.sync)

    def rest(self) -> None:
        if self._timer:
            self._timer.cancel()

    def close_feeds(self) -> None:
        for feed in self.feeds:
            feed.close()

    def _leave(self) -> None:
        self.close_feeds()
        self.gone.set()

    @contextmanager
    def listening(self, transport: asyncio.BaseTransport | None) -> Iterator[Feed]:
        feed = Feed()
        links = {transport} if transport else set()
        self.feeds.add(feed)
        self.links |= links
        self.links_made += 1
        try:
            yield feed
        finally:
            self.feeds.discard(feed)
            self.links -= links
