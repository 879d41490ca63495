"""What lies behind each Grimoire entry: where it came from, how it was tested, what it leads to."""

from collections import deque
from dataclasses import dataclass, field
from typing import cast

from simulator.extension.part import dice, moment, ref, tick_ref
from simulator.lore import table
from simulator.model import learning
from simulator.model.golem import Golem
from simulator.model.mood import clamp
from simulator.model.records import Entry, EntryKind, Json, Pad, Tick

HELD_BACK = 12  # pieces of lore that a grown Golem has yet to learn
LEARNS_EVERY_TICKS = 30
KEPT_MOMENTS = 12
FEELINGS: dict[str, Pad] = {
    "Anticipation": (0.3, -0.1, 0.3),
    "Surprise": (0.1, 0.6, -0.1),
    "Trust": (0.45, 0.1, -0.1),
    "Joy": (0.7, 0.4, 0.5),
    "Fear": (-0.65, 0.7, -0.5),
    "Anger": (-0.5, 0.6, 0.4),
    "Sadness": (-0.5, -0.3, -0.4),
}
LEARNT_IN = {"warning": ("Fear", "Fear", "Anger", "Sadness"), "heuristic": ("Trust", "Joy", "Anticipation")}
ORIGINS = {
    "experience": "Drawn from its own trading",
    "dream": "Crystallised in a dream",
    "clade": "Sent by {author}",
    "inherited": "Inherited from {author}",
    "bloodstain": "Left by {author} at its death",
    "lethe": "Drunk from the Lethe",
    "bazaar": "Bought from {author}",
}


def _recent() -> deque[Json]:
    return deque(maxlen=KEPT_MOMENTS)


@dataclass(slots=True)
class Annals:
    """Its moments run newest first."""

    truth: float  # how often it really holds, which the Golem can only find out
    author: str = ""
    epitaph: str = ""
    confidences: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=40))
    relations: dict[str, str] = field(default_factory=dict)
    tests: deque[Json] = field(default_factory=_recent)
    uses: deque[Json] = field(default_factory=_recent)
    notes: deque[Json] = field(default_factory=_recent)
    turns: deque[Json] = field(default_factory=_recent)
    wordings: deque[Json] = field(default_factory=_recent)
    flagged: bool = False
    shared: bool = False
    attention: str = "normal"  # or pinned, or suppressed
    standing: str = "active"  # in the Playbook
    ruled_at: float | None = None  # when it entered the Playbook
    retired_tick: int | None = None


class Library:
    def __init__(self, golem: Golem) -> None:
        self.golem = golem
        self.changes: deque[Json] = deque(maxlen=40)  # to the Playbook
        self.cycles = _recent()  # of the Curator
        self._annals: dict[str, Annals] = {}
        self._rng = dice(golem, "library")
        self._learnt: dict[str, Entry] = {}  # by its name in the lore
        self._unlearnt = self._rng.sample(table("knowledge"), len(table("knowledge")))
        for _ in range(min(len(self._unlearnt) - HELD_BACK, golem.tick // 10)):
            self._learn(past=True)
        golem.listeners.append(self._hear)
        golem.tick_observers.append(self._study)

    def annals(self, entry: Entry) -> Annals:
        if entry.id not in self._annals:
            golem, rng = self.golem, dice(self.golem, entry.id)
            annals = self._annals[entry.id] = Annals(truth=rng.uniform(0.6, 0.98))
            annals.confidences.append((entry.at, entry.confidence))
            annals.ruled_at = entry.at if entry.kind == "heuristic" else None
            if entry.source == "clade":
                annals.author = rng.choice(golem.peers).name
            elif entry.source in ("inherited", "bloodstain") and golem.ancestors:
                ancestor = rng.choice(golem.ancestors)
                annals.author, annals.epitaph = ancestor.name, ancestor.last_words
        return self._annals[entry.id]

    def adopt(self, row: dict[str, str], source: str, confidence: float, author: str = "") -> Entry:
        """Learns a row of the lore now."""
        kind = cast(EntryKind, row["kind"])
        entry = learning.remember(
            self.golem, kind, row["domain"], row["title"], row["text"], confidence, source, edge=_edge(row)
        )
        if author:
            self.annals(entry).author = author
        return entry

    def recollect(self, row: dict[str, str], source: str) -> Entry:
        """A row of the lore as something learnt before the recorded past, so no event tells of it."""
        golem, rng = self.golem, self._rng
        age = golem.tick if source == "inherited" else int(golem.tick * rng.random() ** 3)
        emotion = rng.choice(LEARNT_IN.get(row["kind"], ("Anticipation", "Surprise", "Trust", "Sadness")))
        born = golem.identity.born_at
        entry = Entry(
            id=golem.next_id("entry"),
            kind=cast(EntryKind, row["kind"]),
            title=row["title"],
            text=row["text"],
            domain=row["domain"],
            confidence=rng.uniform(0.3, 0.7),
            at=golem.now - (golem.now - born) * age / max(golem.tick, 1),
            tick=golem.tick - age,
            source=source,
            emotion=emotion,
            pad=FEELINGS[emotion],
            used_tick=golem.tick - min(age, int(2400 * rng.random() ** 2)),
            uses=rng.randint(0, 3 + age // 400),
            edge=_edge(row),
        )
        golem.grimoire.entries[entry.id] = entry
        self.annals(entry)
        for share in sorted(rng.random() for _ in range(rng.randint(2, 9) if age else 0)):
            self.test(entry, entry.at + share * (golem.now - entry.at), entry.tick + int(share * age))
        return entry

    def test(self, entry: Entry, at: float, tick: int) -> None:
        annals = self.annals(entry)
        held = self._rng.random() < annals.truth
        entry.validations += held
        entry.contradictions += not held
        entry.confidence = clamp(entry.confidence + (0.2 * (1 - entry.confidence) if held else -0.11), 0.13)
        annals.confidences.append((at, entry.confidence))
        said, kind = ("The market bore it out", "confirmed") if held else ("It did not hold", "contradicted")
        annals.tests.appendleft(moment(at, said, kind, tick=tick, value=round(entry.confidence, 3)))

    def note_change(self, entry: Entry, kind: str, text: str) -> None:
        golem = self.golem
        self.annals(entry).turns.appendleft(moment(golem.now, text, kind, tick=golem.tick))
        link = ref("heuristic", entry.id, entry.title)
        self.changes.appendleft(moment(golem.now, f"{entry.title}: {text}", kind, tick=golem.tick, ref=link))

    def _learn(self, *, past: bool) -> None:
        row = self._unlearnt.pop()
        sources = ["experience"] * 5
        if past:
            sources += ["dream", "clade", *["inherited"] * bool(self.golem.ancestors)]
        source = self._rng.choice(sources)
        entry = self.recollect(row, source) if past else self.adopt(row, source, self._rng.uniform(0.4, 0.6))
        kin = [other for other in self._learnt.values() if other.domain == entry.domain]
        entry.links = [other.id for other in kin[-1:] if other.id in self.golem.grimoire.entries]
        self._learnt[row["id"]] = entry
        for holder, relation, target in _links_touching(row["id"]):
            if holder in self._learnt and target in self._learnt:
                self.link(self._learnt[holder], self._learnt[target], relation)

    def link(self, entry: Entry, other: Entry, relation: str) -> None:
        self.annals(entry).relations[other.id] = relation
        if other.id not in entry.links:
            entry.links.append(other.id)

    def _hear(self, event: Json) -> None:
        golem, tag = self.golem, event["type"]
        if tag == "grimoire.curator_cycle":
            text = (
                f"Read {event['entries_processed']}, promoted {event['entries_promoted']}, "
                f"demoted {event['entries_demoted']}, archived {event['entries_pruned']}"
            )
            self.cycles.appendleft(moment(golem.now, text, "cycle", tick=golem.tick))
            self._annals = {id: a for id, a in self._annals.items() if id in golem.grimoire.entries}
        elif tag in ("grimoire.heuristic_promoted", "grimoire.heuristic_demoted", "grimoire.heuristic"):
            entry = golem.grimoire.entries.get(event.get("entry_id", ""))
            if entry is None:
                return
            annals = self.annals(entry)
            if tag.endswith("demoted"):
                annals.standing, annals.retired_tick = "demoted", golem.tick
                self.note_change(entry, "demoted", f"demoted, as {event['reason']}")
            else:
                annals.standing, annals.ruled_at, annals.retired_tick = "active", golem.now, None
                self.note_change(entry, "promoted", f"written in at {entry.confidence:.0%}")

    def _study(self, tick: Tick) -> None:
        golem = self.golem
        entries = golem.grimoire.entries
        for entry in filter(None, map(entries.get, tick.entry_ids)):
            use = moment(tick.at, tick.decision, "decision", tick=tick.number, ref=tick_ref(tick))
            self.annals(entry).uses.appendleft(use)
        live = golem.grimoire.live("insight", "heuristic", "warning", "skill", "causal_link")
        doubted = [entry for entry in live if self.annals(entry).standing == "investigating"]
        for entry in doubted or self._rng.sample(live, min(len(live), 1)):
            self.test(entry, golem.now, golem.tick)
            if doubted:
                self.annals(entry).standing = "active"
                self.note_change(entry, "edited", f"re-examined, and now at {entry.confidence:.0%}")
        for entry in entries.values():
            history = self.annals(entry).confidences
            if history[-1][1] != entry.confidence:
                history.append((golem.now, entry.confidence))
        if self._unlearnt and tick.number % LEARNS_EVERY_TICKS == 2:
            self._learn(past=False)


def _edge(row: dict[str, str]) -> tuple[str, str] | None:
    cause, _, effect = row.get("edge", "").partition(">")
    return (cause, effect) if effect else None


def _links_touching(name: str) -> list[tuple[str, str, str]]:
    return [
        (row["id"], relation, target)
        for row in table("knowledge")
        if row["id"] == name or name in row["links"]
        for relation, _, target in (link.partition(":") for link in row["links"].split())
        if name in (row["id"], target)
    ]
