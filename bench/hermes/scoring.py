"""Whether a response is right. The truth is read from the simulator's own model, never from our state.

least|most FIGURE       the headline names that real Golem, with its figure
total FIGURE            the headline gives the sum of the real Golems
figure FIGURE NAME...   just these Golems, each with its figure and an age
which SET               just these Golems
why NAME [SIDE]         the reason that it gave for its latest such trade
shows QUERY [NAME]      that query ran, on that Golem or on all
order KIND WHOM [TEXT]  a proposal of just these orders
cannot                  a refusal, with no figure and no proposal
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

from bench.hermes.world import HALTED, SIMULATED
from golem.hermes.messages import Response
from golem.view import GolemKey
from simulator.model.golem import Golem
from simulator.snapshot import snapshot

FIGURES = {
    "runway": ("economic", "projected_ttl_hours"),
    "balance": ("economic", "balance_usdc"),
    "burn": ("economic", "burn_rate_per_hour"),
    "cost": ("heartbeat", "daily_cost_usdc"),
    "vitality": ("vitality", "composite"),
    "nav": ("performance", "nav_usdc"),
    "pnl": ("performance", "pnl_24h"),
    "pnl_7d": ("performance", "pnl_7d"),
    "drawdown": ("performance", "max_drawdown_30d"),
    "win_rate": ("performance", "win_rate_30d"),
    "trade_count": ("performance", "trade_count_24h"),
}


def _near(given: float | None, true: float) -> bool:
    return given is not None and math.isclose(given, true, rel_tol=0.005, abs_tol=1e-4)


class Truth:
    def __init__(self, golems: Mapping[str, Golem], keys: Mapping[str, GolemKey]) -> None:
        self._golems = golems
        self._names = {key: name for name, key in keys.items()}
        self._snapshots: dict[str, Any] = {name: snapshot(golem) for name, golem in golems.items()}

    def figure(self, figure: str, name: str) -> float:
        part, field = FIGURES[figure]
        return float(self._snapshots[name][part][field])

    def members(self, word: str) -> set[str]:
        tests: dict[str, Callable[[str], bool]] = {
            "all": lambda _: True,
            "losing": lambda name: self.figure("pnl", name) < 0,
            "dreaming": lambda name: self._golems[name].mode == "Dreaming",
            "halted": lambda name: name == HALTED,
            "dying": lambda name: self.figure("vitality", name) <= 0.1,
            "frail": lambda name: self.figure("vitality", name) < 0.3,
            "short": lambda name: self.figure("runway", name) < 24,
            "silent": lambda _: False,
        }
        return set(filter(tests[word], self._golems)) if word in tests else {word}

    def is_right(self, label: str, response: Response) -> bool:
        kind, *words = label.split()
        if kind == "cannot" or response.intent is None:
            return kind == "cannot" and response.intent is None
        if kind == "order" or response.proposal:
            return kind == "order" and self._proposes(words, response)
        topic = response.intent.topic
        subjects = {self._names[key] for key in response.subjects}
        match kind, words:
            case "which", [group]:
                return topic == "which" and subjects == self.members(group)
            case "why", [name, *side]:
                reasons = [one.reason for one in self._golems[name].trades if side in ([], [one.action])]
                return topic == "why" and any(reasons[-1] in quote.text for quote in response.quotes[:1])
            case "shows", [query, *names]:
                return topic == query and [self._names[key] for key in response.intent.golems] == names
            case _, [figure, *names]:
                return figure.startswith(topic) and self._gives(kind, figure, names, response)
        raise ValueError(f"no such label: {label}")

    def _gives(self, kind: str, figure: str, names: list[str], response: Response) -> bool:
        rows = {row.golem: row for finding in response.findings for row in finding.rows}
        if not all(_near(row.value, self.figure(figure, name)) and row.at for name, row in rows.items()):
            return False
        if kind == "figure":
            return set(rows) == set(names)
        real = {name: self.figure(figure, name) for name in self._golems if name != SIMULATED}
        finding = next((one for one in response.findings if not one.simulated), None)
        if finding is None:
            return False
        if kind == "total":
            return _near(finding.value, sum(real.values()))
        end = min(real.values()) if kind == "least" else max(real.values())
        named = {self._names[key] for key in finding.subjects}
        return named == {name for name, value in real.items() if value == end} and _near(finding.value, end)

    def _proposes(self, words: list[str], response: Response) -> bool:
        kind, *whom = words
        text = ""
        if kind == "steer":
            whom, text = whom[:1], " ".join(whom[1:])
        wanted = {name for word in whom if word[0] != "-" for name in self.members(word)}
        wanted -= {word[1:] for word in whom if word[0] == "-"}
        steps = response.proposal.steps if response.proposal else ()
        alike = all(step.order.kind == kind and getattr(step.order, "text", "") == text for step in steps)
        return bool(steps) and alike and {step.name for step in steps} == wanted
