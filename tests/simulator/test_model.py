import json

import pytest

from golem.items import Broken, Unknown
from golem.wire import decode
from simulator.extension.mount import Extension
from simulator.model import orders
from simulator.model.life import born
from simulator.model.scenarios import SCENARIOS
from simulator.snapshot import snapshot

NOON = 1_800_000_000.0 - 1_800_000_000 % 86_400 + 43_200
TEN_MINUTES = 600


def life(scenario="stable", seed="1", speed=10, prepare=None):
    return born("quill", SCENARIOS[scenario], seed, speed, NOON, prepare)


def listen(golem):
    heard = []
    golem.listeners.append(heard.append)
    return heard


def of(events, tag):
    return [event for event in events if event["type"].startswith(tag)]


def live_until(golem, done):
    deadline = golem.now + 3600
    while not done():
        assert golem.now < deadline
        golem.advance(golem.now + 0.1)


def ask(golem, text, **how):
    heard = listen(golem)
    assert orders.steer(golem, text, **how).status == "accepted"
    live_until(golem, lambda: not golem.replies)
    return "".join(event["content"] for event in of(heard, "inference.token"))


def test_a_seed_gives_one_life_however_time_is_sliced():
    whole, sliced, other = life(prepare=Extension), life(prepare=Extension), life(seed="2", prepare=Extension)

    whole.advance(NOON + 120)
    for second in range(1, 121):
        sliced.advance(NOON + second)

    assert whole.fabric.ring == sliced.fabric.ring
    assert snapshot(whole) == snapshot(sliced)
    assert whole.identity.id != other.identity.id


def test_its_past_is_in_order_and_ends_now():
    events = [json.loads(frame.line) for frame in life().fabric.ring]
    stamps = [event["timestamp"] for event in events]

    assert stamps == sorted(stamps)
    assert NOON - 15 < stamps[-1] / 1000 <= NOON
    assert [event["sequence"] for event in events] == list(range(1, len(events) + 1))
    assert len(of(events, "heartbeat.tick")) > 150
    assert of(events, "dream.complete")


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_books_balance(scenario):
    opening = []
    golem = life(scenario, prepare=lambda golem: opening.append(golem.budget.balance))
    golem.advance(NOON + 300)
    portfolio, budget, performance = golem.portfolio, golem.budget, snapshot(golem)["performance"]
    realised = sum(trade.pnl or 0 for trade in golem.trades)
    unrealised = sum(position["pnl_usdc"] for position in performance["positions"])
    held = sum(position["value_usdc"] for position in performance["positions"])

    assert portfolio.cash >= 0
    assert held + portfolio.cash == pytest.approx(performance["nav_usdc"])
    assert portfolio.capital + realised + unrealised - portfolio.drawn == pytest.approx(portfolio.nav)
    assert opening[0] - sum(cost.usd for cost in budget.ledger) + portfolio.drawn == pytest.approx(
        budget.balance
    )
    last = budget.ledger[-1].at
    window = sum(cost.usd for cost in budget.ledger if cost.at >= last - budget.burn_window)
    assert budget.burn_per_hour(golem.now) == pytest.approx(window * 3600 / budget.burn_seconds(golem.now))


def test_speed_shortens_the_real_interval_that_it_reports():
    golem = life("crash")
    heard = listen(golem)
    golem.advance(NOON + 30)
    first, second, *_ = (event["timestamp"] for event in heard if event["type"] == "heartbeat.tick")

    assert snapshot(golem)["heartbeat"]["tick_interval_seconds"] == 3
    assert second - first == pytest.approx(3000, abs=20)


@pytest.mark.parametrize("seed", ["1", "2", "3"])
@pytest.mark.parametrize(
    ("scenario", "in_character"),
    [
        ("stable", lambda g: g.vitals.phase == "Stable" and g.life_hours > 24),
        ("newborn", lambda g: g.tick < 250 and g.vitals.composite > 0.9),
        ("thriving", lambda g: g.vitals.phase == "Thriving" and g.mood.pad[0] > 0),
        ("crash", lambda g: g.market.regime == "crash" and g.mood.pad[0] < 0 < g.mood.pad[1]),
        ("dreaming", lambda g: g.mode == "Dreaming"),
        ("declining", lambda g: g.vitals.phase == "Declining"),
        ("dying", lambda g: g.vitals.phase == "Terminal" and g.mode == "Waking" and g.life_hours < 0.3),
    ],
)
def test_a_scenario_keeps_its_character_for_ten_minutes(scenario, in_character, seed):
    golem = life(scenario, seed)
    for second in range(0, TEN_MINUTES + 1, 30):
        golem.advance(NOON + second)
        assert in_character(golem), second


def test_the_dying_golem_ends_when_it_said_it_would():
    golem = life("dying")
    foretold = golem.now + golem.life_hours * 3600
    heard = listen(golem)

    golem.advance(NOON + 2 * TEN_MINUTES)

    assert golem.death.at == pytest.approx(foretold, abs=15)
    phases = [event["phase"] for event in of(heard, "death.protocol_step")]
    assert phases == ["Acceptance", "Settlement", "Reflection", "Legacy"]
    assert golem.dead
    assert not golem.portfolio.positions
    assert golem.vitals.composite == 0


def test_a_trade_comes_of_a_permit_that_waited_and_a_tick_that_thought():
    golem = life()
    ticks = {tick.number: tick for tick in golem.ticks}
    traded = [trade for trade in golem.trades if trade.permit and trade.permit.tick in ticks]

    assert len(traded) > 15
    for trade in traded:
        assert trade.at - trade.permit.at == pytest.approx(13)
        assert ticks[trade.permit.tick].permit_id == trade.permit.id
        assert ticks[trade.permit.tick].call


@pytest.mark.parametrize(("used", "highest"), [(0.7, 2), (0.9, 1), (1.0, 0)])
def test_the_cost_cap_holds_the_tier_down(used, highest):
    golem = life("crash")
    golem.budget.today = dict.fromkeys(golem.budget.today, 0.0) | {"gas": used * golem.cap + 0.01}
    since = golem.tick

    golem.advance(NOON + 200)

    assert max(tick.tier for tick in golem.ticks if tick.number > since) == highest


def test_predictions_are_scored_against_its_market():
    events = [json.loads(frame.line) for frame in life().fabric.ring]
    made = {event["prediction_id"]: event for event in of(events, "prediction.created")}
    scored = [(made[event["prediction_id"]], event) for event in of(events, "prediction.resolved")]

    for prediction, result in scored:
        inside = prediction["interval_low"] <= result["actual"] <= prediction["interval_high"]
        assert result["within_interval"] == inside
    accuracy = sum(result["within_interval"] for _, result in scored) / len(scored)
    assert accuracy == pytest.approx(sum(p["confidence"] for p, _ in scored) / len(scored), abs=0.08)


def test_it_answers_from_its_own_figures():
    golem = life("declining")

    assert f"{golem.portfolio.nav:,.2f}" in ask(golem, "How are you?")
    assert f"{golem.vitals.composite:.2f} (Declining)" in ask(golem, "How long do you have?")
    assert golem.trades[-1].reason in ask(golem, "Why did you trade?")
    assert "ETH is at" in ask(golem, "Mind the gap")


def test_a_halt_cancels_what_is_pending_and_stops_trades_until_resumed():
    golem = life()
    live_until(golem, lambda: golem.pending)
    permit, heard = golem.pending[0], listen(golem)

    assert ask(golem, "Stop all trading immediately", urgent=True).startswith("Heartbeat paused")
    golem.advance(golem.now + 300)
    assert permit.state == "cancelled"
    assert not of(heard, "trading.")
    assert {event["reason"] for event in of(heard, "heartbeat.suppressed")} == {"halted by owner"}

    ask(golem, "resume trading")
    live_until(golem, lambda: of(heard, "trading."))


def test_a_permit_can_be_cancelled_until_it_commits():
    golem = life()
    live_until(golem, lambda: golem.pending)
    pending, other = golem.pending[0], listen(golem)
    done = next(permit for permit in golem.permits.values() if permit.state == "committed")

    assert "already committed" in orders.steer(golem, f"Cancel permit {done.id}", urgent=True).reason
    ask(golem, f"Cancel permit {pending.id}", urgent=True)
    golem.advance(golem.now + 30)

    assert [event["permit_id"] for event in of(other, "permit.cancelled")] == [pending.id]
    assert all(trade.permit is not pending for trade in golem.trades)


def test_a_follow_up_waits_for_the_next_decision():
    golem = life()
    live_until(golem, lambda: golem.fsm == "Idle")
    tick = golem.tick

    assert orders.follow_up(golem, "Raise your gas threshold to $3").status == "queued"
    live_until(golem, lambda: golem.setting("max_gas_usd") == 3)

    assert (golem.fsm, golem.tick) == ("Deciding", tick + 1)


def test_asleep_it_holds_every_steer_but_wake():
    golem = life("dreaming")

    held = orders.steer(golem, "Stop all trading immediately", urgent=True)
    assert f"~{round((golem.wakes_at - NOON) / 60)} minutes" in held.reason
    assert not golem.halted

    orders.steer(golem, "wake")
    golem.advance(NOON + 2)
    assert golem.mode == "Waking"


def test_told_to_dissolve_it_then_answers_only_for_its_status():
    golem = life()
    ask(golem, "Begin your dissolution: settle every position, write your testament and shut down.")

    assert orders.steer(golem, "buy ETH").code == "GOLEM_DYING"
    assert "I am dying" in ask(golem, "status")


@pytest.mark.parametrize("prepare", [None, Extension])
def test_the_decoder_knows_all_that_a_whole_life_sends(prepare):
    golem = life("dying", prepare=prepare)
    orders.steer(golem, "How are you?")
    lines = [json.dumps(snapshot(golem)), *(frame.line for frame in golem.fabric.ring)]
    golem.listeners.append(lambda event: lines.append(json.dumps(event)))
    golem.advance(NOON + 2 * TEN_MINUTES)

    items = [item for line in [*lines, json.dumps(snapshot(golem))] for item in decode(line)]

    assert len(items) > 5000
    assert [item for item in items if isinstance(item, Unknown | Broken)] == []
