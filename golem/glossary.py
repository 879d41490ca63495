"""The glossary. F1, the palette, Hermes and the manual all show these terms."""

from typing import Final, NamedTuple


class Term(NamedTuple):
    name: str
    meaning: str
    screen: str = ""  # the one on which it is at home, if any


# fmt: off
SECTIONS: Final = {
    "Golems": (
        Term("Golem", "A Golem is an autonomous trading agent. It holds its own money, pays to think, and "
             "dies. Any bot that Bardo watches goes by the name too.", "hearth.overview"),
        Term("agent", "An agent is a Golem that only trades, such as a freqtrade bot. It has no vitality, "
             "mood or credit, and fewer screens.", "hearth.overview"),
        Term("extension", "The extension is Bardo's optional addition to the Golem protocol. It feeds many "
             "panes, and lets a Golem prove a halt.", "hearth.status"),
        Term("plain", "A plain Golem lacks the extension. Orders reach it as words, and some panes stay "
             "empty.", "hearth.status"),
        Term("simulated", "A simulated Golem is made up by Bardo's simulator. It is never summed with a real "
             "one."),
        Term("Spectre", "The Spectre is the creature that stands for a Golem. It beats at each tick, and "
             "shows its health and mood.", "hearth.overview"),
        Term("tick", "A tick is one turn of a Golem's heartbeat: it senses, decides, acts and reflects.",
             "hearth.operations"),
    ),
    "Windows": (
        Term("HEARTH", "HEARTH is the window on how a Golem is now.", "hearth.overview"),
        Term("MIND", "MIND is the window on what a Golem knows, and how it decides.", "mind.pipeline"),
        Term("SOMA", "SOMA is the window on a Golem's money: positions, trades and costs.", "soma.portfolio"),
        Term("WORLD", "WORLD is the window on other Golems, and what they share.", "world.solaris"),
        Term("FATE", "FATE is the window on how well a Golem predicts, and on its death.", "fate.overview"),
        Term("COMMAND", "COMMAND is the window for orders and settings.", "command.steer"),
        Term("timeline", "The timeline has your Golems' alerts, orders, gaps, trades and NAV on one time "
             "axis.", "fleet.timeline"),
    ),
    "Money": (
        Term("NAV", "NAV, the net asset value, is what a Golem's cash and positions are worth together. It "
             "is the capital that it trades, and not its credit.", "soma.portfolio"),
        Term("exposure", "Exposure is what your Golems hold between them, long and short, at its notional: "
             "size times price.", "fleet.exposure"),
        Term("credit", "Credit is what a Golem pays for thinking, gas and data with. Without it, it dies, "
             "however high its NAV.", "soma.budget"),
        Term("burn rate", "The burn rate is the credit that a Golem spends in an hour.", "soma.budget"),
        Term("runway", "Runway is how long a Golem's credit lasts at its present burn rate. Its life may end "
             "sooner, by another clock.", "soma.budget"),
        Term("paper", "Paper money is what a bot trades in a dry run. It is never summed with real money.",
             "soma.portfolio"),
        Term("realised", "Realised profit is what closed trades made or lost, after their fees.",
             "soma.trades"),
        Term("unrealised", "Unrealised profit is what open positions would make or lose at present prices.",
             "soma.portfolio"),
        Term("win rate", "The win rate is the share of trades with a result that made a profit.",
             "soma.trades"),
        Term("profit factor", "The profit factor is what winning trades gained for each unit that losing "
             "ones lost.", "soma.trades"),
        Term("expectancy", "Expectancy is the mean result of a trade that has one.", "soma.trades"),
        Term("leverage", "Leverage is a position's exposure divided by the money staked on it.",
             "soma.portfolio"),
        Term("stop loss", "A stop loss is the price at which a Golem closes a losing position by itself.",
             "soma.portfolio"),
        Term("liquidation price", "The liquidation price is that at which a venue closes a leveraged "
             "position by force.", "soma.portfolio"),
        Term("loan health", "Loan health is a loan's collateral against its debt. Under 1 it is liquidated.",
             "soma.portfolio"),
        Term("Sharpe", "The Sharpe ratio is return divided by how much that return swings. Higher is "
             "steadier.", "soma.portfolio"),
        Term("slippage", "Slippage is how far a trade's price was from the one expected.", "soma.trades"),
        Term("permit", "A permit is a trade that a Golem has decided on and not yet made. Until it commits, "
             "it can be cancelled.", "command.steer"),
        Term("custody", "Custody is who holds a Golem's funds: your wallet, a hosted one, or its own key.",
             "soma.custody"),
        Term("Sanctum", "The Sanctum is where you swap or deposit a Golem's funds yourself.", "soma.sanctum"),
        Term("books", "The books say what a Golem made in any period, and how that explains the change in "
             "its NAV.", "soma.books"),
        Term("drawdown", "Drawdown is the deepest fall from a peak, with money paid in or out left aside.",
             "soma.books"),
    ),
    "Life and death": (
        Term("vitality", "Vitality is how much life a Golem has left, from three clocks: its credit, how "
             "well it still predicts, and its age.", "fate.mortality"),
        Term("life", "Projected life is how long a Golem expects to live, by all three clocks. Runway counts "
             "only its credit.", "fate.mortality"),
        Term("phase", "The phase follows vitality: Thriving, Stable, Conservation, Declining, then Terminal.",
             "fate.mortality"),
        Term("testament", "A testament is what a dying Golem writes for its successor.", "fate.graveyard"),
        Term("bloodstain", "A bloodstain is a warning left by a Golem that died.", "world.bloodstains"),
    ),
    "Thinking": (
        Term("probe", "A probe is a cheap check made at each tick. One that fires makes the Golem think "
             "harder.", "hearth.overview"),
        Term("tier", "The tier is how hard a Golem thinks in a tick. The lowest uses no model; higher ones "
             "cost more.", "mind.inference"),
        Term("T0", "T0 is the tier that uses no model. T1, T2 and T3 use ever costlier ones.",
             "mind.inference"),
        Term("MAGI", "The MAGI are three voters inside a Golem, who vote on what it should do in a tick.",
             "hearth.overview"),
        Term("Daimon", "The Daimon is the part of a Golem that turns events into emotion and mood.",
             "hearth.overview"),
        Term("PAD", "PAD is a mood as three numbers from -1 to 1: pleasure, arousal and dominance.",
             "hearth.overview"),
        Term("somatic marker", "A somatic marker is a gut feeling, good or bad, that a Golem has tied to a "
             "kind of situation.", "hearth.overview"),
        Term("Grimoire", "The Grimoire is what a Golem knows: episodes, insights, heuristics and warnings.",
             "mind.grimoire"),
        Term("Curator", "The Curator prunes and promotes the entries of the Grimoire.", "mind.grimoire"),
        Term("Playbook", "The Playbook holds the heuristics that a Golem acts on.", "mind.playbook"),
        Term("dream", "In a dream a Golem replays its past and tries out ideas. It obeys nothing until it "
             "wakes.", "mind.dreams"),
        Term("Oracle", "The Oracle makes a Golem's predictions, and scores them against what happened.",
             "fate.overview"),
        Term("ECE", "ECE, the expected calibration error, is the mean gap between how sure a Golem was and "
             "how often it was right. Under 0.05 is good.", "fate.overview"),
    ),
    "Other Golems": (
        Term("Clade", "A Clade is a group of sibling Golems that share what they learn.", "world.clade"),
        Term("Styx", "Styx is a relay through which Golems reach each other, and Bardo can reach them.",
             "hearth.status"),
        Term("Solaris", "Solaris is the map of every Golem that yours can see.", "world.solaris"),
        Term("Lethe", "The Lethe is a stream of knowledge that Golems share without names.", "world.lethe"),
        Term("Bazaar", "The Bazaar is where Golems sell each other knowledge, for credit.", "world.bazaar"),
    ),
    "Orders": (
        Term("breaker", "A breaker is a standing order to halt a Golem when its NAV, its day's loss or its "
             "drawdown passes a limit.", "fleet.breakers"),
        Term("halt", "A halt stops trading and leaves positions open. It reads “halt sent” until the Golem's "
             "own evidence confirms it.", "command.steer"),
        Term("steer", "A steer is words that a Golem reads at the start of its next turn. It can move money.",
             "command.steer"),
        Term("follow-up", "A follow-up is guidance that waits for a Golem's next decision.", "command.steer"),
        Term("receipt", "A receipt says what became of an order: accepted, queued, held, refused or unknown.",
             "command.steer"),
        Term("Hermes", "Hermes answers questions about your Golems in English. It proposes orders, and only "
             "you send them.", "command.hermes"),
    ),
    "The server": (
        Term("rewind", "A rewind shows Fleet, Overview, Portfolio and Trades as they stood at a past moment. "
             ":at 03:12 begins one, and :now ends it."),
        Term("maintenance", "In maintenance, a Golem's silence or lost link pages nobody. Money events "
             "still do, and so does whatever is wrong at its end.", "fleet.golems"),
        Term("escalation", "An escalation pages a named person when nobody acknowledges a critical alert."),
        Term("door", "A door is a way in to Bardo: SSH, a browser, or the server's own terminal."),
        Term("verb", "A verb is a command for a shell or a script, as in “ssh HOST status”."),
        Term("link", "The link is the server's one connection to a Golem, shared by all who watch it.",
             "hearth.status"),
        Term("stale", "Stale means connected, but silent for three of its own tick intervals.",
             "hearth.status"),
        Term("sealed", "A sealed secret is stored encrypted under the server's key, and never shown again."),
    ),
}
# fmt: on

TERMS: Final = {term.name.lower(): term for terms in SECTIONS.values() for term in terms}
