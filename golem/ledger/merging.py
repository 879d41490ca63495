"""Decides which accounts are of one fill, so that it counts once.

We learn of a trade from its event, which may be sent again, and from the Golem's own list. Two events
are one fill by `Trade.repeats`. An event and an item of the list are one if they share an id; failing
that, each event is paired with at most one item, by transaction or else by time and amounts.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from msgspec.structs import asdict, replace

from golem.state import Trade

PAIRING_SECONDS: Final = 60.0  # without a hash, between an event and an item whose amounts agree
SAME_MOMENT_SECONDS: Final = 1.0  # and between two whose amounts don't
ROUNDING: Final = 1e-3  # by which a list may differ from an event, as a share

_COMPARED: Final = ("amount", "amount_in", "amount_out", "price", "pnl")
_MONEY: Final = (*_COMPARED, "value", "fee", "gas", "fees_collected")


class MergeChange(NamedTuple):
    old: Trade | None
    new: Trade


def merge(stored: Iterable[Trade], incoming: Sequence[Trade]) -> list[MergeChange]:
    """What `incoming` adds to the record. `stored` must hold every trade that could be the same as one."""
    record = _Record(stored)
    unknown = [trade for trade in incoming if not record.complete_same(trade)]
    # All that agree are paired first, so that none loses its partner to another fill of its transaction.
    unpaired = [trade for trade in unknown if not record.pair(trade, must_agree=True)]
    for trade in unpaired:
        if not record.complete_same(trade) and not record.pair(trade, must_agree=False):
            record.add(trade)
    return record.changes()


class _Record:
    def __init__(self, stored: Iterable[Trade]) -> None:
        self._trades: list[Trade] = []
        self._places: defaultdict[str, list[int]] = defaultdict(list)  # by each id, hash and fingerprint
        self._single: dict[bool, set[int]] = {False: set(), True: set()}  # by whether it is from the list
        for trade in stored:
            self.add(trade)
        self._stored = list(self._trades)

    def add(self, trade: Trade) -> None:
        self._trades.append(trade)
        self._put(len(self._trades) - 1, trade)

    def changes(self) -> list[MergeChange]:
        olds: list[Trade | None] = [*self._stored, *[None] * (len(self._trades) - len(self._stored))]
        return [MergeChange(old, new) for old, new in zip(olds, self._trades, strict=True) if old != new]

    def complete_same(self, trade: Trade) -> bool:
        """If `trade` is on record, adds what the record lacked of it. No known value changes."""
        places = [*self._places.get(trade.id, ()), *self._places.get(_resent_key(trade), ())]
        for place in sorted(places, key=lambda place: self._trades[place].life != trade.life):
            if _is_same(known := self._trades[place], trade):
                self._put(place, _completed(known, trade))
                return True
        return False

    def pair(self, trade: Trade, *, must_agree: bool) -> bool:
        """Joins an event to the list's account of it, or the reverse."""
        singles = self._single[trade.report_id is None]
        by_hash = singles.intersection(self._places.get(trade.tx_hash or "", ()))
        fitting = [place for place in by_hash or singles if _fits(self._trades[place], trade, must_agree)]
        if fitting:
            place = min(fitting, key=lambda place: (abs(self._trades[place].at - trade.at), place))
            self._put(place, _joined(self._trades[place], trade))
        return bool(fitting)

    def _put(self, place: int, trade: Trade) -> None:
        self._trades[place] = trade
        for key in {trade.id, trade.report_id, trade.event_id, trade.tx_hash, _resent_key(trade)}:
            if key and place not in self._places[key][-1:]:
                self._places[key].append(place)
        for singles in self._single.values():
            singles.discard(place)
        if trade.report_id is None or trade.event_id is None:
            self._single[trade.report_id is not None].add(place)


def _resent_key(trade: Trade) -> str:
    heard = trade.report_id is None or trade.event_id is not None
    return trade.fingerprint if heard and not trade.fill_id and (trade.tx_hash or trade.stamp) else ""


def _same_life(one: Trade, other: Trade) -> bool:
    return one.life == other.life or not (one.life and other.life)


def _is_same(known: Trade, trade: Trade) -> bool:
    if not _same_life(known, trade):
        # An agent that was renamed lists its old fills under its new name.
        return trade.fill_id is not None and (known.fill_id, known.at) == (trade.fill_id, trade.at)
    if trade.report_id is not None:
        return trade.id in (known.id, known.report_id)
    return trade.id in (known.id, known.event_id) or trade.repeats(known)


def _completed(known: Trade, trade: Trade) -> Trade:
    if trade.report_id is None and known.event_id is not None:
        known = replace(known, permit_id=known.permit_id or trade.permit_id)
    elif (known.report_id is None) != (trade.report_id is None) and known.event_id is None:
        heard = trade if known.report_id else known
        known = replace(_filled(known, trade), event_id=heard.id)
    else:
        known = _filled(known, trade)
    return replace(known, life=trade.life or known.life)


def _fits(known: Trade, trade: Trade, must_agree: bool) -> bool:
    if not _same_life(known, trade) or (known.fill_id and trade.fill_id):
        return False
    if known.tx_hash and trade.tx_hash:
        close = known.tx_hash == trade.tx_hash
    else:
        close = abs(known.at - trade.at) <= (PAIRING_SECONDS if must_agree else SAME_MOMENT_SECONDS)
    return close and (not must_agree or _agree(known, trade))


def _agree(one: Trade, other: Trade) -> bool:
    pairs = ((getattr(one, name), getattr(other, name)) for name in _COMPARED)
    known = (pair for pair in pairs if None not in pair)
    return {one.side, other.side} != {"buy", "sell"} and all(
        math.isclose(*p, rel_tol=ROUNDING) for p in known
    )


def _joined(known: Trade, trade: Trade) -> Trade:
    """Join two accounts of a trade: the list's names, and the event's amounts unless they contradict it."""
    heard, listed = (trade, known) if known.report_id else (known, trade)
    source = _filled(heard, listed) if _agree(heard, listed) else listed
    return replace(
        _filled(listed, heard),
        **{name: getattr(source, name) for name in _MONEY},
        id=known.id,
        at=known.at,
        tick=listed.tick if heard.tick is None else heard.tick,
        kind=heard.kind if heard.kind == "liquidation" else listed.kind,
        event_id=heard.id,
        heard_as=heard.fingerprint,
    )


def _filled(first: Trade, second: Trade) -> Trade:
    """`first`, with what only `second` knows."""
    lacking = (name for name, value in asdict(first).items() if value is None or value == "")
    return replace(first, **{name: getattr(second, name) for name in lacking})
