"""What feeds each screen, so that one which a Golem can never feed is left out."""

from typing import Final, NamedTuple

from app.panes.profile import WHOLE, Profile
from golem.extension.base import Offer
from golem.extension.soma import Portfolio
from golem.left_out import under
from golem.state import GolemState
from golem.state.kinds import is_agent
from golem.state.parts import USDC, Part


class ScreenFeed(NamedTuple):
    """The sources that feed a screen, set apart by spaces. Any one of them keeps it."""

    what: str  # ends the sentence "It doesn't report …"
    resources: str  # that its discovery may offer
    groups: str  # of events, that its discovery may list
    heard: str  # parts and logs of the state, which show that it has sent such things


_THOUGHT: Final = ScreenFeed(
    "how it thinks", "signals operations pipeline ticks", "inference context cortical", "cognition calls"
)
_PREDICTIONS: Final = ScreenFeed("predictions", "oracle", "prediction oracle", "predictions oracle")
_LEARNING: Final = ScreenFeed(
    "reviews of its predictions", "oracle/evaluation oracle/reviews", "oracle", "learning corrections"
)
_MORTALITY: Final = ScreenFeed(
    "vitality or mortality", "vitality mortality", "vitality mortality", "vitality death"
)
_KIN: Final = ScreenFeed("other Golems", "solaris clade", "clade coordination", "clade pheromones syncs")

PORTFOLIO: Final = "soma.portfolio"

# Any other screen works for every Golem.
FEEDS: Final = {
    "hearth.signals": _THOUGHT,
    "hearth.operations": _THOUGHT,
    "mind.pipeline": _THOUGHT,
    "mind.grimoire": ScreenFeed("what it has learned", "grimoire/entries", "grimoire", "knowledge memory"),
    "mind.playbook": ScreenFeed("heuristics", "playbook", "grimoire", "playbook knowledge"),
    "mind.dreams": ScreenFeed("dreams", "dreams sleep", "dream", "dreams"),
    "mind.inference": ScreenFeed("calls to a model", "inference", "inference model", "calls inference"),
    "mind.chain": ScreenFeed("the market's structure", "topology", "cortical", "cognition cortical"),
    "mind.technical": ScreenFeed("technical analysis", "analysis", "cortical", "cognition markers"),
    "mind.oracle": _PREDICTIONS,
    "soma.custody": ScreenFeed("a wallet or permits", "custody permits", "custody permit", "custody permits"),
    "soma.budget": ScreenFeed("credit or running costs", "budget", "mortality", "economic"),
    "soma.sanctum": ScreenFeed("protocols to put funds in", "sanctum", "", ""),
    "world.solaris": _KIN,
    "world.clade": _KIN,
    "world.lethe": ScreenFeed("shared knowledge", "lethe", "", ""),
    "world.bloodstains": ScreenFeed("warnings from the dead", "bloodstains", "necrocracy", "bloodstains"),
    "world.bazaar": ScreenFeed("a market in knowledge", "bazaar/listings", "marketplace", "listings"),
    "fate.overview": _PREDICTIONS,
    "fate.categories": _PREDICTIONS,
    "fate.deep-dive": _PREDICTIONS,
    "fate.evaluation": _LEARNING,
    "fate.reviews": _LEARNING,
    "fate.mortality": _MORTALITY,
    "fate.lineage": _MORTALITY,
    "fate.achievements": ScreenFeed("achievements", "", "engagement", "achievements"),
    "fate.graveyard": _MORTALITY,
    "command.config": ScreenFeed("its settings", "config", "", ""),
}


def profile_of(state: GolemState, offer: Offer | None) -> Profile:
    """Which screens a Golem can feed: all, with an inner life, unless its discovery lists less.

    An agent that lists nothing has the screens for what it has sent so far, and gains the others as it
    sends more.
    """
    agent, worth = is_agent(state), state.performance.worth
    own_unit = worth is not None and worth.unit != USDC
    tabulated = (agent or own_unit) and not (offer and offer.serves(Portfolio))
    if not agent and (offer is None or offer.groups is None):
        return Profile(tabulated=True, offer=offer) if tabulated else WHOLE
    left_out = frozenset(name for name, feed in FEEDS.items() if not _is_fed(feed, state, offer))
    # What was sent and could not be read keeps its pane, which says so.
    due = state.tick in (None, 0) or bool(under(state.left_out, "performance"))
    positions = due or state.performance.positions is not None
    if tabulated and not positions and worth is None:
        left_out |= {PORTFOLIO}
    return Profile(agent, tabulated, offer, left_out, due or worth is not None, positions)


def _is_fed(feed: ScreenFeed, state: GolemState, offer: Offer | None) -> bool:
    if offer and not (
        set(feed.resources.split()).isdisjoint(offer.resources)
        and set(feed.groups.split()).isdisjoint(offer.groups or ())
    ):
        return True
    heard = (getattr(state, name) for name in feed.heard.split())
    return any(part.at is not None if isinstance(part, Part) else part for part in heard)


def why_left_out(screen: str, golem: str) -> str:
    what = "a NAV or positions" if screen == PORTFOLIO else FEEDS[screen].what
    return f"{golem} doesn't report {what}."
