"""FATE: how long a Golem has, whom it came from, what it achieved and what the dead left."""

from typing import Annotated

from msgspec import Meta

from golem.extension.base import Action, Paged, Resource
from golem.extension.values import Fact, Feeling, Moment, Phase, Record, Ref, Spark
from golem.values import Count, Fraction, Id, Prose, Signed, Time, Word, words

DYING = ("vitality.death_initiated", "vitality.thanatopsis_phase", "death.", "necrocracy.")


class PhaseSpan(Record, frozen=True, kw_only=True):
    phase: Phase
    started_at: Time
    ended_at: Time | None = None
    projected: bool = False
    cause: str = ""


class Layer(Record, frozen=True, kw_only=True):
    name: str
    integrity: Fraction
    state: Annotated[str, words("holding", "strained", "breached")]
    cause: str = ""
    history: Spark = ()
    breach_at: Time | None = None  # past or projected


class Outlook(Record, frozen=True, kw_only=True):
    """Projected vitality at one time: the median between its 5th and 95th percentiles."""

    at: Time
    low: Fraction
    median: Fraction
    high: Fraction
    alive: Fraction | None = None  # the chance of living that long


class Prognosis(Record, frozen=True, kw_only=True):
    phases: tuple[PhaseSpan, ...] = ()
    layers: tuple[Layer, ...] = ()  # outermost first
    survival: tuple[Outlook, ...] = ()
    hours_left_low: float | None = None
    hours_left_median: float | None = None
    hours_left_high: float | None = None
    ticks_lived: Count | None = None
    tick_limit: Count | None = None


class Mortality(Resource[Prognosis], frozen=True, kw_only=True):
    """The phase timeline, the seven defense layers and the survival fan. The clocks are in `vitality`."""

    route = "mortality"
    screens = ("fate.mortality",)
    outdated_by = ("vitality.phase_transition", "mortality.warning")


class Tally(Record, frozen=True, array_like=True):
    """Sent as `[name, count]`."""

    name: str
    count: float


class Life(Record, frozen=True, kw_only=True):
    """A life in figures. It has every field of the documented DeathRecap."""

    golem_id: Id
    name: str = ""
    generation: Count | None = None
    parent_id: Id | None = None
    successor_id: Id | None = None
    archetype: Word = ""
    born_at: Time | None = None
    died_at: Time | None = None
    alive: bool = False
    cause: Word = ""
    cause_narrative: Prose = ""
    arc: Annotated[str, words("redemptive", "tragic", "progressive", "cyclical", "brief")] = ""
    ticks_lived: Count | None = None
    total_trades: Count | None = None
    profitable_trades: Count | None = None
    total_pnl: float | None = None
    total_cost: float | None = None
    sharpe: float | None = None
    max_drawdown: float | None = None
    dream_cycles: Count | None = None
    phase_durations: tuple[Tally, ...] = ()
    regime_distribution: tuple[Tally, ...] = ()
    avg_pleasure: Signed | None = None
    avg_arousal: Signed | None = None
    avg_dominance: Signed | None = None
    dominant_emotion: Word = ""
    last_feeling: Feeling | None = None
    knowledge_entries: Count | None = None
    genome_entries: Count | None = None  # bequeathed
    inherited_entries: Count | None = None
    inherited_confidence: Fraction | None = None
    bloodstains_deposited: Count | None = None
    death_testament_excerpt: Prose = ""
    achievements_this_life: tuple[str, ...] = ()
    best_achievement: str = ""
    wallet_address: str = ""
    wallet_balance_usd: float | None = None


class Lineage(Paged[Life], frozen=True, kw_only=True):
    """This Golem and its relatives, joined by `parent_id`."""

    route = "lineage"
    finite = True
    extended = False
    screens = ("fate.lineage", "fate.mortality")
    fresh_seconds = 120.0
    outdated_by = (*DYING, "vitality.successor_spawned")


class Graveyard(Paged[Life], frozen=True, kw_only=True):
    """The owner's dead Golems."""

    route = "graveyard"
    finite = True
    extended = False
    screens = ("fate.graveyard",)
    fresh_seconds = 120.0
    outdated_by = DYING


class Passage(Record, frozen=True, kw_only=True):
    heading: str
    text: Prose


class Biography(Record, frozen=True, kw_only=True):
    life: Life
    timeline: tuple[Moment, ...] = ()  # oldest first
    vitality: Spark = ()  # from birth to the end
    pleasure: Spark = ()
    nav: Spark = ()
    testament: tuple[Passage, ...] = ()  # as far as it is written
    inheritance: tuple[Ref, ...] = ()  # what it left, as entries of this Golem
    strategy: Prose = ""
    settings: tuple[Fact, ...] = ()


class LifeById(Resource[Biography], frozen=True, kw_only=True):
    """One life's recap, timeline, testament and legacy. The id `self` is this Golem."""

    route = "lives/{id}"
    screens = ("fate.lineage", "fate.graveyard")
    fresh_seconds = 10.0
    outdated_by = DYING

    id: str = "self"


class Achievement(Record, frozen=True, kw_only=True):
    id: Id
    name: str = ""  # empty while it is hidden
    category: Annotated[
        str,
        words(
            "lifecycle",
            "trading",
            "knowledge",
            "social",
            "strategic",
            "creative",
            "mortality",
            "generational",
            "legendary",
            "hidden",
        ),
    ] = ""
    state: Annotated[str, words("unlocked", "in_progress", "locked", "hidden")] = ""
    description: str = ""
    rarity: Word = ""
    progress: float | None = None
    target: float | None = None
    unlocked_at: Time | None = None
    expected_at: Time | None = None
    reward: str = ""  # what it adds to the Spectre


class Achievements(Paged[Achievement], frozen=True, kw_only=True):
    """Every achievement, with progress."""

    route = "achievements"
    finite = True
    extended = False
    screens = ("fate.achievements",)
    fresh_seconds = 60.0
    outdated_by = ("engagement.",)


class Form(Record, frozen=True, kw_only=True):
    form: Word = ""
    archetype: Word = ""
    seed: str = ""
    generation: Count | None = None
    mutations: tuple[str, ...] = ()
    adornments: tuple[str, ...] = ()


class Creature(Resource[Form], frozen=True, kw_only=True):
    """The Spectre's form, and what it has earned."""

    route = "creature"
    extended = False
    screens = ("fate.achievements",)
    fresh_seconds = 300.0
    outdated_by = ("engagement.",)


class Dissolve(Action, frozen=True, kw_only=True):
    """Begins an orderly death: positions are settled and a testament is written."""

    kind = "life.dissolve"
    screens = ("command.steer",)
    confirmations = 2
    summary_text = "dissolve"
    effect_text = "{golem} will close its positions, write its testament and die. This can't be undone."
    steer_text = "Begin your dissolution: settle every position, write your testament and shut down."


class Kill(Action, frozen=True, kw_only=True):
    """Stops the Golem at once, asleep or awake, without settling."""

    kind = "life.kill"
    screens = ("command.steer",)
    confirmations = 2
    summary_text = "kill"
    effect_text = "{golem} will die at once and leave its positions open. This can't be undone."


class SpawnSuccessor(Action, frozen=True, kw_only=True):
    """Asks for an heir. The reply's `result` has its `golem_id`, and its `url` if it is running."""

    kind = "life.spawn"
    screens = ("fate.graveyard", "fate.lineage")
    summary_text = "create successor {name} with ${funding_usd:,.2f}"
    effect_text = "{name} will be born with ${funding_usd:,.2f} and the knowledge of {golem}."

    name: Annotated[str, Meta(pattern="^[a-z0-9][a-z0-9-]{0,31}$")]
    funding_usd: Annotated[float, Meta(ge=0)] = 0.0

    @staticmethod
    def name_in(summary: str) -> str:
        """A command is stored only as its summary."""
        return summary.split()[2]
