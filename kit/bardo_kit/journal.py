"""Numbers an agent's events, and keeps them and its fills. The caller holds the agent's lock."""

import time
from itertools import islice

from bardo_kit.feed import REPLAY_EVENTS, Frame, ReplayBuffer
from bardo_kit.folder import Folder, read_lines
from bardo_kit.values import Json, encode

MAX_FILLS = 250_000  # served, and known by id; the file keeps them all
FILL_EVENT, TICK_EVENT = "trading.fill", "heartbeat.tick"


def now_ms() -> int:
    return round(time.time() * 1000)


class Journal:
    def __init__(self, golem_id: str, folder: Folder | None) -> None:
        self.golem_id = golem_id
        self.buffer = ReplayBuffer()
        self.tick = 0
        self.fills: dict[str, bytes] = {}  # by id, in the order of their recording
        self.open_predictions: dict[str, Json] = {}
        self._folder = folder
        self._in_file = 0
        if folder:
            self._load(folder)

    def emit(self, tag: str, fields: Json) -> bytes:
        buffer = self.buffer
        buffer.sequence += 1
        header = {
            "type": tag,
            "timestamp": now_ms(),
            "golem_id": self.golem_id,
            "sequence": buffer.sequence,
            "tick": self.tick,
        }
        line = encode(header | fields)
        buffer.ring.append(Frame(buffer.sequence, tag, line))
        if "prediction_id" in fields:
            self._track_prediction(tag, fields)
        if self._folder:
            self._folder.events.append(line, at_once=tag != TICK_EVENT)
            self._in_file += 1
            if self._in_file >= REPLAY_EVENTS:
                self._folder.rotate_events()
                self._in_file = 0
        return line

    def record_fill(self, fill: Json, *, announce: bool) -> bool:
        """Keeps a fill, unless its id is known. Returns whether it was new."""
        if fill["fill_id"] in self.fills:
            return False
        self._keep_fill(fill["fill_id"], self.emit(FILL_EVENT, fill) if announce else encode(fill))
        return True

    def page_of_fills(self, before: int | None, limit: int) -> tuple[list[bytes], int]:
        """Up to `limit` fills, the last recorded first, and how many are older."""
        count = len(self.fills)
        skip = 0 if before is None else max(count - before, 0)
        lines = list(islice(reversed(self.fills.values()), skip, skip + limit))
        return lines, count - skip - len(lines)

    def _keep_fill(self, fill_id: str, line: bytes) -> None:
        if len(self.fills) >= MAX_FILLS:
            self.fills = dict(islice(self.fills.items(), MAX_FILLS // 10, None))
        self.fills[fill_id] = line
        if self._folder:
            self._folder.fills.append(line)

    def _track_prediction(self, tag: str, fields: Json) -> None:
        if tag == "prediction.created":
            self.open_predictions[fields["prediction_id"]] = fields
            if len(self.open_predictions) > REPLAY_EVENTS:
                del self.open_predictions[next(iter(self.open_predictions))]
        elif tag == "prediction.resolved":
            self.open_predictions.pop(fields["prediction_id"], None)

    def _load(self, folder: Folder) -> None:
        self.fills = {fill["fill_id"]: line for fill, line in read_lines(folder.fills.path, MAX_FILLS)}
        buffer = self.buffer
        for event, line in folder.load_events():
            if event["sequence"] != buffer.sequence + 1:
                buffer.ring.clear()  # a replay must have no hole
            buffer.sequence, self.tick = event["sequence"], event["tick"]
            buffer.ring.append(Frame(event["sequence"], event["type"], line))
            self._track_prediction(event["type"], event)
            if event["type"] == FILL_EVENT and event["fill_id"] not in self.fills:
                self._keep_fill(event["fill_id"], line)  # it was killed before its second write
        self._in_file = folder.events.path.read_bytes().count(b"}\n")
