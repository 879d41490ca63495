"""Decides what a bot's state is evidence of: a restart, a resume, or a halt that has really taken hold."""

from dataclasses import dataclass

from bardo_kit.freqtrade.memory import Remembered

# Its API says "stopped" while it is still starting, which can take this long with a big pair list.
STARTING_SECONDS = 30.0


@dataclass(frozen=True)
class Reading:
    """`state` is read before the rest, so a later change of `last_pass` is a pass that ended after it."""

    state: str  # running, paused, stopped or reload_config
    last_pass: str | None  # when its loop last ended a pass; None if not yet in this process
    startup: str | None  # when its loop last started, which a start after a stop moves too


@dataclass(frozen=True)
class Report:
    """The arguments of the kit's `report_trading`."""

    state: str | None
    reason: str = ""
    resumed: bool = False


class Control:
    """Takes readings, in order. It does no I/O."""

    def __init__(self, bot: Remembered) -> None:
        self._bot = bot
        self._last: Reading | None = None
        self._paused_in: Reading | None = None  # the first reading of this pause
        self._has_stopped = False  # so its next startup is no new process
        self._was_away = False
        self._back_at: float | None = None

    def lose_contact(self) -> None:
        self._has_stopped, self._was_away = False, True

    def note_resume(self) -> None:
        """Our own resume has reached it."""
        self._bot.was_idle, self._paused_in = False, None

    def note(self, reading: Reading, now: float) -> bool:
        """Takes a reading. Returns whether freqtrade has restarted, or reloaded, since the last."""
        bot = self._bot
        started_again = reading.startup != bot.startup and not self._has_stopped
        restarted = bot.startup is not None and (reading.last_pass is None or started_again)
        bot.startup = reading.startup if reading.last_pass else None
        if restarted:
            bot.was_idle, self._paused_in = False, None
        if restarted or self._was_away or reading.state == "reload_config":
            self._was_away, self._back_at = False, now
        if reading.state == "stopped":
            self._has_stopped = True
        elif self._last and self._last.last_pass != reading.last_pass:
            self._has_stopped = False
        self._paused_in = (self._paused_in or reading) if reading.state == "paused" else None
        self._last = reading
        return restarted

    def report(self, now: float, *, entry_rests: bool | None) -> Report | None:
        """What the last reading shows; None if nothing new. `entry_rests` is None unless read after it."""
        assert self._last
        bot, state = self._bot, self._last.state
        if state == "running":
            resumed, bot.was_idle = bot.was_idle, False
            return Report("active", resumed=resumed)
        if state == "stopped":
            may_be_starting = self._back_at is not None and now - self._back_at < STARTING_SECONDS
            if may_be_starting and self._last.last_pass is None:
                return Report(None)
            bot.was_idle = True
            return Report("stopped", "freqtrade is stopped: its exits and stop-losses are off.")
        if self._paused_in is None:
            return Report(None)
        if self._last.last_pass == self._paused_in.last_pass or entry_rests is None:
            return None
        if entry_rests:
            return Report("active", "freqtrade is paused, but an entry order is open and may still fill.")
        bot.was_idle, bot.halt_waiting = True, False
        return Report("halted", "freqtrade is paused. Its exits and stop-losses go on.")
