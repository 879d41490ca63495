import pytest
from msgspec.structs import asdict

from golem.alerts import Severity, Topic
from golem.state import (
    Death,
    Economic,
    GolemState,
    Notice,
    Performance,
    Position,
    Probe,
    Stream,
    Tick,
    Trade,
    Vitality,
)
from golem.state.parts import Control, Heartbeat
from golem.view import GolemView, Link, LinkStatus, Trading
from service.alerts.conditions import conditions
from service.alerts.debounce import AlertDebouncer
from service.alerts.events import events_between
from service.alerts.records import AlertRecord, Cleared

LIVE, STALE, LOST = LinkStatus.LIVE, LinkStatus.STALE, LinkStatus.RECONNECTING


def view(status=LIVE, trading=None, **parts):
    link = Link(status=status, reason=None if status is LIVE else "why")
    return GolemView(state=GolemState(**parts), link=link, trading=trading)


class Court:
    """A judge whose rulings are kept as the store would keep them."""

    def __init__(self):
        self.judge, self.now, self.cases = AlertDebouncer(), 0.0, {}

    def run(self, seconds, *views, step=0.5):
        told = []
        for _ in range(int(seconds / step)):
            self.now += step
            self.judge.note_time(self.now)
            for key, one in enumerate(views):
                cases = self.cases.setdefault(key, {})
                self.judge.observe(key, conditions(one, cases, self.now), cases, 60)
            for ruling in self.judge.rulings():
                if isinstance(ruling, Cleared):
                    del self.cases[ruling.case.golem_id][ruling.case.key]
                    told.append("recovered")
                else:
                    case = AlertRecord(
                        **asdict(ruling.finding), id=1, golem_id=ruling.golem, opened_at=0, told_at=0
                    )
                    self.cases[ruling.golem][case.key] = case
                    told.append(case.topic)
        return told


def test_silence_is_raised_once_and_a_flicker_of_life_does_not_clear_it():
    court = Court()

    assert court.run(60, view(STALE)) == [Topic.SILENCE]
    assert court.run(1, view()) + court.run(5, view(STALE)) == []
    assert court.run(10, view()) == ["recovered"]


def test_a_link_that_comes_back_with_a_tick_overdue_is_no_all_clear():
    def back(ticked_at, trading=None):
        stream = Stream(heard_at=30, ticked_at=ticked_at)
        return view(LIVE, trading, stream=stream, heartbeat=Heartbeat(tick_interval_seconds=10))

    frozen, ticking, resting = Court(), Court(), Court()
    for court in (frozen, ticking, resting):
        assert court.run(30, view(LOST)) == [Topic.LINK]

    assert frozen.run(10, back(5)) == []
    assert frozen.run(5, back(40)) == ["recovered"]
    assert ticking.run(5, back(21)) == ["recovered"]
    assert resting.run(5, back(5, Trading.HALTED)) == ["recovered"]


def test_a_link_that_is_back_in_time_and_a_dead_golems_silence_are_no_alarm():
    court = Court()

    assert court.run(15, view(LOST)) + court.run(60, view()) == []
    assert court.run(600, view(STALE, death=Death(died_at=1))) == []
    assert court.run(2, view(STALE, Trading.HALT_SENT)) == [Topic.SILENCE]


@pytest.mark.parametrize("status", [STALE, LOST])
@pytest.mark.parametrize(
    ("control", "positions", "severity"),
    [
        (None, None, Severity.WARNING),
        ("halted", (), Severity.WARNING),
        ("halted", (Position(id="7"),), Severity.CRITICAL),
        ("halted", None, Severity.CRITICAL),
    ],
)
def test_losing_a_halted_agent_is_critical_while_it_may_have_stops_to_work(
    status, control, positions, severity
):
    court, parts = (
        Court(),
        {"control": Control(trading=control), "performance": Performance(positions=positions)},
    )

    court.run(30, view(status, Trading.HALTED, **parts))

    assert court.cases[0]["contact"].severity is severity


def test_our_own_stall_is_not_held_against_a_golem():
    court = Court()
    court.run(5, view())

    assert court.run(300, view(STALE), step=300) + court.run(5, view(STALE)) + court.run(5, view()) == []


def test_a_server_that_always_lags_still_raises_the_alarm():
    assert Court().run(60, view(STALE), step=4) == [Topic.SILENCE]


def test_links_that_fall_together_are_ruled_on_in_one_round():
    court = Court()
    court.run(8, view(LOST), view())

    assert court.run(12, view(LOST), view(LOST)) == []
    assert court.run(0.5, view(LOST), view(LOST)) == [Topic.LINK] * 2


def test_a_runway_that_hovers_at_a_line_is_one_incident():
    court = Court()

    told = [court.run(5, view(economic=Economic(projected_ttl_hours=h))) for h in (25, 23, 25, 23, 5, 7, 40)]

    assert told == [[], [Topic.LOW_CREDIT], [], [], [Topic.CRITICAL_CREDIT], [], ["recovered"]]


def test_a_refused_token_and_the_grave_phases_are_raised():
    views = (
        view(LinkStatus.REFUSED),
        view(vitality=Vitality(composite=0.2)),
        view(vitality=Vitality(composite=0)),
    )
    court = Court()

    assert court.run(10, *views) == [Topic.PHASE, Topic.PHASE, Topic.TOKEN]
    assert [court.cases[key]["phase"].severity for key in (1, 2)] == [Severity.WARNING, Severity.CRITICAL]


def heard(in_past=False, **parts):
    return GolemState(stream=Stream(heard_at=1, in_past=in_past), **parts)


def test_whatever_arrives_is_news_however_old_its_stamp():
    after = heard(
        trades=(Trade("yesterday's", -86_400),),
        notices=tuple(
            Notice(kind, 0, kind=kind) for kind in ("clade", "achievement", "insight", "liquidation")
        ),
        ticks=(Tick("7", 0, probes=(Probe("replicant_report", "low"),)),),
    )

    found = [finding.topic for finding in events_between(heard(), after, watched_since=10)]

    assert found == ["clade", "achievement", "liquidation", "trade", "replicant"]
    assert list(events_between(after, after, watched_since=0)) == []


def test_a_golems_first_replay_is_news_only_from_when_we_began_to_watch():
    notices = (Notice("before", 5, kind="liquidation"), Notice("since", 15, kind="liquidation"))

    found = events_between(heard(), heard(in_past=True, notices=notices), watched_since=10)

    assert [finding.key for finding in found] == ["liquidation:since"]
