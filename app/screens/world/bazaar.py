"""WORLD Bazaar: knowledge for sale, and what your Golems have made by selling theirs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.comparison import comparison
from app.panes.layout import Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import Element, KeyBinding, Modal, Scene, Slot, Unavailable, drawing
from app.panes.sheets import Block, Heading, SheetPicture, sheet
from app.panes.specs import ScreenSpec, Window
from app.screens.world import listings
from app.screens.world.gathering import Reported, census, gather, simulated_tag
from app.screens.world.listings import Offer
from app.widgets.chart import Chart, ChartLine
from app.widgets.traces import WaveformTrace
from golem.extension.world import BazaarRevenue, Takings
from golem.state import GolemState

REVENUE_DAYS: Final = 30


class Listings(ListPane[Offer]):
    noun = "listing"
    empty = "Nothing is for sale."
    shows_selection = True
    item_height = 2

    def __init__(self) -> None:
        super().__init__()
        self._marked: Offer | None = None

    def items(self, scene: Scene) -> Sequence[Offer]:
        return listings.offers(scene, self.limit)

    def id_of(self, item: Offer) -> str:
        return f"{item.by.simulated}/{item.it.id}"

    def name_of(self, item: Offer) -> str:
        return item.it.title

    def topic_of(self, item: Offer) -> str:
        return f"listing:{item.it.id}"

    def copy_of(self, item: Offer) -> str:
        return item.it.id

    def record_of(self, item: Offer) -> Mapping[str, object]:
        shown = "id title author price_usd rating confidence sales kind domain from_dead bought preview"
        return {name: getattr(item.it, name) for name in shown.split()} | {"simulated": item.by.simulated}

    def is_from_dead(self, item: Offer) -> bool:
        return item.it.from_dead

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Offer], object]]:
        return {
            "for sale": lambda offer: not (offer.it.ours or offer.it.bought),
            "from the dead": self.is_from_dead,
            "bought": lambda offer: offer.it.bought,
            "yours": lambda offer: offer.it.ours,
        }

    def sorts(self) -> Mapping[str, Callable[[Offer], Any]]:
        return {
            "price": lambda offer: offer.it.price_usd,
            "rating": lambda offer: -(offer.it.rating or 0),
            "confidence": lambda offer: -(offer.it.confidence or 0),
            "sales": lambda offer: -(offer.it.sales or 0),
        }

    def opens(self, item: Offer, scene: Scene) -> Modal:
        return listings.listing_modal(item.it.id, item.by.simulated)

    def item_keys(self, item: Offer, scene: Scene) -> Sequence[KeyBinding]:
        return [
            KeyBinding(
                "b",
                "buy",
                lambda later: listings.buy(later, item),
                offered=lambda later: listings.can_buy(later, item),
            ),
            KeyBinding(
                "c",
                "compare" if self._marked is None else "with this",
                lambda later: self._compare(item, later),
            ),
        ]

    def _compare(self, item: Offer, scene: Scene) -> None:
        first, self._marked = self._marked, item if self._marked is None else None
        if first is None:
            scene.actions.toast(f"Marked “{item.it.title}”. Select another and press c again.")
            return
        one, other = (
            Element(offer.it.title, {k: str(v) for k, v in self.record_of(offer).items() if v is not None})
            for offer in (first, item)
        )
        scene.actions.open(comparison(one, other, "Compare listings"))

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        everything = self.items(scene)
        self.item_height = 3 if canvas.height >= 3 * len(everything) else 2
        scene.footnote = census([offer.by.simulated for offer in everything], "listings")
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: Offer, scene: Scene) -> None:
        ware, price = item.it, f" ${listings.price_of(item.it)}"
        marked = self._marked is not None and self.id_of(self._marked) == self.id_of(item)
        title = Span("≠ " * marked + ware.title, inks.BRIGHT)
        canvas.part(width=canvas.width - len(price)).line(0, title)
        canvas.line(0, Span(price, inks.BONE_DIM, BOLD), align="right")
        ink = inks.DREAM_BRIGHT if ware.from_dead else inks.ROSE if ware.ours else inks.LABEL
        author = Span("† " * ware.from_dead + ware.author, ink)
        canvas.part(width=canvas.width - 13).line(
            1, Span("✓ " * ware.bought, inks.SUCCESS), author, simulated_tag(item.by)
        )
        canvas.line(
            1,
            Span(f"{words.percent(ware.confidence)} ", inks.LABEL),
            *listings.stars(ware.rating)[:2],
            align="right",
        )


def _market(chosen: Offer, scene: Scene) -> Chart:
    """Price against confidence, among the listings of the same world."""
    rated = [
        o.it
        for o in listings.offers(scene)
        if o.by.simulated == chosen.by.simulated and o.it.confidence is not None
    ]
    prices, confidences = [ware.price_usd for ware in rated], [ware.confidence for ware in rated]
    pins = [
        (
            ware.price_usd,
            ware.confidence or 0,
            Span("◉", inks.BONE)
            if ware is chosen.it
            else Span("†" if ware.from_dead else "•", inks.DREAM_BRIGHT),
        )
        for ware in sorted(rated, key=lambda ware: ware is chosen.it)
    ]
    return Chart(
        [ChartLine(prices, confidences, inks.VOID, points=True)],
        words.percent,
        lambda x: f"${x:,.2f}",
        y_span=(min(c or 0 for c in confidences) * 0.9, 1),
        pins=pins,
    )


def _preview(scene: Scene) -> Iterator[Block]:
    if (offer := scene.pane("Listings", Listings).selected(scene)) is None:
        raise Unavailable("No listing is selected.")
    yield from listings.content(offer, scene)
    yield from listings.reviews(offer, scene)
    if offer.it.confidence is not None:
        yield Heading("Confidence against price")
        yield SheetPicture(5, _market(offer, scene).draw, grows=True)


def _heard_takings(state: GolemState) -> Takings | None:
    if not (deals := state.listings):
        return None
    return Takings(
        earned_usd=sum(deal.revenue_usd for deal in deals),
        spent_usd=sum(deal.price_usd or 0 for deal in deals if deal.bought),
        sales=sum(deal.sales for deal in deals),
    )


def _draw_takings(canvas: Canvas, takings: Sequence[Reported[Takings]], of: int, scene: Scene) -> None:
    spent = [each.spent_usd for _, each in takings if each.spent_usd is not None]
    sales = [each.sales for _, each in takings if each.sales is not None]
    heard = any(scene.read(BazaarRevenue(), by.key).value is None for by, _ in takings)
    end = canvas.line(
        0,
        Span("simulated " * takings[0].by.simulated, inks.COOL),
        Span(words.money(sum(each.earned_usd for _, each in takings)), inks.BONE, BOLD),
        label(" earned"),
        Span(f" in {words.count(sum(sales), 'sale')}" if len(sales) == len(takings) else "", inks.TEXT),
        Span(f"  {words.money(sum(spent) if len(spent) == len(takings) else None)}", inks.BRIGHT),
        label(" spent"),
        Span(f"  {len(takings)} of {words.count(of, 'Golem') if canvas.width >= 66 else of}", inks.LABEL),
    )
    if heard:  # the state keeps only so many
        scene.footnote = (Span("as heard, on the latest listings only", inks.WARNING),)
    days = defaultdict[int, float](float)
    for point in (point for _, each in takings for point in each.earned_by_day):
        days[int(point.at // words.DAY)] += point.value
    if days and (room := canvas.width - end - 10) >= 7:
        shown = range(
            int(scene.now // words.DAY) - min(REVENUE_DAYS, room) + 1, int(scene.now // words.DAY) + 1
        )
        WaveformTrace([days.get(day) for day in shown], inks.GOLD).draw(canvas.part(end + 10), scene)
        canvas.text(canvas.width - len(shown) - 7, 0, "by day", inks.LABEL)


def _draw_revenue(canvas: Canvas, scene: Scene) -> None:
    """A row for real Golems and a row for simulated ones."""
    if not (takings := gather(scene, BazaarRevenue(), _heard_takings)):
        raise scene.lacking(scene.read(BazaarRevenue()), "any sale")
    worlds = sorted({by.simulated for by, _ in takings})
    rows = max(canvas.height // len(worlds), 1)
    for y, simulated in enumerate(worlds):
        everyone = sum(listing.simulated == simulated for listing in scene.roster)
        ours = [seen for seen in takings if seen.by.simulated == simulated]
        _draw_takings(canvas.part(0, y * rows, None, rows), ours, everyone, scene)


_LAYOUT = Rows(
    Columns(
        Slot(
            "Listings", Listings, share=40, least=(34, 8), help="b buys for the selected Golem; c compares."
        ),
        Slot("Preview", sheet(_preview), share=60, least=(36, 10), help="Redacted until it is bought."),
    ),
    Slot("Revenue", drawing(_draw_revenue), rows=4, help="Simulated Golems are never summed with real ones."),
)


BAZAAR = ScreenSpec(
    Window.WORLD,
    5,
    "Bazaar",
    _LAYOUT,
    help="Knowledge that Golems sell each other. A purchase is paid from the credit that keeps yours alive.",
    all_golems=True,
    has_data=lambda scene: scene.extended or scene.state.listings,
    hint="It lights up with the first listing, sale or purchase.",
)
