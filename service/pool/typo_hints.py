"""Tells a Golem's author what they probably meant, from the names that the decoder had to ignore."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

from golem.decoding.reading import Hints
from golem.events.base import CATALOG
from golem.extension.events import EVENTS
from golem.text import fold
from golem.wire.frames import HEADER_KEYS
from golem.wire.snapshot import PART_FIELDS

UNTYPED = "(no type)"

_ALIKE = 0.8  # difflib's ratio
_ENVELOPE = frozenset({"timestamp", "sequence", "golem_id"})
# Names whose meaning depends on the word being one that we know.
_DECISIVE = frozenset({"side", "effect", "position_side", "trading"})

# What other trading software calls our fields, events and words.
_SYNONYMS = {
    ours: theirs.split()
    for ours, theirs in {
        "timestamp": "time ts at date datetime created_at",
        "sequence": "seq_no seq_num sequence_number index offset",
        "golem_id": "id bot_id agent_id",
        "name": "bot_name",
        "paper": "dry_run simulated paper_trading",
        "performance": "portfolio account balances",
        "nav_amount": "nav nav_usd equity balance total total_value value net_worth",
        "nav_unit": "unit currency stake_currency",
        "cash": "free available",
        "positions": "holdings open_positions open_trades",
        "tick_number": "tick ticks count",
        "tick_interval_seconds": "interval interval_seconds every period",
        "last_tick_at": "last_tick last_tick_time",
        "trading": "state status halted",
        "asset": "symbol pair ticker market instrument coin",
        "amount": "qty quantity size volume",
        "size": "qty quantity amount",
        "price": "rate fill_price mark_price current_price current_rate",
        "entry_price": "entry open_rate avg_price open_price",
        "stop_price": "stop stop_loss",
        "fee": "fees commission",
        "pnl": "profit realized_pnl realised_pnl unrealized_pnl unrealised_pnl",
        "side": "direction",
        "unit": "currency quote",
        "fill_id": "id trade_id execution_id",
        "filled_at": "executed_at time at",
        "protocol": "venue exchange",
        "venue": "exchange",
        "trading.fill": "trade trading trading.trade trade.executed trade_executed order_filled execution",
        "heartbeat.tick": "heartbeat",
        "x.trading_halted": "halted halt paused x.halted",
        "x.trading_resumed": "resumed resume x.resumed",
        "opens": "open entry enter",
        "reduces": "close closes exit reduce",
        "buy": "bid long",
        "sell": "ask short",
        "long": "buy",
        "short": "sell",
        "active": "running",
        "halted": "paused",
    }.items()
}


def typo_hints(hints: Hints, unknown_types: Iterable[str]) -> list[str]:
    """One sentence for each name that is probably one of ours misspelt, or in the wrong place."""
    found = [*_types(unknown_types), *_fields(hints), *_words(hints)]
    if hints.zoneless:
        found.append(f"The time {hints.zoneless} has no zone, and is read as UTC. Send Unix milliseconds.")
    return found


def _meant(sent: str, names: Collection[str]) -> str | None:
    name = fold(sent)
    synonyms = (ours for ours, theirs in _SYNONYMS.items() if ours in names and name in theirs)
    return next(synonyms, None) or next(iter(get_close_matches(name, names, 1, _ALIKE)), None)


def _types(unknown: Iterable[str]) -> Iterator[str]:
    for sent in unknown:
        if sent == UNTYPED:
            yield "A frame has no `type`. An event needs one, such as `heartbeat.tick`."
        elif meant := _meant(sent, [*CATALOG, *EVENTS]):
            yield f"Events of type `{sent}` are ignored. Did you mean `{meant}`?"


def _fields(hints: Hints) -> Iterator[str]:
    for path, (unknown, absent) in hints.ignored.items():
        places = {name: name for name in absent}
        if path == "":  # the top of a snapshot, where any of its fields may have strayed
            places = _unsent_snapshot_fields(hints) | {part: part for part in PART_FIELDS.keys() - unknown}
            unknown = unknown - PART_FIELDS.keys()
        if path == "" or path in CATALOG:
            places |= {name: name for name in _ENVELOPE - unknown}
            unknown = unknown - HEADER_KEYS
        for sent in sorted(unknown):
            if meant := _meant(sent, places):
                yield f"{path or 'The snapshot'}: `{sent}` is ignored. Did you mean `{places[meant]}`?"


def _unsent_snapshot_fields(hints: Hints) -> dict[str, str]:
    """Each field's name, and its place. Where parts share a name, the first has it."""
    return {
        name: f"{part}.{name}"
        for part, fields in reversed(PART_FIELDS.items())
        for name in (hints.ignored[part][1] if part in hints.ignored else fields.names)
    }


def _words(hints: Hints) -> Iterator[str]:
    for path, (sent, known) in hints.odd_words.items():
        if path.replace(" ", ".").rpartition(".")[2] in _DECISIVE:
            advice = f" Did you mean `{meant}`?" if (meant := _meant(sent, known)) else ""
            yield f"{path}: `{sent}` is not one of {', '.join(known)}.{advice}"
