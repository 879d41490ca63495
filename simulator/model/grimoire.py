"""The store of what it has learnt."""

from collections import Counter

from simulator.model.records import Entry

CAPACITY = 400
CURATOR_TICKS = 50


class Grimoire:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.playbook_revision = 1
        self.curated_tick = 0

    def live(self, *kinds: str) -> list[Entry]:
        """The entries in use: of the given kinds, or of all."""
        return [e for e in self.entries.values() if not e.archived and (not kinds or e.kind in kinds)]

    def counts(self) -> Counter[str]:
        return Counter(entry.kind for entry in self.live())

    def prune(self) -> int:
        """Forgets the least trusted entries beyond the capacity."""
        surplus = max(0, len(self.entries) - CAPACITY)
        ranked = sorted(self.entries.values(), key=lambda entry: (not entry.archived, entry.confidence))
        for entry in ranked[:surplus]:
            del self.entries[entry.id]
        if surplus:
            for entry in self.entries.values():
                entry.links = [link for link in entry.links if link in self.entries]
        return surplus
