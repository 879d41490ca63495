"""MIND: the shape of the market (Chain Intelligence) and its chart patterns (Technical Analysis)."""

from typing import Annotated

from golem.extension.base import Resource
from golem.extension.values import Record, Ref, Share, Spark
from golem.values import Count, Fraction, Id, Signed, Time, words

RegimeName = Annotated[str, words("calm", "trending", "volatile", "crisis")]


class Feature(Record, frozen=True, kw_only=True):
    """A cluster (dimension 0), loop (1) or void (2), and the scales at which it appears and closes."""

    id: Id
    dimension: Count
    birth: float
    death: float
    age_ticks: Count | None = None
    meaning: str = ""


class RegimeShift(Record, frozen=True, kw_only=True):
    at: Time
    before: RegimeName
    after: RegimeName
    tick: Count | None = None
    change_rate: float | None = None
    lead_ticks: Count | None = None  # how early the shape gave warning
    note: str = ""


class Agreement(Record, frozen=True, kw_only=True):
    score: Fraction
    contradictions: tuple[str, ...] = ()
    weakest_link: str = ""
    phi: Fraction | None = None
    readings: Spark = ()


class Structure(Record, frozen=True, kw_only=True):
    regime: RegimeName
    regime_since: Time | None = None
    features: tuple[Feature, ...] = ()
    reference: tuple[Feature, ...] = ()  # the same map in a calm market
    change_rate: Spark = ()
    change_threshold: float | None = None
    betti_0: Spark = ()  # feature counts over the last 100 gamma ticks
    betti_1: Spark = ()
    betti_2: Spark = ()
    transitions: tuple[RegimeShift, ...] = ()  # newest first
    agreement: Agreement | None = None


class Topology(Resource[Structure], frozen=True, kw_only=True):
    """Topological features of the market, how fast they change, and the regime that follows."""

    route = "topology"
    screens = ("mind.chain",)
    fresh_seconds = 5.0


class Pattern(Record, frozen=True, kw_only=True):
    id: Id
    name: str
    state: Annotated[str, words("dormant", "detected", "attending", "firing", "decayed")]
    family: Annotated[str, words("rsi", "macd", "bands", "volume", "trend")] = ""
    asset: str = ""
    value: float | None = None
    threshold: float | None = None
    strength: Fraction | None = None
    triage: Fraction | None = None  # its claim on attention
    bias: Annotated[str, words("bullish", "bearish", "neutral")] = ""
    readings: Spark = ()
    fired: Count | None = None
    hit_rate: Fraction | None = None
    last_fired_at: Time | None = None
    description: str = ""
    knowledge: tuple[Ref, ...] = ()


class MarkerCluster(Record, frozen=True, kw_only=True):
    """Situations that felt alike, placed on the gut feeling map."""

    id: Id
    label: str
    x: Fraction
    y: Fraction
    valence: Signed
    strength: Fraction | None = None
    markers: Count | None = None
    mean_return: float | None = None  # a fraction
    knowledge: tuple[Ref, ...] = ()


class GutFeeling(Record, frozen=True, kw_only=True):
    id: Id
    situation: str
    urge: Annotated[str, words("approach", "avoid")]
    strength: Fraction
    cluster_id: str = ""
    conflicts_with: tuple[Id, ...] = ()


class Cause(Record, frozen=True, kw_only=True):
    cause: str
    effect: str
    strength: Signed
    lag_ticks: Count | None = None
    entry: Ref | None = None


class Chart(Record, frozen=True, kw_only=True):
    patterns: tuple[Pattern, ...] = ()
    asset: str = ""
    prices: Spark = ()
    clusters: tuple[MarkerCluster, ...] = ()
    feelings: tuple[GutFeeling, ...] = ()
    causes: tuple[Cause, ...] = ()
    regime: RegimeName = ""
    regime_confidence: Fraction | None = None
    interest: tuple[Share, ...] = ()  # the radar's axes, each 0 to 1


class TechnicalAnalysis(Resource[Chart], frozen=True, kw_only=True):
    """Chart patterns, their triage, and the gut feelings and causes tied to them."""

    route = "analysis"
    screens = ("mind.technical",)
    fresh_seconds = 5.0
