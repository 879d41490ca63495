"""The documented routes other than the snapshot. Only `/sessions` has a documented body."""

from collections.abc import Callable

from simulator.model.achievements import ACHIEVEMENTS
from simulator.model.dying import NARRATIVES
from simulator.model.golem import Golem
from simulator.model.mood import pad_json
from simulator.model.records import Ancestor, Json


def sessions(golem: Golem) -> list[Json]:
    return [
        {
            "id": f"session-{golem.identity.id}",
            "created_at": int(golem.identity.born_at * 1000),
            "last_active_at": int(golem.ticks[-1].at * 1000),
            "message_count": golem.counts["messages"],
            "tool_call_count": golem.counts["tool_calls"],
            "inference_tokens": golem.counts["tokens"],
            "cost_usdc": golem.budget.spent["inference"],
            "status": "Completed" if golem.dead else "Suspended" if golem.dream else "Active",
        }
    ]


def creature(golem: Golem) -> Json:
    return {
        "golem_id": golem.identity.id,
        "phase": golem.vitals.phase,
        "mode": golem.mode,
        "emotion": golem.mood.emotion,
        "pad": pad_json(golem.mood.pad),
    }


def achievements(golem: Golem) -> list[Json]:
    return [
        {
            "id": feat.id,
            "state": "unlocked",
            "name": feat.name,
            "category": feat.category,
            "rarity": feat.rarity,
            "description": feat.description,
            "unlocked_at": int(golem.achievements[feat.id] * 1000),
        }
        for feat in ACHIEVEMENTS
        if feat.id in golem.achievements
    ]


def _recap(ancestor: Ancestor, parent: Ancestor | None) -> Json:
    return {
        "golem_id": ancestor.id,
        "generation": ancestor.generation,
        "parent_id": parent.id if parent else None,
        "cause": ancestor.cause,
        "cause_narrative": NARRATIVES[ancestor.cause],
        "ticks_lived": ancestor.ticks_lived,
        "total_trades": ancestor.trades,
        "profitable_trades": ancestor.wins,
        "total_pnl": ancestor.pnl,
        "max_drawdown": ancestor.max_drawdown,
        "dream_cycles": ancestor.dreams,
        **{f"avg_{axis}": value for axis, value in pad_json(ancestor.pad).items()},
        "dominant_emotion": ancestor.emotion,
        "genome_entries": ancestor.entries_left,
        "successor_id": ancestor.successor_id,
        "death_testament_excerpt": ancestor.last_words,
    }


def graveyard(golem: Golem) -> list[Json]:
    return list(map(_recap, golem.ancestors, [None, *golem.ancestors]))


def lineage(golem: Golem) -> list[Json]:
    identity = golem.identity
    parent = golem.ancestors[-1].id if golem.ancestors else None
    itself = {"golem_id": identity.id, "generation": identity.generation, "parent_id": parent}
    return [*graveyard(golem), {**itself, "ticks_lived": golem.tick, "successor_id": golem.successor_id}]


BODIES: dict[str, Callable[[Golem], object]] = {
    body.__name__: body for body in (sessions, creature, achievements, lineage, graveyard)
}
