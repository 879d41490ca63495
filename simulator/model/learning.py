"""How entries enter the Grimoire, are drawn on, and rise or fade."""

from typing import cast

from simulator.lore import table
from simulator.model.golem import Golem
from simulator.model.grimoire import CURATOR_TICKS
from simulator.model.mood import clamp
from simulator.model.records import Entry, EntryKind, Trade

PROMOTE_ABOVE = 0.78
DEMOTE_BELOW = 0.4
ARCHIVE_BELOW = 0.12
EDGES = (
    ("volatility", "gas", "gas"),
    ("eth_price", "loan_health", "risk"),
    ("volatility", "supply_rate", "yield"),
    ("eth_price", "pool_depth", "liquidity"),
    ("order_flow", "volatility", "price"),
    ("volatility", "slippage", "liquidity"),
    ("gas", "burn_rate", "gas"),
    ("eth_price", "aero_price", "price"),
)
DOMAINS = {"buy": "price", "sell": "price", "rebalance": "liquidity", "liquidation": "risk"}


def domain_of(trade: Trade) -> str:
    return DOMAINS.get(trade.action, "yield")


def remember(
    golem: Golem,
    kind: EntryKind,
    domain: str,
    title: str,
    text: str,
    confidence: float,
    source: str,
    *,
    trade: Trade | None = None,
    edge: tuple[str, str] | None = None,
) -> Entry:
    related = [entry.id for entry in golem.grimoire.entries.values() if entry.domain == domain]
    entry = Entry(
        id=golem.next_id("entry"),
        kind=kind,
        title=title,
        text=text,
        domain=domain,
        confidence=confidence,
        at=golem.now,
        tick=golem.tick,
        source=source,
        emotion=golem.mood.emotion,
        pad=golem.mood.pad,
        used_tick=golem.tick,
        trade_id=trade.id if trade else None,
        links=golem.rng.sample(related, min(len(related), golem.rng.randint(1, 2))),
        edge=edge,
    )
    golem.grimoire.entries[entry.id] = entry
    _announce(golem, entry)
    return entry


def _announce(golem: Golem, entry: Entry) -> None:
    known = {"entry_id": entry.id, "confidence": round(entry.confidence, 4)}
    told = {**known, "summary": entry.text, "provenance": entry.source}
    if entry.edge:
        cause, effect = entry.edge
        golem.emit(
            "grimoire.causal_edge", **known, from_variable=cause, to_variable=effect, direction="positive",
            lag_ticks=1,
        )  # fmt: skip
    elif entry.kind == "insight":
        golem.emit("grimoire.insight", **told, source=entry.source)
    elif entry.kind == "warning":
        golem.emit("grimoire.warning", **told, is_bloodstain=entry.source == "bloodstain")
    elif entry.kind == "heuristic":
        golem.emit("grimoire.heuristic", **told)


def learn_lore(golem: Golem, source: str) -> Entry | None:
    """One piece of common knowledge that it lacks, if any is left."""
    known = {entry.title for entry in golem.grimoire.entries.values()}
    confidence = golem.rng.uniform(0.45, 0.92)
    for row in table("common"):
        kind, domain, title, text = cast(EntryKind, row["kind"]), row["domain"], row["title"], row["text"]
        if title not in known:
            dead = kind == "warning" and source == "inherited"
            return remember(golem, kind, domain, title, text, confidence, "bloodstain" if dead else source)
    for cause, effect, domain in EDGES:
        if (title := f"{cause} → {effect}") not in known:
            text = f"A rise in {cause} is followed by a rise in {effect}.".replace("_", " ")
            return remember(
                golem, "causal_link", domain, title, text, confidence, source, edge=(cause, effect)
            )
    return None


def recall(golem: Golem, count: int) -> list[str]:
    """What it trusts and what bears on the moment come to mind first."""
    market = golem.market
    pressing = {"price", "volatility" if market.conditions.quintile >= 4 else "liquidity"}
    pressing |= {"gas"} if market.gas > 1.3 * market.conditions.gas else set()
    pressing |= {"risk", "self"} if golem.mood.pad[0] < 0 else set()
    entries = [e for e in golem.grimoire.live() if e.favour > (e.kind == "episode") or e.pinned]
    if not entries:
        return []
    weights = [
        (entry.confidence**4 + 0.01) * (8 if entry.domain in pressing else 1) + entry.favour - 1
        for entry in entries
    ]
    drawn = [entry for entry in entries if entry.pinned] + golem.rng.choices(entries, weights, k=count)
    for entry in drawn:
        entry.uses += 1
        entry.used_tick = golem.tick
    return list(dict.fromkeys(entry.id for entry in drawn))


def learn_from(golem: Golem, trade: Trade, pnl: float) -> None:
    """Keeps the episode, and credits or blames the knowledge behind the trade."""
    result = f"{'gained' if pnl >= 0 else 'lost'} {abs(pnl):.2f} USDC"
    text = f"At tick {trade.tick}, in a {golem.market.regime.replace('_', ' ')} market, {trade.asset} on "
    text += f"{trade.protocol} {result}: {trade.reason}."
    title = f"{trade.asset} {result}"
    remember(golem, "episode", domain_of(trade), title, text, 0.6, "experience", trade=trade)
    for entry_id in trade.permit.entry_ids if trade.permit else ():
        if entry := golem.grimoire.entries.get(entry_id):
            entry.validations += pnl >= 0
            entry.contradictions += pnl < 0
            entry.confidence = clamp(entry.confidence + (0.06 if pnl >= 0 else -0.05), 0.05, 0.99)


def revise_playbook(golem: Golem, edits: int, dream_id: str = "") -> None:
    golem.grimoire.playbook_revision += 1
    golem.cache.invalidate(golem.now, "Playbook revised")
    golem.emit("grimoire.playbook_evolved", edits=edits, dream_cycle_id=dream_id)


def promote(golem: Golem, entry: Entry) -> None:
    was, entry.kind = entry.kind, "heuristic"
    golem.emit(
        "grimoire.heuristic_promoted", entry_id=entry.id, from_tier=was, to_tier="heuristic",
        confidence=entry.confidence, validation_count=entry.validations,
    )  # fmt: skip


def demote(golem: Golem, entry: Entry, reason: str) -> None:
    was, entry.kind = entry.kind, "insight"
    golem.emit(
        "grimoire.heuristic_demoted", entry_id=entry.id, from_tier=was, to_tier="insight", reason=reason
    )


def curate(golem: Golem) -> None:
    grimoire = golem.grimoire
    if golem.tick - grimoire.curated_tick < CURATOR_TICKS:
        return
    grimoire.curated_tick = golem.tick
    entries = grimoire.live()
    promoted = demoted = archived = 0
    for entry in entries:
        if not entry.edge and golem.tick - entry.used_tick > CURATOR_TICKS:
            entry.confidence *= 0.9 + 0.08 * golem.vitals.epistemic
        if entry.kind == "insight" and entry.confidence > PROMOTE_ABOVE and entry.validations > 1:
            promote(golem, entry)
            promoted += 1
        elif entry.kind == "heuristic" and entry.confidence < DEMOTE_BELOW:
            demote(golem, entry, "recent trades did not bear it out")
            demoted += 1
        elif entry.confidence < ARCHIVE_BELOW:
            entry.archived = True
            archived += 1
    grimoire.prune()
    golem.emit(
        "grimoire.curator_cycle", entries_processed=len(entries), entries_pruned=archived,
        entries_promoted=promoted, entries_demoted=demoted, duration_ms=20 + len(entries),
    )  # fmt: skip
    golem.emit(
        "clock.delta_tick", interval_ms=int(golem.real(CURATOR_TICKS * golem.interval) * 1000),
        consolidation_type="curator", entries_processed=len(entries),
    )  # fmt: skip
    if promoted or demoted:
        revise_playbook(golem, promoted + demoted)
