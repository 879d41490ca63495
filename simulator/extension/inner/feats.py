"""Every achievement with its progress, and what they have added to the Spectre."""

from simulator import bodies
from simulator.extension.part import ms, ticks_ago
from simulator.model.achievements import ACHIEVEMENTS, TICKS_EACH, Achievement, measures
from simulator.model.golem import Golem
from simulator.model.records import Json

BEGUN_FROM = 0.1  # of the goal
FORMS = ((1000, "hatchling"), (20_000, "fledgling"), (60_000, "mature"), (float("inf"), "elder"))


def _achievement(golem: Golem, feat: Achievement, reached: float) -> Json:
    unlocked_at = golem.achievements.get(feat.id)
    if unlocked_at is None and feat.category == "hidden":
        return {"id": feat.id, "category": feat.category, "state": "hidden"}
    ticks_left = (feat.goal - reached) * TICKS_EACH.get(feat.measure, 0)
    return {
        "id": feat.id,
        "name": feat.name,
        "category": feat.category,
        "state": "unlocked"
        if unlocked_at
        else "in_progress"
        if reached >= BEGUN_FROM * feat.goal
        else "locked",
        "description": feat.description,
        "rarity": feat.rarity,
        "progress": feat.goal if unlocked_at else round(min(max(reached, 0), feat.goal), 2),
        "target": feat.goal,
        "unlocked_at": ms(unlocked_at),
        "expected_at": ms(ticks_ago(golem, -ticks_left)) if ticks_left > 0 else None,
        "reward": feat.reward,
    }


def achievements(golem: Golem) -> list[Json]:
    reached = measures(golem)
    return [_achievement(golem, feat, reached[feat.measure]) for feat in ACHIEVEMENTS]


def creature(golem: Golem) -> Json:
    return bodies.creature(golem) | {
        "form": next(form for below, form in FORMS if golem.tick < below),
        "archetype": golem.identity.strategy,
        "seed": golem.identity.id,
        "generation": golem.identity.generation,
        "mutations": [f"a mark from {ancestor.name}" for ancestor in golem.ancestors[-3:]],
        "adornments": sorted(
            {feat.reward for feat in ACHIEVEMENTS if feat.rank > 1 and feat.id in golem.achievements}
        ),
    }
