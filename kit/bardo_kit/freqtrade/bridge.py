"""One freqtrade bot as a Golem: reads it in a loop, tells the kit, and carries out orders."""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress
from datetime import datetime

from bardo_kit import Golem
from bardo_kit.freqtrade.api import Api
from bardo_kit.freqtrade.config import BotConfig
from bardo_kit.freqtrade.control import Control, Reading
from bardo_kit.freqtrade.errors import BridgeError, Refused, Unreachable
from bardo_kit.freqtrade.exits import close_position
from bardo_kit.freqtrade.figure_reader import SETTLE_SECONDS, FigureReader
from bardo_kit.freqtrade.fills import is_entry
from bardo_kit.freqtrade.memory import Memory, Remembered
from bardo_kit.freqtrade.reads import Reads
from bardo_kit.freqtrade.recovery import FillRecovery
from bardo_kit.values import Json

log = logging.getLogger("bardo_kit")

POLL_SECONDS = 1.0
LEAST_POLL_SECONDS = 0.1  # however busy its socket is
WHOLE_READ_SECONDS = 10.0  # at most, while its loop stands still
MAX_COMPLAINTS = 100


class Replaced(Exception):
    """The bot at this address now has other money, or another database."""


def remembered(settings: Json, health: Json) -> Remembered:
    """What tells one bot from the next at an address, from `/show_config` and `/health`."""
    paper = bool(settings["dry_run"] or settings.get("demo_trading"))
    return Remembered(paper=paper, unit=settings["stake_currency"], first_start=health["bot_start"])


def _moment(text: str | None) -> float | None:
    return None if text is None else datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


class Bridge:
    """Everything here runs on one event loop, the kit's callbacks too."""

    def __init__(self, config: BotConfig, api: Api, memory: Memory) -> None:
        self.config, self._api, self._memory, self._bot = config, api, memory, memory.bot
        self._reads = Reads(api, config.redact)
        self.golem = Golem(
            config.name,
            every=config.every,
            folder=memory.folder,
            unit=memory.bot.unit,
            paper=memory.bot.paper,
            on_halt=self._halt,
            on_resume=self._resume,
            on_close=self._close,
            candles=self._candles,
            logs=self._logs,
            locks=self._reads.locks,
            bridged=True,
            software="freqtrade, through bardo_kit",
        )
        self._control = Control(memory.bot)
        self._recovery = FillRecovery(api, self.golem, memory.bot, self._complain)
        self._figures = FigureReader(api, self._reads)
        self._due = asyncio.Event()
        self._is_stale = True
        self._ordering = asyncio.Lock()
        self._orders = 0  # so that a reading from before an order is not reported after it
        self._complaints: deque[Json] = deque(maxlen=MAX_COMPLAINTS)
        self._trouble: str | None = None
        self._settings: Json = {}
        self._last: Reading | None = None
        self._read_at = 0.0
        memory.bot.opened_at = time.time()
        memory.save()

    async def read_past(self) -> None:
        """Records every fill so far, and gets the first figures: Bardo asks for both once it is served."""
        await self._look_safely()
        if not self._trouble:
            await asyncio.sleep(SETTLE_SECONDS)
            await self._look_safely()

    async def run(self) -> None:
        """Follows the bot until cancelled. Raises `Replaced`."""
        listening = asyncio.create_task(self._api.listen(self._wake))
        try:
            while True:
                self._due.clear()
                await self._look_safely()
                pause = SETTLE_SECONDS if self._is_unsettled and not self._trouble else POLL_SECONDS
                timer = asyncio.get_running_loop().call_later(pause, self._due.set)
                await asyncio.sleep(LEAST_POLL_SECONDS)
                await self._due.wait()
                timer.cancel()
        finally:
            listening.cancel()

    @property
    def _is_unsettled(self) -> bool:
        return self._recovery.is_waiting or not self._figures.is_settled

    def _wake(self) -> None:
        self._is_stale = True
        self._due.set()

    async def _look_safely(self) -> None:
        try:
            await self._look()
        except Replaced:
            raise
        except Exception as error:
            self._is_stale = True
            unknown = f"freqtrade's answers cannot be read. Check its version. {error!r:.200}"
            self._trouble = str(error) if isinstance(error, BridgeError) else unknown
            self._complain(self._trouble)
        else:
            if self._trouble:
                self._complain("freqtrade answers again.", logging.INFO)
            self._trouble = None
        self._memory.save()

    async def _look(self) -> None:
        """Reads its state, and the rest if anything may have changed."""
        before, orders, is_stale = self._last, self._orders, self._is_stale
        self._is_stale = False
        reading = self._last = await self._read_state()
        if self._control.note(reading, time.monotonic()):
            self.golem.report_restart()
        if self._bot.halt_waiting and reading.state == "running":
            await self._pause()
        self._report(orders, entry_rests=None)

        ended = _moment(reading.last_pass)
        has_passed = before is not None and ended is not None and reading.last_pass != before.last_pass
        is_due = time.monotonic() - self._read_at > WHOLE_READ_SECONDS
        if not (is_stale or is_due or reading != before or self._is_unsettled):
            return
        self._read_at = time.monotonic()
        try:
            trades = await self._read_trades()
            resting = [trade for trade in trades if _has_open_entry(trade)]
            if resting and self._bot.halt_waiting and reading.state == "paused":
                await self._cancel_entries(resting)
            else:
                self._report(orders, entry_rests=bool(resting))
            await self._figures.read(self._settings, trades, ended)
        except Exception:
            self._figures.note_failure()
            raise
        finally:
            if (figures := self._figures.latest) and has_passed:
                self.golem.tick(**figures)
            elif figures:
                self.golem.report_figures(**figures, last_tick_at=ended)

    async def _read_state(self) -> Reading:
        try:
            self._settings = await self._api.ask("show_config")
            health = await self._api.ask("health")
            found = remembered(self._settings, health)
            reading = Reading(self._settings["state"], health["last_process"], health["bot_startup"])
        except Exception:
            self._control.lose_contact()
            self.golem.report_trading(None)
            raise
        if not self._bot.describes(found):
            raise Replaced(self.config.name)
        self._bot.first_start = found.first_start
        return reading

    async def _read_trades(self) -> list[Json]:
        """The open ones. Fills are recorded on the way, those of closed trades even if the open ones fail."""
        try:
            trades: list[Json] = await self._api.ask("status")
        except BridgeError:
            await self._recovery.catch_up([])
            raise
        await self._recovery.catch_up(trades)
        return trades

    def _report(self, orders: int, *, entry_rests: bool | None) -> None:
        if orders != self._orders or self._ordering.locked():
            return
        if report := self._control.report(time.monotonic(), entry_rests=entry_rests):
            self.golem.report_trading(report.state, report.reason, resumed=report.resumed)

    async def _halt(self) -> None:
        """Asks for the halt, which the loop sees through. It waits for a bot that is stopped or away."""
        self._bot.halt_waiting = True
        self._memory.save()
        try:
            await self._pause()
        except Unreachable:
            pass
        except Refused:
            self._bot.halt_waiting = False  # the sender is told that it failed
            raise
        finally:
            self._wake()

    async def _pause(self) -> None:
        """Reads its state first: `/pause` would start a stopped bot, which might then sell everything."""
        async with self._ordering:
            self._orders += 1
            if self._bot.halt_waiting and (await self._api.ask("show_config"))["state"] == "running":
                await self._api.ask("pause", "POST")

    async def _cancel_entries(self, trades: list[Json]) -> None:
        """The next reading says whether it worked: freqtrade also answers a success with an error."""
        for trade in trades:
            if self._bot.halt_waiting:
                with suppress(Refused):
                    await self._api.ask(f"trades/{trade['trade_id']}/open-order", "DELETE")
        self._is_stale = True

    async def _resume(self) -> None:
        async with self._ordering:
            self._orders += 1
            await self._api.ask("start", "POST")
            self._bot.halt_waiting = False
            self._control.note_resume()
            self._memory.save()
        self._wake()

    async def _close(self, position_id: str) -> str:
        try:
            return await close_position(self._api, position_id, self._bot.unit)
        finally:
            self._wake()

    async def _candles(self, asset: str, limit: int) -> list[Json]:
        timeframe = self._settings.get("timeframe") or (await self._api.ask("show_config"))["timeframe"]
        return (await self._reads.candles(asset, timeframe))[-limit:]

    async def _logs(self) -> list[Json]:
        return [*await self._reads.logs(), *self._complaints]

    def _complain(self, text: str, level: int = logging.WARNING) -> None:
        """Says it in our own log and in the one that viewers read, unless it was the last thing said."""
        if not self._complaints or self._complaints[-1]["text"] != text:
            log.log(level, "%s: %s", self.config.name, text)
            name = logging.getLevelName(level).lower()
            self._complaints.append({"at": time.time(), "text": text, "level": name, "source": "bridge"})


def _has_open_entry(trade: Json) -> bool:
    return any(order["is_open"] and is_entry(trade, order) for order in trade["orders"])
