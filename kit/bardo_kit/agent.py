"""An agent's state, shared by its own threads and the server's, and how it reaches viewers."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bardo_kit.feed import Feed, Frame
from bardo_kit.folder import Folder, LineFile
from bardo_kit.journal import Journal, now_ms
from bardo_kit.values import Json, encode

MAX_ANSWERS = 1000  # request ids that are remembered
SNAPSHOT_SECONDS = 0.25  # the least time between two pushed snapshots


class Agent:
    """Hold `lock` to change it. `feeds`, `flush` and the reads are for the server's thread alone."""

    def __init__(self, name: str, *, every: float, unit: str, paper: bool, folder: Folder | None) -> None:
        saved = folder.load_state() if folder else {}
        self.name, self.every, self.unit, self.paper = name, every, unit, paper
        # Two agents may share a name. Without a folder, a suffix would make each restart another Golem.
        self.id: str = saved.get("id") or (f"{name}-{secrets.token_hex(4)}" if folder else name)
        self.lock = threading.RLock()
        self.journal = Journal(self.id, folder)
        self.boot_id = secrets.token_hex(8)
        self.stream_id: str = (self.journal.buffer.sequence and saved.get("stream_id")) or self.boot_id
        self.halt_wanted: bool = saved.get("halt_wanted", False)
        self.halt_read = False  # the agent has seen `halted` true since the halt came
        self.unconfirmed: list[str | None] = saved.get("unconfirmed", [])  # the halts that await evidence
        self.trading: str | None = saved.get("trading", "active")
        self.reason = ""
        self.answers: dict[str, Json] = saved.get("answers", {})
        self.predicts: bool = saved.get("predicts", False)
        self.figures: Json | None = None
        self.ticked_at: int | None = None
        self.changed = False  # since the last pushed snapshot
        self.unsaved = True
        self.feeds: set[Feed] = set()
        self._folder = folder
        self._sent = self.journal.buffer.sequence
        self._pushed_at = 0.0
        self.save()

    def emit(self, tag: str, **fields: object) -> None:
        with self.lock:
            self.journal.emit(tag, {name: value for name, value in fields.items() if value is not None})

    def set_trading(self, state: str, reason: str = "") -> None:
        self.trading, self.reason = state, reason
        self.changed = self.unsaved = True

    def confirm_halt(self) -> None:
        """Gives each halt that waits its evidence. A stopped agent stays stopped."""
        if self.trading == "stopped":
            return
        for request_id in self.unconfirmed:
            self.emit("x.trading_halted", request_id=request_id)
        self.unconfirmed = []
        self.set_trading("halted")

    def remember(self, request_id: str, answer: Json) -> None:
        with self.lock:
            self.answers[request_id] = answer
            if len(self.answers) > MAX_ANSWERS:
                del self.answers[next(iter(self.answers))]
            self.unsaved = True

    def save(self) -> bool:
        """Writes what must outlive a restart. Returns False if the disk refused."""
        with self.lock:
            self.unsaved = False
            state = {
                "id": self.id,
                "stream_id": self.stream_id,
                "halt_wanted": self.halt_wanted,
                "unconfirmed": list(self.unconfirmed),
                "trading": self.trading,
                "predicts": self.predicts,
                "answers": dict(self.answers),
            }
        return self._folder is None or self._folder.save_state(state)

    def write_out(self) -> tuple[LineFile, ...]:
        """Hands the system the lines that wait, and returns their files. The caller holds the lock."""
        files = (self._folder.events, self._folder.fills) if self._folder else ()
        for file in files:
            file.write_out()
        return files

    def flush(self) -> None:
        """Sends viewers what is new, and a snapshot if the figures have moved."""
        if self.changed and time.monotonic() - self._pushed_at >= SNAPSHOT_SECONDS:
            self.changed, self._pushed_at = False, time.monotonic()
            line = self.snapshot_line(unasked=True)
            for feed in self.feeds:
                if feed.categories:
                    feed.send(line)
        else:
            self._deliver(self.journal.buffer.sequence)

    def snapshot_line(self, *, unasked: bool = False) -> bytes:
        with self.lock:
            journal = self.journal
            body: Json = {
                "type": "snapshot",
                "timestamp": now_ms(),
                "sequence": journal.buffer.sequence,
                "golem_id": self.id,
                "boot_id": self.boot_id,
                "stream_id": self.stream_id,
                "identity": {"golem_id": self.id, "name": self.name, "paper": self.paper},
                "heartbeat": {"tick_interval_seconds": self.every},
            }
            if self.trading:
                body["control"] = {"trading": self.trading, "reason": self.reason or None}
            if self.figures is not None:
                body["tick"] = journal.tick
                body["heartbeat"] |= {"tick_number": journal.tick, "last_tick_at": self.ticked_at}
                body["performance"] = self.figures | {"nav_unit": self.unit}
        if unasked:
            body["unasked"] = True
        self._deliver(body["sequence"])
        return encode(body)

    def after(self, sequence: int) -> list[Frame] | None:
        with self.lock:
            missed = self.journal.buffer.after(sequence)
        # The rest will come with the next flush.
        return missed and [frame for frame in missed if frame.sequence <= self._sent]

    @contextmanager
    def listening(self) -> Iterator[Feed]:
        feed = Feed()
        self.feeds.add(feed)
        try:
            yield feed
        finally:
            self.feeds.discard(feed)

    def close(self) -> None:
        self._deliver(self.journal.buffer.sequence)
        if self._folder:
            with self.lock:
                self._folder.close()

    def _deliver(self, up_to: int) -> None:
        if self.unsaved:
            self.save()
        if up_to <= self._sent:
            return
        with self.lock:
            frames = self.journal.buffer.after(self._sent)
            files = self.write_out()
        for file in files:
            file.sync()
        self._sent = up_to
        for feed in self.feeds:
            if frames is None:
                feed.close()  # more came at once than we keep; it reconnects, and learns of the gap
            for frame in frames or ():
                if frame.sequence <= up_to:
                    feed.offer(frame)
