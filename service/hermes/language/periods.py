"""Periods, by the user's calendar. A month, a date or an hour without more is the latest one."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Final

from app.words import DAY, HOUR, MINUTE
from golem.hermes.intent import Period
from service.hermes.language.numbers import span_at
from service.hermes.language.refusals import Unsupported

ALL_TIME: Final = Period("all")
NIGHT: Final = (time(20), time(8))
MAX_SPAN: Final = 3660 * DAY

MONTHS: Final = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAYS: Final = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH: Final = f"(?P<month>{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|sept)"
_DAY: Final = r"(?:the )?(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR: Final = r"(?: (?P<year>20[0-9]{2}))?"
_CLOCK: Final = re.compile(
    r"(?:(?P<hour>[0-9]{1,2})(?::(?P<minute>[0-9]{2})|(?= ?[ap]m ))(?: ?(?P<half>[ap]m))?"
    r"|(?P<word>noon|midday|midnight)) (?:this morning |last night )?"
)
_ROLLING: Final = re.compile(r"(?:(?:over|within) )?(?:the |this )?(?:last|past|previous|trailing|rolling) ")
_LENGTHS: Final = {"hour": HOUR, "day": DAY, "week": 7 * DAY, "fortnight": 14 * DAY, "month": 30 * DAY}

Found = tuple[Period, str]  # and the words that say it


def rolling(seconds: float, now: float) -> Period:
    if not 0 < seconds <= MAX_SPAN:
        raise Unsupported("I can't look back that far, or that little. A period is at most ten years.")
    size, letter = (DAY, "d") if seconds > DAY and not seconds % DAY else (HOUR, "h")
    size, letter = (MINUTE, "m") if seconds % HOUR else (size, letter)
    return Period(f"{seconds / size:g}{letter}", now - seconds, span=seconds)


def _start(day: date, now: datetime, clock: time = time()) -> float:
    return datetime.combine(day, clock, now.tzinfo).timestamp()


def _days(name: str, first: date, after: date, now: datetime) -> Period:
    if first > now.date():
        raise Unsupported("I can't foresee that: it is still to come.")
    return Period(name, _start(first, now), None if after > now.date() else _start(after, now))


def _day(day: date, now: datetime) -> Period:
    name = {0: "today", 1: "yesterday"}.get((now.date() - day).days, day.isoformat())
    return _days(name, day, day + timedelta(1), now)


def _month(name: str, year: int, month: int, now: datetime) -> Period:
    first = date(year + (month - 1) // 12, (month - 1) % 12 + 1, 1)
    return _days(name, first, (first + timedelta(31)).replace(day=1), now)


def _calendar(unit: str, back: int, now: datetime) -> Period:
    name = f"{'last' if back else 'this'} {unit}"
    if unit == "week":
        first = now.date() - timedelta(now.weekday() + 7 * back)
        return _days(name, first, first + timedelta(7), now)
    return _month(name, now.year, now.month - back, now) if unit == "month" else _year(now.year - back, now)


def _year(year: int, now: datetime) -> Period:
    name = {0: "this year", 1: "last year"}.get(now.year - year, str(year))
    return _days(name, date(year, 1, 1), date(year + 1, 1, 1), now)


def _night(_: re.Match[str], now: datetime) -> Period:
    end = _start(now.date(), now, NIGHT[1])
    start = _start(now.date() - timedelta(1), now, NIGHT[0])
    return Period("overnight", start, end if end <= now.timestamp() else None)


def _dated(found: re.Match[str], now: datetime) -> Period:
    month = [name[:3] for name in MONTHS].index(found["month"][:3]) + 1
    day = int(found.groupdict().get("day") or 0)
    year = int(found["year"] or now.year - ((month, day) > (now.month, now.day)))
    if "day" in found.groupdict():
        return _written(date(year, month, day), now)
    year -= found[0].startswith("last") and (year, month) == (now.year, now.month)
    latest = (year + 1, month) > (now.year, now.month)
    return _month(MONTHS[month - 1] + ("" if latest else f" {year}"), year, month, now)


def _written(day: date, now: datetime) -> Period:
    return _days(day.isoformat(), day, day + timedelta(1), now)


def _weekday(found: re.Match[str], now: datetime) -> Period:
    back = (now.weekday() - _WEEKDAYS.index(found[2])) % 7
    return _written(now.date() - timedelta(back or (7 if found[1] else 0)), now)


def _ordinal(found: re.Match[str], now: datetime) -> Period:
    month = now.date() if int(found[1]) <= now.day else now.date().replace(day=1) - timedelta(1)
    return _written(month.replace(day=int(found[1])), now)


_UNITS: Final = {"w": "week", "m": "month", "y": "year"}
_FORMS: Final[dict[str, Callable[[re.Match[str], datetime], Period]]] = {
    r"(?:the )?day before yesterday": lambda _, now: _day(now.date() - timedelta(2), now),
    r"todays?|2day|(?:on|for) the day": lambda _, now: _day(now.date(), now),
    r"yesterdays?|yday|yest": lambda _, now: _day(now.date() - timedelta(1), now),
    r"over ?night|last nights?|(?:during|in|over|through) the night"
    r"|while i (?:slept|was asleep|was sleeping)": _night,
    r"(?:this|(?:the )?current) (week|month|year)s?": lambda m, now: _calendar(m[1], 0, now),
    r"(week|month|year) to date": lambda m, now: _calendar(m[1], 0, now),
    r"(?:on|for) the (week|month|year)": lambda m, now: _calendar(m[1], 0, now),
    r"since the (?:start|beginning) of (?:the|this) (week|month|year)": lambda m, now: _calendar(
        m[1], 0, now
    ),
    r"([wmy])td": lambda m, now: _calendar(_UNITS[m[1]], 0, now),
    r"(?:last|(?:the )?(?:previous|prior)) (week|month|year)s?": lambda m, now: _calendar(m[1], 1, now),
    r"(?:of |for )?all ?time|ever|(?:over |in )?(?:its |their |his |her )?(?:whole |entire )?life ?time"
    r"|(?:over|in) (?:its|their) (?:whole |entire )?life|to date|on record|since (?:inception|launch|day one"
    r"|the (?:very )?(?:start|beginning)|(?:it|we|i|they) (?:started|began|launched))": lambda *_: ALL_TIME,
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}": lambda m, now: _written(date.fromisoformat(m[0].strip()), now),
    rf"{_MONTH} {_DAY}{_YEAR}": _dated,
    rf"{_DAY} (?:of )?{_MONTH}{_YEAR}": _dated,
    rf"(?:last |the month of )?{_MONTH}{_YEAR}(?! i )": _dated,
    r"(?:on )?christmas(?: day)?(?! eve)": lambda _, now: _written(
        date(now.year - ((now.month, now.day) < (12, 25)), 12, 25), now
    ),
    rf"(last )?({'|'.join(_WEEKDAYS)})": _weekday,
    r"the ([0-9]{1,2})(?:st|nd|rd|th)": _ordinal,
    r"(?:in|for|during) (20[0-9]{2})": lambda m, now: _year(int(m[1]), now),
}
_PATTERNS: Final = [
    (re.compile(f"(?:over |(?:the )?(?:end|close) of )?(?:{form}) "), make) for form, make in _FORMS.items()
]


def _stretch(text: str, now: datetime) -> Found | None:
    if opening := _ROLLING.match(text):
        rest = text[opening.end() :]
        unit = rest.partition(" ")[0]
        if span := span_at(rest):
            return rolling(span[0], now.timestamp()), opening[0] + span[1]
        # "Last week" is the calendar's; "the last week" and "past week" roll.
        if unit in _LENGTHS and (unit not in ("week", "month") or re.search("the last|past", opening[0])):
            return rolling(_LENGTHS[unit], now.timestamp()), f"{opening[0]}{unit} "
    if (span := span_at(text)) and text.startswith("ago ", len(span[1])):
        if not span[0] % DAY and "day" in span[1] and span[0] <= MAX_SPAN:
            return _day(now.date() - timedelta(seconds=span[0]), now), span[1] + "ago "
        past = rolling(span[0], now.timestamp())
        return Period(f"{past.name} ago", past.since, moment=True), span[1] + "ago "
    for pattern, make in _PATTERNS:
        if found := pattern.match(text):
            return make(found, now), found[0]
    return None


def _point(text: str, now: datetime) -> Found | None:
    """Read a stretch, or an hour with perhaps its day before or after it."""
    day = _stretch(text, now)
    said = day[1] if day else ""
    lead = re.match(r"(?:(?:at around|at about|at|around|as of) )?", text[len(said) :])
    said += lead[0] if lead else ""
    if not (clock := _CLOCK.match(text, len(said))):
        return day
    said += clock[0]
    if not day and (day := _stretch(text[len(said) :].removeprefix("on "), now)):
        said += ("on " if text.startswith("on ", len(said)) else "") + day[1]
    hour = int(clock["hour"] or (0 if clock["word"] == "midnight" else 12))
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    at = time(hour, int(clock["minute"] or 0))
    when = latest = _start(now.date() - timedelta(at > now.time()), now, at)
    if "this morning" in said or "last night" in said:
        when = _start(now.date() - timedelta("night" in said and hour >= 12), now, at)
    elif day:
        since, until = day[0].since, day[0].until or now.timestamp()
        if since is None or day[0].span or day[0].moment or until - since > DAY + HOUR:
            raise Unsupported(
                "I can't tell on which day that hour is. Give a date, as in “at 03:12 on 5 May”."
            )
        when = _start(datetime.fromtimestamp(since, now.tzinfo).date(), now, at)
    if when > now.timestamp():
        raise Unsupported("I can't foresee that: it is still to come.")
    form = "%H:%M" if when == latest else "%Y-%m-%d %H:%M"
    return Period(f"at {datetime.fromtimestamp(when, now.tzinfo):{form}}", when, moment=True), said


def _range(text: str, now: datetime) -> Found | None:
    opening = re.match(r"(since|between|from|after) ", text)
    if not opening or not (first := _point(text[opening.end() :], now)):
        return None
    start, said = first[0], opening[0] + first[1]
    name = start.name.removeprefix("at ")
    joint = re.match("and " if opening[1] == "between" else "(to|until|till|through) ", text[len(said) :])
    if joint and (second := _point(text[len(said) + joint.end() :], now)):
        end = second[0].since if second[0].moment else second[0].until
        if start.since is None or (end is not None and end <= start.since):
            raise Unsupported("I can't place that period: it ends before it begins. Give the dates.")
        name = f"{name} to {second[0].name.removeprefix('at ')}"
        return Period(name, start.since, end), said + joint[0] + second[1]
    if first[1] == "monday " and opening[1] == "since":
        return _calendar("week", 0, now), said
    if opening[1] == "since" or (opening[1] != "between" and start.moment):
        return Period(f"since {name}", start.since), said
    return None


def period_at(text: str, now: datetime) -> Found | None:
    """Return the period that `text` opens with, and its words. Each word of `text` ends with a space."""
    try:
        return _range(text, now) or _point(text, now)
    except ValueError:
        raise Unsupported("I can't place that: there is no such date or hour.") from None
