"""The daily summary. Real and simulated Golems are never summed, and a total says how many are in it."""

from collections.abc import Sequence

from app import words
from golem.values import Mode
from golem.view import LinkStatus, Listing
from service.history.standing import Standing


def summarise(golems: Sequence[tuple[Listing, Standing]], open_alerts: int) -> str:
    sentences = []
    for simulated in (False, True):
        living = [(one, v) for one, v in golems if one.simulated is simulated and v.mode is not Mode.DEAD]
        if living:
            sentences.append("Simulated: " * simulated + _group(living))
    return ". ".join([*sentences, words.count(open_alerts, "open alert")]) + "."


def _group(golems: Sequence[tuple[Listing, Standing]]) -> str:
    live = [(one, standing) for one, standing in golems if standing.link is LinkStatus.LIVE]
    parts = [f"{len(live)} of {len(golems)} reporting"]
    for name, field, form in (("NAV", "nav_usdc", ",.2f"), ("24-hour P&L", "pnl_24h", "+,.2f")):
        known = [value for _, state in live if (value := getattr(state, field)) is not None]
        if known:
            parts.append(f"{name} {sum(known):{form}} USDC across {len(known)}")
    if runways := [(hours, one.name) for one, state in live if (hours := state.runway_hours) is not None]:
        hours, name = min(runways)
        parts.append(f"shortest runway {words.hours(hours)} ({name})")
    return "; ".join(parts)
