"""SOMA: the protocols that a Golem can use, and operations that its owner orders there."""

from typing import Literal

from golem.extension.base import Action, Resource
from golem.extension.values import Fact, Moment, Record, Ref, Risk, Share, Spark
from golem.values import Id, Prose, Time, Word

Operation = Literal["swap", "deposit", "withdraw", "claim"]


class Venue(Record, frozen=True, kw_only=True):
    id: Id
    name: str
    category: Word = ""
    chain: str = ""
    tvl_usd: float | None = None
    apy: float | None = None  # a fraction
    risk: Risk = ""
    held_usd: float | None = None
    description: Prose = ""
    operations: tuple[Word, ...] = ()  # of swap, deposit, withdraw, claim
    assets: tuple[str, ...] = ()
    tvl_history: Spark = ()
    apy_history: Spark = ()
    risks: tuple[Fact, ...] = ()
    positions: tuple[Ref, ...] = ()
    history: tuple[Moment, ...] = ()  # the Golem's dealings with it, newest first


class Venues(Record, frozen=True, kw_only=True):
    chains: tuple[str, ...] = ()
    protocols: tuple[Venue, ...] = ()
    balances: tuple[Share, ...] = ()  # free tokens, each in its own unit


class Sanctum(Resource[Venues], frozen=True, kw_only=True):
    """The protocols that the Golem can use, on each chain."""

    route = "sanctum"
    screens = ("soma.sanctum",)
    outdated_by = ("trading.",)


class Quote(Record, frozen=True, kw_only=True):
    id: Id
    summary: str
    expires_at: Time
    amount_in: float | None = None
    asset_in: str = ""
    amount_out: float | None = None
    asset_out: str = ""
    minimum_out: float | None = None
    value_usd: float | None = None
    gas_usd: float | None = None
    slippage_bps: float | None = None
    advice: Prose = ""
    obstacle: str = ""  # why it can't be executed, if so


class SanctumQuote(Resource[Quote], frozen=True, kw_only=True):
    """A simulated operation. It moves nothing; `sanctum.execute` takes its id."""

    route = "sanctum/quote"
    screens = ("soma.sanctum",)
    fresh_seconds = 15.0

    protocol: str
    operation: Operation
    asset: str = ""
    amount: float | None = None
    to_asset: str = ""


class ExecuteQuote(Action, frozen=True, kw_only=True):
    """Carries out a quote through the usual permit. An expired or used quote is rejected."""

    kind = "sanctum.execute"
    screens = ("soma.sanctum",)

    quote_id: Id
    terms: str = ""  # the quote's summary, for the record

    def summary(self) -> str:
        return f"execute {self.terms or f'quote {self.quote_id}'}"

    def effect(self, golem: str) -> str:
        return f"{golem} will move real funds, which can't be undone: {self.terms or self.quote_id}."
