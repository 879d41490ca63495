"""The app's only way out. The service gives each viewer one, bound to that viewer's rights."""

from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from golem.alerts import AlertRequest, Alerts, Setup
from golem.breakers import AddBreaker, Breaker, Preview
from golem.flags import Flag, Flagged
from golem.fleet import Fleet
from golem.hermes.messages import Question, Response
from golem.history import Trades
from golem.ledger.export import Exported
from golem.oncall import OnCall
from golem.orders import Order
from golem.past import Past
from golem.queries import Answer, Query
from golem.receipts import Receipt
from golem.signin import NewGolem, Progress, SignInOptions, SignInRequest
from golem.timeline import Timeline, TimelineQuery
from golem.view import GolemKey, GolemView, Listing
from golem.wallet import WalletHoldings, WalletRequest

T = TypeVar("T")


@dataclass(frozen=True)
class RequestResult:
    """What came of a request to the alert service or the wallet service."""

    text: str
    refused: bool = False
    signing_id: str = ""  # where the owner must sign
    signing_link: str | None = None  # it works once


class BackgroundJob(Protocol):
    """Work that the service does meanwhile."""

    @property
    def progress(self) -> Progress: ...

    def cancel(self) -> None: ...

    def then(self, ended: Callable[[Progress], object]) -> None: ...


class Onboarder(Protocol):
    """Adds Golems and signs in to them. A key goes in here, and no token ever comes back."""

    def sign_in_options(self) -> SignInOptions: ...

    def address_of(self, golem: GolemKey) -> str | None:
        """For its owner only."""

    def look(self, golem: NewGolem) -> BackgroundJob: ...

    def enrol(self, application: SignInRequest) -> BackgroundJob: ...

    def waiting(self) -> tuple[SignInRequest, BackgroundJob] | None:
        """The sign-in that waits for this user's approval, from before a reload or a restart."""

    def try_out(self, scenario: str) -> BackgroundJob: ...


class Host(Protocol):
    """The plain methods are called while a frame is drawn: they answer from memory, at once.

    Each returns the very same object until its answer changes, so `is` tells whether to repaint.
    """

    @property
    def user(self) -> str: ...

    @property
    def ssh_host(self) -> str:
        """This server as it follows `ssh` in a command, with its port if that is not the usual."""

    @property
    def onboarder(self) -> Onboarder: ...

    def roster(self) -> tuple[Listing, ...]:
        """The Golems that this user may see now, in a steady order."""

    def view(self, key: GolemKey) -> GolemView | None:
        """None once the Golem is gone or no longer granted."""

    def read(self, key: GolemKey, query: Query[T]) -> Answer[T]:
        """The best answer so far. Asking starts a shared fetch when there is none or it is old."""

    def fleet(self) -> Answer[Fleet]:
        """All of this user's Golems, worst first. The answer is new about once a second."""

    def timeline(self, query: TimelineQuery) -> Answer[Timeline]:
        """What happened to this user's Golems in a period."""

    async def past(self, at: float) -> Answer[Past]:
        """All of this user's Golems as they stood then."""

    async def event_near(self, keys: Sequence[GolemKey], at: float, *, back: bool) -> Answer[float]:
        """When the next thing happened to these Golems, or with `back` the last. No value if nothing did."""

    def books(self, question: Query[T]) -> Answer[T]:
        """The answer to `Books` or `Behind`, about those of its Golems that this user may see."""

    def alerts(self) -> Alerts:
        """This user's alerts, across all their Golems."""

    def alert_setup(self) -> Setup:
        """This user's channels and private thresholds, and their Golems' thresholds."""

    def on_call(self) -> OnCall:
        """The maintenance windows and escalations of this user's Golems."""

    def breakers(self) -> tuple[Breaker, ...]:
        """This user's breakers, and others' on their Golems. `change_alerts` takes requests about them."""

    async def preview_breaker(self, request: AddBreaker) -> Answer[Preview]: ...

    def wallet(self, key: GolemKey) -> Answer[WalletHoldings]: ...

    def flags(self, key: GolemKey) -> Answer[tuple[Flagged, ...]]:
        """This user's own flags on Grimoire entries, newest first."""

    def refresh(self, key: GolemKey) -> None:
        """Fetch the snapshot and whatever is read next anew."""

    async def command(self, key: GolemKey, order: Order) -> Receipt:
        """Send once. A missing right or a dead link is a refused receipt, not an exception."""

    async def flag(self, key: GolemKey, flag: Flag) -> Receipt:
        """Store the flag, and send it to the Golem."""

    async def change_alerts(self, key: GolemKey, request: AlertRequest) -> RequestResult: ...

    async def change_wallet(self, key: GolemKey, request: WalletRequest) -> RequestResult: ...

    async def remove_golem(self, key: GolemKey, *, force: bool) -> RequestResult:
        """Forget a Golem. Without `force`, that is refused if it would strand funds or a grant."""

    async def export_trades(self, key: GolemKey, log: Trades, form: str) -> Answer[Exported]:
        """Every trade that `log` selects, whatever its limit, as `csv` or `json`."""

    def ask(self, question: Question) -> AsyncGenerator[Response]:
        """Hermes's ever fuller responses. They can propose an order, but never send one."""

    def remembered(self) -> Mapping[str, str]:
        """This user's stored notes (settings, drafts), loaded before the app starts."""

    def remember(self, name: str, value: str | None) -> None:
        """Store a note soon, even if the viewer is cut off right after. None forgets it."""
