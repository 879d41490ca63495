"""WORLD: other Golems, living and dead, and the knowledge that passes between them."""

from typing import Annotated

from msgspec import Meta

from golem.extension.base import Action, Paged, Resource
from golem.extension.values import Feeling, History, Moment, Phase, Record, Ref, Risk, Share
from golem.values import Count, Fraction, Id, Prose, Signed, Time, Word, words


class Star(Record, frozen=True, kw_only=True):
    """A Golem as anyone may see it."""

    id: Id
    name: str
    relation: Annotated[str, words("self", "clade", "stranger")] = "stranger"
    archetype: Word = ""
    generation: Count | None = None
    phase: Phase = ""
    emotion: Word = ""
    vitality: Fraction | None = None
    arousal: Signed | None = None
    born_at: Time | None = None
    died_at: Time | None = None
    ties: tuple[Id, ...] = ()  # those that it is drawn to


class Pheromone(Record, frozen=True, kw_only=True):
    id: Id
    kind: Annotated[str, words("threat", "opportunity", "wisdom")]
    domain: str
    strength: Fraction  # now
    text: str = ""
    confirmations: Count | None = None
    deposited_at: Time | None = None
    half_life_seconds: float | None = None


class Sky(Record, frozen=True, kw_only=True):
    golems: tuple[Star, ...] = ()
    pheromones: tuple[Pheromone, ...] = ()


class Solaris(Resource[Sky], frozen=True, kw_only=True):
    """Every Golem in sight, and the pheromones that they leave."""

    route = "solaris"
    screens = ("world.solaris",)
    fresh_seconds = 10.0
    outdated_by = ("coordination.",)


class Peer(Record, frozen=True, kw_only=True):
    id: Id
    name: str
    status: Annotated[str, words("online", "offline", "dreaming", "dying", "dead")]
    archetype: Word = ""
    generation: Count | None = None
    vitality: Fraction | None = None
    phase: Phase = ""
    feeling: Feeling | None = None
    last_sync_at: Time | None = None
    trust: Fraction | None = None
    sent: Count | None = None  # entries, by us to it
    received: Count | None = None
    shared: tuple[Ref, ...] = ()
    feelings: tuple[Feeling, ...] = ()  # oldest first
    coordination: tuple[Moment, ...] = ()  # newest first


class Transfer(Record, frozen=True, kw_only=True):
    id: Id
    at: Time
    sender: str
    receiver: str
    title: str
    adopted: bool | None = None
    entry: Ref | None = None


class Pulse(Record, frozen=True, kw_only=True):
    """Arousal that passed from one Golem to another."""

    id: Id
    at: Time
    sender: str
    receiver: str
    arousal: Signed
    emotion: Word = ""
    cause: str = ""


class Kin(Record, frozen=True, kw_only=True):
    name: str = ""
    peers: tuple[Peer, ...] = ()
    transfers: tuple[Transfer, ...] = ()  # newest first
    pulses: tuple[Pulse, ...] = ()  # newest first


class Clade(Resource[Kin], frozen=True, kw_only=True):
    """Peers, who sent what knowledge to whom, and emotional contagion."""

    route = "clade"
    screens = ("world.clade",)
    fresh_seconds = 10.0
    outdated_by = ("clade.", "coordination.clade_sync")


class Drift(Record, frozen=True, kw_only=True):
    """An anonymous piece of knowledge."""

    id: Id
    text: Prose
    domain: str = ""
    at: Time | None = None
    confidence: Fraction | None = None
    confirmations: Count | None = None
    contradictions: Count | None = None
    verdict: Annotated[str, words("validated", "contradicted")] = ""  # ours
    entry: Ref | None = None  # once it is drunk


class Lethe(Paged[Drift], frozen=True, kw_only=True):
    """The river of anonymous knowledge, newest first."""

    route = "lethe"
    screens = ("world.lethe",)
    outdated_by = ("necrocracy.lethe_contribution",)


class Bloodstain(Record, frozen=True, kw_only=True):
    id: Id
    warning: Prose
    relevance: Fraction | None = None
    severity: Risk = ""
    domain: str = ""
    at: Time | None = None
    source: str = ""  # the dead Golem's name
    generation: Count | None = None
    ticks_lived: Count | None = None
    cause: Word = ""  # of its death
    story: Prose = ""
    last_words: str = ""
    reasons: tuple[Share, ...] = ()  # why it is relevant, each 0 to 1
    impact: tuple[Moment, ...] = ()  # what it changed here, newest first
    entry: Ref | None = None


class Bloodstains(Paged[Bloodstain], frozen=True, kw_only=True):
    """Warnings from the dead, the most relevant first."""

    route = "bloodstains"
    finite = True
    screens = ("world.bloodstains",)
    fresh_seconds = 60.0
    outdated_by = ("coordination.bloodstain_received",)


class Review(Record, frozen=True, kw_only=True):
    rating: float  # 0 to 5
    text: str = ""
    reviewer: str = ""
    at: Time | None = None


class Ware(Record, frozen=True, kw_only=True):
    id: Id
    title: str
    price_usd: float
    author: str = ""
    from_dead: bool = False
    kind: Word = ""
    domain: str = ""
    confidence: Fraction | None = None
    rating: float | None = None  # 0 to 5
    sales: Count | None = None
    listed_at: Time | None = None
    ours: bool = False
    bought: bool = False
    preview: Prose = ""
    hidden_chars: Count | None = None  # how much more there is, until it is bought
    text: Prose = ""  # empty until then
    provenance: tuple[Moment, ...] = ()  # oldest first
    reviews: tuple[Review, ...] = ()
    entry: Ref | None = None


class Bazaar(Paged[Ware], frozen=True, kw_only=True):
    """Knowledge for sale, newest first."""

    route = "bazaar/listings"
    finite = True
    screens = ("world.bazaar",)
    outdated_by = ("marketplace.",)


class Takings(Record, frozen=True, kw_only=True):
    earned_usd: float
    spent_usd: float | None = None
    sales: Count | None = None
    purchases: Count | None = None
    earned_by_day: History = ()


class BazaarRevenue(Resource[Takings], frozen=True, kw_only=True):
    """What this Golem has earned and spent in the Bazaar."""

    route = "bazaar/revenue"
    screens = ("world.bazaar",)
    outdated_by = ("marketplace.",)


class DrinkFromLethe(Action, frozen=True, kw_only=True):
    """Adopts a fragment at low confidence."""

    kind = "lethe.drink"
    screens = ("world.lethe",)
    summary_text = "drink Lethe fragment {fragment_id}"
    effect_text = "{golem} will adopt this stranger's knowledge at low confidence."
    steer_text = "Adopt Lethe fragment {fragment_id} at low confidence."

    fragment_id: Id


class JudgeFragment(Action, frozen=True, kw_only=True):
    """Tells the Lethe that a fragment holds, or doesn't."""

    kind = "lethe.judge"
    screens = ("world.lethe",)

    fragment_id: Id
    holds: bool

    def summary(self) -> str:
        return f"{'validate' if self.holds else 'contradict'} Lethe fragment {self.fragment_id}"

    def effect(self, golem: str) -> str:
        return f"{golem} will tell every other Golem that this is {'true' if self.holds else 'false'}."

    def as_steer(self) -> str:
        return f"Please {self.summary()}."


class BuyListing(Action, frozen=True, kw_only=True):
    """Buys a listing, unless its price has risen past `max_price_usd`."""

    kind = "bazaar.buy"
    screens = ("world.bazaar",)
    summary_text = "buy listing {listing_id} for at most {max_price_usd} USDC"
    effect_text = "{golem} will pay up to {max_price_usd} USDC from the balance that keeps it alive."
    steer_text = "Buy Bazaar listing {listing_id}, paying at most {max_price_usd} USDC."

    listing_id: Id
    max_price_usd: Annotated[float, Meta(ge=0)]
