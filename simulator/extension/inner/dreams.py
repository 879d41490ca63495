"""Dreams as the extension serves them: each shows only as much as has been dreamed so far."""

from random import Random

from simulator.errors import Refusal
from simulator.extension.inner.sleep import Hunch, Night, Sleep, preoccupations
from simulator.extension.part import dice, entry_ref, facts, feeling, ms, ref, ticks_ago
from simulator.model import dreaming, learning
from simulator.model.mood import clamp
from simulator.model.records import Counterfactual, Entry, Json, Trade

PHASE_NAMES = {"HypnagogicOnset": "hypnagogic_onset", "HypnopompicReturn": "hypnopompic_return"}
STEPS = {phase: steps for phase, steps, _ in dreaming.PHASES}
FORGOTTEN_BELOW = 0.18
TWISTS = (
    ("and gas had stood at {gas:.2f} USDC, as it did in another life", "the edge is eaten before it arrives"),
    ("and I had felt the {emotion} of a different night", "I size it wrongly, and am sure of it"),
    ("and {peer} had made the same trade one block sooner", "I buy what my sibling is selling"),
    ("and the pool had been a tenth as deep", "my own order is the whole move"),
)


def _phase(name: str) -> str:
    return PHASE_NAMES.get(name, name.lower())


def _steps_into(night: Night, phase: str) -> int:
    """How many of its steps have begun. Told to wake, it hurries, so the time can't tell."""
    names = list(STEPS)
    before = sum(STEPS[name] for name in names[: names.index(phase)])
    return round(night.dream.progress * dreaming.CYCLE_STEPS) - before


def _hypothesis(hunch: Hunch) -> Json:
    faded = hunch.confidence < FORGOTTEN_BELOW
    return {
        "id": hunch.id,
        "text": hunch.text,
        "confidence": round(hunch.confidence, 3),
        "state": "promoted"
        if hunch.entry
        else "flagged"
        if hunch.flagged
        else "discarded"
        if faded
        else "staged",
        "notes": hunch.notes,
        "entry": entry_ref(hunch.entry) if hunch.entry else None,
    }


def _line(night: Night) -> Json:
    dream = night.dream
    return {
        "id": dream.id,
        "started_at": ms(dream.at),
        "ended_at": ms(dream.ended_at) if dream.ended_at else None,
        "phase": _phase(dream.phase),
        "title": night.themes[0]["title"],
        "trigger": dream.trigger,
        "incubated": dream.topic or "",
        "quality": round(dream.quality, 3) if dream.ended_at else None,
        "insights": len(dream.insights),
        "hypotheses": [_hypothesis(hunch) for hunch in night.hunches],
    }


def journal(sleep: Sleep) -> list[Json]:
    return [_line(night) for night in reversed(sleep.nights.values())]


def next_dream(sleep: Sleep) -> Json:
    golem = sleep.golem
    due = golem.last_dream_tick + golem.setting("dream_interval_ticks")
    return {
        "dreaming": golem.dream.id if golem.dream else None,
        "next_at": None if golem.mode != "Waking" else ms(ticks_ago(golem, min(0, golem.tick - due))),
        "urgency": round(golem.dream_urgency, 3),
        "topics": facts(dict(list(preoccupations(golem).items())[:5])),
        "incubating": (golem.dream.topic if golem.dream else golem.dream_topic) or "",
    }


def _deed(trade: Trade) -> str:
    return f"{trade.action.upper()} {trade.asset} on {trade.protocol}"


def _vignette(trade: Trade, worst: float, rng: Random) -> Json:
    figures = (
        ("price", trade.price, "${:,.2f}", 0.006),
        ("size", trade.usd, "${:,.0f}", 0.1),
        ("gas", trade.gas, "${:.3f}", 0.4),
        ("slippage", trade.slippage_bps, "{:.1f} bps", 0.35),
    )
    doubted = rng.sample(range(len(figures)), 2)
    values = []
    for place, (name, value, form, drift) in enumerate(figures):
        mutated = form.format(value * (1 + rng.choice((-1, 1)) * drift * rng.uniform(0.4, 1)))
        changed = place in doubted and mutated != form.format(value)
        values.append({"name": name, "original": form.format(value), "mutated": mutated if changed else None})
    felt = feeling(trade.emotion, trade.pad, trigger=trade.reason)
    return {
        "id": trade.id,
        "title": _deed(trade),
        "tick": trade.tick,
        "salience": round(clamp(0.1 + 0.6 * abs(trade.pnl or 0) / worst + 0.4 * felt["intensity"]), 3),
        "feeling": felt,
        "values": values,
        "pnl_usd": trade.pnl,
        "ref": ref("trade", trade.id, _deed(trade)),
    }


def _trunk(sleep: Sleep, idea: Counterfactual, root: str, at: float) -> list[Json]:
    """The decision, what came of it, and what it really did next."""
    trade = idea.trade
    if trade is None:
        return [{"id": root, "real": True, "text": "I watched, and did nothing", "at": ms(at)}]
    later = [other for other in sleep.golem.trades if trade.tick < other.tick and other.at <= at][:2]
    path: list[Json] = []
    for step in (trade, *later):
        path.append(
            {
                "id": f"{root}-{step.id}" if path else root,
                "parent": path[-1]["id"] if path else None,
                "real": True,
                "text": _deed(step) + f", ${step.usd:,.0f}" * (step.usd >= 1) + f" at tick {step.tick}",
                "outcome": step.reason,
                "pnl_usd": step.pnl,
                "at": ms(at),
                "sources": [ref("trade", step.id, _deed(step))],
            }
        )
    return path


def _offshoots(sleep: Sleep, night: Night, place: int, root: str) -> list[Json]:
    """One counterfactual, then some of its own, each further from what happened."""
    golem, idea, at = sleep.golem, night.dream.counterfactuals[place], night.imagined_at[place]
    rng, step = dice(golem, idea.id), golem.real(dreaming.STEP_SECONDS)
    names = {
        "gas": rng.uniform(2, 9),
        "emotion": rng.choice(("fear", "joy")),
        "peer": rng.choice(golem.peers).name,
    }
    twists = [(text.format(**names), outcome) for text, outcome in rng.sample(TWISTS, 3)]
    stranger = [f"and {night.themes[(place + n) % len(night.themes)]['strange']}" for n in range(3)]
    mixed = [
        entry
        for entry, _ in dice(golem, idea.id, "mix").sample(night.fragments, min(2, len(night.fragments)))
    ]
    sources = [ref("trade", idea.trade.id, _deed(idea.trade))] if idea.trade else []
    first = {
        "text": idea.hypothesis,
        "outcome": idea.outcome,
        "pnl_usd": round(idea.pnl, 2),
        "lesson": idea.lesson,
        "score": round(idea.confidence, 3),
    }
    levels: list[Json] = [
        first,
        {"text": twists[0][0], "outcome": twists[0][1], "variants": [text for text, _ in twists[1:]]},
        {"text": stranger[0], "outcome": "no figure can be put on it", "variants": stranger[1:]},
    ]
    depths = [0, 1, 2]
    if place % 2:
        levels.append({"text": twists[2][0], "outcome": twists[2][1], "variants": [twists[1][0]]})
        depths.append(1)
    settled = _steps_into(night, "Rem") > place + 1
    return [
        {
            "id": f"{idea.id}-{number}",
            "parent": f"{idea.id}-{depth - 1}" if depth else root,
            "real": False,
            "distance": round(1 - (1 - idea.distance) * (1, 0.86, 0.5)[depth], 3),
            "at": ms(min(at + number * step / 4, golem.now)),
            "sources": sources + [entry_ref(entry) for entry in mixed[:depth]],
            "from_dead": any(sleep.library.annals(entry).epitaph for entry in mixed[:depth]),
            **level,
        }
        for number, (depth, level) in enumerate(zip(depths, levels, strict=True))
        if settled or at + number * step / 4 <= golem.now
    ]


def _branches(sleep: Sleep, night: Night) -> list[Json]:
    roots: set[str] = set()
    branches = []
    for place, (idea, at) in enumerate(zip(night.dream.counterfactuals, night.imagined_at, strict=False)):
        root = f"real-{idea.trade.id if idea.trade else 'nothing'}"
        if root not in roots:
            roots.add(root)
            branches += _trunk(sleep, idea, root, at)
        branches += _offshoots(sleep, night, place, root)
    return branches


def _crystals(sleep: Sleep, night: Night) -> list[Json]:
    dream, began = night.dream, night.phases.get("Integration")
    if began is None:
        return []
    kept = {entry.id: entry for entry in dream.insights}
    weak = [idea for idea in dream.counterfactuals if idea.confidence <= dreaming.KEEP_ABOVE][:3]
    step = sleep.golem.real(dreaming.STEP_SECONDS)
    crystals: list[Json] = []
    for idea in dream.counterfactuals:
        entry = kept.get(idea.entry_id or "")
        if entry:
            at, verdict = entry.at, "playbook" if idea.confidence > learning.PROMOTE_ABOVE else "staged"
        elif idea in weak[: _steps_into(night, "Integration")]:
            at, verdict = min(began + weak.index(idea) * step, sleep.golem.now), "discarded"
        else:
            continue
        text = entry.title if entry else f"Perhaps {idea.lesson}"
        crystal = {"id": idea.id, "text": f"{text}.", "confidence": round(idea.confidence, 3), "at": ms(at)}
        crystals.append(crystal | {"verdict": verdict, "entry": entry_ref(entry) if entry else None})
    return sorted(crystals, key=lambda crystal: crystal["at"])


def _half_said(entry: Entry) -> str:
    # Every episode's text opens alike, with its tick.
    text = entry.title if entry.kind == "episode" else entry.text
    return " ".join(text.split()[:6]).rstrip(".,;:…") + "…"


def _flashes(night: Night, step: float, now: float) -> list[Json]:
    ids = [entry.id for entry, _ in night.fragments]
    flashes = []
    for place, hunch in enumerate(night.hunches[: min(len(ids) // 2, _steps_into(night, "HypnagogicOnset"))]):
        first = next((entry.id for entry, _ in night.fragments if entry.domain == hunch.domain), ids[place])
        flashes.append(
            {
                "id": hunch.id,
                "first": first,
                "second": [id for id in ids if id != first][-1 - place],
                "hypothesis": hunch.text,
                "at": ms(min(night.dream.at + place * step, now)),
                "novelty": round(1 - hunch.confidence, 3),
            }
        )
    return flashes


def dream(sleep: Sleep, id: str) -> Json:
    night, golem = sleep.nights.get(id), sleep.golem
    if night is None:
        raise Refusal("NOT_FOUND", "It remembers no such dream.")
    cycle, step = night.dream, golem.real(dreaming.STEP_SECONDS)
    end = cycle.ended_at or cycle.at + golem.real(dreaming.CYCLE_SECONDS)
    worst = max((abs(trade.pnl or 0) for trade in cycle.replayed), default=0) or 1
    return {
        "line": _line(night),
        "spans": [
            {
                "phase": _phase(phase),
                "started_at": ms(at),
                "ends_at": ms(max(at, min(end, at + STEPS[phase] * step))),
            }
            for phase, at in night.phases.items()
        ],
        "ends_at": ms(end),
        "depth": round(clamp(min(cycle.progress, 1 - cycle.progress) * 6), 3),
        "fragments": [
            {
                "id": entry.id,
                "text": _half_said(entry),
                "weight": round(weight, 3),
                "from_dead": bool(sleep.library.annals(entry).epitaph),
                "ref": entry_ref(entry),
            }
            for entry, weight in night.fragments
        ],
        "flashes": _flashes(night, step, golem.now),
        "vignettes": [_vignette(trade, worst, dice(golem, id, trade.id)) for trade in cycle.replayed],
        "branches": _branches(sleep, night),
        "crystals": _crystals(sleep, night),
    }
