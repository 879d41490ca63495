"""Bardo's own terms, and the screen on which each is at home."""

from typing import Final, NamedTuple


class Term(NamedTuple):
    meaning: str
    screen: str


# fmt: off
TERMS: Final = {
    "golem": Term("A Golem is an autonomous trading agent. It holds its own money, pays to think, and dies.",
                  "hearth.overview"),
    "vitality": Term("Vitality is how much life a Golem has left, from three clocks: its credit, how well it "
                     "still predicts, and its age.", "fate.mortality"),
    "phase": Term("The phase follows vitality: Thriving, Stable, Conservation, Declining, then Terminal.",
                  "fate.mortality"),
    "runway": Term("Runway is how long a Golem's credit lasts at its present burn rate.", "soma.budget"),
    "credit": Term("Credit is what a Golem pays for thinking, gas and data with. Without it, it dies.",
                   "soma.budget"),
    "burn rate": Term("The burn rate is the credit that a Golem spends in an hour.", "soma.budget"),
    "nav": Term("NAV, the net asset value, is what a Golem's cash and positions are worth together.",
                "soma.portfolio"),
    "drawdown": Term("Drawdown is the deepest fall of NAV from an earlier peak.", "soma.portfolio"),
    "sharpe": Term("The Sharpe ratio is return divided by how much that return swings. Higher is steadier.",
                   "soma.portfolio"),
    "slippage": Term("Slippage is how far a trade's price was from the one expected.", "soma.trades"),
    "permit": Term("A permit is a trade that a Golem has decided on and not yet made. Until it commits, it "
                   "can be cancelled.", "command.steer"),
    "tick": Term("A tick is one turn of a Golem's heartbeat: it senses, decides, acts and reflects.",
                 "hearth.operations"),
    "tier": Term("The tier is how hard a Golem thinks in a tick. The lowest uses no model; higher ones cost "
                 "more.", "mind.inference"),
    "probe": Term("A probe is a cheap check made at each tick. One that fires makes the Golem think harder.",
                  "hearth.overview"),
    "dream": Term("In a dream a Golem replays its past and tries out ideas. It obeys nothing until it wakes.",
                  "mind.dreams"),
    "grimoire": Term("The Grimoire is what a Golem knows: episodes, insights, heuristics and warnings.",
                     "mind.grimoire"),
    "playbook": Term("The Playbook holds the heuristics that a Golem acts on.", "mind.playbook"),
    "oracle": Term("The Oracle makes a Golem's predictions, and scores them against what happened.",
                   "fate.overview"),
    "clade": Term("A Clade is a group of sibling Golems that share what they learn.", "world.clade"),
    "bloodstain": Term("A bloodstain is a warning left by a Golem that died.", "world.bloodstains"),
    "steer": Term("A steer is words that a Golem reads at the start of its next turn. It can move money.",
                  "command.steer"),
    "follow-up": Term("A follow-up is guidance that waits for a Golem's next decision.", "command.steer"),
    "halt": Term("A halt stops trading and leaves positions open. It reads “halt sent” until the Golem's own "
                 "evidence confirms it.", "command.steer"),
    "stale": Term("Stale means connected, but silent for three of its own tick intervals.", "hearth.status"),
}
# fmt: on
