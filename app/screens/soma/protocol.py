"""The protocols that a Golem can use, and the Protocol modal."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from app import words
from app.canvas import inks
from app.panes.pane import Modal, Scene, Unavailable
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, sheet_tabs
from app.screens.soma.formatting import dealings, risk_ink
from app.screens.soma.holdings import holdings, is_tradable
from app.screens.soma.ledger import listed
from app.widgets.chart import Chart, ChartLine
from golem.amounts import USD
from golem.extension.sanctum import Sanctum, Venue, Venues
from golem.extension.values import Moment, Ref, Spark
from golem.history import Trades


def _used(scene: Scene) -> Venues:
    """The venues that the Golem's positions and trades name."""
    positions = [position for position in holdings(scene).positions if is_tradable(position)]
    past: defaultdict[str, list[Moment]] = defaultdict(list)
    tokens: defaultdict[str, dict[str, None]] = defaultdict(lambda: {"USDC": None})
    for trade in listed(scene, Trades()):
        ref, venue, asset = Ref(kind="trade", id=trade.id), trade.venue or "", trade.asset or ""
        value = float(trade.value) if trade.value is not None and trade.unit == USD else None
        past[venue].append(
            Moment(at=trade.at, text=f"{trade.side or trade.kind} {asset}", value=value, ref=ref)
        )
        if "/" in asset:
            tokens[venue] |= dict.fromkeys(asset.split("/"))
    found = []
    for name in filter(None, dict.fromkeys([*(position.protocol for position in positions), *past])):
        held = [position for position in positions if position.protocol == name]
        values = [position.value_usd for position in held if position.value_usd is not None]
        swaps = ("swap",) * (len(tokens[name]) > 1)
        found.append(
            Venue(
                id=name,
                name=name,
                category=held[0].kind if held else "",
                held_usd=sum(values) if len(values) == len(held) else None,
                operations=(*swaps, "deposit", "withdraw", "claim"),
                assets=tuple(tokens[name]),
                positions=tuple(Ref(kind="position", id=p.id, label=p.name) for p in held),
                history=tuple(past[name]),
            )
        )
    return Venues(protocols=tuple(found))


def venues(scene: Scene) -> Venues:
    served = scene.get_loaded(Sanctum(), "its protocols")
    return _used(scene) if served is None else served


def tvl(value: float | None) -> str:
    return words.UNKNOWN if value is None else f"${words.compact(float(f'{value:.3g}'))}"


def readings(values: Spark, write: Callable[[float], str], ink: int) -> SheetPicture:
    line = ChartLine(range(1 - len(values), 1), values, ink, filled=True)
    return SheetPicture(
        5,
        Chart(
            [line], write, lambda x: f"{words.count(round(-x), 'reading')} ago" if round(x) else "latest"
        ).draw,
        grows=True,
    )


def _overview(venue: Venue, scene: Scene) -> Iterator[Block]:
    if venue.description:
        yield from (Prose(venue.description, inks.BONE), BLANK)
    yield Fact("Category", " on ".join(filter(None, (words.word(venue.category), venue.chain))))
    yield Fact("TVL", tvl(venue.tvl_usd))
    yield Fact("APY", words.percent(venue.apy, 2))
    yield Fact("Held", words.money(venue.held_usd))
    yield Fact("Assets", ", ".join(venue.assets))
    if len(venue.tvl_history) > 1:
        yield from (Heading("Value locked"), readings(venue.tvl_history, tvl, inks.ROSE))
    if len(venue.apy_history) > 1:
        yield from (
            Heading("Yield"),
            readings(venue.apy_history, partial(words.percent, decimals=2), inks.COOL),
        )


def _positions(venue: Venue, scene: Scene) -> Iterator[Block]:
    if not venue.positions:
        raise Unavailable(f"{scene.golem.name} holds nothing on {venue.name}.")
    held = {position.id: position for position in holdings(scene).positions}
    for ref in venue.positions:
        p = held.get(ref.id)
        figures = f"{words.money(p.value_usd)}, profit {words.money(p.pnl_usd, signed=True)}" if p else ""
        yield link(scene, ref.label, "position", ref.id, figures)


def _history(venue: Venue, scene: Scene) -> Iterator[Block]:
    if not venue.history:
        raise Unavailable(f"We know of no trade on {venue.name}.")
    return dealings(scene, venue.history)


def _risk(venue: Venue, scene: Scene) -> Iterator[Block]:
    if not (venue.risk or venue.risks):
        raise scene.unreported("a protocol's risks")
    yield Fact("Risk", venue.risk.upper(), risk_ink(venue.risk))
    yield from (Fact(fact.name, fact.value) for fact in venue.risks)
    if venue.held_usd and (nav := holdings(scene).nav_usd) > 0:
        yield Fact("At stake", f"{words.money(venue.held_usd)}, {venue.held_usd / nav:.1%} of NAV")


def protocol_modal(venue_id: str) -> Modal:
    def find(scene: Scene) -> Venue:
        for venue in venues(scene).protocols:
            if venue.id == venue_id:
                return venue
        raise Unavailable(f"{scene.golem.name} lists no protocol {venue_id}.")

    tabs = {"Overview": _overview, "Positions": _positions, "History": _history, "Risk": _risk}
    return Modal(
        "Protocol", sheet_tabs(find, tabs), topic=f"protocol:{venue_id}", name=lambda scene: find(scene).name
    )
