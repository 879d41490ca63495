"""Whole lives, its own and its ancestors': figures, timelines and testaments."""

from random import Random

from simulator import bodies
from simulator.errors import Refusal
from simulator.extension.inner.library import Library
from simulator.extension.part import dice, entry_ref, facts, feeling, moment, ms, pad_json, spark
from simulator.lore import table
from simulator.model.achievements import ACHIEVEMENTS
from simulator.model.dying import NARRATIVES
from simulator.model.golem import Golem
from simulator.model.identity import address
from simulator.model.market import REGIMES
from simulator.model.mood import clamp
from simulator.model.records import Ancestor, Json
from simulator.model.vitals import PHASES, phase_of

CURVE_POINTS = 60
BRIEF_TICKS = 15_000
COST_PER_TICK = 0.006


def _tale(ancestor: Ancestor) -> dict[str, str]:
    tales = [row for row in table("ancestors") if row["cause"] == ancestor.cause]
    return tales[ancestor.generation % len(tales)]


def _arc(ticks: int, pnl: float, drawdown: float) -> str:
    if ticks < BRIEF_TICKS:
        return "brief"
    if pnl > 0:
        return "redemptive" if drawdown > 0.22 else "progressive"
    return "tragic" if drawdown > 0.18 else "cyclical"


def _wander(rng: Random, start: float, end: float, roughness: float) -> list[float]:
    """A random walk that is pinned at both ends."""
    walk = [0.0]
    for _ in range(CURVE_POINTS - 1):
        walk.append(walk[-1] + rng.gauss(0, roughness))
    return [start + value + (end - start - walk[-1]) * n / (CURVE_POINTS - 1) for n, value in enumerate(walk)]


def _vitality(golem: Golem, ancestor: Ancestor) -> list[float]:
    sudden = ancestor.cause == "stochastic"
    curve = _wander(dice(golem, ancestor.id, "vitality"), 0.97, 0.45 if sudden else 0.02, 0.02)
    return [*(clamp(value, 0.02) for value in curve[:-1]), 0.0]


def _ancestor(golem: Golem, ancestor: Ancestor, recap: Json) -> Json:
    rng, ticks = dice(golem, ancestor.id), ancestor.ticks_lived
    phases = [phase_of(value) for value in _vitality(golem, ancestor)]
    weights = {regime: rng.random() for regime in REGIMES}
    feats = [feat.name for feat in ACHIEVEMENTS if feat.rarity != "legendary" and rng.random() < ticks / 2e5]
    parent = golem.ancestors[ancestor.generation - 1] if ancestor.generation else None
    return recap | {
        "name": ancestor.name,
        "archetype": golem.identity.strategy,
        "born_at": ms(ancestor.born_at),
        "died_at": ms(ancestor.died_at),
        "cause_narrative": _tale(ancestor)["story"],
        "arc": _arc(ticks, ancestor.pnl, ancestor.max_drawdown),
        "total_cost": round(ticks * rng.uniform(0.004, 0.008), 2),
        "sharpe": round(ancestor.pnl / 2500 / (0.1 + ancestor.max_drawdown), 2),
        "phase_durations": [[name, round(ticks * phases.count(name) / CURVE_POINTS)] for _, name in PHASES],
        "regime_distribution": [
            [name, round(ticks * w / sum(weights.values()))] for name, w in weights.items()
        ],
        "last_feeling": feeling(ancestor.emotion, ancestor.pad),
        "knowledge_entries": ancestor.entries_left * 2 + rng.randint(5, 60),
        "inherited_entries": parent.entries_left if parent else 0,
        "inherited_confidence": round(rng.uniform(0.35, 0.6), 2) if parent else None,
        "bloodstains_deposited": 2,
        "achievements_this_life": feats,
        "best_achievement": feats[-1] if feats else "",
        "wallet_address": address(rng),
        "wallet_balance_usd": 0.0 if ancestor.cause == "economic" else round(rng.uniform(3, 90), 2),
    }


def _itself(golem: Golem) -> Json:
    identity, portfolio, mood, death = golem.identity, golem.portfolio, golem.mood, golem.death
    inherited = [entry.confidence for entry in golem.grimoire.entries.values() if entry.source == "inherited"]
    feats = sorted(
        (feat for feat in ACHIEVEMENTS if feat.id in golem.achievements), key=lambda feat: feat.rank
    )
    p, a, d = (total / max(1, mood.lived.total()) for total in mood.pad_total)
    pnl = portfolio.nav + portfolio.drawn - portfolio.capital
    unrecorded = golem.vitals.transitions[0][1]  # ticks
    life = bodies.lineage(golem)[-1] | {
        "name": identity.name,
        "archetype": identity.strategy,
        "born_at": ms(identity.born_at),
        "alive": not golem.dead,
        "total_trades": golem.counts["closed"],
        "profitable_trades": golem.counts["wins"],
        "total_pnl": round(pnl, 2),
        "total_cost": round(sum(golem.budget.spent.values()) + unrecorded * COST_PER_TICK, 2),
        "sharpe": round(portfolio.sharpe, 2),
        "max_drawdown": round(portfolio.max_drawdown, 4),
        "dream_cycles": golem.counts["dream"],
        "phase_durations": list(golem.vitals.phase_ticks.items()),
        "regime_distribution": list(golem.regime_ticks.items()),
        **{f"avg_{axis}": value for axis, value in pad_json((p, a, d)).items()},
        "dominant_emotion": max(mood.lived, key=mood.lived.__getitem__, default=""),
        "last_feeling": feeling(mood.emotion, mood.pad),
        "knowledge_entries": len(golem.grimoire.entries),
        "inherited_entries": len(inherited),
        "inherited_confidence": round(sum(inherited) / len(inherited), 3) if inherited else None,
        "achievements_this_life": [feat.name for feat in feats],
        "best_achievement": feats[-1].name if feats else "",
        "wallet_address": identity.wallet_address,
        "wallet_balance_usd": round(portfolio.cash, 2),
    }
    if death is None:
        return life
    return life | {
        "died_at": ms(death.ended_at) if death.ended_at else None,
        "cause": death.cause,
        "cause_narrative": NARRATIVES[death.cause],
        "arc": _arc(golem.tick, pnl, portfolio.max_drawdown),
        "genome_entries": len(golem.grimoire.live()),
        "bloodstains_deposited": len(golem.grimoire.live("warning")),
        "death_testament_excerpt": death.testament[-1][1] if death.testament else "",
    }


def lineage(golem: Golem) -> list[Json]:
    recaps = zip(golem.ancestors, bodies.graveyard(golem), strict=True)
    return [*(_ancestor(golem, *pair) for pair in recaps), _itself(golem)]


def graveyard(golem: Golem) -> list[Json]:
    return [life for life in reversed(lineage(golem)) if life.get("died_at")]


def _passages(sections: list[tuple[str, str]]) -> list[Json]:
    return [{"heading": heading, "text": text} for heading, text in sections]


def _own_story(golem: Golem) -> Json:
    ticks = list(golem.ticks)[:: max(1, len(golem.ticks) // CURVE_POINTS)]
    closed = sorted((trade for trade in golem.trades if trade.pnl), key=lambda trade: trade.pnl or 0)
    timeline = [
        moment(golem.identity.born_at, f"Born, generation {golem.identity.generation}", "birth", tick=0),
        *(
            moment(at, f"Entered {name}", "phase", tick=tick)
            for at, tick, name in list(golem.vitals.transitions)[1:]
        ),
        *(moment(d.at, f"Dreamed, and kept {len(d.insights)}", "dream", tick=d.tick) for d in golem.dreams),
        *(
            moment(t.at, f"Closed {t.asset} for {t.pnl:+,.2f} USDC", "trade", tick=t.tick, value=t.pnl)
            for t in closed[:1] + closed[1:][-1:]
        ),
    ]
    if death := golem.death:
        timeline.append(moment(death.at, NARRATIVES[death.cause], "death", tick=death.tick))
    return {
        "life": _itself(golem),
        "timeline": sorted(timeline, key=lambda item: item["at"]),
        "vitality": spark([*(tick.vitality for tick in ticks), golem.vitals.composite]),
        "pleasure": spark(tick.pad[0] for tick in ticks),
        "nav": spark(tick.nav for tick in ticks),
        "testament": _passages(death.testament if death else []),
        "strategy": f"A {golem.identity.strategy} trader with {len(golem.grimoire.live('heuristic'))} rules.",
        "settings": facts({key: f"{setting.value:g}" for key, setting in golem.settings.items()}),
    }


def _ancestor_story(library: Library, ancestor: Ancestor) -> Json:
    golem, tale = library.golem, _tale(ancestor)
    rng, vitality = dice(golem, ancestor.id, "story"), _vitality(golem, ancestor)
    capital = golem.portfolio.capital
    nav = _wander(rng, capital, capital + ancestor.pnl, capital * ancestor.max_drawdown / 9)
    phases = [phase_of(value) for value in vitality[:-1]]
    turns = [
        (0, f"Born, generation {ancestor.generation}", "birth"),
        *((phases.index(name), f"Entered {name}", "phase") for _, name in PHASES[1:] if name in phases),
        (nav.index(max(nav)), f"At its richest, with {max(nav):,.0f} USDC", "trade"),
        (nav.index(min(nav)), f"At its poorest, with {min(nav):,.0f} USDC", "trade"),
        (CURVE_POINTS - 1, NARRATIVES[ancestor.cause], "death"),
    ]
    seconds, ticks = (
        span / (CURVE_POINTS - 1) for span in (ancestor.died_at - ancestor.born_at, ancestor.ticks_lived)
    )
    return {
        "life": _ancestor(golem, ancestor, bodies.graveyard(golem)[ancestor.generation]),
        "timeline": [
            moment(ancestor.born_at + place * seconds, text, kind, tick=round(place * ticks))
            for place, text, kind in sorted(turns, key=lambda turn: turn[0])
        ],
        "vitality": spark(vitality),
        "pleasure": spark(clamp(value, -1, 1) for value in _wander(rng, 0.3, ancestor.pad[0], 0.08)),
        "nav": spark(nav),
        "testament": _passages(
            [
                ("What I learnt", tale["learned"]),
                ("What I never knew", tale["unsure"]),
                ("To whoever comes next", tale["advice"]),
                ("Last words", ancestor.last_words),
            ]
        ),
        "inheritance": [
            entry_ref(e) for e in golem.grimoire.live() if library.annals(e).author == ancestor.name
        ],
        "strategy": tale["strategy"],
        "settings": facts(
            {key: f"{s.inherited:g}" for key, s in golem.settings.items() if s.inherited is not None}
        ),
    }


def life(library: Library, id: str) -> Json:
    golem = library.golem
    if id in ("self", golem.identity.id):
        return _own_story(golem)
    for ancestor in golem.ancestors:
        if ancestor.id == id:
            return _ancestor_story(library, ancestor)
    raise Refusal("NOT_FOUND", "No such Golem is in this lineage.")
