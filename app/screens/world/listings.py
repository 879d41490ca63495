"""What the Bazaar sells: the listings that all your Golems see, the detail of one, and buying it."""

from collections.abc import Iterator
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.lists import PAGE
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable
from app.panes.send_order import act, may
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, sheet_tabs
from app.panes.specs import CommandError
from app.panes.timeline_blocks import timeline_blocks
from app.screens.world.gathering import Reported, gather, merged, paged, reference, state_of, why_unreported
from app.widgets.bars import Breakdown, Portion, bar
from app.widgets.numbers import big_number, big_width
from app.widgets.still_spectre import StillSpectre, chance_of
from golem.extension.base import Page
from golem.extension.world import Bazaar, BuyListing, Ware
from golem.queries import Status
from golem.state import GolemState

MAX_REDACTED_CHARS: Final = 600
MOST_STARS: Final = 5

Offer = Reported[Ware]


def _own_deals(state: GolemState) -> Page[Ware]:
    """The listings that a plain Golem tells of: its own sales and purchases."""
    return Page(
        items=tuple(
            Ware(
                id=heard.id,
                title=heard.id,
                price_usd=heard.price_usd,
                author=heard.seller_hash or (state.identity.name or "") * (not heard.bought),
                kind=heard.entry_type or "",
                rating=heard.rating,
                sales=None if heard.bought else heard.sales,
                ours=not heard.bought,
                bought=heard.bought,
            )
            for heard in reversed(state.listings)
            if heard.price_usd is not None
        )
    )


def offers(scene: Scene, limit: int = PAGE) -> list[Offer]:
    asked = paged(scene, Bazaar, limit)
    found = merged(
        (Reported(by, page.items) for by, page in gather(scene, asked, _own_deals)), lambda ware: ware.id
    )
    if not found and (answer := scene.read(asked)).status is not Status.READY:
        raise scene.lacking(answer, "the Bazaar's listings")
    return found


def stars(rating: float | None) -> list[Span]:
    if rating is None:
        return [Span("unrated", inks.LABEL)]
    lit = min(max(round(rating), 0), MOST_STARS)
    return [
        Span("★" * lit, inks.GOLD),
        Span("☆" * (MOST_STARS - lit), inks.DIM),
        Span(f" {rating:.1f}", inks.TEXT),
    ]


def price_of(ware: Ware) -> str:
    """The price with every digit, since this is what will be paid."""
    exact = round(ware.price_usd, 2) == ware.price_usd
    return words.number(ware.price_usd, 2) if exact else f"{ware.price_usd:,.6f}".rstrip("0")


def can_buy(scene: Scene, offer: Offer) -> bool:
    return may(BuyListing)(scene) and not (offer.it.ours or offer.it.bought)


def buy(scene: Scene, offer: Offer) -> None:
    """Asks to buy a listing. Only the selected Golem ever pays, and only the price shown."""
    by, ware = offer
    if by.key != scene.golem.key:
        raise CommandError(f"{scene.golem.name} doesn't see this listing. Select {by.name} to buy it.")
    if ware.ours or ware.bought:
        raise CommandError(f"{by.name} has “{ware.title}” already.")
    act(scene, BuyListing(listing_id=ware.id, max_price_usd=ware.price_usd))


def buy_command(scene: Scene, wanted: str) -> None:
    """Buys a listing by its exact id or title. It spends money, so it takes no loose match."""
    if not (wanted := wanted.strip()):
        scene.actions.go("world.bazaar", "Listings")
        return
    answer = scene.read(paged(scene, Bazaar))
    if (page := answer.value) is None:
        if answer.status is Status.LOADING:
            raise CommandError("The Bazaar's prices are still on their way. Try again in a moment.")
        raise CommandError(
            f"{scene.golem.name} gives no prices. Ask in words: :steer Buy {wanted} for at most …"
        )
    found = [ware for ware in page.items if ware.id == wanted]
    found = found or [ware for ware in page.items if ware.title.casefold() == wanted.casefold()]
    if len(found) != 1:
        problem = "Several listings are" if found else "No listing is"
        raise CommandError(f"{problem} called '{wanted}'. Give an id from the Bazaar (:w5).")
    buy(scene, Reported(scene.golem, found[0]))


def for_sale(scene: Scene, _: str) -> list[str]:
    page = scene.read(paged(scene, Bazaar)).value
    return [ware.title for ware in page.items if not (ware.ours or ware.bought)] if page else []


def _draw_head(offer: Offer, canvas: Canvas, scene: Scene) -> None:
    (by, ware), price = offer, price_of(offer.it)
    if canvas.width >= 54:
        likeness = StillSpectre(ware.author, dead=ware.from_dead)
        if ware.ours:
            state = state_of(scene, by)
            likeness = StillSpectre(state.identity.golem_id or by.name, state.phase, state.mood.label)
        stage, canvas = canvas.part(width=11, height=6), canvas.part(13)
        if ware.from_dead:
            likeness.draw_entombed(stage, scene)
        else:
            likeness.draw(stage)
    canvas.line(0, Span(ware.title, inks.BRIGHT, BOLD))
    author = Span(f"by {'† ' * ware.from_dead}{ware.author or words.UNKNOWN}", inks.DREAM_BRIGHT)
    owned = Span("yours", inks.ROSE) if ware.ours else Span("bought" * ware.bought, inks.SUCCESS)
    canvas.line(1, author, Span("  simulated" * by.simulated, inks.COOL), Span("  "), owned)
    if ware.from_dead and scene.spectral:
        canvas.part(height=2).tint(inks.DREAM_DEEP)
    width = min(big_width(price), canvas.width // 2)
    big_number(canvas.part(0, 2, width, 3), price, align="left")
    canvas.text(width + 1, 4, "USDC", inks.LABEL)
    side = canvas.part(width + 7, 3)
    side.line(0, *stars(ware.rating), align="right")
    bar(side.part(0, 1, side.width - 9), ware.confidence, inks.ROSE)
    side.line(1, Span(words.percent(ware.confidence), inks.BRIGHT), Span(" sure", inks.LABEL), align="right")


def _redacted(ware: Ware) -> Iterator[Block]:
    """Bars for the length of a listing's text, whose words we never get."""
    hidden = min(ware.hidden_chars or 0, MAX_REDACTED_CHARS)
    gaps = chance_of(ware.id).random(hidden)
    bars = "".join(" " if gap < 0.4 and n % 3 == 2 else "▇" for n, gap in enumerate(gaps))
    yield Prose(ware.preview + " …", inks.BRIGHT)
    yield Prose(bars, inks.DREAM_DIM)
    yield Prose(f"{words.number(ware.hidden_chars)} more characters, hidden until it is bought.", inks.LABEL)


def content(offer: Offer, scene: Scene) -> Iterator[Block]:
    by, ware = offer
    yield SheetPicture(7, partial(_draw_head, offer))
    if ware.text:
        yield Prose(ware.text, inks.BRIGHT)
    elif ware.preview or ware.hidden_chars:
        yield from _redacted(ware)
    else:
        yield Prose(why_unreported(scene, by, "what it says"), inks.LABEL)
    yield BLANK
    yield Fact("Kind", " · ".join(filter(None, (ware.kind, ware.domain))))
    yield Fact("Sold", None if ware.sales is None else words.count(ware.sales, "time"))
    yield Fact("Listing", ware.id, copy=True)
    if ware.entry:
        yield reference(scene, by, "Kept as", ware.entry)


def provenance(offer: Offer, scene: Scene) -> Iterator[Block]:
    by, ware = offer
    yield Heading("Provenance")
    yield Fact("Author", "† " * ware.from_dead + ware.author, from_dead=ware.from_dead)
    yield from timeline_blocks(
        scene, ware.provenance, f"{by.name} reports no more.", linked=by.key == scene.golem.key
    )


def reviews(offer: Offer, scene: Scene) -> Iterator[Block]:
    yield Heading(words.count(len(offer.it.reviews), "review") if offer.it.reviews else "No reviews")
    for review in offer.it.reviews:
        yield Fact("".join(span.text for span in stars(review.rating)[:2]), review.text, inks.TEXT)


def _ratings(offer: Offer, scene: Scene) -> Iterator[Block]:
    yield from reviews(offer, scene)
    if given := [round(review.rating) for review in offer.it.reviews]:
        counts = [
            Portion("★" * n, given.count(n), str(given.count(n)), inks.GOLD) for n in range(MOST_STARS, 0, -1)
        ]
        yield Heading("Ratings")
        yield SheetPicture(MOST_STARS, Breakdown(counts).draw)


def listing_modal(listing_id: str, simulated: bool | None = None) -> Modal:
    def find(scene: Scene) -> Offer:
        world = scene.golem.simulated if simulated is None else simulated
        for offer in offers(scene):
            if offer.it.id == listing_id and offer.by.simulated == world:
                return offer
        raise Unavailable(f"Listing {listing_id} is no longer in the Bazaar.")

    def on_sale(scene: Scene) -> bool:
        try:
            return can_buy(scene, find(scene))
        except Unavailable:
            return False

    parts = {"Content": content, "Provenance": provenance, "Reviews": _ratings}
    buttons = [KeyBinding("b", "buy", lambda scene: buy(scene, find(scene)), offered=on_sale)]
    return Modal("Listing", sheet_tabs(find, parts), buttons=buttons, topic=f"listing:{listing_id}")
