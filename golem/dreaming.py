"""A plain Golem's dream, retold from its events in the form that the extension would have sent."""

from collections.abc import Sequence
from typing import Final

from golem.amounts import USD, format_amount, format_price
from golem.extension.dreams import Branch, Crystal, Dream, DreamLine, Fragment, Remembered, Span, Vignette
from golem.extension.values import Feeling, Ref
from golem.queries import Query
from golem.state import DreamCycle, GolemState, Knowledge, Trade
from golem.text import fold

ONSET: Final = "hypnagogic_onset"
NREM: Final = "nrem"
REM: Final = "rem"
INTEGRATION: Final = "integration"
RETURN: Final = "hypnopompic_return"
PHASES: Final = (ONSET, NREM, REM, INTEGRATION, RETURN)

DEAD_BOOST: Final = 1.2
FRAGMENT_WORDS: Final = 6
MAX_DISTANCE_TEXTS: Final = 64
_DREAM_SOURCES: Final = frozenset({"dream", "dreams", "dreaming", "dreamed", "dream_cycle"})
_ROOT: Final = "real"


class Distances(Query[tuple[float, ...]], frozen=True):
    """The cosine distance from each imagined text to the nearest real one. Unsupported without the model."""

    imagined: tuple[str, ...]
    real: tuple[str, ...]


def _unit(value: float | None) -> float:
    return 0.5 if value is None else min(max(value, 0.0), 1.0)


def _fragment(name: str, text: str, weight: float | None, known: Knowledge | None = None) -> Fragment:
    dead = known is not None and bool(known.is_bloodstain)
    return Fragment(
        id=name,
        text=" ".join(text.split()[:FRAGMENT_WORDS]).rstrip(".,;:") + "…",
        weight=_unit(weight) * (1 if dead else 1 / DEAD_BOOST),
        from_dead=dead,
        ref=Ref(kind="entry", id=known.id) if known else None,
    )


def surfacing(state: GolemState) -> tuple[Fragment, ...]:
    """What the snapshot says is on its mind as it sleeps."""
    drowsy = state.hypnagogia
    texts = [(one.description, one.emotional_charge) for one in drowsy.waking_residue or ()]
    texts += [(one.content, one.confidence) for one in drowsy.liminal_fragments or ()]
    return tuple(_fragment(f"residue-{n}", text, weight) for n, (text, weight) in enumerate(texts))


def _deed(trade: Trade) -> str:
    return " ".join(filter(None, ((trade.side or trade.kind).upper(), trade.asset, trade.venue)))


def _values(trade: Trade) -> tuple[Remembered, ...]:
    paid = trade.amount if trade.amount_in is None else trade.amount_in
    figures = (
        ("price", trade.price, format_price(trade.price, trade.unit)),
        ("amount", paid, format_price(paid)),
        ("gas", trade.gas, format_amount(trade.gas, trade.unit)),
        ("slippage", trade.slippage_bps, f"{trade.slippage_bps or 0:.1f} bps"),
    )
    return tuple(Remembered(name=name, original=text) for name, value, text in figures if value is not None)


def _vignettes(cycle: DreamCycle, trades: Sequence[Trade]) -> tuple[Vignette, ...]:
    """A dream's vignettes. No salience is reported for a trade, so the size of its result stands in."""
    by_tick = {trade.tick: trade for trade in trades if trade.tick is not None}
    seeds = [(idea, by_tick.get(idea.seed_episode_tick or -1)) for idea in cycle.hypotheses]
    largest = max((abs(float(trade.pnl or 0)) for _, trade in seeds if trade), default=0) or 1
    found = [
        Vignette(id=f"replay-{n}", title=f"Episode {one.episode_id or n + 1}", salience=_unit(one.utility))
        for n, one in enumerate(cycle.replays)
    ]
    for n, (idea, trade) in enumerate(seeds):
        tick = idea.seed_episode_tick
        if trade:
            vignette = Vignette(
                id=f"seed-{n}",
                title=_deed(trade),
                salience=abs(float(trade.pnl or 0)) / largest,
                tick=tick,
                feeling=Feeling(emotion=trade.emotion, trigger=idea.description) if trade.emotion else None,
                values=_values(trade),
                pnl_usd=float(trade.pnl) if trade.pnl is not None and trade.unit == USD else None,
                ref=Ref(kind="trade", id=trade.id, label=_deed(trade)),
            )
            found.append(vignette)
        elif tick is not None:
            found.append(Vignette(id=f"seed-{n}", title=idea.description, salience=0, tick=tick))
    return tuple(found)


def _branches(cycle: DreamCycle, vignettes: Sequence[Vignette]) -> tuple[Branch, ...]:
    """A dream's counterfactuals. Events don't say which memory one grew from, so all share a root."""
    imagined = [
        Branch(
            id=f"imagined-{n}",
            parent=_ROOT,
            real=False,
            text=one.hypothesis,
            outcome=one.outcome or "",
            lesson=one.lesson or "",
            score=None if one.confidence is None else _unit(one.confidence),
        )
        for n, one in enumerate(cycle.counterfactuals)
        if one.hypothesis
    ]
    if not imagined:
        return ()
    path = [Branch(id=_ROOT, real=True, text="What it lived through before this dream")]
    for one in sorted(vignettes, key=lambda vignette: vignette.tick or 0):
        path.append(
            Branch(
                id=f"real-{one.id}",
                parent=path[-1].id,
                real=True,
                text=one.title + (f" at tick {one.tick}" if one.tick is not None else ""),
                pnl_usd=one.pnl_usd,
                sources=(one.ref,) if one.ref else (),
            )
        )
    return (*path, *imagined)


def _crystals(cycle: DreamCycle, knowledge: Sequence[Knowledge]) -> tuple[Crystal, ...]:
    """What a dream crystallised. No event tells of what was discarded, so none is shown."""
    return tuple(
        Crystal(
            id=known.id,
            text=known.summary,
            confidence=_unit(known.confidence),
            verdict="playbook" if known.kind == "heuristic" else "staged",
            at=known.at,
            entry=Ref(kind="entry", id=known.id),
        )
        for known in sorted(knowledge, key=lambda known: known.at)
        if known.summary and known.confidence is not None and known.at >= cycle.at
        if fold(known.provenance or known.source or "dream") in _DREAM_SOURCES
    )


def retold(
    cycle: DreamCycle,
    trades: Sequence[Trade] = (),
    knowledge: Sequence[Knowledge] = (),
    surfaced: Sequence[Fragment] = (),
) -> Dream:
    """Rebuild a dream from events, the `trades` before it and the `knowledge` before its end."""
    vignettes = _vignettes(cycle, trades)
    starts = [(ONSET, cycle.at), *cycle.phases]
    ends = [*(at for _, at in cycle.phases), cycle.ended_at]
    earlier = (
        _fragment(known.id, known.summary, known.confidence, known)
        for known in knowledge
        if known.summary and known.at < cycle.at
    )
    return Dream(
        line=DreamLine(
            id=cycle.id,
            started_at=cycle.at,
            ended_at=cycle.ended_at,
            phase=cycle.phase or ONSET,
            trigger=cycle.trigger or "",
            quality=None if cycle.quality_score is None else _unit(cycle.quality_score),
            insights=cycle.insights_crystallized,
        ),
        spans=tuple(
            Span(phase=phase, started_at=at, ends_at=end)
            for (phase, at), end in zip(starts, ends, strict=True)
        ),
        ends_at=cycle.ended_at,
        fragments=(*surfaced, *earlier),
        vignettes=vignettes,
        branches=_branches(cycle, vignettes),
        crystals=_crystals(cycle, knowledge),
    )
