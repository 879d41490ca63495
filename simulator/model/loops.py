"""The loops that judge its Oracle, and the four events that tell of them."""

from __future__ import annotations

from collections import Counter, deque
from dataclasses import dataclass, field
from random import Random
from statistics import fmean
from typing import TYPE_CHECKING

from simulator.model.records import Entry, Tick

if TYPE_CHECKING:
    from simulator.model.golem import Golem
    from simulator.model.predictions import Domain

VISIBLE_SHARE = 0.02
TREND_TICKS = 6  # over which the slope of its coherence is taken
CITATION_TICKS = 3  # a heuristic answers for the profit of this many ticks after it was cited
AUDIT_EVERY_TICKS = 20
LEAST_CITATIONS = 3
MISS_STREAK = 3
# Name, speed tier, and how many ticks lie between its runs.
LOOPS = {
    1: ("Residual correction", "reflex", 1),
    2: ("Interval calibration", "reflex", 20),
    3: ("Attention foraging", "reflex", 24),
    4: ("Prediction accuracy", "tick", 6),
    5: ("Action gating", "tick", 30),
    6: ("Context attribution", "tick", 50),
    7: ("Cost-effectiveness", "tick", 16),
    8: ("Replay scoring", "dream", 240),
    9: ("Creative prediction", "dream", 240),
    10: ("Reasoning alignment", "dream", 240),
    11: ("Shadow strategy", "review", 90),
    12: ("Retrospective", "review", 120),
    13: ("Heuristic audit", "review", AUDIT_EVERY_TICKS),
    14: ("Meta-learning", "generation", 200),
}


@dataclass(slots=True)
class Loop:
    active: bool = False
    result: str = ""
    category: str = ""
    runs: deque[tuple[float, bool]] = field(
        default_factory=lambda: deque(maxlen=4000)
    )  # when, and whether well
    companions: Counter[str] = field(default_factory=Counter)  # the entries in use as it ran


@dataclass(slots=True)
class Audit:
    citations: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=120))  # when, profit
    verdict: str = "InsufficientData"
    survived: int = 0

    @property
    def win_rate(self) -> float | None:
        return fmean(pnl > 0 for _, pnl in self.citations) if self.citations else None

    def judged(self) -> str:
        if len(self.citations) < LEAST_CITATIONS:
            return "InsufficientData"
        profitable, winning = sum(pnl for _, pnl in self.citations) > 0, (self.win_rate or 0) >= 0.5
        return "Keep" if profitable and winning else "Investigate" if profitable or winning else "Demote"


class Loops:
    def __init__(self, golem: Golem) -> None:
        self._golem = golem
        self._rng = Random(f"{golem.seed}/loops")
        self._scores: deque[tuple[float, float]] = deque(maxlen=TREND_TICKS)  # when, coherence
        self._ticks: deque[tuple[Tick, float]] = deque(maxlen=CITATION_TICKS + 1)  # each with its worth
        self._dreams = 0
        self.loops = {number: Loop() for number in LOOPS}
        self.audits: dict[str, Audit] = {}

    def corrected(self, domain: Domain, shift: float, widening: float, hit: bool) -> None:
        visible = self._rng.random() < VISIBLE_SHARE
        self._golem.emit(
            "oracle.correction", category=domain.name, bias_shift=shift, interval_adjustment=abs(widening),
            visible=visible,
        )  # fmt: skip
        result = f"corrected {shift:+.3%} {domain.name} bias"
        self._note(1, result, hit, domain.name)
        if visible or abs(shift) > 0.05 * domain.spread:
            self._tell(1, active=True, result=result)
        if domain.misses_in_a_row == MISS_STREAK:
            self._run(4, f"{domain.name}: {MISS_STREAK} misses in a row", False, domain.name)

    def rest(self) -> None:
        for number, loop in self.loops.items():
            if loop.active:
                self._tell(number, active=False)

    def observe(self, tick: Tick) -> None:
        golem = self._golem
        self._report_coherence()
        self._ticks.append((tick, golem.portfolio.nav + golem.portfolio.drawn))
        if len(self._ticks) > CITATION_TICKS:
            cited, worth = self._ticks[0]
            for entry_id in cited.entry_ids:
                if (entry := golem.grimoire.entries.get(entry_id)) and entry.kind == "heuristic":
                    audit = self.audit_of(entry)
                    audit.citations.append((cited.at, self._ticks[-1][1] - worth))
                    if (verdict := audit.judged()) not in (audit.verdict, "InsufficientData"):
                        self.announce(entry, verdict)
        for number, (_, tier, every) in LOOPS.items():
            due = golem.counts["dream"] > self._dreams if tier == "dream" else tick.number % every == 0
            if number > 1 and due:
                self._run(number, *self._finding(number))
        self._dreams = golem.counts["dream"]

    def audit_of(self, entry: Entry) -> Audit:
        return self.audits.setdefault(entry.id, Audit())

    def announce(self, entry: Entry, verdict: str) -> None:
        self.audit_of(entry).verdict = verdict
        direction = "Up" if verdict == "Keep" else "Down"
        self._golem.emit(
            "oracle.promotion", heuristic_id=entry.id, direction=direction, new_recommendation=verdict
        )

    def _report_coherence(self) -> None:
        golem = self._golem
        momentum = golem.signals.get("compounding_momentum", 0.0)
        score = 0.5 * golem.oracle.accuracy + 0.3 * max(0.0, 1 - 10 * golem.oracle.ece) + 0.2 * momentum
        self._scores.append((golem.now, score))
        then, before = self._scores[0]
        minutes = (golem.now - then) * golem.speed / 60
        golem.emit("oracle.coherence", score=score, delta=(score - before) / minutes if minutes else 0.0)

    def _audit(self) -> int:
        """Returns how many heuristics it would keep."""
        self.audits = {rule.id: self.audit_of(rule) for rule in self._golem.grimoire.live("heuristic")}
        for audit in self.audits.values():
            audit.survived += audit.verdict != "Demote"
        return sum(audit.verdict == "Keep" for audit in self.audits.values())

    def _finding(self, number: int) -> tuple[str, bool, str]:
        """What the loop finds, whether that is good news, and the category that it concerns."""
        golem, oracle = self._golem, self._golem.oracle
        weakest = min(oracle.domains, key=lambda domain: domain.margin)
        insights = golem.dreams[-1].insights if golem.dreams else []
        spent = sum(tick.cost for tick, _ in self._ticks)
        gained = self._ticks[-1][1] - self._ticks[0][1]
        closed = sum(not domain.trusted for domain in oracle.domains)
        if number == 13:
            kept = self._audit()
            return f"{kept} of {len(self.audits)} heuristics earn their place", kept > 0, ""
        result, good = {
            2: (f"calibration error {oracle.ece:.3f}", oracle.ece < 0.1),
            3: (f"worst surprise this tick {oracle.surprise:.2f}", oracle.surprise < 0.6),
            4: (
                f"{oracle.recent_accuracy:.0%} of late; {weakest.name} is weakest",
                oracle.recent_accuracy > 0.7,
            ),
            5: (f"{closed} of {len(oracle.domains)} gates closed", closed < len(oracle.domains) / 2),
            6: (f"{len(self.loops[1].companions)} entries bear on its corrections", True),
            7: (f"${spent:.3f} of thought for {gained:+.2f} USDC", gained > spent),
            8: (
                f"{len(golem.dreams[-1].replayed) if golem.dreams else 0} trades replayed",
                bool(golem.dreams),
            ),
            9: (f"creative: {len(insights)} dreamt predictions held up", bool(insights)),
            10: (f"reasons and outcomes {'agree' if gained > 0 else 'differ'} of late", gained > 0),
            11: (f"the live strategy moved {gained:+.2f} USDC", gained >= 0),
            12: (f"realised {golem.portfolio.realised:+.2f} USDC so far", golem.portfolio.realised > 0),
            14: (
                f"accuracy {oracle.accuracy:.0%} in generation {golem.identity.generation}",
                oracle.accuracy > 0.7,
            ),
        }[number]
        return result, good, weakest.name if number in (2, 4, 5) else ""

    def _note(self, number: int, result: str, good: bool, category: str) -> None:
        loop = self.loops[number]
        loop.result, loop.category = result, category
        loop.runs.append((self._golem.now, good))
        loop.companions.update(self._ticks[-1][0].entry_ids if self._ticks else ())

    def _run(self, number: int, result: str, good: bool, category: str) -> None:
        self._note(number, result, good, category)
        # The fast loops keep running for as long as it is awake.
        self._tell(number, active=number in (4, 7), result=result)

    def _tell(self, number: int, *, active: bool, result: str | None = None) -> None:
        self.loops[number].active = active
        self._golem.emit("oracle.loop_state", loop_id=number, active=active, last_result=result)
