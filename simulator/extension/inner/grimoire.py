"""The Grimoire and the Playbook as the extension serves them."""

from collections import Counter

from simulator.errors import Refusal
from simulator.extension.inner.library import ORIGINS, Library
from simulator.extension.part import entry_ref, facts, moment, ms, ref, spark, time_of
from simulator.model.grimoire import CAPACITY, CURATOR_TICKS
from simulator.model.records import Entry, Json

STRUCK_OUT_TICKS = 500
ARCHIVE_QUEUE_BELOW = 0.25
SECTIONS = {
    "risk": "Staying alive",
    "price": "Entries and exits",
    "volatility": "Rough weather",
    "liquidity": "Providing liquidity",
    "lending": "Lending and borrowing",
    "yield": "Yield",
    "execution": "Execution",
    "gas": "Gas",
    "self": "Governing myself",
    "clade": "Other minds",
}


def _entry(library: Library, entry: Entry) -> Json:
    annals, known = library.annals(entry), library.golem.grimoire.entries
    dead = bool(annals.epitaph) or entry.source == "bloodstain"
    tested = annals.tests[0] if annals.tests else {}
    return {
        "id": entry.id,
        "kind": entry.kind.removesuffix("_link"),
        "title": entry.title,
        "text": entry.text,
        "confidence": round(entry.confidence, 3),
        "domain": entry.domain,
        "origin": entry.source,
        "from_dead": dead,
        "author": annals.author,
        "epitaph": annals.epitaph,
        "emotion": entry.emotion.lower(),
        "dying_emotion": ("fear" if entry.kind == "warning" else "sadness") if dead else "",
        "somatic": round(entry.pad[0], 2) if abs(entry.pad[0]) > 0.4 else None,
        "created_at": ms(entry.at),
        "created_tick": entry.tick,
        "accessed_at": ms(max(entry.at, time_of(library.golem, entry.used_tick))),
        "accessed_tick": entry.used_tick,
        "validated_at": tested.get("at"),
        "validated_tick": tested.get("tick"),
        "validations": entry.validations,
        "contradictions": entry.contradictions,
        "uses": entry.uses,
        "flagged": annals.flagged,
        "archived": entry.archived,
        "shared": annals.shared,
        "in_playbook": entry.kind == "heuristic" and not entry.archived,
        "edges": [
            {
                "to": link,
                "relation": annals.relations.get(link, "supports"),
                "evidence": max(1, min(entry.validations, known[link].validations))
                + 2 * (link in annals.relations),
            }
            for link in entry.links
            if link in known
        ],
    }


def entries(library: Library, q: str = "", kind: str = "", domain: str = "") -> list[Json]:
    return [
        _entry(library, entry)
        for entry in sorted(library.golem.grimoire.entries.values(), key=lambda entry: -entry.at)
        if q.lower() in f"{entry.title} {entry.text}".lower()
        and entry.kind.startswith(kind)
        and domain in ("", entry.domain)
    ]


def _neighbours(library: Library, entry: Entry) -> list[Json]:
    known = library.golem.grimoire.entries.values()
    return [entry_ref(other) for other in known if other.id in entry.links or entry.id in other.links]


def entry_detail(library: Library, id: str) -> Json:
    entry = library.golem.grimoire.entries.get(id)
    if entry is None:
        raise Refusal("NOT_FOUND", "The Grimoire has no such entry.")
    annals = library.annals(entry)
    origin = ORIGINS.get(entry.source, "Part of its archetype").format(author=annals.author or "a stranger")
    trade = ref("trade", entry.trade_id, entry.trade_id) if entry.trade_id else None
    learnt = moment(
        entry.at, f"{origin}, in {entry.emotion.lower()}", entry.source, tick=entry.tick, ref=trade
    )
    return {
        "entry": _entry(library, entry),
        "confidence_history": [[ms(at), round(value, 3)] for at, value in annals.confidences],
        "validations": list(annals.tests),
        "provenance": [learnt, *reversed(annals.turns)],
        "links": _neighbours(library, entry),
        "usage": list(annals.uses),
        "notes": list(annals.notes),
    }


def curator(library: Library) -> Json:
    golem = library.golem
    live, due = golem.grimoire.live(), golem.grimoire.curated_tick + CURATOR_TICKS
    weakest = sorted(live, key=lambda entry: entry.confidence)[:8]
    return {
        "entries": len(golem.grimoire.entries),
        "capacity": CAPACITY,
        "next_cycle_tick": due,
        "next_cycle_at": ms(time_of(golem, due)),
        "archive_queue": [entry_ref(entry) for entry in weakest if entry.confidence < ARCHIVE_QUEUE_BELOW],
        "compression": round(sum(1 + e.validations + e.contradictions for e in live) / max(len(live), 1), 1),
        "cycles": list(library.cycles),
        "domains": facts(dict(Counter(entry.domain for entry in live).most_common())),
    }


def _heuristic(library: Library, entry: Entry) -> Json:
    annals = library.annals(entry)
    return {
        "id": entry.id,
        "section": SECTIONS.get(entry.domain, entry.domain.capitalize()),
        "text": entry.text if annals.wordings else f"{entry.title}. {entry.text}",
        "confidence": round(entry.confidence, 3),
        "confidences": spark(value for _, value in annals.confidences),
        "state": annals.standing,
        "added_at": ms(annals.ruled_at or entry.at),
        "retired_tick": annals.retired_tick,
        "evidence": _neighbours(library, entry),
        "validations": list(annals.tests),
        "versions": list(annals.wordings),
    }


def playbook(library: Library) -> Json:
    golem = library.golem

    def listed(entry: Entry) -> bool:
        struck = library.annals(entry).retired_tick
        if struck is not None:
            return golem.tick - struck < STRUCK_OUT_TICKS
        return entry.kind == "heuristic" and not entry.archived

    order = {domain: place for place, domain in enumerate(SECTIONS)}
    rules = sorted(filter(listed, golem.grimoire.entries.values()), key=lambda e: order.get(e.domain, 99))
    return {
        "revision": golem.grimoire.playbook_revision,
        "title": f"The playbook of {golem.identity.name}",
        "preamble": (
            f"I am a {golem.identity.strategy} trader with a finite life. These are the rules that have "
            "earned their place so far. Each is a bet, and each can be struck out."
        ),
        "updated_at": library.changes[0]["at"] if library.changes else None,
        "heuristics": [_heuristic(library, entry) for entry in rules],
        "changes": list(library.changes),
    }
