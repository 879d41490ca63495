"""MIND: the dream journal, and each dream as the Chamber shows it."""

from typing import Annotated

from msgspec import Meta

from golem.extension.base import Action, Paged, Resource
from golem.extension.values import Feeling, Record, Ref, Share
from golem.roles import Role
from golem.values import Count, Fraction, Id, Prose, Time, words

DreamPhase = Annotated[str, words("hypnagogic_onset", "nrem", "rem", "integration", "hypnopompic_return")]


class Hypothesis(Record, frozen=True, kw_only=True):
    id: Id
    text: Prose
    confidence: Fraction
    state: Annotated[str, words("staged", "flagged", "promoted", "discarded")] = "staged"
    notes: tuple[str, ...] = ()
    entry: Ref | None = None


class DreamLine(Record, frozen=True, kw_only=True):
    id: Id  # the `cycle_id` of its events
    started_at: Time
    ended_at: Time | None = None  # null while it is dreamed
    phase: DreamPhase  # the furthest reached
    title: str = ""
    trigger: str = ""
    incubated: str = ""  # the topic, which makes it lucid
    quality: Fraction | None = None
    insights: Count | None = None
    hypotheses: tuple[Hypothesis, ...] = ()


class DreamJournal(Paged[DreamLine], frozen=True, kw_only=True):
    """Dreams, newest first."""

    route = "dreams"
    screens = ("mind.dreams",)
    outdated_by = ("dream.",)


class Sleep(Record, frozen=True, kw_only=True):
    dreaming: Id | None = None  # the dream under way
    next_at: Time | None = None
    urgency: Fraction | None = None
    topics: tuple[Share, ...] = ()  # likelihood, 0 to 1
    incubating: str = ""


class NextDream(Resource[Sleep], frozen=True, kw_only=True):
    """The dream under way, or when the next is due and what it may be about."""

    route = "sleep"
    screens = ("mind.dreams",)
    fresh_seconds = 10.0
    outdated_by = ("dream.",)


class Span(Record, frozen=True, kw_only=True):
    phase: DreamPhase
    started_at: Time
    ends_at: Time | None = None  # as planned, while it lasts


class Fragment(Record, frozen=True, kw_only=True):
    id: Id
    text: str
    weight: Fraction  # how much the Golem dwelt on it
    from_dead: bool = False
    ref: Ref | None = None


class Flash(Record, frozen=True, kw_only=True):
    """Two fragments that connected."""

    id: Id
    first: Id
    second: Id
    hypothesis: str
    at: Time | None = None
    novelty: Fraction | None = None


class Remembered(Record, frozen=True, kw_only=True):
    name: str
    original: str
    mutated: str | None = None  # null where the memory held


class Vignette(Record, frozen=True, kw_only=True):
    id: Id
    title: str
    salience: Fraction
    tick: Count | None = None
    feeling: Feeling | None = None  # at encoding
    values: tuple[Remembered, ...] = ()
    pnl_usd: float | None = None
    from_dead: bool = False
    ref: Ref | None = None


class Branch(Record, frozen=True, kw_only=True):
    """A node of a counterfactual tree. The tree is sent flat, parents first; a root has no parent."""

    id: Id
    parent: Id | None = None
    real: bool
    text: str
    outcome: str = ""
    pnl_usd: float | None = None
    distance: Annotated[float, Meta(ge=0, le=2)] | None = None  # cosine, between what it combines
    at: Time | None = None  # when it grew
    lesson: str = ""
    score: Fraction | None = None  # the Observer's, if it was scored
    from_dead: bool = False
    sources: tuple[Ref, ...] = ()
    variants: tuple[str, ...] = ()  # what it may have become on the way back


class Crystal(Record, frozen=True, kw_only=True):
    id: Id
    text: Prose
    confidence: Fraction
    verdict: Annotated[str, words("playbook", "staged", "discarded")]
    at: Time | None = None
    entry: Ref | None = None


class Dream(Record, frozen=True, kw_only=True):
    line: DreamLine
    spans: tuple[Span, ...] = ()
    ends_at: Time | None = None
    depth: Fraction | None = None
    fragments: tuple[Fragment, ...] = ()
    flashes: tuple[Flash, ...] = ()
    vignettes: tuple[Vignette, ...] = ()
    branches: tuple[Branch, ...] = ()
    crystals: tuple[Crystal, ...] = ()


class DreamById(Resource[Dream], frozen=True, kw_only=True):
    """One dream, as far as it has got: fragments, vignettes, counterfactuals and what crystallised."""

    route = "dreams/{id}"
    screens = ("mind.dreams",)
    fresh_seconds = 3.0
    outdated_by = ("dream.",)

    id: str


class ForceDream(Action, frozen=True, kw_only=True):
    """Starts a dream cycle now."""

    kind = "dream.force"
    role = Role.STEERER
    screens = ("command.steer", "mind.dreams")
    summary_text = "force a dream"
    effect_text = "{golem} will sleep now, and neither trade nor take steers until it wakes."
    steer_text = "Begin a dream cycle now."


class Incubate(Action, frozen=True, kw_only=True):
    """Bends this dream, or the next, towards a topic. It is taken while asleep."""

    kind = "dream.incubate"
    role = Role.STEERER
    screens = ("mind.dreams",)
    confirmations = 0
    summary_text = "incubate {topic}"
    effect_text = "{golem} will dream towards “{topic}”."
    steer_text = "In your next dream, dwell on this: {topic}"

    topic: Id


class PromoteHypothesis(Action, frozen=True, kw_only=True):
    """Takes a hypothesis into the Grimoire without waiting for validation."""

    kind = "hypothesis.promote"
    screens = ("mind.dreams",)
    summary_text = "promote hypothesis {hypothesis_id}"
    effect_text = "{golem} will treat this untested hypothesis as knowledge, and may trade on it."
    steer_text = "Promote dream hypothesis {hypothesis_id} to your Grimoire."

    hypothesis_id: Id


class FlagHypothesis(Action, frozen=True, kw_only=True):
    """Asks for a hypothesis to be tested against the live market."""

    kind = "hypothesis.flag"
    role = Role.STEERER
    screens = ("mind.dreams",)
    confirmations = 0
    summary_text = "flag hypothesis {hypothesis_id} for validation"
    effect_text = "{golem} will test this hypothesis first."
    steer_text = "Validate dream hypothesis {hypothesis_id} against the live market."

    hypothesis_id: Id


class AnnotateHypothesis(Action, frozen=True, kw_only=True):
    """Adds the owner's note to a hypothesis."""

    kind = "hypothesis.annotate"
    screens = ("mind.dreams",)
    summary_text = "annotate hypothesis {hypothesis_id}: {note}"
    effect_text = "{golem} will read your note whenever it weighs this hypothesis."
    steer_text = "Add this note to dream hypothesis {hypothesis_id}: {note}"

    hypothesis_id: Id
    note: Prose
