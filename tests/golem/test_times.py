"""Moments and durations as people type them."""

from contextlib import suppress
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app import words
from golem.times import TimeError, day_bounds, day_of, parse_duration, parse_moment, parse_period
from service.base.timestamps import stamp

BERLIN = ZoneInfo("Europe/Berlin")
# Santiago and Havana change their clocks at midnight, Lord Howe by half an hour.
ZONES = st.sampled_from(
    ["UTC", "Europe/Berlin", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Asia/Kathmandu"]
).map(ZoneInfo)
MOMENTS = st.integers(1_700_000_000, 1_900_000_000)


def at(text):
    return datetime.fromisoformat(text).timestamp()


NOW = at("2027-01-01T08:00+01:00")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90s", 90),
        ("30m", 1800),
        ("8H", 28_800),
        ("1.5h", 5400),
        ("1h30m", 5400),
        (" 3h 5m ", 11_100),
        ("2 days", 172_800),
        ("1w", 604_800),
        ("PT1H30M", 5400),
        ("P1DT12H", 129_600),
    ],
)
def test_a_duration_is_read(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "5", "h", "-5m", "1,5h", "1h30", "1 2h", "1M", "P1M", "P", "1y", "nan"])
def test_what_is_no_duration_is_refused_with_examples(text):
    with pytest.raises(TimeError, match="such as 90s"):
        parse_duration(text)


def test_a_bare_number_counts_in_the_unit_of_its_flag():
    assert (parse_duration("0.5", bare_unit=60), parse_duration("2s", bare_unit=60)) == (30, 2)


@pytest.mark.parametrize(("text", "limit"), [("99999w", "200 years"), ("1s" * 40, "64 characters")])
def test_past_a_limit_it_is_named(text, limit):
    with pytest.raises(TimeError, match=limit):
        parse_moment(text, NOW, BERLIN)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("now", "2027-01-01T08:00+01:00"),
        ("90s", "2027-01-01T07:58:30+01:00"),
        ("8h ago", "2027-01-01T00:00+01:00"),
        ("1w", "2026-12-25T08:00+01:00"),
        ("06:55", "2027-01-01T06:55+01:00"),
        ("6:55:30", "2027-01-01T06:55:30+01:00"),
        ("22:00", "2026-12-31T22:00+01:00"),
        ("06:55z", "2027-01-01T06:55Z"),
        ("today", "2027-01-01T00:00+01:00"),
        ("Yesterday 14:00", "2026-12-31T14:00+01:00"),
        ("2026-12-31", "2026-12-31T00:00+01:00"),
        ("20261231", "2026-12-31T00:00+01:00"),
        ("2026-07", "2026-07-01T00:00+02:00"),
        ("2026-W53", "2026-12-28T00:00+01:00"),
        ("2026-07-01T18:00", "2026-07-01T18:00+02:00"),
        ("2026-07-01 18:00:05Z", "2026-07-01T18:00:05Z"),
        ("20260701T1800-0500", "2026-07-01T23:00Z"),
    ],
)
def test_a_past_moment_is_read_in_the_zone(text, expected):
    assert parse_moment(text, NOW, BERLIN) == at(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("8h", "2027-01-01T16:00+01"), ("09:00", "2027-01-01T09:00+01"), ("06:55", "2027-01-02T06:55+01")],
)
def test_a_deadline_counts_forward(text, expected):
    assert parse_moment(text, NOW, BERLIN, ahead=True) == at(expected)


@pytest.mark.parametrize(
    "text",
    ["", "1801011201030", "1700000000", "25:00", "2026-02-30", "31/12/2026", "soon", "9999-12-31"],
)
def test_what_is_no_moment_is_refused_with_examples(text):
    with pytest.raises(TimeError, match="such as 06:55"):
        parse_moment(text, NOW, BERLIN, end=True)


@pytest.mark.parametrize(
    ("text", "hours"), [("2026-12-31", 24), ("2026-03-29", 23), ("2026-10-25", 25), ("2026-02", 28 * 24)]
)
def test_a_bare_date_takes_in_its_whole_day(text, hours):
    start, end = parse_period(text, text, NOW, BERLIN)
    assert hours * 3600 - 0.001 < end - start < hours * 3600


def test_an_hour_that_comes_twice_is_taken_in_both_times():
    assert parse_period("2026-10-25T02:15", "2026-10-25T02:45", NOW, BERLIN) == (
        at("2026-10-25T02:15+02:00"),
        at("2026-10-25T02:45+01:00"),
    )


def test_a_time_that_the_clocks_skip_is_the_moment_that_they_jump():
    assert parse_moment("02:30", at("2026-03-29T08:00Z"), BERLIN) == at("2026-03-29T03:00+02:00")


@pytest.mark.parametrize(
    ("since", "until", "start", "end"),
    [
        ("22:00", "06:00", "2026-12-31T22:00+01", "2027-01-01T06:00+01"),
        ("06:00", "09:00", "2027-01-01T06:00+01", "2027-01-01T09:00+01"),
        ("14:00", "16:00", "2026-12-31T14:00+01", "2026-12-31T16:00+01"),
    ],
)
def test_two_times_of_day_make_the_latest_such_period(since, until, start, end):
    assert parse_period(since, until, NOW, BERLIN) == (at(start), at(end))


@pytest.mark.parametrize(("since", "until"), [("1h", "2h"), ("07:00", "06:00"), ("today", "yesterday")])
def test_a_period_that_ends_before_it_starts_is_refused(since, until):
    with pytest.raises(TimeError, match="Swap them"):
        parse_period(since, until, NOW, BERLIN)


@given(MOMENTS, ZONES)
def test_a_printed_moment_reads_back(moment, zone):
    assert parse_moment(stamp(moment, zone), NOW, BERLIN) == moment


@given(st.integers(0, 3599))
def test_a_printed_duration_reads_back(seconds):
    assert parse_duration(words.duration(seconds)) == seconds


@given(ZONES)
def test_days_meet_without_a_gap_or_an_overlap(zone):
    days = [date.fromordinal(date(2026, 1, 1).toordinal() + step) for step in range(365)]
    for day in days:
        start, end = day_bounds(day, zone)
        assert day_of(start - 0.001, zone) < day_of(start, zone) == day == day_of(end, zone)
        assert day < day_of(end + 0.001, zone)


@given(MOMENTS, ZONES, st.times(), st.booleans())
def test_a_time_of_day_is_within_a_day_on_the_side_asked_for(now, zone, clock, ahead):
    found = parse_moment(f"{clock:%H:%M}", now, zone, ahead=ahead)
    assert (found > now) == ahead and abs(found - now) <= 25 * 3600


@given(st.text("0123456789-:+.TWZPdhms é", max_size=30) | st.text(), ZONES)
def test_any_text_is_a_printable_moment_or_is_refused(text, zone):
    with suppress(TimeError):
        assert stamp(parse_moment(text, NOW, zone, end=True), zone)
