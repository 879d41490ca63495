"""What a total holds, and what it says that it leaves out."""

import random
from decimal import Decimal

import pytest

from golem.fleet import Contribution, fingerprint, identity_of, totals
from golem.state import GolemState, Identity, Stream
from golem.state.kinds import Money
from golem.state.parts import Performance, Worth


def stake(nav, unit="USDC", **changes):
    usual = Contribution(Money.REAL, "", None, True, False, Worth(nav, unit, 0.0), False, None)
    return usual._replace(**changes)


def said(*stakes):
    return {total.title: total.summary for total in totals(stakes)}


def test_paper_simulated_and_granted_money_are_each_totalled_apart():
    stakes = [stake(1, money=Money.SIMULATED), stake(20, granted_by="kim"), stake(300, money=Money.PAPER)]

    assert list(said(*stakes, stake(4000)).items()) == [
        ("", "1 of 1 reporting; NAV 4,000.00 USDC across 1"),
        ("kim's", "1 of 1 reporting; NAV 20.00 USDC across 1"),
        ("paper", "1 of 1 reporting; NAV 300.00 USDC across 1"),
        ("simulated", "1 of 1 reporting; NAV 1.00 USDC across 1"),
    ]


def test_an_old_nav_is_left_out_and_the_total_says_so():
    assert said(stake(5), stake(70, old=True)) == {
        "": "2 of 2 reporting, 1 old NAV left out; NAV 5.00 USDC across 1"
    }


def test_a_double_counts_once_by_the_link_that_hears_it():
    doubles = [stake(9, identity="a", live=False), stake(10, identity="a"), stake(10, identity="a")]

    assert said(*doubles) == {"": "1 of 1 reporting, 2 doubles counted once; NAV 10.00 USDC across 1"}


def identity(place, golem_id="walker", wallet=None, **stream):
    state = GolemState(
        identity=Identity(golem_id=golem_id, wallet_address=wallet),
        stream=Stream(**stream),
        performance=Performance(nav_usdc=1000),
    )
    return identity_of(fingerprint(state), golem_id, place) or object()


@pytest.mark.parametrize(
    "shared",
    [{}, {"boot_id": "1"}, {"boot_id": "1801011201"}, {"stream_id": "main"}, {"wallet": "0x" + "0" * 40}],
)
def test_twins_with_one_id_and_one_nav_are_doubles_only_at_one_address(shared):
    assert identity(1, **shared) == identity(1, **shared) != identity(2, **shared)


@pytest.mark.parametrize("mark", ["boot_id", "stream_id", "wallet"])
def test_a_unique_mark_finds_a_double_at_another_address(mark):
    assert (
        identity(1, **{mark: "a1" * 8}) == identity(2, **{mark: "a1" * 8}) != identity(2, **{mark: "b2" * 8})
    )


def test_a_bot_started_from_a_copy_of_anothers_folder_is_no_double():
    copied = {"stream_id": "a1" * 8, "wallet": "0x" + "51" * 20}

    assert identity(1, boot_id="b2" * 8, **copied) != identity(2, boot_id="c3" * 8, **copied)


def test_a_successor_at_the_same_address_is_no_double():
    assert identity(1, "g-1") != identity(1, "g-2")


def test_another_users_golem_with_your_id_takes_nothing_from_your_total():
    both = said(stake(10, identity="a"), stake(99, identity="a", granted_by="kim"))

    assert both[""] == "1 of 1 reporting; NAV 10.00 USDC across 1"


def test_the_dead_are_counted_beside_the_living_and_hold_nothing():
    assert said(stake(5), stake(7, dead=True), stake(1, live=False)) == {
        "": "1 of 2 reporting, 1 dead; NAV 5.00 USDC across 1"
    }


def test_a_nav_is_as_old_as_its_frozen_prices():
    assert Performance(at=900.0, nav_amount=1, nav_unit="btc", prices_frozen_since=500.0).worth.at == 500


def test_sums_are_exact_by_unit_in_any_order():
    chance = random.Random(1)
    for _ in range(50):
        navs = [
            (Decimal(chance.randrange(10**12)).scaleb(-8), chance.choice(["BTC", "EUR"])) for _ in range(9)
        ]
        (total,) = totals(stake(float(nav), unit) for nav, unit in navs)

        for one in total.navs:
            assert one.amount == sum(nav for nav, unit in navs if unit == one.unit)
        assert sum(one.golems for one in total.navs) == 9
