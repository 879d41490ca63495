"""What happens now and then at the end of a tick: siblings, scents, feats and inner signals."""

from simulator.model import achievements, learning
from simulator.model.golem import Golem
from simulator.model.identity import hex_id
from simulator.model.mood import clamp

SYNC_TICKS = 16
SYNC_USD = 0.001
SIGNAL_STEP = 0.03  # a smaller change in a cortical signal is not worth an event
MOMENTUM_PEAK = 0.8


def mingle(golem: Golem) -> None:
    golem.alerts *= 0.5
    golem.report = 1.0 if golem.tick % 90 == 45 else 0.0
    if golem.tick % SYNC_TICKS == 3:
        _sync(golem)
    if golem.rng.random() < 0.12:
        _scent(golem)
    if golem.tick % 1000 == 0:
        golem.emit(
            "engagement.milestone", metric="ticks", value=golem.tick, previous_milestone=golem.tick - 1000
        )
    if golem.tick % 3 == 1:
        achievements.unlock_earned(golem)
    _signal(golem)


def _sync(golem: Golem) -> None:
    rng = golem.rng
    for peer in golem.peers:
        peer.vitality = clamp(peer.vitality + rng.gauss(0, 0.01), 0.12, 0.98)
        peer.status = "offline" if rng.random() < 0.1 else "online"
    online = [peer for peer in golem.peers if peer.status == "online"]
    if not online:
        return
    for peer in online:
        peer.seen_at = golem.now
    sent = rng.randint(0, 3)
    received = int(learning.learn_lore(golem, "clade") is not None)
    rng.choice(online).sent += received
    rng.choice(online).received += sent
    golem.counts["syncs"] += 1
    golem.charge("styx", SYNC_USD)
    golem.emit(
        "coordination.clade_sync", entries_sent=sent, entries_received=received, siblings_online=len(online)
    )


def _scent(golem: Golem) -> None:
    rng, conditions = golem.rng, golem.market.conditions
    threat = conditions.drift < 0 or golem.market.toxicity > 0.55
    scent = {
        "layer": "threat" if threat else "opportunity",
        "signal_class": rng.choice(
            ("sell_pressure", "thin_liquidity") if threat else ("momentum", "rich_yield")
        ),
        "strength": round(clamp(conditions.quintile / 6 + rng.uniform(0, 0.25)), 3),
    }
    if rng.random() < 0.35:
        golem.emit("coordination.pheromone_deposited", **scent, domain="price")
    else:
        golem.emit(
            "coordination.pheromone_sensed",
            **scent,
            confirmations=rng.randint(1, 9),
            source_hash=hex_id(rng, 12),
        )
    if threat and conditions.quintile >= 4 and rng.random() < 0.4:
        golem.alerts = 1.6
        golem.counts["alerts"] += 1
        golem.emit(
            "clade.alert", source_golem_id=rng.choice(golem.peers).id, alert_kind=scent["signal_class"]
        )


def _signal(golem: Golem) -> None:
    oracle, portfolio = golem.oracle, golem.portfolio
    universe = 40 + 2 * len(golem.peers)
    momentum = clamp(0.45 + 6 * (portfolio.nav / portfolio.capital - 1) + golem.scenario.monthly_return * 1.5)
    signals = {
        "aggregate_accuracy": oracle.accuracy,
        "accuracy_trend": round(clamp((oracle.recent_accuracy - oracle.accuracy) * 4, -1, 1), 1),
        "surprise_rate": round(oracle.surprise**2, 1),
        "active_count": len(portfolio.positions) + 2 * golem.market.conditions.quintile,
        "universe_size": universe,
        "pending_predictions": len(oracle.open),
        "compounding_momentum": momentum,
    }
    if not oracle.resolved:
        del signals["aggregate_accuracy"]  # so far it is only a prior
    for name, value in signals.items():
        old = golem.signals.get(name)
        # All are repeated now and then, for a client that has only just come.
        if old is None or abs(value - old) >= SIGNAL_STEP or golem.tick % 20 == 0:
            golem.signals[name] = value
            golem.emit(
                "cortical.signal_updated", signal_name=name, old_value=float(old or 0),
                new_value=float(value), source="oracle",
            )  # fmt: skip
            if name == "compounding_momentum" and old is not None and old < MOMENTUM_PEAK <= value:
                golem.emit(
                    "cortical.threshold_crossed", signal_name=name, threshold=MOMENTUM_PEAK, direction="up",
                    value=value,
                )  # fmt: skip
