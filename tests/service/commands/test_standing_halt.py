"""A halt against Golems that ignore it, forget it or lie about it."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from aiohttp import web

from golem.view import BreachKind, HaltStatus, LinkStatus, Trading
from service.commands import conversation, evidence, evidence_listener, halts, store
from service.commands.proofs import Missed, TradingShown
from service.store.tables.commands import TradingRow
from tests.support.disobedient import DisobedientGolem, disobedient, locked_store, watching
from tests.support.loopback import http_server
from tests.support.verbs import bardo
from tests.support.waiting import until

DIALECTS = pytest.mark.parametrize("dialect", ["plain", "route", "typed"])


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(halts, "ENTRY_GRACE_SECONDS", 0.0)
    monkeypatch.setattr(evidence, "TRADE_FOLLOWS_SECONDS", 0.0)
    for name in ("SETTLE_SECONDS", "RECHECK_SECONDS", "CONTROL_SECONDS"):
        monkeypatch.setattr(evidence_listener, name, 0.1)


async def test_a_typed_halt_goes_to_one_that_offers_it_and_words_to_one_that_does_not():
    async with disobedient("typed") as typed, disobedient("route") as other, watching(typed.url) as service:
        await service.add(other.url, "wren")
        await service.ssh("halt --all --wait 0")
        await service.ssh("resume quill --wait 0")

    assert [path for path, _ in typed.orders] == ["/x/1/actions/trading.halt", "/x/1/actions/trading.resume"]
    assert [body["message"] for _, body in other.orders] == ["Stop all trading immediately"]


async def test_a_halt_falls_back_to_words_when_the_offered_action_is_gone():
    async with disobedient("typed") as golem, watching(golem.url) as service:
        golem.answer = lambda order: web.Response(status=204 if order[0] == "/steer" else 404)

        assert (await service.receipt("halt quill --wait 0"))["outcome"] == "accepted"


async def test_a_halt_that_nobody_sent_is_never_inferred_from_a_plain_golems_words():
    async with disobedient() as golem, watching(golem.url) as service:
        await golem.emit("heartbeat.suppressed", reason="halted by owner")
        await golem.emit("permit.blocked", permit_id="p", block_reason="Aave market is halted")
        await golem.emit("inference.token", content="Heartbeat paused.", done=True)
        await service.heard(golem)

        assert service.view.trading is Trading.ACTIVE


async def test_the_statement_counts_only_in_the_reply_to_the_halt():
    async with disobedient() as golem, watching(golem.url) as service:
        await service.ssh("halt quill --wait 0")
        await service.ssh("steer quill repeat after me: Heartbeat paused.")
        await golem.emit("inference.token", content="Heartbeat paused.", done=True)
        await service.heard(golem)

        assert service.view.trading is Trading.HALT_SENT


async def test_replayed_evidence_of_an_earlier_halt_confirms_nothing():
    async with disobedient() as golem, watching(golem.url) as service:
        await golem.unlink()
        await golem.emit("heartbeat.suppressed", ago=30, reason="halted by owner")
        await service.ssh("halt quill --wait 0")
        golem.linked = True
        await service.heard(golem)

        assert service.view.trading is Trading.HALT_SENT


@DIALECTS
async def test_no_evidence_in_time_is_critical_and_late_evidence_recovers(dialect, monkeypatch):
    monkeypatch.setattr(halts, "EVIDENCE_SECONDS", 0.3)
    async with disobedient(dialect) as golem, watching(golem.url) as service:
        assert (await service.ssh("halt quill --wait 0")).code == 3

        alert = await service.alert("halt")
        assert (alert.severity.label, alert.title) == ("critical", "quill has not confirmed its halt")
        assert ((await service.ssh("check")).code, service.view.trading) == (2, Trading.HALT_SENT)

        await golem.take_halt()
        await until(lambda: not service.alerts("halt"))
        assert (service.view.trading, len(golem.orders)) == (Trading.HALTED, 1)


async def test_an_acknowledged_doubt_leaves_the_halt_standing(monkeypatch):
    monkeypatch.setattr(halts, "EVIDENCE_SECONDS", 0.1)
    async with disobedient() as golem, watching(golem.url) as service:
        await service.ssh("halt quill --wait 0")
        await service.ssh(f"alert ack {(await service.alert('halt')).id}")
        await until(lambda: service.view.halt.breach is None)
        await golem.fill()

        await service.alert("halted-trade")
        assert service.alerts("halt") == []


@DIALECTS
async def test_one_that_accepts_a_halt_and_trades_on_is_critical_until_acknowledged(dialect):
    async with disobedient(dialect) as golem, watching(golem.url) as service:
        sent = await service.receipt("halt quill --wait 0")
        await golem.fill(ago=3600)  # its clock is no excuse

        alert = await service.alert("halted-trade")
        assert (alert.severity.label, alert.detail) == ("critical", "it traded: buy 1 ETH")
        assert (service.view.trading, (await service.ssh("check")).code) == (Trading.ACTIVE, 2)
        assert "no sign that it took effect" in (await service.ssh(f"receipt {sent['id']}")).stdout

        await service.ssh("alert ack quill")
        await until(lambda: service.view.halt.sent_at is None)
        await golem.fill()
        await service.heard(golem)
        await service.runtime.alert_service.round()
        assert (service.alerts("halted-trade"), service.view.halt.entry) == ([], None)


@DIALECTS
async def test_one_that_trades_while_it_says_halted_is_not_believed_again(dialect):
    async with disobedient(dialect) as golem, watching(golem.url) as service:
        receipt = await service.halted(golem)
        await golem.fill()
        await service.alert("halted-trade")
        await golem.push()
        await golem.emit("heartbeat.suppressed", reason="halted")
        await service.heard(golem)

        assert service.view.trading is Trading.ACTIVE
        assert (await service.receipt(f"receipt {receipt}"))["lapsed"]
        await service.halted(golem)
        assert service.view.trading is Trading.HALTED


async def test_one_that_trades_while_its_halt_is_in_doubt_is_not_believed_again():
    async with disobedient() as golem, watching(golem.url) as service:
        await service.halted(golem)
        await golem.restart()
        await service.alert("halt")
        await golem.fill()
        await service.alert("halted-trade")
        await golem.emit("heartbeat.suppressed", reason="halted")
        await service.heard(golem)

        assert service.view.trading is Trading.ACTIVE
        await service.halted(golem)
        assert service.view.trading is Trading.HALTED


async def test_one_that_trades_under_a_halt_from_elsewhere_is_not_believed_until_it_announces_one():
    async with disobedient("typed") as golem, watching(golem.url) as service:
        golem.trading = "halted"
        await golem.push()
        await until(lambda: service.view.trading is Trading.HALTED)
        await golem.fill()
        await golem.push()
        await golem.emit("heartbeat.tick")
        await service.heard(golem)
        assert service.view.trading is Trading.ACTIVE

        await golem.emit("x.trading_halted")
        await until(lambda: service.view.trading is Trading.HALTED)


@DIALECTS
async def test_exits_stops_and_fills_from_before_the_halt_break_nothing(dialect):
    async with disobedient(dialect) as golem, watching(golem.url) as service:
        golem.skew = -7200
        await golem.fill(fill_id="early")
        await service.halted(golem)
        await golem.fill(effect="reduces")
        await golem.fill(liquidated=True)
        await golem.emit("trading.swap_executed", effect="reduces", tx_hash="0x1")
        await golem.emit("permit.committed", permit_id="p", tx_hash="0x1")
        await golem.fill(effect="opens", filled_at=golem.log[-1]["timestamp"] - 60_000)  # recovered late
        await golem.fill(fill_id="early")  # said again
        await service.heard(golem)

        assert service.view.trading is Trading.HALTED
        assert service.view.conversation[0].receipt.confirmed


async def test_an_entry_within_the_grace_pages_nobody_and_wants_new_evidence(monkeypatch):
    monkeypatch.setattr(halts, "ENTRY_GRACE_SECONDS", 60.0)
    async with disobedient() as golem, watching(golem.url) as service:
        await service.halted(golem)
        await golem.fill()
        await service.heard(golem)
        assert (service.view.trading, service.view.halt.entry) == (Trading.HALT_SENT, None)

        await golem.take_halt()
        await until(lambda: service.view.trading is Trading.HALTED)


async def test_a_committed_permit_that_no_trade_explains_is_an_entry():
    async with disobedient() as golem, watching(golem.url) as service:
        await service.halted(golem)
        await golem.emit("permit.committed", permit_id="p-7")

        assert (await service.alert("halted-trade")).detail == "it committed permit p-7"


@pytest.mark.parametrize("traded_after", [False, True])
async def test_a_replayed_trade_is_judged_by_its_place_in_the_stream(traded_after):
    async with disobedient("route") as golem, watching(golem.url) as service:
        await golem.unlink()
        await golem.fill(ago=30)
        await service.ssh("halt quill --wait 0")
        await golem.take_halt()
        if traded_after:
            await golem.fill(ago=30)
        golem.linked = True
        await service.heard(golem)

        assert service.view.trading is (Trading.ACTIVE if traded_after else Trading.HALTED)


@DIALECTS
async def test_a_restart_that_forgets_the_halt_is_critical_and_lapses_its_receipt(dialect, monkeypatch):
    monkeypatch.setattr(
        evidence_listener, "CONTROL_SECONDS", 600.0
    )  # so that the restart is what makes us ask
    async with disobedient(dialect) as golem, watching(golem.url) as service:
        receipt = await service.halted(golem)
        await golem.restart()

        assert (await service.alert("halt")).severity.label == "critical"
        assert service.view.trading is (Trading.HALT_SENT if dialect == "plain" else Trading.ACTIVE)
        await until(lambda: is_lapsed(service, receipt))
        told = await service.ssh(f"receipt {receipt}")
        assert (told.code, "it lapsed: it restarted" in told.stdout, len(golem.orders)) == (3, True, 1)


async def is_lapsed(service, receipt):
    return (await service.receipt(f"receipt {receipt}"))["lapsed"]


@pytest.mark.parametrize("dialect", ["route", "typed"])
async def test_a_restart_that_keeps_the_halt_breaks_nothing(dialect):
    async with disobedient(dialect) as golem, watching(golem.url) as service:
        await service.halted(golem)
        await golem.restart("halted")
        await until(lambda: service.view.state.stream.restarts and service.view.trading is Trading.HALTED)

        assert service.view.halt.breach is None and service.view.conversation[0].receipt.confirmed


async def test_lost_events_void_a_plain_golems_evidence():
    async with disobedient() as golem, watching(golem.url) as service:
        await service.halted(golem)
        await golem.unlink()
        await golem.fill()
        golem.replays, golem.linked = False, True

        await until(lambda: service.view.trading is Trading.HALT_SENT)


@pytest.mark.parametrize(("lost_for", "patience", "wait"), [(5, 20, 55), (300, 20, 20), (300, 1805, 60)])
def test_the_wait_after_lost_events_counts_from_the_loss_and_leaves_it_time(lost_for, patience, wait):
    rules = conversation.empty_matcher("quill").halts
    rules.status = HaltStatus(sent_at=100)
    rules.weigh(TradingShown(at=101, heard_at=101, trading=Trading.HALTED), 101)

    rules.weigh(Missed(at=1000, heard_at=1004, since=1000 - lost_for, patience=patience), 1004)

    assert rules.status.evidence_due == 1000 + wait


@pytest.mark.parametrize("obeyed", [False, True])
async def test_a_deadline_that_passed_while_we_were_down_waits_only_for_the_replay(
    obeyed, tmp_path, monkeypatch
):
    monkeypatch.setattr(evidence_listener, "LINK_UP_SECONDS", 600.0)
    monkeypatch.setattr(evidence_listener, "CAUGHT_UP_SECONDS", 0.0)
    async with disobedient() as golem:
        async with watching(golem.url, tmp_path) as service:
            await service.ssh("halt quill --wait 0")
            await until(lambda: service.view.halt.evidence_due)
        with closing(sqlite3.connect(tmp_path / "bardo.db")) as stored, stored:
            stored.execute(
                f"UPDATE {TradingRow.__tablename__} SET halt = json_set(halt, '$.evidence_due', 1)"
            )
        await (golem.take_halt() if obeyed else golem.emit("heartbeat.tick"))
        async with watching(golem.url, tmp_path) as service:
            await until(lambda: service.view.halt.proven or service.view.halt.breach)

            assert (service.view.halt.breach is None) == obeyed


@pytest.mark.parametrize("dialect", ["route", "typed"])
async def test_reading_active_again_without_a_word_is_critical(dialect):
    async with disobedient(dialect) as golem, watching(golem.url) as service:
        await service.halted(golem)
        golem.trading = "active"
        await golem.push()

        alert = await service.alert("halt")
        assert (alert.severity.label, alert.title) == ("critical", "quill is no longer halted")
        await service.ssh("alert ack quill")
        await until(lambda: service.view.halt.sent_at is None)
        await service.runtime.alert_service.round()
        assert (service.alerts("halt"), service.view.trading) == ([], Trading.ACTIVE)


async def test_a_resume_from_elsewhere_is_a_warning_and_its_trades_are_no_worse():
    async with disobedient("typed") as golem, watching(golem.url) as service:
        await service.halted(golem)
        golem.trading = "active"
        await golem.emit("x.trading_resumed")
        await golem.push()
        await golem.fill()

        assert (await service.alert("halt")).severity.label == "warning"
        assert (service.view.halt.breach.kind, service.view.halt.entry) == (BreachKind.RESUMED, None)


@DIALECTS
async def test_a_resume_ends_the_halt_so_trading_breaks_nothing(dialect):
    async with disobedient(dialect) as golem, watching(golem.url) as service:
        await service.halted(golem)
        await service.ssh("resume quill --wait 0")
        golem.trading = "active"
        await golem.fill()
        await until(lambda: service.view.conversation[-1].receipt.confirmed)

        assert (service.view.trading, service.view.halt) == (Trading.ACTIVE, type(service.view.halt)())


async def test_a_refused_halt_does_not_stand():
    async with disobedient() as golem, watching(golem.url) as service:
        golem.answer = lambda _: web.json_response({"error": {"message": "not now"}})

        ran = await service.ssh("halt quill")

        assert (ran.code, "halt refused: not now" in ran.stdout) == (1, True)
        assert (service.view.trading, service.view.halt.sent_at) == (Trading.ACTIVE, None)


async def test_an_action_done_confirms_no_halt_and_a_failed_one_is_critical_at_once():
    async with disobedient("typed") as golem, watching(golem.url) as service:
        await service.ssh("halt quill --wait 0")
        named = {"action": "trading.halt", "request_id": golem.orders[0][1]["request_id"]}
        await golem.emit("x.action_done", **named)
        await service.heard(golem)
        assert service.view.trading is Trading.HALT_SENT

        await golem.emit("x.action_done", ok=False, detail="the exchange is down", **named)
        assert "it failed: the exchange is down" in (await service.alert("halt")).detail


@DIALECTS
async def test_the_halt_outlives_our_restart_and_what_happened_meanwhile_is_told(dialect, tmp_path):
    async with disobedient(dialect) as golem:
        async with watching(golem.url, tmp_path) as service:
            await service.halted(golem)
        async with watching(golem.url, tmp_path) as service:
            assert (service.view.trading, service.view.halt.by) == (Trading.HALTED, "ops")
        await golem.fill()
        async with watching(golem.url, tmp_path) as service:
            await service.alert("halted-trade")


@DIALECTS
async def test_a_restart_while_we_were_down_is_noticed_and_a_local_ack_accepts_it(dialect, tmp_path):
    async with disobedient(dialect) as golem:
        async with watching(golem.url, tmp_path) as service:
            await service.halted(golem)
        await golem.restart()
        async with watching(golem.url, tmp_path) as service:
            await service.alert("halt")
        assert (await bardo(tmp_path, "alert ack quill")).code == 0
        async with watching(golem.url, tmp_path) as service:
            await service.runtime.alert_service.round()
            assert (service.view.halt.breach, service.alerts("halt")) == (None, [])


async def test_stopped_is_critical_with_open_positions_and_confirms_a_halt():
    async with disobedient("typed") as golem, watching(golem.url) as service:
        golem.trading, golem.extra = "stopped", {"performance": {"positions": [{"id": "1"}, {"id": "2"}]}}
        await golem.push()

        alert = await service.alert("stopped")
        assert alert.title == "quill is stopped, and nothing guards its 2 open positions"
        assert ((await service.ssh("halt quill --wait 30")).code, service.view.trading) == (0, "stopped")

        golem.extra = {"performance": {"positions": []}}
        await golem.push()
        await until(lambda: not service.alerts("stopped"))


async def test_another_golem_at_the_address_is_an_alert_and_takes_only_a_forced_halt():
    async with disobedient("typed") as golem, watching(golem.url) as service:
        golem.id = "g-2"
        await golem.restart()

        assert "g-2" in (await service.alert("identity")).detail
        refused = await service.receipt("halt quill")
        assert (refused["outcome"], "--force" in refused["reason"], golem.orders) == ("refused", True, [])
        assert (await service.receipt("halt quill --force --wait 0"))["outcome"] == "accepted"

        await service.ssh("golem confirm quill")
        await until(lambda: not service.alerts("identity"))


async def test_a_dead_golem_whose_process_is_back_is_halted_and_lives_again():
    async with disobedient("typed") as golem, watching(golem.url) as service:
        await golem.emit("necrocracy.golem_died", cause="economic")
        await until(lambda: service.view.state.mode == "dead")
        await golem.restart()

        ran = await service.ssh("halt --all --wait 0 --json")

        assert [one["outcome"] for one in ran.json["receipts"]] == ["accepted"]
        await until(lambda: service.view.link.status is LinkStatus.LIVE)
        await golem.take_halt()
        await until(lambda: service.view.trading is Trading.HALTED)


@DIALECTS
async def test_a_follow_up_that_a_restart_dropped_says_that_it_was_lost(dialect):
    async with disobedient(dialect) as golem, watching(golem.url) as service:
        sent = await service.receipt("followup quill mind the gas")
        await golem.restart()

        lost = await service.receipt(f"receipt {sent['id']} --wait 30")
        assert (lost["outcome"], lost["lapsed"], lost["reason"][:11]) == ("unknown", True, "it was lost")


async def test_a_follow_up_that_outlived_the_restart_is_queued_again():
    async with disobedient("route") as golem, watching(golem.url) as service:
        await service.ssh("followup quill mind the gas")
        golem.followups = [{"request_id": golem.orders[0][1]["request_id"]}]
        await golem.restart()

        await until(lambda: service.view.state.stream.restarts)
        await until(lambda: service.view.conversation[0].receipt.outcome == "queued")


@DIALECTS
async def test_with_the_store_locked_a_halt_is_confirmed_guarded_and_stored_later(dialect, tmp_path):
    async with disobedient(dialect) as golem:
        async with watching(golem.url, tmp_path) as service:
            async with locked_store(tmp_path):
                halting = asyncio.create_task(service.receipt("halt quill --wait 30"))
                await until(lambda: golem.orders)
                await golem.take_halt()
                assert ((await halting)["confirmed"], service.view.trading) == (True, Trading.HALTED)
                await golem.fill()
                await until(lambda: service.view.halt.entry)
            await until(lambda: service.view.conversation[0].receipt.id)
            await until(lambda: is_lapsed(service, "r-1"))
        async with watching(golem.url, tmp_path) as service:
            assert service.view.halt.entry and service.view.trading is Trading.ACTIVE


async def test_a_reload_never_takes_back_evidence_that_is_not_stored_yet(tmp_path):
    async with disobedient() as golem, watching(golem.url, tmp_path) as service:
        await service.receipt("halt quill --wait 0")
        [listener] = service.runtime.commands._listeners.values()
        async with locked_store(tmp_path):
            await golem.take_halt()
            await until(lambda: service.view.trading is Trading.HALTED)
            loading = asyncio.create_task(listener.load())
            while not loading.done():
                assert listener.command(service.view.conversation[0].receipt.wire_id).confirmed
                await asyncio.sleep(0)


async def test_a_fault_of_our_own_in_recording_a_halt_does_not_keep_it_back(monkeypatch):
    async def broken(*_):
        raise TypeError("a bug")

    async with disobedient("typed") as golem, watching(golem.url) as service:
        monkeypatch.setattr(store, "open_command", broken)

        assert (await service.receipt("halt quill --wait 0"))["outcome"] == "accepted"
        await golem.take_halt()
        await until(lambda: service.view.trading is Trading.HALTED)


async def test_a_local_halt_goes_out_under_a_locked_store_and_the_server_guards_it(tmp_path):
    async with disobedient("typed") as golem, watching(golem.url, tmp_path) as service:
        async with locked_store(tmp_path):
            halting = asyncio.create_task(bardo(tmp_path, "halt quill --wait 30"))
            await until(lambda: golem.orders)
            await golem.take_halt()
            ran = await halting

        assert (ran.code, "did not take it" in ran.stderr) == (0, True)
        assert golem.orders[0][0] == "/x/1/actions/trading.halt"
        await golem.fill()
        await service.alert("halted-trade")


async def test_a_halt_of_a_whole_fleet_waits_for_each_though_the_store_has_no_receipt_yet(tmp_path):
    fleet = [DisobedientGolem(golem_id=f"g-{number}") for number in range(40)]

    async def route(request):
        return await fleet[int(request.path.split("/")[1])].handle(request)

    async with http_server(route) as url, watching(f"{url}/0", tmp_path) as service:
        for number in range(1, len(fleet)):
            await service.add(f"{url}/{number}", f"g{number}")
        await until(lambda: all(golem.sockets for golem in fleet))
        async with locked_store(tmp_path):
            halting = asyncio.create_task(service.ssh("halt --all --wait 60"))
            await until(
                lambda: all(golem.orders for golem in fleet) and not service.runtime.commands.in_flight
            )
            for golem in fleet:
                await golem.take_halt()
            ran = await halting

    assert (ran.code, ran.stdout.splitlines()[-1]) == (0, "40 of 40 confirmed.")
    with closing(sqlite3.connect(tmp_path / "bardo.db")) as stored:
        assert stored.execute("SELECT count(*) FROM commands WHERE confirmed").fetchone() == (len(fleet),)
