"""What the bridge keeps about a bot between its own runs, beside the kit's files.

A bot that goes live, changes its stake currency or starts on a new database is a new Golem, with a new
folder: its money must not be added to the old.
"""

import json
import re
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bardo_kit.folder import write_whole
from bardo_kit.freqtrade.errors import SetupError


@dataclass
class Remembered:
    paper: bool
    unit: str
    first_start: str | None  # names its database; None until its loop has run once
    watched_since: float = field(default_factory=time.time)  # earlier fills are its past, not news
    opened_at: float = 0.0  # when the bridge last took this folder
    closed_trades: int = 0  # how many it had when all their fills were recorded
    startup: str | None = None  # when its loop last started
    was_idle: bool = False  # this process was last seen paused or stopped
    halt_waiting: bool = False  # a halt has been asked for, and not yet confirmed

    def describes(self, other: "Remembered") -> bool:
        same_money = (self.paper, self.unit) == (other.paper, other.unit)
        return same_money and self.first_start in (None, other.first_start)


class Memory:
    """One Golem's folder, and its `bot.json`."""

    def __init__(self, folder: Path, bot: Remembered) -> None:
        self.folder, self.bot = folder, bot
        self._saved: str | None = None

    def save(self) -> None:
        """Writes it if it has changed. A disk that fails is logged once for each change."""
        if (text := json.dumps(asdict(self.bot))) != self._saved:
            self._saved = text
            write_whole(self.folder / "bot.json", text.encode(), "a waiting halt")


def find_memory(root: Path, address: str, found: Remembered | None) -> Memory | None:
    """The memory of the bot that was `found` at an address, new if need be; with no bot, the latest there."""
    folder = root / re.sub(r"[^\w.]+", "-", address).strip("-")
    known = sorted(map(_load, folder.glob("*/bot.json")), key=lambda memory: -memory.bot.opened_at)
    if found is None:
        return next(iter(known), None)
    matching = [memory for memory in known if memory.bot.describes(found)]
    exact = [memory for memory in matching if memory.bot.first_start == found.first_start]
    number = max((int(memory.folder.name) for memory in known if memory.folder.name.isdecimal()), default=0)
    return next(iter(exact or matching), None) or Memory(folder / str(number + 1), found)


def _load(path: Path) -> Memory:
    try:
        return Memory(path.parent, Remembered(**json.loads(path.read_bytes())))
    except (ValueError, TypeError):
        raise SetupError(f"{path} is damaged, and may have held a halt. Delete it to go on.") from None
