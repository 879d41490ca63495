"""Feats, each a measure of its real life against a goal."""

from collections.abc import Callable
from typing import NamedTuple

from simulator.model.golem import Golem


class Achievement(NamedTuple):
    id: str
    name: str
    category: str
    rarity: str
    description: str
    goal: float
    measure: Callable[[Golem], float]


# fmt: off
ACHIEVEMENTS = [
    Achievement("first-breath", "First Breath", "Lifecycle", "common", "Live ten ticks.", 10, lambda g: g.tick),
    Achievement("long-road", "The Long Road", "Lifecycle", "rare", "Live 50,000 ticks.", 50_000, lambda g: g.tick),
    Achievement("first-coin", "First Coin", "Trading", "common", "Close a trade at a profit.", 1,
                lambda g: g.counts["wins"]),
    Achievement("steady-hand", "Steady Hand", "Trading", "uncommon", "Close 25 trades at a profit.", 25,
                lambda g: g.counts["wins"]),
    Achievement("marginalia", "Marginalia", "Knowledge", "uncommon", "Hold 70 Grimoire entries.", 70,
                lambda g: len(g.grimoire.entries)),
    Achievement("first-dream", "First Dream", "Creative", "common", "Finish a dream.", 1, lambda g: len(g.dreams)),
    Achievement("good-sibling", "Good Sibling", "Social", "common", "Sync with the clade 15 times.", 15,
                lambda g: g.counts["syncs"]),
    Achievement("seer", "Seer", "Strategic", "rare", "Score 700 predictions.", 700, lambda g: g.oracle.resolved),
    Achievement("memento-mori", "Memento Mori", "Mortality", "rare", "Keep ticking in the Terminal phase.", 20,
                lambda g: g.vitals.phase_ticks["Terminal"]),
    Achievement("old-blood", "Old Blood", "Generational", "epic", "Be of the fourth generation.", 4,
                lambda g: g.identity.generation),
]
# fmt: on


def unlock_earned(golem: Golem) -> None:
    for feat in ACHIEVEMENTS:
        if feat.id not in golem.achievements and feat.measure(golem) >= feat.goal:
            golem.achievements[feat.id] = golem.now
            golem.emit(
                "engagement.achievement_unlocked", achievement_id=feat.id, name=feat.name, category=feat.category,
                rarity=feat.rarity, description=feat.description,
            )  # fmt: skip
            return
