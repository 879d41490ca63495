"""An owner's changes to the Grimoire and the Playbook. Each returns what it did."""

from typing import Annotated, Literal

from msgspec import Meta

from simulator.extension.inner.library import Library
from simulator.extension.part import moment, rejected
from simulator.model import learning
from simulator.model.records import Entry

Confidence = Annotated[float, Meta(ge=0, le=1)]
Text = Annotated[str, Meta(min_length=1, max_length=4000)]
Verdict = Literal["promote", "demote", "retire", "investigate"]
FLAGGED_FAVOUR = 15.0
NUDGE = 0.15


def _find(library: Library, entry_id: str) -> Entry:
    if entry := library.golem.grimoire.entries.get(entry_id):
        return entry
    raise rejected("The Grimoire has no such entry; the Curator may have pruned it.")


def _rule(library: Library, heuristic_id: str) -> Entry:
    entry = _find(library, heuristic_id)
    if entry.kind != "heuristic" or entry.archived:
        raise rejected("That is not in the Playbook now.")
    return entry


def _trust(library: Library, entry: Entry, confidence: float) -> None:
    entry.confidence = confidence
    library.annals(entry).confidences.append((library.golem.now, confidence))


def _record(library: Library, entry: Entry, text: str) -> str:
    golem = library.golem
    library.annals(entry).turns.appendleft(moment(golem.now, text, "owner", tick=golem.tick))
    return text


def _revise(library: Library, entry: Entry, kind: str, text: str) -> str:
    library.note_change(entry, kind, text)
    learning.revise_playbook(library.golem, 1)
    return f"{entry.title}: {text}"


def _weigh(library: Library, entry: Entry) -> None:
    annals = library.annals(entry)
    entry.favour = 0.0 if annals.attention == "suppressed" else FLAGGED_FAVOUR if annals.flagged else 1.0
    entry.pinned = annals.attention == "pinned"


def set_confidence(library: Library, entry_id: str, confidence: Confidence) -> str:
    entry = _find(library, entry_id)
    _trust(library, entry, confidence)
    return _record(library, entry, f"Confidence set to {confidence:.0%} by the owner")


def annotate(library: Library, entry_id: str, note: Text) -> str:
    golem = library.golem
    library.annals(_find(library, entry_id)).notes.appendleft(
        moment(golem.now, note, "note", tick=golem.tick)
    )
    golem.counts["notes"] += 1
    return "Noted"


def archive(library: Library, entry_id: str, archived: bool = True) -> str:
    entry = _find(library, entry_id)
    entry.archived = archived
    if entry.kind == "heuristic":
        annals = library.annals(entry)
        annals.standing, annals.retired_tick = (
            ("retired", library.golem.tick) if archived else ("active", None)
        )
        library.golem.counts["retired"] += archived
        change = ("retired", "retired by the owner") if archived else ("promoted", "restored by the owner")
        return _revise(library, entry, *change)
    return _record(library, entry, f"{'Archived' if archived else 'Restored'} by the owner")


def promote(library: Library, entry_id: str) -> str:
    entry = _find(library, entry_id)
    if entry.kind == "heuristic" and not entry.archived:
        raise rejected("That is in the Playbook already.")
    entry.archived = False
    # Or the Curator would demote it again at its next cycle.
    _trust(library, entry, max(entry.confidence, learning.DEMOTE_BELOW + NUDGE))
    learning.promote(library.golem, entry)
    learning.revise_playbook(library.golem, 1)
    return f"{entry.title}: written into the Playbook"


def flag(library: Library, entry_id: str, flagged: bool = True) -> str:
    entry = _find(library, entry_id)
    library.annals(entry).flagged = flagged
    library.golem.counts["flags"] += flagged
    _weigh(library, entry)
    return _record(library, entry, "Flagged for recall" if flagged else "Flag taken off")


def attend(library: Library, item_id: str, state: Literal["pinned", "suppressed", "normal"]) -> str:
    entry = library.golem.grimoire.entries.get(item_id)
    if entry is None:
        raise rejected("Only knowledge can be pinned or suppressed. What it senses is always in view.")
    library.annals(entry).attention = state
    _weigh(library, entry)
    return f"{entry.title}: {state}"


def reword(library: Library, heuristic_id: str, text: Text) -> str:
    entry, golem = _rule(library, heuristic_id), library.golem
    library.annals(entry).wordings.appendleft(moment(golem.now, entry.text, "edited", tick=golem.tick))
    entry.text = text
    return _revise(library, entry, "edited", "reworded by the owner")


def set_rule_confidence(library: Library, heuristic_id: str, confidence: Confidence) -> str:
    entry = _rule(library, heuristic_id)
    _trust(library, entry, confidence)
    return _revise(library, entry, "edited", f"set to {confidence:.0%} by the owner")


def link(library: Library, heuristic_id: str, entry_id: str) -> str:
    rule, evidence = _rule(library, heuristic_id), _find(library, entry_id)
    if rule is evidence:
        raise rejected("A rule can't be its own evidence.")
    library.link(evidence, rule, "supports")
    return _revise(library, rule, "edited", f"linked to “{evidence.title}”")


def judge(library: Library, heuristic_id: str, verdict: Verdict) -> str:
    done = _carry_out(library, heuristic_id, verdict)
    recommendation = {"promote": "Keep", "investigate": "Investigate"}.get(verdict, "Demote")
    library.golem.loops.announce(_find(library, heuristic_id), recommendation)
    return done


def _carry_out(library: Library, heuristic_id: str, verdict: Verdict) -> str:
    if verdict == "promote" and library.annals(_find(library, heuristic_id)).retired_tick is not None:
        return promote(library, heuristic_id)
    entry = _rule(library, heuristic_id)
    match verdict:
        case "retire":
            return archive(library, heuristic_id)
        case "investigate":
            library.annals(entry).standing = "investigating"
            return _revise(library, entry, "edited", "to be re-examined")
        case "promote":
            _trust(library, entry, min(1.0, entry.confidence + NUDGE))
            return _revise(library, entry, "promoted", f"raised to {entry.confidence:.0%} by the owner")
        case "demote":
            _trust(library, entry, max(0.0, entry.confidence - NUDGE))
            return _revise(library, entry, "demoted", f"lowered to {entry.confidence:.0%} by the owner")
