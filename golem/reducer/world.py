"""The Clade, pheromones, bloodstains, the marketplace and achievements."""

from msgspec.structs import asdict, replace

from golem.describe import describe
from golem.events import world as e
from golem.reducer.draft import Draft, find, on, pick
from golem.state import Urgency
from golem.state.records import MarketListing


@on(e.CladeSync, e.CladeExchange, log="syncs")
def _sync(draft: Draft, event: e.CladeSync | e.CladeExchange) -> None:
    online = event.siblings_online if isinstance(event, e.CladeExchange) else None
    draft.set("clade", last_sync_at=draft.at, peers_connected=online)


@on(e.CladeAlert, e.SiblingDeath, log="syncs")
def _clade_alert(draft: Draft, event: e.CladeAlert | e.SiblingDeath) -> None:
    peers = draft.state.clade.peers
    if isinstance(event, e.SiblingDeath) and peers:
        gone = event.source_golem_id
        draft.set(
            "clade", peers=tuple(replace(p, status="offline") if p.peer_id == gone else p for p in peers)
        )
    draft.notify("clade", Urgency.HIGH, describe(event))


@on(e.PheromoneDeposited, e.PheromoneSensed)
def _pheromone(draft: Draft, event: e.PheromoneEvent) -> None:
    draft.put("pheromones", action=event.tag.rpartition("_")[2], **asdict(event))


@on(e.PheromoneEvaporated)
def _evaporated(draft: Draft, event: e.PheromoneEvaporated) -> None:
    signal = pick(event, "layer signal_class")
    draft.put("pheromones", action="evaporated", strength=event.original_strength, **signal)


@on(e.BloodstainReceived)
def _bloodstain(draft: Draft, event: e.BloodstainReceived) -> None:
    draft.put("bloodstains", **asdict(event))
    draft.notify("bloodstain", Urgency.NORMAL, describe(event))


def _listing(draft: Draft, event: e.ListingEvent) -> MarketListing:
    return find(draft.state.listings, event.listing_id) or MarketListing(
        event.listing_id or draft.id, draft.at
    )


@on(e.ListingCreated)
def _listed(draft: Draft, event: e.ListingCreated) -> None:
    draft.put("listings", event.listing_id, **pick(event, "entry_type price_usd"))


@on(e.PurchaseComplete)
def _sold(draft: Draft, event: e.PurchaseComplete) -> None:
    listing = _listing(draft, event)
    revenue = listing.revenue_usd + (event.price_usd or 0.0)
    draft.put("listings", listing.id, sales=listing.sales + 1, revenue_usd=revenue, price_usd=event.price_usd)


@on(e.ReviewPosted)
def _reviewed(draft: Draft, event: e.ReviewPosted) -> None:
    if event.rating is not None:
        listing = _listing(draft, event)
        mean = ((listing.rating or 0.0) * listing.reviews + event.rating) / (listing.reviews + 1)
        draft.put("listings", listing.id, reviews=listing.reviews + 1, rating=mean)


@on(e.AutonomousPurchase)
def _bought(draft: Draft, event: e.AutonomousPurchase) -> None:
    terms = pick(event, "seller_hash price_usd entry_type rationale")
    draft.put("listings", event.listing_id, bought=True, **terms)


@on(e.EscrowReleased)
def _released(draft: Draft, event: e.EscrowReleased) -> None:
    if event.amount_usd is not None:
        listing = _listing(draft, event)
        draft.put("listings", listing.id, released_usd=(listing.released_usd or 0.0) + event.amount_usd)


@on(e.AchievementUnlocked)
def _achievement(draft: Draft, event: e.AchievementUnlocked) -> None:
    if find(draft.state.achievements, event.achievement_id) is None:
        draft.notify("achievement", Urgency.HIGH, describe(event))
    draft.put("achievements", event.achievement_id, **pick(event, "name category rarity description"))


@on(e.SpriteEvolution, log="journal")
def _evolution(draft: Draft, event: e.SpriteEvolution) -> None:
    draft.set("identity", form=event.to_form)
    draft.notify("evolution", Urgency.NORMAL, describe(event))


@on(e.Milestone, log="journal")
def _milestone(draft: Draft, event: e.Milestone) -> None:
    draft.notify("milestone", Urgency.LOW, describe(event))
