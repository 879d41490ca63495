"""What only the Golem knows of its Oracle: gates, attention, loops, reviews and experiments."""

from typing import Annotated

from golem.extension.base import Resource
from golem.extension.values import History, Moment, Record, Ref, Spark
from golem.values import Count, Fraction, Id, Prose, Signed, Time, words

AttentionTier = Annotated[str, words("active", "watched", "scanned")]
Recommendation = Annotated[str, words("keep", "demote", "investigate", "insufficient_data")]
Alignment = Annotated[
    str, words("aligned_correct", "misaligned_correct", "aligned_incorrect", "misaligned_incorrect")
]


class ActionGate(Record, frozen=True, kw_only=True):
    category: str
    open: bool
    margin: float | None = None  # of acting over not acting, as a share
    required_margin: float = 0.05
    reason: str = ""


class EvaluationLoop(Record, frozen=True, kw_only=True):
    id: Count  # 1 to 14
    name: str = ""
    tier: str = ""
    frequency: str = ""
    active: bool | None = None
    last_result: str = ""
    runs_24h: Count | None = None
    expected_24h: Count | None = None
    success_rate: Fraction | None = None
    category: str = ""  # the one that it worked on last
    correlations: tuple[Ref, ...] = ()  # the entries most often in use when it ran


class OracleWorkings(Record, frozen=True, kw_only=True):
    gates: tuple[ActionGate, ...] = ()
    loops: tuple[EvaluationLoop, ...] = ()


class Workings(Resource[OracleWorkings], frozen=True, kw_only=True):
    """Each category's action gate, and the fourteen evaluation loops."""

    route = "oracle"
    screens = ("mind.oracle", "fate.overview", "fate.evaluation")
    outdated_by = ("heartbeat.complete",)


class TierLoad(Record, frozen=True, kw_only=True):
    tier: AttentionTier
    count: Count
    capacity: Count


class ItemPrediction(Record, frozen=True, kw_only=True):
    at: Time
    predicted: float
    actual: float
    band: float  # how far from the prediction its conformal band reaches


class AttentionItem(Record, frozen=True, kw_only=True):
    id: Id
    pair: str
    tier: AttentionTier
    protocol: str = ""
    chain: str = ""
    fee: Fraction | None = None
    address: str = ""
    errors: Spark = ()  # 0 to 1, evenly from the forager's `since` to its `until`
    predictions: tuple[ItemPrediction, ...] = ()  # the last twenty, newest first
    transitions: tuple[Moment, ...] = ()  # `kind` is promoted or demoted; newest first


class Forager(Record, frozen=True, kw_only=True):
    tiers: tuple[TierLoad, ...] = ()
    items: tuple[AttentionItem, ...] = ()
    latest: Moment | None = None  # the last change of tier
    since: Time | None = None
    until: Time | None = None


class Foraging(Resource[Forager], frozen=True, kw_only=True):
    """The markets that it attends to, by tier, with their errors over up to a week."""

    route = "oracle/attention"
    screens = ("mind.oracle", "fate.evaluation")
    fresh_seconds = 10.0


class DailyReview(Record, frozen=True, kw_only=True):
    at: Time
    predictions: Count | None = None
    accuracy: Fraction | None = None
    ece: Fraction | None = None
    blocked: Count | None = None
    blocked_profitable: Count | None = None  # in hindsight
    saved_usd: float | None = None  # by the gate, net
    notable: Prose = ""


class WeeklyReview(Record, frozen=True, kw_only=True):
    week: Count
    accuracy: Fraction | None = None
    accuracy_change: Signed | None = None
    dream_yield: Fraction | None = None
    converged: Count | None = None  # categories in which the corrector has settled


class Outcome(Record, frozen=True, kw_only=True):
    """In USDC. Costs are negative, and the four add up to the net."""

    pnl: float = 0.0  # from prices
    fees: float = 0.0
    impermanent_loss: float = 0.0
    gas: float = 0.0

    @property
    def net(self) -> float:
        return self.pnl + self.fees + self.impermanent_loss + self.gas


class Retrospective(Record, frozen=True, kw_only=True):
    id: Id
    title: str
    entered_at: Time
    exited_at: Time
    action: Outcome
    inaction: Outcome = Outcome()
    trajectory: History = ()  # unrealised profit
    best_exit_at: Time | None = None
    regret_usd: float | None = None
    alignment: Alignment = ""
    reasoning: Prose = ""
    hindsight: Prose = ""
    trade_id: Id | None = None  # the one that closed it


class HeuristicAudit(Record, frozen=True, kw_only=True):
    id: Id
    text: Prose
    recommendation: Recommendation
    created_at: Time | None = None
    audits_survived: Count | None = None
    citation_count: Count = 0
    win_rate: Fraction | None = None
    average_pnl_usd: float | None = None
    citations: History = ()  # the profit that followed each
    rationale: Prose = ""
    weekly_savings_usd: float | None = None  # if it were demoted
    boost: float | None = None  # to its retrieval, if it is kept


class OracleReviews(Record, frozen=True, kw_only=True):
    daily: DailyReview | None = None
    weekly: WeeklyReview | None = None
    retrospectives: tuple[Retrospective, ...] = ()  # of the week, newest first
    audits: tuple[HeuristicAudit, ...] = ()


class Reviews(Resource[OracleReviews], frozen=True, kw_only=True):
    """The daily and weekly reviews, retrospectives of closed positions, and audits of heuristics."""

    route = "oracle/reviews"
    screens = ("fate.overview", "fate.reviews")
    outdated_by = ("oracle.promotion", "trading.")


class ShadowParameter(Record, frozen=True, kw_only=True):
    name: str
    live: str
    shadow: str


class ShadowDivergence(Record, frozen=True, kw_only=True):
    at: Time
    live: str
    shadow: str
    outcome_usd: float | None = None  # the shadow's gain over the live strategy


class ShadowRun(Record, frozen=True, kw_only=True):
    name: str
    live: History = ()  # profit since it began
    shadow: History = ()
    parameters: tuple[ShadowParameter, ...] = ()
    divergences: tuple[ShadowDivergence, ...] = ()  # newest first


class MetaMetric(Record, frozen=True, kw_only=True):
    name: str
    values: Spark = ()
    unit: Annotated[str, words("share", "ticks")] = "share"
    trend: Annotated[str, words("improving", "stable", "declining")] = ""
    by_generation: bool = False  # one value for each life, not readings over this one


class GenerationScore(Record, frozen=True, kw_only=True):
    generation: Count
    name: str = ""
    ticks_to_competence: Count | None = None  # until accuracy first reached 70%
    dream_yield: Fraction | None = None
    heuristic_half_life_ticks: Count | None = None


class ModelVariable(Record, frozen=True, kw_only=True):
    name: str
    citations: Count = 0


class ModelLink(Record, frozen=True, kw_only=True):
    cause: str
    effect: str
    weight: Signed  # its size is the confidence, its sign that of the correlation


class OracleEvaluation(Record, frozen=True, kw_only=True):
    shadow: ShadowRun | None = None
    metrics: tuple[MetaMetric, ...] = ()
    generations: tuple[GenerationScore, ...] = ()  # oldest first, itself last
    variables: tuple[ModelVariable, ...] = ()
    links: tuple[ModelLink, ...] = ()


class Evaluation(Resource[OracleEvaluation], frozen=True, kw_only=True):
    """The shadow experiment, meta-learning over the generations, and its causal model."""

    route = "oracle/evaluation"
    screens = ("fate.evaluation",)
    outdated_by = ("heartbeat.complete",)
