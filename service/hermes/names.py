"""What a caller's Golems, tags, assets, venues and units are called. All of it comes from their data."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Final

from golem.ledger.queries import Grouping
from golem.view import GolemKey
from service.hermes.language.sentence import Names
from service.hermes.visible_golems import MAX_HISTORIES, VisibleGolem, VisibleGolems

_CASH: Final = frozenset({"USD", "USDC", "USDT", "DAI", "EUR"})


def base_of(instrument: str) -> str:
    """The asset that an instrument trades: ETH for ETH/BTC, ETH/USDT:USDT and a swap of USDC for ETH."""
    symbols: list[str] = re.findall(r"\w[\w.]*", instrument)
    symbols = [symbol for symbol in symbols if symbol[1:] != symbol[1:].lower()] or symbols
    return next((symbol for symbol in symbols if symbol.upper() not in _CASH), "".join(symbols[:1]))


def is_asset(instrument: str, asset: str) -> bool:
    """Whether an instrument is in an asset, which may also be a whole pair. ETHFI is not ETH."""
    return asset.lower() in (base_of(instrument).lower(), instrument.partition(":")[0].lower())


async def names_of(visible: VisibleGolems, golems: Sequence[VisibleGolem]) -> Names:
    by_name: defaultdict[str, list[tuple[GolemKey, str]]] = defaultdict(list)
    tags: defaultdict[str, list[GolemKey]] = defaultdict(list)
    traded = await visible.trade_names(golems)
    instruments, venues, units = set(traded[Grouping.ASSET]), set(traded[Grouping.VENUE]), set()
    for golem in golems:
        listing, performance = golem.listing, golem.state.performance
        for name in {listing.name, f"{listing.owner}/{listing.name}"}:
            by_name[name].append((golem.key, golem.name))
        for tag in listing.tags:
            tags[tag].append(golem.key)
        for position in performance.positions or ():
            instruments.add(position.asset or "")
            venues.add(position.protocol or "")
        for trade in golem.state.trades if len(golems) <= MAX_HISTORIES else ():  # perhaps not yet stored
            instruments.add(trade.asset or "")
            venues.add(trade.venue or "")
        if worth := performance.worth:
            units.add(worth.unit)
    assets = {name for one in instruments for name in (base_of(one), one.partition(":")[0])}
    return Names(
        {**by_name, **{golem.name: [(golem.key, golem.name)] for golem in golems}},
        dict(tags),
        *({name.lower(): name for name in sorted(names) if name} for names in (assets, venues, units)),
    )
