"""What is noted of each dream as it is dreamed, and what an owner can do about dreams."""

from collections import Counter
from dataclasses import dataclass, field

from simulator.extension.inner.knowledge_edits import Text
from simulator.extension.inner.library import Library
from simulator.extension.part import dice, rejected
from simulator.lore import table
from simulator.model import learning
from simulator.model.golem import Golem
from simulator.model.records import Dream, Entry, Json

FRAGMENTS = 22
DEAD_BOOST = 1.2
EPISODE_PULL = 0.6  # there are so many that they would crowd out all else


@dataclass(slots=True)
class Hunch:
    id: str
    text: str
    confidence: float
    domain: str
    flagged: bool = False
    entry: Entry | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Night:
    dream: Dream
    themes: list[dict[str, str]]  # rows of the lore, the one that it dwelt on first
    fragments: list[tuple[Entry, float]] = field(default_factory=list)  # with their weights
    phases: dict[str, float] = field(default_factory=dict)  # when each began
    imagined_at: list[float] = field(default_factory=list)  # for each counterfactual
    hunches: list[Hunch] = field(default_factory=list)


def preoccupations(golem: Golem) -> dict[str, float]:
    """The share of its recent thought that went to each domain, the greatest first."""
    entries = golem.grimoire.entries
    dwelt = Counter(
        entries[id].domain for tick in list(golem.ticks)[-60:] for id in tick.entry_ids if id in entries
    )
    dwelt.update(map(learning.domain_of, list(golem.trades)[-6:]))
    return {domain: count / dwelt.total() for domain, count in dwelt.most_common()}


class Sleep:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.golem = library.golem
        self.nights: dict[str, Night] = {}
        self.golem.listeners.append(self._hear)
        self.golem.tick_observers.append(lambda tick: self._test_flagged())

    def _hear(self, event: Json) -> None:
        golem = self.golem
        if (dream := golem.dream) is None:
            return
        night = self.nights.get(dream.id) or self._begin(dream)
        night.phases.setdefault(dream.phase, dream.phase_at or dream.at)
        night.imagined_at += [golem.now] * (len(dream.counterfactuals) - len(night.imagined_at))

    def _begin(self, dream: Dream) -> Night:
        golem = self.golem
        rng, dwelt = dice(golem, dream.id), preoccupations(golem)
        themes = sorted(table("dreams"), key=lambda row: -(dwelt.get(row["domain"], 0) + 0.1) * rng.random())
        lately = [night.themes[0] for night in self.nights.values()][1 - len(themes) :]
        themes.sort(key=lately.__contains__)  # its first theme is its title, which should not repeat
        night = Night(dream, themes)
        night.hunches = [
            Hunch(f"{dream.id}-hunch-{n}", row["hypothesis"], rng.uniform(0.2, 0.5), row["domain"])
            for n, row in enumerate(themes[:3], 1)
        ]
        self._surface(night)
        golem.counts["lucid"] += bool(dream.topic)
        kept = {past.id for past in golem.dreams}
        self.nights = {id: past for id, past in self.nights.items() if id in kept} | {dream.id: night}
        return night

    def _surface(self, night: Night) -> None:
        rng, dwelt = dice(self.golem, night.dream.id, "fragments"), preoccupations(self.golem)
        topic = (night.dream.topic or "").lower()

        def weight(entry: Entry) -> float:
            pull = (0.2 + 2 * dwelt.get(entry.domain, 0) + abs(entry.pad[0]) / 2) * rng.uniform(0.3, 1)
            pull *= EPISODE_PULL if entry.kind == "episode" else 1
            incubated = bool(topic) and topic in f"{entry.domain} {entry.title} {entry.text}".lower()
            return pull * (DEAD_BOOST if self.library.annals(entry).epitaph else 1) + 2 * incubated

        weighed = sorted(((e, weight(e)) for e in self.golem.grimoire.live()), key=lambda pair: -pair[1])
        night.fragments = [(entry, value / weighed[0][1]) for entry, value in weighed[:FRAGMENTS]]

    def _test_flagged(self) -> None:
        for night in self.nights.values():
            for hunch in night.hunches:
                if hunch.flagged and not hunch.entry:
                    hunch.flagged = False
                    held = dice(self.golem, hunch.id, self.golem.tick).random() < 0.6
                    hunch.confidence = min(0.95, hunch.confidence + 0.2) if held else hunch.confidence / 2
                    hunch.notes.append(
                        f"Tested at tick {self.golem.tick}: it {'held' if held else 'failed'}."
                    )

    def _hunch(self, hypothesis_id: str) -> Hunch:
        for night in self.nights.values():
            for hunch in night.hunches:
                if hunch.id == hypothesis_id:
                    return hunch
        raise rejected("It remembers no such hypothesis.")

    def incubate(self, topic: Text) -> str:
        golem = self.golem
        if golem.dream is None:
            golem.dream_topic = topic
            return f"Its next dream will dwell on {topic}"
        golem.counts["lucid"] += not golem.dream.topic
        golem.dream.topic = topic
        self._surface(self.nights[golem.dream.id])
        return f"The dream is turning towards {topic}"

    def promote(self, hypothesis_id: str) -> str:
        hunch = self._hunch(hypothesis_id)
        if hunch.entry:
            raise rejected("That is in the Grimoire already.")
        title = f"{' '.join(hunch.text.split()[:7]).rstrip(',')}…"
        row = {"kind": "insight", "domain": hunch.domain, "title": title, "text": hunch.text}
        hunch.entry = self.library.adopt(row, "dream", hunch.confidence)
        return f"Written into the Grimoire as {hunch.entry.id}"

    def flag(self, hypothesis_id: str) -> str:
        self._hunch(hypothesis_id).flagged = True
        return "It will be tested at the next tick"

    def annotate(self, hypothesis_id: str, note: Text) -> str:
        hunch = self._hunch(hypothesis_id)
        hunch.notes = [*hunch.notes[-11:], note]
        return "Noted"
