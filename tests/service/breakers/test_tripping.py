"""A breaker trips once, on a fresh loss only, whatever becomes of the server and its store."""

import time

import pytest

from service.breakers import on_record, requests
from service.breakers.records import BreakerState, SentHalt, Trip
from tests.support.breakers import guarding
from tests.support.store_outage import outages
from tests.support.verbs import bardo as locally
from tests.support.waiting import until


@pytest.fixture
async def bardo(tmp_path):
    async with guarding(tmp_path) as bardo:
        yield bardo


@pytest.mark.parametrize(
    ("limit", "figures"),
    [
        ("nav 900", "NAV 899.00 USDC (limit 900.00 USDC)"),
        ("loss 100", "day's loss 101.00 USDC (limit 100.00 USDC), NAV 899.00 USDC"),
        ("drawdown 10%", "drawdown 10.1% (limit 10%), NAV 899.00 USDC, peak 1,000.00 USDC"),
    ],
)
async def test_it_trips_past_its_limit_and_pages_the_figures_and_the_receipt(bardo, limit, figures):
    await bardo.do(f"breaker add quill {limit}")
    await bardo.report(bardo.quill, 900)
    assert await bardo.statuses() == {"quill": "armed"}

    await bardo.report(bardo.quill, 899)

    page = await bardo.page()
    assert page["severity"] == "critical" and page["title"].startswith("quill tripped breaker b-1")
    assert figures in page["detail"] and "Halt r-1" in page["detail"]
    [halt] = (await bardo.run("audit --action halt --json")).json["audit"]
    assert halt["actor"] == "ops" and "breaker b-1" in halt["detail"]


@pytest.mark.both_databases
async def test_it_stays_tripped_through_a_recovery_and_a_restart_until_it_is_reset(bardo):
    await bardo.do("breaker add quill loss 100")
    await bardo.report(bardo.quill, 850)
    await bardo.page()
    await bardo.report(bardo.quill, 1000)
    await bardo.stop()
    await bardo.start()
    await bardo.hears(bardo.quill)
    await bardo.report(bardo.quill, 800)
    assert [one.id for one in await bardo.alerts(seconds=5)] == [bardo.pages()[0]["alert"]]
    assert (len(bardo.quill.halts), await bardo.statuses()) == (1, {"quill": "tripped"})

    assert "counts the loss from now" in await bardo.do("breaker reset b-1")
    assert await bardo.alerts(seconds=5) == []
    await bardo.report(bardo.quill, 699)

    await bardo.page(2)
    assert len(bardo.quill.halts) == 2


async def test_the_days_loss_and_the_peak_outlive_a_restart(bardo):
    await bardo.do("breaker add quill loss 100")
    await bardo.do("breaker add quill drawdown 50")
    await bardo.report(bardo.quill, 1880)
    await bardo.stop()
    bardo.quill.nav = 940
    await bardo.start()
    await bardo.hears(bardo.quill)

    assert [float(one["figure"]) for one in await bardo.distances()] == [60, 50]


@pytest.mark.parametrize("fault", ["gone", "full", "locked"])
async def test_it_trips_from_memory_while_the_store_is_down_and_not_again_after(tmp_path, fault):
    with outages() as outage:
        async with guarding(tmp_path) as bardo:
            await bardo.do("breaker add quill nav 900")
            outage.fault = fault
            await bardo.report(bardo.quill, 800)
            await bardo.page()
            await bardo.report(bardo.quill, 700)
            outage.fault = None
            await until(
                lambda: not (bardo.runtime.breakers.registry.unsaved or bardo.runtime.commands.unstored)
            )
            await bardo.stop()
            await bardo.start()
            await bardo.hears(bardo.quill)

            assert len(await bardo.alerts()) == len(bardo.quill.halts) == 1


async def test_a_trip_that_was_stored_before_its_halt_left_is_carried_out_after_a_restart(bardo, monkeypatch):
    async def dies(*_):
        pass

    await bardo.do("breaker add quill nav 900")
    monkeypatch.setattr(bardo.runtime.breakers, "_carry_out", dies)
    await bardo.report(bardo.quill, 800)
    await bardo.stop()
    assert bardo.quill.halts == []

    await bardo.start()

    await until(lambda: len(bardo.quill.halts) == 1)


async def test_a_frozen_figure_trips_nothing_and_being_blind_is_an_alert(bardo):
    await bardo.do("breaker add quill nav 900")

    await bardo.report(bardo.quill, 500, prices_frozen_since=time.time() * 1000)

    [alert] = await bardo.alerts(seconds=37)
    assert "is blind" in alert.title and "prices are frozen" in alert.detail
    assert bardo.quill.halts == [] and (await bardo.distances())[0]["figure"] is None
    await bardo.report(bardo.quill, 500)
    await until(lambda: bardo.quill.halts)


@pytest.mark.parametrize("limit", ["nav 900", "loss 100", "drawdown 10"])
async def test_a_withdrawal_trips_nothing_and_a_loss_after_it_does(bardo, limit):
    await bardo.do(f"breaker add quill {limit}")

    await bardo.report(bardo.quill, 700, paid=-300)

    [alert] = await bardo.alerts()
    assert alert.severity.label == "warning" and "300.00 USDC withdrawn" in alert.detail
    assert await bardo.statuses() == {"quill": "armed"}
    await bardo.report(bardo.quill, 599)
    await until(lambda: bardo.quill.halts)


async def test_a_golem_that_tells_only_its_nav_may_announce_a_withdrawal(bardo):
    bare = {"cash": None, "positions": None}
    await bardo.do("breaker add quill loss 100")
    await bardo.report(bardo.quill, 1000, **bare)
    await bardo.emit(bardo.quill, "trading.transfer", transfer_id="w-1", amount="-300")
    await bardo.report(bardo.quill, 1000, **bare)

    await bardo.report(bardo.quill, 700, **bare)
    assert await bardo.statuses() == {"quill": "armed"}
    await bardo.report(bardo.quill, 400, **bare)
    assert await bardo.statuses() == {"quill": "tripped"}


async def test_declaring_a_payment_names_the_breakers_that_it_does_not_reach(bardo):
    assert "breaker" not in await bardo.do("payment add quill in 5")
    await bardo.do("breaker add quill loss 100")
    assert "already set (b-1)" in await bardo.do("payment add quill out 5")


async def test_a_trip_its_halt_and_a_maintenance_window_are_on_the_timeline(bardo):
    await bardo.do("maintenance quill 30m --note disk")
    await bardo.do("breaker add quill loss 100")
    await bardo.report(bardo.quill, 850)
    await bardo.page()
    await until(lambda: not bardo.runtime.alert_service.alert_cache.has_unsaved)

    lines = (await bardo.do("timeline quill --type maintenance,halt,alert")).splitlines()

    assert "MEAN NAV" in lines[0]  # which need not be the NAV that it tripped at
    said = {line.split()[3]: line for line in lines[1:4]}
    assert "ops: maintenance for 30m; “disk”" in said["maintenance"]
    assert "breaker b-1: day's loss 150.00 USDC" in said["halt"]
    assert "critical: tripped breaker b-1" in said["alert"]
    answer = (await bardo.do('ask "what happened in the last hour"')).splitlines()
    [window] = [line for line in answer if "“disk”" in line]
    assert len(window) < 80  # the trip's long line pads no other


async def test_a_bare_number_is_refused_as_an_alert_and_not_as_a_golem(bardo):
    assert "no open alert 99. `alert list`" in (await bardo.run("alert ack 99")).stderr


async def test_a_deposit_hides_no_loss(bardo):
    await bardo.do("breaker add quill loss 100")
    await bardo.report(bardo.quill, 1500, paid=500)
    await bardo.report(bardo.quill, 1399)
    await until(lambda: bardo.quill.halts)


async def test_a_halt_that_is_refused_is_a_critical_alert_of_its_own(bardo):
    await bardo.do("breaker add quill nav 900")
    bardo.quill.status = 403

    await bardo.report(bardo.quill, 800)

    await bardo.page(2)
    assert "quill was NOT halted by breaker b-1" in [one["title"] for one in bardo.pages()]


async def test_a_tag_covers_a_golem_that_joins_later_and_each_trips_alone(bardo):
    await bardo.do("golem tag quill prod")
    await bardo.do("breaker add --tag prod nav 900")
    ember = await bardo.add("ember")
    await bardo.do("golem tag ember prod")

    await bardo.report(ember, 800)

    await until(lambda: ember.halts)
    assert (await bardo.statuses(), bardo.quill.halts) == ({"ember": "tripped", "quill": "armed"}, [])


async def test_a_sum_halts_all_with_one_page_whose_figures_only_those_who_see_all_get(bardo):
    ember = await bardo.add("ember")
    kim = await bardo.colleague("kim", "responder", "quill")
    await bardo.do("breaker add --all loss 100 --together")
    await bardo.report(bardo.quill, 940)

    await bardo.report(ember, 950)

    page = await bardo.page()
    assert page["golems"] == ["quill", "ember"] and "day's loss 110.00 USDC" in page["detail"]
    assert len(bardo.quill.halts) == len(ember.halts) == len(await bardo.alerts()) == 1
    [theirs] = await bardo.alerts(kim)
    seen = theirs.title + theirs.detail + (await bardo.run("receipt r-1", kim)).stdout
    assert "USDC" not in seen and "ember" not in seen and await bardo.distances(kim) == []


async def test_a_sum_leaves_out_other_units_and_simulated_money_and_says_so(bardo):
    await bardo.add("satoshi", "BTC")
    toy = await bardo.add("toy", simulated=True)
    assert "--unit" in (await bardo.run("breaker add --all nav 900 --together")).stderr

    said = await bardo.do("breaker add --all nav 900 --together --unit usdc")
    await bardo.report(toy, 500)

    assert "satoshi counts in BTC, not USDC" in said and "toy holds simulated money, not real" in said
    assert [(one["status"], float(one["figure"])) for one in await bardo.distances()] == [("armed", 1000)]


async def test_a_sum_with_one_blind_part_does_not_trip(bardo):
    ember = await bardo.add("ember")
    await bardo.do("breaker add quill ember nav 1900 --together")
    await bardo.report(ember, 1000, prices_frozen_since=time.time() * 1000)

    await bardo.report(bardo.quill, 500)

    [alert] = await bardo.alerts(seconds=37)
    assert alert.title == "Breaker b-1 is blind" and "ember" in alert.detail and bardo.quill.halts == []


async def test_it_is_disarmed_aloud_to_both_when_its_author_loses_the_right(bardo):
    kim = await bardo.colleague("kim", "responder", "quill")
    await bardo.do("breaker add quill nav 900", kim)

    await bardo.do("grant remove quill kim")

    [owners], [authors] = await bardo.alerts(), await bardo.alerts(kim)
    assert (owners.title, authors.title) == (
        "quill is no longer guarded by breaker b-1",
        "Breaker b-1 is disarmed",
    )
    await bardo.do("grant add quill kim responder")
    await bardo.report(bardo.quill, 800)
    assert (await bardo.statuses(), bardo.quill.halts) == ({"quill": "disarmed"}, [])
    await bardo.do("breaker reset b-1", kim)
    await until(lambda: bardo.quill.halts)


async def test_the_breaker_of_a_removed_user_is_disarmed_aloud_and_the_owner_removes_it(bardo, tmp_path):
    await bardo.do("breaker add --all nav 900", await bardo.colleague("kim", "responder", "quill"))

    assert (await locally(tmp_path, "user remove kim")).code == 0

    assert "kim may no longer halt" in (await until(bardo.alerts))[0].detail
    await bardo.do("breaker remove b-1")
    assert await bardo.alerts() == []


async def test_a_viewer_sees_a_breaker_and_changes_none_and_a_stranger_sees_none(bardo):
    viewer, stranger = await bardo.colleague("vic", "viewer", "quill"), await bardo.colleague("sam", "")
    responder = await bardo.colleague("kim", "responder", "quill")
    await bardo.do("breaker add quill loss 100")
    await bardo.report(bardo.quill, 800)

    assert (len(await bardo.distances(viewer)), await bardo.distances(stranger)) == (1, [])
    for line in (
        "breaker add quill loss 5",
        "breaker add --all loss 5",
        "breaker reset b-1",
        "breaker remove b-1",
    ):
        assert (await bardo.run(line, viewer)).code and (await bardo.run(line, stranger)).code
    assert (await bardo.run("breaker remove b-1", responder)).code
    await bardo.do("breaker reset b-1", responder)


async def test_a_floor_is_not_reset_while_the_nav_is_under_it(bardo):
    assert "trips at once" in await bardo.do("breaker add quill nav 1,100")
    await bardo.page()
    assert "NAV is still 1,000.00 USDC" in (await bardo.run("breaker reset b-1")).stderr


async def test_setting_one_shows_the_days_loss_so_far_and_the_record(bardo, tmp_path):
    await bardo.runtime.pool.flush()
    await bardo.report(bardo.quill, 880)

    tried = await bardo.do("breaker add quill loss 100 --dry-run")
    said = await bardo.do("breaker add quill loss 500")

    assert "it would have tripped once" in tried and "Nothing is set" in tried
    assert "day's loss 120.00 USDC, 380.00 USDC from the limit" in said and "would not have tripped" in said
    assert "b-1 was set already" in await bardo.do("breaker add quill loss 500")
    assert "380.00 USDC from the limit" in (await locally(tmp_path, "breaker list")).stdout


async def test_bad_input_names_the_fix_and_sets_nothing(bardo):
    for words, fix in {
        "quill": "End with nav AMOUNT",
        "quill loss 5%": "use drawdown",
        "quill loss 1,5": "not a number",
        "quill loss nan": "above 0",
        "quill nav 0": "above 0",
        "quill nav 1e999999": "above 0",
        "quill drawdown 100": "under 100",
        "loss 5": "Name the Golems",
        "quill --all loss 5": "one of the three",
        "quil loss 5": "quill",
        "--tag nope loss 5": "no Golem with the tag",
        "quill loss 5 --unit BTC": "counts in USDC",
        "quill loss 5 --zone Mars": "no time zone",
    }.items():
        assert fix in (await bardo.run(f"breaker add {words}")).stderr, words
    assert await bardo.distances() == []


@pytest.mark.limit("Breakers", "A user's breakers")
async def test_breakers_past_the_limit_are_refused_and_untried_golems_are_counted(bardo, monkeypatch):
    assert (requests.MAX_BREAKERS, on_record.MAX_TRIED) == (100, 20)
    monkeypatch.setattr(requests, "MAX_BREAKERS", 1)
    monkeypatch.setattr(on_record, "MAX_TRIED", 1)
    await bardo.add("ember")

    assert (await bardo.run("breaker add --all loss 100 --json")).json["record"]["untried"] == 1
    assert "Remove one" in (await bardo.run("breaker add --all loss 200")).stderr


def test_a_trip_keeps_its_receipts_against_a_later_copy_without_them():
    bare = Trip(at=1, figures="", golems=(1,))
    halted = BreakerState(
        version=2, trip=Trip(at=1, figures="", golems=(1,), halts={1: SentHalt("r-1", "accepted")})
    )
    later = BreakerState(version=9, trip=bare)

    assert later.yields_to(halted) and not halted.yields_to(later)
