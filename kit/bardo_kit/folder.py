"""What outlives a restart: the halt, the latest events and every fill.

A fill is handed to the system at once, so it outlives a killed process. Every event reaches the disk before a
viewer sees it. A disk that fails is logged, and never raised into the trading loop.
"""

import json
import logging
import os
import sqlite3
from collections import deque
from contextlib import suppress
from pathlib import Path

from bardo_kit.feed import REPLAY_EVENTS
from bardo_kit.values import Json, encode

log = logging.getLogger("bardo_kit")

BUFFER_BYTES = 64 * 1024


class LineFile:
    """A file of JSON lines that only grows. What could not be written waits for the next `write_out`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("ab", buffering=0)
        self._unwritten = bytearray(b"\n")  # ends a line that a crash may have torn
        self._failing = False

    def append(self, line: bytes, *, at_once: bool = False) -> None:
        self._unwritten += line + b"\n"
        if not self._failing and (at_once or len(self._unwritten) > BUFFER_BYTES):
            self.write_out()

    def write_out(self) -> bool:
        """Returns whether nothing is left to write."""
        try:
            while self._unwritten:
                del self._unwritten[: self._file.write(self._unwritten)]
            self._failing = False
        except (OSError, ValueError) as error:
            if not self._failing:
                log.error("cannot write %s, so a restart would lose what follows: %s", self.path, error)
            self._failing = True
        return not self._failing

    def sync(self) -> None:
        with suppress(OSError, ValueError):
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self.write_out()
        self._file.close()


def read_lines(path: Path, most: int) -> list[tuple[Json, bytes]]:
    """The last `most` whole lines of a file, each parsed and as it stands."""
    records = []
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in deque(filter(bytes.strip, file), most):
            with suppress(ValueError):
                if isinstance(record := json.loads(line), dict):
                    records.append((record, line.strip()))
    return records


def write_whole(path: Path, data: bytes, holding: str) -> bool:
    """Replaces a file all at once. If the disk refuses, it logs what is at stake and returns False."""
    draft = path.with_suffix(".new")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        log.error("cannot write %s, so a restart would forget %s: %s", draft, holding, error)
        return False
    return True


class Folder:
    """One agent's folder, which no second process can open."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite's file lock works on every system, and ends with its process.
        self._lock = sqlite3.connect(self.path / "lock", timeout=0, check_same_thread=False)
        try:
            self._lock.execute("PRAGMA journal_mode = OFF")
            self._lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            self._lock.close()
            raise ValueError(f"folder {self.path} is in use by another Golem; give each its own") from None
        self.events = LineFile(self.path / "events.jsonl")
        self.fills = LineFile(self.path / "fills.jsonl")

    def load_state(self) -> Json:
        path = self.path / "state.json"
        try:
            return dict(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError):
            self.close()
            raise ValueError(f"{path} is damaged, and may have held a halt; delete it to go on") from None

    def save_state(self, state: Json) -> bool:
        return write_whole(self.path / "state.json", encode(state), "a halt")

    def load_events(self) -> list[tuple[Json, bytes]]:
        names = ("events.old.jsonl", "events.jsonl")
        return [record for name in names for record in read_lines(self.path / name, REPLAY_EVENTS)]

    def rotate_events(self) -> None:
        """Begins a new file of events, and keeps only the one before it."""
        if not (self.events.write_out() and self.fills.write_out()):
            return
        with suppress(OSError):
            path = self.events.path
            self.events.close()
            try:
                path.replace(self.path / "events.old.jsonl")
            finally:
                self.events = LineFile(path)

    def close(self) -> None:
        self.events.close()
        self.fills.close()
        self._lock.close()
