"""A question to Hermes and its response. Our words, a Golem's and a model's never share a field."""

from enum import StrEnum, auto
from typing import Final

from msgspec import Struct

from golem.breakers import AddBreaker
from golem.hermes.intent import Intent
from golem.oncall import StartMaintenance
from golem.orders import Order
from golem.view import GolemKey, Listing

MAX_QUESTION_CHARS: Final = 1000
MAX_EARLIER: Final = 8
PROPOSAL_SECONDS: Final = 120


class FindingTone(StrEnum):
    PLAIN = auto()
    GOOD = auto()
    BAD = auto()
    WARNING = auto()


class Pointer(Struct, frozen=True):
    """Where a figure is shown: a screen, and perhaps one thing's modal on it."""

    golem: GolemKey
    name: str
    screen: str
    kind: str = ""
    item: str = ""


class FindingRow(Struct, frozen=True, kw_only=True):
    golem: str  # empty in a row for an asset, a day or another group, which `label` names
    label: str = ""
    text: str
    value: float | None = None
    share: float | None = None  # of a bar
    tone: FindingTone = FindingTone.PLAIN
    at: float | None = None  # when it was true
    stale: bool = False  # its Golem is not live
    pointer: Pointer | None = None


class Finding(Struct, frozen=True, kw_only=True):
    """What one query found among real Golems, or among simulated ones: never both."""

    simulated: bool
    headline: str
    subjects: tuple[GolemKey, ...] = ()  # those that the headline is about
    value: float | None = None  # the headline's figure
    rows: tuple[FindingRow, ...] = ()
    more: int = 0  # rows left out


class QuotedText(Struct, frozen=True):
    source: str
    text: str


class ProposalStep(Struct, frozen=True):
    golem: Listing
    name: str  # as the asker knows it
    order: Order | None  # None where the proposal is one request for all its steps
    why: str = ""
    at: float | None = None  # when the figure in `why` was true


class Proposal(Struct, frozen=True):
    """Steps that Hermes proposes. Nothing is sent until the user confirms these very steps."""

    title: str
    effect: str
    steps: tuple[ProposalStep, ...]
    request: AddBreaker | StartMaintenance | None = None


class Response(Struct, frozen=True, kw_only=True):
    """Hermes's answer. Each one of a stream is whole, and replaces the one before."""

    intent: Intent | None = None  # None: it can't answer, and `text` says why
    reading: str = ""  # the intent in words, so that a misreading shows
    text: str = ""
    findings: tuple[Finding, ...] = ()
    quotes: tuple[QuotedText, ...] = ()
    notes: tuple[str, ...] = ()
    proposal: Proposal | None = None
    pointers: tuple[Pointer, ...] = ()
    suggestions: tuple[str, ...] = ()  # things that it can answer
    comment: str = ""  # a model's words
    badges: tuple[str, ...] = ()  # one for each call to a model
    busy: str = ""  # what it is waiting for; empty in the last

    @property
    def subjects(self) -> tuple[GolemKey, ...]:
        if self.proposal:
            return tuple(dict.fromkeys(step.golem.key for step in self.proposal.steps))
        return tuple(key for finding in self.findings for key in finding.subjects)


class Exchange(Struct, frozen=True):
    text: str
    intent: Intent | None
    subjects: tuple[GolemKey, ...] = ()
    reading: str = ""


class Subject(Struct, frozen=True):
    """What is selected on a screen. All of it may be the Golem's own text."""

    name: str
    facts: tuple[tuple[str, str], ...] = ()
    topic: str | None = None
    at: float | None = None  # when it was picked up


class Question(Struct, frozen=True):
    text: str
    selected: GolemKey | None = None
    about: Subject | None = None
    earlier: tuple[Exchange, ...] = ()
    conversation: str | None = None
    zone: str = "UTC"  # whose calendar its periods follow
