"""Changes to what a Golem knows: Grimoire entries and Playbook heuristics."""

from typing import Literal

from golem.extension.base import Action
from golem.roles import Role
from golem.values import Fraction, Id, Prose


class SetEntryConfidence(Action, frozen=True, kw_only=True):
    """Overrides an entry's confidence."""

    kind = "entry.confidence"
    screens = ("mind.grimoire",)

    entry_id: Id
    confidence: Fraction

    def summary(self) -> str:
        return f"set the confidence of entry {self.entry_id} to {self.confidence:.2f}"

    def effect(self, golem: str) -> str:
        return f"{golem} will trust this entry at {self.confidence:.0%} until evidence moves it."

    def as_steer(self) -> str:
        return f"Set the confidence of Grimoire entry {self.entry_id} to {self.confidence:.2f}."


class AnnotateEntry(Action, frozen=True, kw_only=True):
    """Adds the owner's note to an entry."""

    kind = "entry.annotate"
    screens = ("mind.grimoire",)

    entry_id: Id
    note: Prose

    def summary(self) -> str:
        return f"annotate entry {self.entry_id}: {self.note}"

    def effect(self, golem: str) -> str:
        return f"{golem} will read your note whenever it recalls this entry."

    def as_steer(self) -> str:
        return f"Add this note to Grimoire entry {self.entry_id}: {self.note}"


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

    entry_id: Id

    def summary(self) -> str:
        return f"share entry {self.entry_id} with the Clade"

    def effect(self, golem: str) -> str:
        return f"{golem} will send this entry to every peer. It can't be called back."

    def as_steer(self) -> str:
        return f"Share Grimoire entry {self.entry_id} with your Clade."


class PromoteEntry(Action, frozen=True, kw_only=True):
    """Writes an entry into the Playbook."""

    kind = "entry.promote"
    screens = ("mind.grimoire",)

    entry_id: Id

    def summary(self) -> str:
        return f"promote entry {self.entry_id} to the Playbook"

    def effect(self, golem: str) -> str:
        return f"{golem} will follow this entry as a rule when it trades."

    def as_steer(self) -> str:
        return f"Promote Grimoire entry {self.entry_id} to your Playbook."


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

    heuristic_id: Id
    text: Prose

    def summary(self) -> str:
        return f"reword heuristic {self.heuristic_id}: {self.text}"

    def effect(self, golem: str) -> str:
        return f"{golem} will follow the new wording from its next decision."

    def as_steer(self) -> str:
        return f"Replace Playbook heuristic {self.heuristic_id} with: {self.text}"


class SetHeuristicConfidence(Action, frozen=True, kw_only=True):
    """Overrides a heuristic's confidence."""

    kind = "heuristic.confidence"
    screens = ("mind.playbook",)

    heuristic_id: Id
    confidence: Fraction

    def summary(self) -> str:
        return f"set the confidence of heuristic {self.heuristic_id} to {self.confidence:.2f}"

    def effect(self, golem: str) -> str:
        return f"{golem} will trust this rule at {self.confidence:.0%} until evidence moves it."

    def as_steer(self) -> str:
        return f"Set the confidence of Playbook heuristic {self.heuristic_id} to {self.confidence:.2f}."


class LinkHeuristic(Action, frozen=True, kw_only=True):
    """Adds a Grimoire entry to a heuristic's evidence."""

    kind = "heuristic.link"
    screens = ("mind.playbook",)

    heuristic_id: Id
    entry_id: Id

    def summary(self) -> str:
        return f"link heuristic {self.heuristic_id} to entry {self.entry_id}"

    def effect(self, golem: str) -> str:
        return f"{golem} will count entry {self.entry_id} as evidence for this rule."

    def as_steer(self) -> str:
        return f"Count Grimoire entry {self.entry_id} as evidence for heuristic {self.heuristic_id}."


class JudgeHeuristic(Action, frozen=True, kw_only=True):
    """Promotes, demotes or retires a heuristic, or has it investigated."""

    kind = "heuristic.judge"
    screens = ("mind.playbook",)

    heuristic_id: Id
    verdict: Literal["promote", "demote", "retire", "investigate"]

    def summary(self) -> str:
        return f"{self.verdict} heuristic {self.heuristic_id}"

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
