"""Looking back: what its gate spared it, how each position went, and which heuristics pay."""

from collections import deque
from statistics import fmean

from simulator.extension.part import history, ms
from simulator.model.golem import Golem
from simulator.model.portfolio import Position
from simulator.model.predictions import calibration_error
from simulator.model.records import Entry, Json, Tick, Trade
from simulator.model.scenarios import DAY

PAPER_STAKE = 0.02  # of NAV, for an action that the gate held back
PAPER_TICKS = 3
KEPT_RETROSPECTIVES = 24
SETTLED_BIAS = 0.25  # of the spread
WEEK = 7 * DAY


def dream_yield(golem: Golem) -> float | None:
    """The share of its counterfactuals that became insights."""
    dreamt = [one for dream in golem.dreams for one in dream.counterfactuals]
    return fmean(one.entry_id is not None for one in dreamt) if dreamt else None


class Reviews:
    def __init__(self, golem: Golem) -> None:
        self._golem = golem
        self._held: dict[str, tuple[Position, deque[tuple[float, float]]]] = {}  # each with its profits
        self._paper: deque[tuple[int, float, float]] = deque()  # tick, price, signed stake
        self._blocked: deque[tuple[float, float]] = deque(maxlen=2000)  # when, what it would have made
        self._retrospectives: deque[Json] = deque(maxlen=KEPT_RETROSPECTIVES)

    def observe(self, tick: Tick) -> None:
        golem = self._golem
        positions = golem.portfolio.positions
        for position in positions.values():
            _, path = self._held.setdefault(position.id, (position, deque(maxlen=KEPT_RETROSPECTIVES * 40)))
            path.append((tick.at, position.pnl))
        for position_id in [key for key in self._held if key not in positions]:
            trades = [trade for trade in golem.trades if trade.position_id == position_id]
            position, path = self._held.pop(position_id)
            if trades and trades[-1].pnl is not None:
                self._retrospectives.appendleft(_retrospective(golem, position, list(path), trades))
        while self._paper and self._paper[0][0] + PAPER_TICKS <= tick.number:
            _, price, stake = self._paper.popleft()
            self._blocked.append((tick.at, stake * (tick.price / price - 1) - 2 * golem.market.gas))
        if golem.market.macd_crossed and not all(domain.trusted for domain in golem.oracle.domains):
            side = 1 if golem.market.macd > 0 else -1
            self._paper.append((tick.number, tick.price, side * PAPER_STAKE * tick.nav))

    def body(self) -> Json:
        golem = self._golem
        audits = [_audit(golem, rule) for rule in golem.grimoire.live("heuristic")]
        return {
            "daily": self._daily(),
            "weekly": self._weekly(),
            "retrospectives": [
                one for one in self._retrospectives if one["exited_at"] > ms(golem.now - WEEK)
            ],
            "audits": sorted(audits, key=lambda audit: -audit["citation_count"]),
        }

    def _daily(self) -> Json | None:
        golem = self._golem
        outcomes = [outcome for domain in golem.oracle.domains for outcome in domain.outcomes]
        if not outcomes:
            return None
        blocked = [pnl for at, pnl in self._blocked if at > golem.now - DAY]
        best = min((d for d in golem.oracle.domains if d.resolved), key=lambda d: abs(d.bias) / d.spread)
        regime = golem.market.regime.replace("_", " ")
        return {
            "at": ms(golem.now),
            "predictions": len(outcomes),
            "accuracy": fmean(hit for _, hit in outcomes),
            "ece": calibration_error(outcomes),
            "blocked": len(blocked),
            "blocked_profitable": sum(pnl > 0 for pnl in blocked),
            "saved_usd": -sum(blocked),
            "notable": f"The corrector has settled best on {best.name} in this {regime} market: "
            f"its bias is {best.bias * 1e4:+.1f} bps after {best.resolved} samples.",
        }

    def _weekly(self) -> Json:
        golem, oracle = self._golem, self._golem.oracle
        return {
            "week": int((golem.now - golem.identity.born_at) // WEEK) + 1,
            "accuracy": oracle.accuracy if oracle.resolved else None,
            "accuracy_change": oracle.recent_accuracy - oracle.accuracy if oracle.resolved else None,
            "dream_yield": dream_yield(golem),
            "converged": sum(
                d.resolved >= 30 and abs(d.bias) < SETTLED_BIAS * d.spread for d in oracle.domains
            ),
        }


def _retrospective(
    golem: Golem, position: Position, held: list[tuple[float, float]], trades: list[Trade]
) -> Json:
    last = trades[-1]
    closing = last.pnl or 0.0
    path = [(position.at, 0.0), *held, (last.at, closing)]
    best_at, best = max(path, key=lambda point: point[1])
    realised, gas = sum(trade.pnl or 0 for trade in trades), -sum(trade.gas for trade in trades)
    fees = position.earned + sum(t.pnl or 0 for t in trades if t.action in ("claim", "rebalance"))
    ratio = position.price / position.entry_price
    lost = position.cost * (ratio**0.5 - (1 + ratio) / 2) if position.kind == "lp" else 0.0
    entry = next(
        (tick for tick in golem.ticks if trades[0].permit and tick.permit_id == trades[0].permit.id), None
    )
    reasoning = [f"I entered because {position.reason}."]
    if entry is not None:
        known = (golem.grimoire.entries.get(key) for key in entry.entry_ids)
        reasoning += [f"Tick {entry.number} was T{entry.tier}: {entry.rationale}."]
        reasoning += [f"I recalled “{one.title}”: {one.text}" for one in known if one]
    aligned = entry is None or entry.votes is None or all(entry.votes)
    regret = best - closing
    lesson = (
        "No moment to leave was better. I would do the same again."
        if regret < 0.01
        else "It was never in profit. I would wait for a second signal before entering."
        if best <= 0
        else f"At its best it was {best:+.2f} USDC. I would take profit sooner in such a market."
    )
    return {
        "id": position.id,
        "title": f"{position.asset} on {position.protocol}",
        "entered_at": ms(position.at),
        "exited_at": ms(last.at),
        "action": {"pnl": realised - fees - lost, "fees": fees, "impermanent_loss": lost, "gas": gas},
        "inaction": {},
        "trajectory": history(path),
        "best_exit_at": ms(best_at),
        "regret_usd": regret,
        "alignment": f"{'' if aligned else 'mis'}aligned_{'' if realised + gas > 0 else 'in'}correct",
        "reasoning": "\n".join(reasoning),
        "hindsight": f"I left because {last.reason}. {lesson}",
        "trade_id": last.id,
    }


def _audit(golem: Golem, rule: Entry) -> Json:
    audit = golem.loops.audit_of(rule)
    results = [pnl for _, pnl in audit.citations]
    wins, losses = [pnl for pnl in results if pnl > 0], [pnl for pnl in results if pnl <= 0]
    rationale = (
        f"Of {len(results)} citations, {len(wins)} were followed by gains of {sum(wins):.2f} USDC "
        f"and {len(losses)} by losses of {abs(sum(losses)):.2f}."
    )
    lived = max(golem.now - audit.citations[0][0], DAY) if results else DAY
    return {
        "id": rule.id,
        "text": rule.text,
        "recommendation": "insufficient_data"
        if audit.verdict == "InsufficientData"
        else audit.verdict.lower(),
        "created_at": ms(rule.at),
        "audits_survived": audit.survived,
        "citation_count": len(results),
        "win_rate": audit.win_rate,
        "average_pnl_usd": fmean(results) if results else None,
        "citations": history(audit.citations),
        "rationale": rationale if results else "It has not been cited since the audits began.",
        "weekly_savings_usd": -sum(results) * WEEK / lived
        if audit.verdict == "Demote" and sum(results) < 0
        else None,
        "boost": 1 + (audit.win_rate or 0) / 2 if audit.verdict == "Keep" else None,
    }
