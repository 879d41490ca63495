"""Feats, each a measure of its real life against a goal."""

from collections import defaultdict
from typing import NamedTuple

from simulator.lore import table
from simulator.model.golem import Golem
from simulator.model.scenarios import DAY

RARITIES = ("common", "uncommon", "rare", "epic", "legendary")
TICKS_EACH = {"ticks": 1, "days": 1440}  # for the measures that time alone advances
NEWBORN_TICKS = 10
# A measure that `measures` does not work out is a name in `golem.counts`.
CRITERIA = {
    "ticks": "Ticks lived",
    "days": "Days lived",
    "thoughts": "Calls to a model",
    "closed": "Trades closed",
    "wins": "Trades closed at a profit",
    "losses": "Trades closed at a loss",
    "streak": "Profitable trades in a row",
    "profit": "USDC of realised profit",
    "entries": "Entries in the Grimoire",
    "links": "Links between entries",
    "rules": "Rules in the Playbook",
    "validations": "Times that its knowledge held",
    "contradictions": "Times that its knowledge failed",
    "domains": "Domains known",
    "peers": "Siblings in the Clade",
    "received": "Entries received from siblings",
    "shared": "Entries sent to siblings",
    "sales": "Sales in the Bazaar",
    "purchases": "Purchases in the Bazaar",
    "positions": "Positions held at once",
    "quiet": "Recent ticks without a trade",
    "shifts": "Changes of regime seen",
    "retired": "Rules retired",
    "dream": "Dreams begun",
    "idea": "Counterfactuals imagined",
    "crystals": "Insights kept from dreams",
    "lucid": "Incubated dreams",
    "stains": "Bloodstains read",
    "decline": "Percent of vitality lost",
    "testament": "Passages of its testament",
    "generation": "Generations before it",
    "inherited": "Entries inherited",
    "heirs": "Successors",
    "drunk": "Fragments drunk from the Lethe",
    "notes": "Notes from its owner",
    "flags": "Entries flagged in the fog",
    "judged": "Lethe fragments judged",
}


class Achievement(NamedTuple):
    id: str
    name: str
    category: str
    rank: int
    measure: str
    goal: int
    reward: str

    @property
    def rarity(self) -> str:
        return RARITIES[self.rank]

    @property
    def description(self) -> str:
        return f"{CRITERIA[self.measure]}: {self.goal:,}."


def _achievement(number: int, row: dict[str, str]) -> Achievement:
    goal, measure = int(row["target"]), row["measure"]
    easier = sum(
        other["measure"] == measure and int(other["target"]) < goal for other in table("achievements")
    )
    rank = 4 if row["category"] == "legendary" else min(3, easier + (row["category"] == "hidden"))
    return Achievement(f"feat-{number}", row["name"], row["category"], rank, measure, goal, row["reward"])


ACHIEVEMENTS = [_achievement(number, row) for number, row in enumerate(table("achievements"), 1)]


def measures(golem: Golem) -> dict[str, float]:
    entries = golem.grimoire.entries.values()
    results = [trade.pnl > 0 for trade in reversed(golem.trades) if trade.pnl is not None]
    worked_out = {
        "ticks": golem.tick,
        "days": (golem.now - golem.identity.born_at) / DAY,
        "thoughts": len(golem.calls),
        "losses": golem.counts["closed"] - golem.counts["wins"],
        "streak": [*results, False].index(False),
        "profit": golem.portfolio.realised,
        "entries": len(entries),
        "links": sum(len(entry.links) for entry in entries),
        "rules": sum(entry.kind == "heuristic" for entry in entries),
        "validations": sum(entry.validations for entry in entries),
        "contradictions": sum(entry.contradictions for entry in entries),
        "domains": len({entry.domain for entry in entries}),
        "peers": len(golem.peers),
        "received": sum(peer.sent for peer in golem.peers),
        "shared": sum(peer.received for peer in golem.peers),
        "positions": len(golem.portfolio.positions),
        "quiet": golem.tick - golem.trades[-1].tick if golem.trades else 0,
        "shifts": max(0, len(golem.regime_changes) - 1),
        "crystals": sum(entry.source == "dream" for entry in entries),
        "decline": 100 * (1 - golem.vitals.composite),
        "testament": len(golem.death.testament) if golem.death else 0,
        "generation": golem.identity.generation,
        "inherited": sum(entry.source == "inherited" for entry in entries),
        "heirs": int(golem.successor_id is not None),
    }
    return defaultdict(float, {**golem.counts, **worked_out})


def unlock_earned(golem: Golem) -> None:
    """One at a time, so that each gets its moment."""
    reached, born = measures(golem), golem.identity.born_at
    earned = [f for f in ACHIEVEMENTS if f.id not in golem.achievements and reached[f.measure] >= f.goal]
    if not golem.achievements and golem.tick > NEWBORN_TICKS:
        # These were earned before its recorded past.
        golem.achievements = {f.id: born + (golem.now - born) * f.goal / reached[f.measure] for f in earned}
        return
    for feat in earned[:1]:
        golem.achievements[feat.id] = golem.now
        golem.emit(
            "engagement.achievement_unlocked", achievement_id=feat.id, name=feat.name,
            category=feat.category.capitalize(), rarity=feat.rarity, description=feat.description,
        )  # fmt: skip
