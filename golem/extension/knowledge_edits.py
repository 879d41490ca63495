"""Changes to what a Golem knows: Grimoire entries and Playbook heuristics."""

from typing import Literal

from golem.extension.base import Action
from golem.roles import Role
from golem.values import Fraction, Id, Prose


class SetEntryConfidence(Action, frozen=True, kw_only=True):
    """Overrides an entry's confidence."""

    kind = "entry.confidence"
    screens = ("mind.grimoire",)
    summary_text = "set the confidence of entry {entry_id} to {confidence:.2f}"
    effect_text = "{golem} will trust this entry at {confidence:.0%} until evidence moves it."
    steer_text = "Set the confidence of Grimoire entry {entry_id} to {confidence:.2f}."

    entry_id: Id
    confidence: Fraction


class AnnotateEntry(Action, frozen=True, kw_only=True):
    """Adds the owner's note to an entry."""

    kind = "entry.annotate"
    screens = ("mind.grimoire",)
    summary_text = "annotate entry {entry_id}: {note}"
    effect_text = "{golem} will read your note whenever it recalls this entry."
    steer_text = "Add this note to Grimoire entry {entry_id}: {note}"

    entry_id: Id
    note: Prose


class ArchiveEntry(Action, frozen=True, kw_only=True):
    """Takes an entry out of retrieval, or puts it back."""

    kind = "entry.archive"
    screens = ("mind.grimoire",)

    entry_id: Id
    archived: bool = True

    def summary(self) -> str:
        return f"{'archive' if self.archived else 'restore'} entry {self.entry_id}"

    def effect(self, golem: str) -> str:
        return f"{golem} will {'no longer' if self.archived else 'again'} use this entry in decisions."

    def as_steer(self) -> str:
        return f"{'Archive' if self.archived else 'Restore'} Grimoire entry {self.entry_id}."


class ShareEntry(Action, frozen=True, kw_only=True):
    """Sends an entry to the Clade."""

    kind = "entry.share"
    screens = ("mind.grimoire",)
    summary_text = "share entry {entry_id} with the Clade"
    effect_text = "{golem} will send this entry to every peer. It can't be called back."
    steer_text = "Share Grimoire entry {entry_id} with your Clade."

    entry_id: Id


class PromoteEntry(Action, frozen=True, kw_only=True):
    """Writes an entry into the Playbook."""

    kind = "entry.promote"
    screens = ("mind.grimoire",)
    summary_text = "promote entry {entry_id} to the Playbook"
    effect_text = "{golem} will follow this entry as a rule when it trades."
    steer_text = "Promote Grimoire entry {entry_id} to your Playbook."

    entry_id: Id


class FlagEntry(Action, frozen=True, kw_only=True):
    """Raises a neglected entry in retrieval, or undoes that."""

    kind = "entry.flag"
    screens = ("mind.grimoire",)
    role = Role.STEERER
    confirmations = 0

    entry_id: Id
    flagged: bool = True

    def summary(self) -> str:
        return f"{'flag' if self.flagged else 'unflag'} entry {self.entry_id}"

    def effect(self, golem: str) -> str:
        return f"{golem} will recall this entry {'more readily' if self.flagged else 'as it did before'}."

    def as_steer(self) -> str:
        return (
            f"{'Favour' if self.flagged else 'Stop favouring'} Grimoire entry {self.entry_id} in retrieval."
        )


class EditHeuristic(Action, frozen=True, kw_only=True):
    """Rewords a heuristic. The old wording is kept as a version."""

    kind = "heuristic.edit"
    screens = ("mind.playbook",)
    summary_text = "reword heuristic {heuristic_id}: {text}"
    effect_text = "{golem} will follow the new wording from its next decision."
    steer_text = "Replace Playbook heuristic {heuristic_id} with: {text}"

    heuristic_id: Id
    text: Prose


class SetHeuristicConfidence(Action, frozen=True, kw_only=True):
    """Overrides a heuristic's confidence."""

    kind = "heuristic.confidence"
    screens = ("mind.playbook",)
    summary_text = "set the confidence of heuristic {heuristic_id} to {confidence:.2f}"
    effect_text = "{golem} will trust this rule at {confidence:.0%} until evidence moves it."
    steer_text = "Set the confidence of Playbook heuristic {heuristic_id} to {confidence:.2f}."

    heuristic_id: Id
    confidence: Fraction


class LinkHeuristic(Action, frozen=True, kw_only=True):
    """Adds a Grimoire entry to a heuristic's evidence."""

    kind = "heuristic.link"
    screens = ("mind.playbook",)
    summary_text = "link heuristic {heuristic_id} to entry {entry_id}"
    effect_text = "{golem} will count entry {entry_id} as evidence for this rule."
    steer_text = "Count Grimoire entry {entry_id} as evidence for heuristic {heuristic_id}."

    heuristic_id: Id
    entry_id: Id


class JudgeHeuristic(Action, frozen=True, kw_only=True):
    """Promotes, demotes or retires a heuristic, or has it investigated."""

    kind = "heuristic.judge"
    screens = ("mind.playbook",)
    summary_text = "{verdict} heuristic {heuristic_id}"

    heuristic_id: Id
    verdict: Literal["promote", "demote", "retire", "investigate"]

    def effect(self, golem: str) -> str:
        what = {
            "promote": "lean harder on",
            "demote": "lean less on",
            "retire": "stop following",
            "investigate": "re-examine",
        }
        return f"{golem} will {what[self.verdict]} this rule."

    def as_steer(self) -> str:
        return f"{self.verdict.capitalize()} Playbook heuristic {self.heuristic_id}."
