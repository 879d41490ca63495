"""The times and durations on a verb's command line, read in the caller's zone."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import tzinfo
from typing import TYPE_CHECKING

from golem.times import TimeError, parse_duration, parse_moment, parse_period
from service.base.errors import UsageError
from service.base.timestamps import stamp

if TYPE_CHECKING:
    from service.verbs.call import Call

ZONE_VARIABLE = "BARDO_ZONE"


@dataclass(frozen=True)
class CallerTime:
    """The present and the zone of one call. `golem.times` says which forms are read."""

    now: float
    zone: tzinfo

    def moment(self, text: str, flag: str, *, end: bool = False) -> float:
        """A moment that has passed. With `end`, a bare date is the last instant of its day."""
        with _as_usage(flag):
            return parse_moment(text, self.now, self.zone, end=end)

    def period(self, since: str | None, until: str | None) -> tuple[float | None, float | None]:
        """The first and the last instant of `--since` and `--until`; None for one that is not given."""
        for flag, text in (("--since", since), ("--until", until)):
            if text is not None:
                self.moment(text, flag)
        with _as_usage("--since is later than --until"):
            return parse_period(since, until, self.now, self.zone)

    def deadline(self, text: str) -> float:
        """The `--until` of something that is being given."""
        with _as_usage("--until"):
            at = parse_moment(text, self.now, self.zone, ahead=True, end=True)
        if at <= self.now:
            raise UsageError("--until is already past. Give a later time.")
        return at

    def start(self, text: str) -> float:
        """The `--at` of something that is planned. A bare date is its first instant."""
        with _as_usage("--at"):
            at = parse_moment(text, self.now, self.zone, ahead=True)
        if at < self.now:
            raise UsageError("--at is already past. Give a later time, or leave it out to start now.")
        return at

    def stamp(self, at: float | None) -> str | None:
        """A moment for a person to read, which can be given back as a flag."""
        return stamp(at, self.zone)


async def caller_time(call: "Call", zone: str | None = None) -> CallerTime:
    """The caller's clock. Its zone is `--zone`, else `BARDO_ZONE`, else their setting, else UTC."""
    from app import preferences

    notes = call.core.notes
    given = zone or call.streams.environment.get(ZONE_VARIABLE)
    has_caller = call.remote or call.user or len(call.core.access.directory.users) == 1
    stored = await notes.load(call.caller.user_id) if has_caller and not given else {}
    settings, problems = preferences.load(stored, {"zone": given[:200]} if given else {})
    if given and problems:
        raise UsageError(f"{'--zone' if zone else ZONE_VARIABLE}: {problems[0]}")
    return CallerTime(time.time(), settings.timezone)


def duration(text: str, name: str, *, bare_unit: float | None = None) -> float:
    """The seconds in the argument or flag called `name`."""
    with _as_usage(name):
        return parse_duration(text, bare_unit=bare_unit)


@contextmanager
def _as_usage(name: str) -> Iterator[None]:
    try:
        yield
    except TimeError as error:
        raise UsageError(f"{name}: {error}") from None
