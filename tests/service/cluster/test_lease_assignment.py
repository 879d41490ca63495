from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.cluster.lease_assignment import LOTS, SLACK_GOLEMS, WorkerLiveness, assign_leases, surplus


def load(name, holders, golems):
    return sum(golems[lot] for lot, holder in holders.items() if holder == name)


@given(st.dictionaries(st.integers(0, LOTS - 1), st.integers(1, 300), max_size=20), st.integers(2, 5))
def test_a_lone_holder_shares_out_until_no_move_would_help_and_then_rests(sizes, count):
    golems, workers = Counter(sizes), [f"w{n}" for n in range(count)]
    holders = assign_leases({}, workers[:1], golems)
    for _ in range(4 * LOTS):
        lots = [lot for name in workers if (lot := surplus(name, holders, workers, golems)) is not None]
        if not lots:
            break
        [lot] = lots
        dealt = assign_leases(holders | {lot: ""}, workers, golems)
        assert dealt.keys() == {lot} and dealt[lot] != holders[lot]
        holders |= dealt
    assert not lots
    loads = [load(name, holders, golems) for name in workers]
    assert max(loads) - min(loads) <= max([SLACK_GOLEMS, *sizes.values()])


def test_only_the_lots_of_the_lost_change_hands():
    golems = Counter(dict.fromkeys(range(12), 10))
    holders = assign_leases({}, list("abc"), golems)
    assert [load(name, holders, golems) for name in "abc"] == [40, 40, 40]
    assert sorted(Counter(holders.values()).values()) == [21, 21, 22]
    dealt = assign_leases(holders, list("ab"), golems)
    assert dealt.keys() == {lot for lot, name in holders.items() if name == "c"}
    assert [load(name, holders | dealt, golems) for name in "ab"] == [60, 60]


@pytest.mark.limit("Workers", "A worker that does not beat")
def test_a_worker_is_gone_only_when_its_count_stands_still_while_ours_gets_through():
    silence = WorkerLiveness()
    gone = [silence.gone({"us": second, "them": 7}, second) for second in range(7)]
    assert gone.index({"them"}) == 5

    stalled = WorkerLiveness()  # the store held everybody up for a minute
    assert not any(stalled.gone({"us": now, "them": 7}, now) for now in (0, 60, 61))
    assert not stalled.gone({"us": 62, "them": 8}, 62)

    silence.forget()
    assert not silence.gone({"us": 100, "them": 7}, 100)
