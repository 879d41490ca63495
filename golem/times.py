"""Reading moments and durations as people type them, and writing durations."""

import re
from bisect import bisect_left
from calendar import monthrange
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Final

MAX_TIME_CHARS: Final = 64
MAX_DURATION_YEARS: Final = 200

_DAY: Final = 86_400
_INSTANT: Final = 1e-6  # a day's end is this far before midnight, so `<` and `<=` select the same records
_UNITS: Final = {
    name: seconds
    for seconds, names in (
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
        (_DAY, "d day days"),
        (7 * _DAY, "w week weeks"),
    )
    for name in names.split()
}
_NUMBER: Final = r"(?:\d+(?:\.\d+)?|\.\d+)"
_TERM: Final = re.compile(rf"({_NUMBER}) ?([a-zA-Z]+) ?", re.ASCII)
_ISO_DURATION: Final = re.compile(
    "P(?:{0}W)?(?:{0}D)?(?:T(?:{0}H)?(?:{0}M)?(?:{0}S)?)?".format(f"({_NUMBER})"), re.ASCII
)
_NAMED_DAYS: Final = {"yesterday": -1, "today": 0, "tomorrow": 1}
_DATE_AND_TIME: Final = re.compile(r"(\d{4}-\d\d-\d\d|\d{8}|\d{4}-?W\d\d-?\d|[A-Z]+?)(?:[T ](\d.*))?")
_CLOCK: Final = re.compile(r"\d\d?:\d\d.*")


class TimeError(ValueError):
    """Text that is no time. Its message names the cause and the fix."""


def parse_duration(text: str, *, bare_unit: float | None = None) -> float:
    """The seconds in `90s`, `1w`, `1.5h`, `3h 5m`, `2 days` or `PT1H30M`. A day is 24 hours.

    A number alone counts in `bare_unit` seconds, and is refused when there is none.
    """
    text = _tidy(text)
    bare = bare_unit is not None and re.fullmatch(_NUMBER, text, re.ASCII)
    seconds = float(text) * bare_unit if bare and bare_unit else _seconds_in(text)
    if seconds is None:
        raise TimeError(f"'{text}' is not a duration. Write one such as 90s, 30m, 8h, 3d or 1w.")
    return seconds


def format_duration(seconds: float, *, parts: int = 2, least: int = 1, prose: bool = False) -> str:
    """Write a duration in its `parts` largest units: `8s`, `4m 10s`, `28d 4h`. Never negative.

    A unit leads only from `least` of it: with 2, `36h` is not yet `1d`. `prose` rounds to one unit: `4 min`.
    """
    seconds = max(seconds, 0)
    units = [(_DAY, "d"), (3600, "h"), (60, "min" if prose else "m")]
    units = [unit for unit in units if seconds >= least * unit[0]] + [(1, "s")]
    if prose:
        return f"{seconds / units[0][0]:.{1 if seconds < 1 else 0}f} {units[0][1]}"
    terms: list[str] = []
    for size, name in units[:parts]:
        count, seconds = divmod(seconds, size)
        if count or not terms:
            terms.append(f"{count:.0f}{name}")
    return " ".join(terms)


def parse_moment(text: str, now: float, zone: tzinfo, *, ahead: bool = False, end: bool = False) -> float:
    """The Unix time of `8h`, `06:55`, `yesterday 14:00`, `2026-12-31` or any ISO 8601 date and time.

    A duration counts back from `now`, and a time of day is the last one that has come; with `ahead` they
    count forward. Text without an offset is read in `zone`. A day, a week or a month stands for its
    first instant, or with `end` its last. Likewise a time that the clocks pass twice is the first or the
    second. One that they skip is the instant at which they jump.
    """
    text = _tidy(text)
    if text.lower() == "now":
        return now
    if (seconds := _seconds_in(text.removesuffix(" ago"))) is not None:
        return now + seconds if ahead and not text.endswith(" ago") else now - seconds
    try:
        at = _calendar_moment(text.upper(), now, zone, ahead, end)
        datetime.fromtimestamp(at, zone)  # so that it can be printed
    except (ValueError, OverflowError, KeyError):
        raise TimeError(
            f"'{text}' is not a time. Write a span such as 90s, 8h or 1w, a time of day such as 06:55, "
            "or a date such as 2030-01-31 or 2030-01-31T18:00."
        ) from None
    return at


def parse_period(
    since: str | None, until: str | None, now: float, zone: tzinfo
) -> tuple[float | None, float | None]:
    """The first and the last instant from `since` to `until`; None where it is open.

    At 08:00, `06:00` to `09:00` ends today, although `09:00` alone is yesterday's.
    """
    start = None if since is None else parse_moment(since, now, zone)
    stop = None if until is None else parse_moment(until, now, zone, end=True)
    if start is None or stop is None or until is None or start <= stop:
        return start, stop
    if _CLOCK.fullmatch(_tidy(until)):
        stop = parse_moment(until, now, zone, ahead=True, end=True)
        if start <= stop <= day_bounds(day_of(now, zone), zone)[1]:
            return start, stop
    raise TimeError(f"The start, {since}, is later than the end, {until}. Swap them, or give their dates.")


def day_of(at: float, zone: tzinfo) -> date:
    return datetime.fromtimestamp(at, zone).date()


def day_bounds(day: date, zone: tzinfo, days: int = 1) -> tuple[float, float]:
    """The first and the last instant of `days` calendar days. A day may have 23 or 25 hours."""
    return _instant(day, time(), zone), _instant(day + timedelta(days), time(), zone) - _INSTANT


def _tidy(text: str) -> str:
    if len(text) > MAX_TIME_CHARS:
        raise TimeError(f"A time has at most {MAX_TIME_CHARS} characters, as in 8h or 2030-01-31T18:00.")
    return " ".join(text.split())


def _seconds_in(text: str) -> float | None:
    """The length of a duration with units, or None if the text is not one."""
    if iso := _ISO_DURATION.fullmatch(text):
        terms = [(number, unit) for number, unit in zip(iso.groups(), "wdhms", strict=True) if number]
    else:
        terms = [] if _TERM.sub("", text) else _TERM.findall(text)
    if not terms or any(unit == "M" or unit.lower() not in _UNITS for _, unit in terms):
        return None  # M may mean months
    seconds = sum(float(number) * _UNITS[unit.lower()] for number, unit in terms)
    if seconds > MAX_DURATION_YEARS * 365 * _DAY:
        raise TimeError(f"'{text}' is too long. A duration is at most {MAX_DURATION_YEARS} years.")
    return seconds


def _calendar_moment(text: str, now: float, zone: tzinfo, ahead: bool, end: bool) -> float:
    if _CLOCK.fullmatch(text):
        return _nearest(_time_of_day(text), now, zone, ahead, end)
    if re.fullmatch(r"\d{4}-\d\d", text):
        first = date.fromisoformat(f"{text}-01")
        return day_bounds(first, zone, monthrange(first.year, first.month)[1])[end]
    if re.fullmatch(r"\d{4}-?W\d\d", text):
        return day_bounds(date.fromisoformat(text), zone, 7)[end]
    # `datetime.fromisoformat` takes any character for the T, and so reads 1801011201030 as a day in 1801.
    if not (parts := _DATE_AND_TIME.fullmatch(text)):
        raise ValueError(text)
    if parts[1].isalpha():
        day = day_of(now, zone) + timedelta(_NAMED_DAYS[parts[1].lower()])
    else:
        day = date.fromisoformat(parts[1])
    return _instant(day, _time_of_day(parts[2]), zone, end) if parts[2] else day_bounds(day, zone)[end]


def _time_of_day(text: str) -> time:
    return time.fromisoformat("0" + text if text[1:2] == ":" else text)


def _nearest(clock: time, now: float, zone: tzinfo, ahead: bool, later: bool) -> float:
    """The last time that the clocks read `clock`, or with `ahead` the next."""
    today = day_of(now, zone)
    days = [today + timedelta(step) for step in range(-2, 3)]
    for day in days if ahead else reversed(days):
        for at in (_instant(day, clock, zone, later), _instant(day, clock, zone, not later)):
            if (at > now) == ahead:
                return at
    raise ValueError(clock)


def _instant(day: date, clock: time, zone: tzinfo, later: bool = False) -> float:
    wall = datetime.combine(day, clock, clock.tzinfo or zone)
    first, second = wall.timestamp(), wall.replace(fold=1).timestamp()
    if first <= second:
        return second if later else first
    # The clocks skip this time. They jump between its two readings.
    seconds = range(int(second), int(first) + 1)
    return seconds[bisect_left(seconds, True, key=lambda at: datetime.fromtimestamp(at, zone) >= wall)]
