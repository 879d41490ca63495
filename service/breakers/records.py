"""A breaker as it is stored: what its author ordered, and its state on each Golem."""

from typing import Final, Self

from msgspec import Struct
from msgspec.structs import replace

from golem.breakers import AddBreaker, Limit
from golem.receipts import Outcome
from golem.state.kinds import Money
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.directory import RegisteredGolem
from service.breakers.gauge import Gauge

SUM: Final = GolemKey(0)  # stands for the Golems of a breaker on their sum
DISARMED_SECONDS: Final = 86_400.0  # for which a disarming stays an open alert

Place = tuple[int, GolemKey]  # a breaker's number, and one of its Golems or `SUM`


class BreakerRecord(Struct, frozen=True, kw_only=True):
    number: int
    user_id: int | None  # None once its author's account is removed
    author: str
    created_at: float
    order: AddBreaker
    money: Money | None = None  # the one kind that a sum holds

    @property
    def id(self) -> str:
        return f"b-{self.number}"

    @property
    def limit(self) -> Limit:
        return self.order.limit

    @property
    def caller(self) -> Caller:
        """Its author. It acts on their grants, whichever key they set it with."""
        return Caller(user_id=self.user_id or 0, name=self.author)

    def chooses(self, golem: RegisteredGolem) -> bool:
        order = self.order
        return golem.key in order.golems if order.golems else order.tag in (None, *golem.tags)


class SentHalt(Struct, frozen=True):
    receipt_id: str  # empty if the store had not taken it
    outcome: Outcome
    reason: str | None = None

    @property
    def failed(self) -> bool:
        return self.outcome in (Outcome.REFUSED, Outcome.HELD)


class Trip(Struct, frozen=True, kw_only=True):
    at: float
    figures: str
    golems: tuple[GolemKey, ...]
    halts: dict[GolemKey, SentHalt] = {}  # those that have been answered


class Disarming(Struct, frozen=True):
    at: float
    reason: str


class BreakerState(Struct, frozen=True, kw_only=True):
    """A breaker at one place. Of two copies, the one that is further on wins."""

    generation: int = 0  # counts trips, resets and disarmings
    version: int = 0  # counts every change
    covered: bool = False
    gauge: Gauge = Gauge()
    blind: str | None = None  # why it can't be judged
    left_out: dict[GolemKey, str] = {}  # of a sum: the Golems that are not in it, and why
    trip: Trip | None = None
    disarming: Disarming | None = None
    reset_by: str | None = None

    def next_generation(self, **fields: object) -> Self:
        return replace(self, generation=self.generation + 1, **fields)

    def yields_to(self, stored: "BreakerState") -> bool:
        """Whether the stored copy wins. Of two workers' trips, the first to be stored does."""
        if self.generation == stored.generation and self.trip and stored.trip:
            ours, theirs = (len(self.trip.halts), self.version), (len(stored.trip.halts), stored.version)
            return self.trip.at != stored.trip.at or ours <= theirs
        return (self.generation, self.version) <= (stored.generation, stored.version)
