"""Other Golems, the marketplace, and what a Golem earns in life."""

from golem.events.base import Event
from golem.values import Word


class CladeSync(Event, frozen=True):
    tag = "clade.sync"
    source_golem_id: str | None = None
    entry_count: int | None = None


class CladeAlert(Event, frozen=True):
    tag = "clade.alert"
    source_golem_id: str | None = None
    alert_kind: str | None = None


class SiblingDeath(Event, frozen=True):
    tag = "clade.sibling_death"
    source_golem_id: str | None = None


class CladeExchange(Event, frozen=True):
    tag = "coordination.clade_sync"
    entries_sent: int | None = None
    entries_received: int | None = None
    siblings_online: int | None = None


class PheromoneEvent(Event, frozen=True):
    layer: Word | None = None
    signal_class: str | None = None


class PheromoneDeposited(PheromoneEvent, frozen=True):
    tag = "coordination.pheromone_deposited"
    strength: float | None = None
    domain: str | None = None


class PheromoneSensed(PheromoneEvent, frozen=True):
    tag = "coordination.pheromone_sensed"
    strength: float | None = None
    confirmations: int | None = None
    source_hash: str | None = None


class PheromoneEvaporated(PheromoneEvent, frozen=True):
    tag = "coordination.pheromone_evaporated"
    original_strength: float | None = None
    age_seconds: int | None = None


class BloodstainReceived(Event, frozen=True):
    tag = "coordination.bloodstain_received"
    source_golem_id: str | None = None
    source_generation: int | None = None
    death_cause: str | None = None
    warning: str | None = None
    warnings_count: int | None = None
    causal_edges_count: int | None = None


class ListingEvent(Event, frozen=True):
    listing_id: str | None = None


class ListingCreated(ListingEvent, frozen=True):
    tag = "marketplace.listing_created"
    entry_type: Word | None = None
    price_usd: float | None = None


class PurchaseComplete(ListingEvent, frozen=True):
    tag = "marketplace.purchase_complete"
    buyer_hash: str | None = None
    price_usd: float | None = None


class ReviewPosted(ListingEvent, frozen=True):
    tag = "marketplace.review_posted"
    rating: float | None = None
    reviewer_hash: str | None = None


class AutonomousPurchase(ListingEvent, frozen=True):
    tag = "marketplace.autonomous_purchase"
    seller_hash: str | None = None
    price_usd: float | None = None
    entry_type: Word | None = None
    rationale: str | None = None


class EscrowReleased(ListingEvent, frozen=True):
    tag = "marketplace.escrow_released"
    seller_hash: str | None = None
    buyer_hash: str | None = None
    amount_usd: float | None = None
    evaluator_hash: str | None = None


class AchievementUnlocked(Event, frozen=True):
    tag = "engagement.achievement_unlocked"
    achievement_id: str | None = None
    name: str | None = None
    category: Word | None = None
    rarity: Word | None = None
    description: str | None = None


class SpriteEvolution(Event, frozen=True):
    tag = "engagement.sprite_evolution"
    from_form: str | None = None
    to_form: str | None = None
    trigger: str | None = None


class SpriteMutation(Event, frozen=True):
    tag = "engagement.sprite_mutation"
    mutation_type: str | None = None
    layer: str | None = None
    cause: str | None = None


class Milestone(Event, frozen=True):
    tag = "engagement.milestone"
    metric: str | None = None
    value: int | None = None
    previous_milestone: int | None = None
