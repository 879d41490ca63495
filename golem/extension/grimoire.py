"""MIND: the Grimoire, its causal graph and Curator, and the Playbook."""

from typing import Annotated

from golem.extension.base import Paged, Resource
from golem.extension.values import History, Moment, Record, Ref, Share, Spark
from golem.values import Count, Fraction, Id, Prose, Signed, Time, Word, words

EntryKind = Annotated[str, words("episode", "insight", "heuristic", "skill", "warning", "causal")]
Origin = Annotated[
    str, words("experience", "dream", "clade", "inherited", "bloodstain", "lethe", "bazaar", "owner")
]
LEARNED = ("grimoire.", "library.", "dream.complete")


class Edge(Record, frozen=True, kw_only=True):
    """A corridor from the entry that holds it."""

    to: Id
    relation: Annotated[str, words("causes", "supports", "contradicts", "derived_from")] = "supports"
    evidence: Count = 1
    lag_ticks: Count | None = None


class Entry(Record, frozen=True, kw_only=True):
    """Enough for a list row, a room of the Palace and a node of the graph."""

    id: Id
    kind: EntryKind
    title: str
    confidence: Fraction
    text: Prose = ""
    domain: str = ""
    origin: Origin = ""
    from_dead: bool = False
    author: str = ""  # another Golem, if it was not learned here
    epitaph: str = ""  # a line from that Golem's testament
    emotion: Word = ""  # as it was learned
    dying_emotion: Word = ""
    somatic: Signed | None = None  # the valence of its marker
    created_at: Time | None = None
    created_tick: Count | None = None
    accessed_at: Time | None = None
    accessed_tick: Count | None = None  # fog runs from here
    validated_at: Time | None = None
    validated_tick: Count | None = None
    validations: Count | None = None
    contradictions: Count | None = None
    uses: Count | None = None
    flagged: bool = False
    archived: bool = False
    shared: bool = False
    in_playbook: bool = False
    edges: tuple[Edge, ...] = ()


class Grimoire(Paged[Entry], frozen=True, kw_only=True):
    """Entries with their links, newest first. `q` searches titles and text."""

    route = "grimoire/entries"
    screens = ("mind.grimoire", "fate.graveyard")
    fresh_seconds = 60.0
    outdated_by = LEARNED

    q: str = ""
    kind: str = ""
    domain: str = ""


class EntryDetail(Record, frozen=True, kw_only=True):
    entry: Entry
    confidence_history: History = ()
    validations: tuple[Moment, ...] = ()  # `kind` is confirmed or contradicted; newest first
    provenance: tuple[Moment, ...] = ()  # oldest first
    links: tuple[Ref, ...] = ()  # both ways
    usage: tuple[Moment, ...] = ()  # `ref` is the tick; newest first
    notes: tuple[Moment, ...] = ()  # the owner's


class EntryById(Resource[EntryDetail], frozen=True, kw_only=True):
    """One entry's confidence history, provenance, links, usage and notes."""

    route = "grimoire/entries/{id}"
    screens = ("mind.grimoire",)
    outdated_by = LEARNED

    id: str


class Curation(Record, frozen=True, kw_only=True):
    entries: Count
    capacity: Count | None = None
    next_cycle_tick: Count | None = None
    next_cycle_at: Time | None = None
    archive_queue: tuple[Ref, ...] = ()
    compression: float | None = None  # episodes distilled into each entry kept
    cycles: tuple[Moment, ...] = ()  # newest first
    domains: tuple[Share, ...] = ()  # entries in each


class Curator(Resource[Curation], frozen=True, kw_only=True):
    """The Curator's next cycle, archive queue, compression and capacity."""

    route = "grimoire/curator"
    screens = ("mind.grimoire",)
    outdated_by = ("grimoire.curator_cycle",)


class Heuristic(Record, frozen=True, kw_only=True):
    id: Id
    section: str
    text: Prose
    confidence: Fraction
    confidences: Spark = ()
    state: Annotated[str, words("active", "demoted", "investigating", "retired")] = "active"
    added_at: Time | None = None
    retired_tick: Count | None = None
    evidence: tuple[Ref, ...] = ()
    validations: tuple[Moment, ...] = ()  # newest first
    versions: tuple[Moment, ...] = ()  # earlier wordings, newest first


class PlaybookText(Record, frozen=True, kw_only=True):
    revision: Count
    title: str = ""
    preamble: Prose = ""
    updated_at: Time | None = None
    heuristics: tuple[Heuristic, ...] = ()  # in the document's order
    changes: tuple[Moment, ...] = ()  # `kind` is promoted, demoted, edited or retired; newest first


class Playbook(Resource[PlaybookText], frozen=True, kw_only=True):
    """PLAYBOOK.md as sections of heuristics, with evidence, old versions and recent changes."""

    route = "playbook"
    screens = ("mind.playbook",)
    outdated_by = ("grimoire.playbook_evolved", "grimoire.heuristic_promoted", "grimoire.heuristic_demoted")
