"""A successor: a newborn of the next generation, with its parent's best knowledge."""

import re
from collections.abc import Callable
from dataclasses import replace

from simulator.extension.part import Done, Part, number, rejected, text
from simulator.model import learning
from simulator.model.golem import Golem
from simulator.model.records import Ancestor, Json
from simulator.model.scenarios import SCENARIOS, Scenario

INHERITED_ENTRIES = 12
INHERITED_TRUST = 0.85
FUNDING_USD = (10.0, 1e9)

# Starts a Golem, letting `prepare` shape it before its first tick; returns it and its path.
Nursery = Callable[[str, Scenario, Callable[[Golem], None]], tuple[Golem, str]]


def _as_ancestor(parent: Golem, heir: Golem) -> Ancestor:
    identity, ticks = parent.identity, max(1, parent.mood.lived.total())
    p, a, d = (total / ticks for total in parent.mood.pad_total)
    death = parent.death
    return replace(
        heir.ancestors[-1],
        id=identity.id,
        name=identity.name,
        born_at=identity.born_at,
        died_at=parent.now,
        ticks_lived=parent.tick,
        cause=death.cause if death else parent.vitals.weakest,
        trades=parent.counts["trade"],
        wins=parent.counts["wins"],
        pnl=parent.portfolio.realised,
        max_drawdown=parent.portfolio.max_drawdown,
        dreams=parent.counts["dream"],
        entries_left=len(parent.grimoire.entries),
        pad=(p, a, d),
        emotion=parent.mood.emotion,
    )


def _bequeath(parent: Golem, heir: Golem, funding: float) -> int:
    """Returns how many entries were passed on."""
    heir.identity.lineage_id = parent.identity.lineage_id
    heir.identity.owner_address = parent.identity.owner_address
    heir.ancestors = [*parent.ancestors, _as_ancestor(parent, heir)]
    heir.portfolio.capital = heir.portfolio.cash = funding
    for key, setting in parent.settings.items():
        heir.settings[key].inherited = setting.value
    best = sorted(parent.grimoire.live("heuristic", "insight"), key=lambda entry: -entry.confidence)
    for entry in best[:INHERITED_ENTRIES]:
        trust = entry.confidence * INHERITED_TRUST
        learning.remember(heir, entry.kind, entry.domain, entry.title, entry.text, trust, "inherited")
    return len(best[:INHERITED_ENTRIES])


def build(golem: Golem, nursery: Nursery) -> Part:
    def spawn(body: Json) -> Done:
        name, newborn = text(body, "name"), SCENARIOS["newborn"]
        funding = number(body, "funding_usd", 0) or newborn.capital
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,31}", name):
            raise rejected("A name is up to 32 lower-case letters, digits and hyphens.")
        if not FUNDING_USD[0] <= funding <= FUNDING_USD[1]:
            raise rejected(f"Funding must be from {FUNDING_USD[0]:,.0f} to {FUNDING_USD[1]:,.0f} USDC.")
        if golem.successor_id:
            raise rejected(f"It already has a successor, {golem.successor_id}.")
        generation = golem.identity.generation + 1
        passed: list[int] = []
        heir, path = nursery(
            name,
            replace(newborn, generation=generation, past_ticks=1),
            lambda heir: passed.append(_bequeath(golem, heir, funding)),
        )
        golem.successor_id = heir.identity.id
        golem.emit(
            "vitality.successor_spawned",
            successor_id=heir.identity.id,
            generation=generation,
            genome_entries=passed[0],
            inherited_heuristics=heir.grimoire.counts()["heuristic"],
        )
        return Done(
            f"{name} is born.", {"golem_id": heir.identity.id, "url": f"{body.get('origin', '')}{path}"}
        )

    return Part(actions={"life.spawn": spawn}, while_dreaming=("life.spawn",), while_dying=("life.spawn",))
