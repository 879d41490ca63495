"""The Palace as it stands now: its plan, and all that the Golem's condition does to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Final

from app.panes.pane import Scene, Unavailable
from app.panes.send_order import may
from app.screens.fate.dying_phases import PHASES
from app.screens.palace import rooms
from app.screens.palace.plan import FloorPlan
from golem.extension.base import MAX_PAGED_ITEMS
from golem.extension.grimoire import Entry, Grimoire
from golem.extension.knowledge_edits import FlagEntry
from golem.flags import Flagged
from golem.history import Learned
from golem.queries import Status
from golem.state import GolemState
from golem.values import Mode

STEPS_PER_FRAME: Final = 6
MAX_ROOMS_FROM_EVENTS: Final = 2000
MAX_GHOSTS: Final = 5000
GOLD_SECONDS: Final = 30.0
NEWS_SECONDS: Final = 600.0  # on a first visit, a room is new if it was learned this lately


@dataclass
class PlanUpdater:
    """Keeps the plan up with the Grimoire. A viewer keeps theirs between visits."""

    plan: FloorPlan = field(default_factory=FloorPlan)
    entries: Sequence[Entry] = ()
    from_events: bool = False
    unrated: frozenset[str] = frozenset()  # no event gave their confidence
    _source: object = None
    _work: Iterator[None] | None = None

    def follow(self, scene: Scene) -> None:
        """Brings the plan up to date. Raises `Unavailable` until there is one to walk."""
        if self._work is None:
            self._read_changes(scene)
        if self._work is not None:
            if len(list(islice(self._work, STEPS_PER_FRAME))) < STEPS_PER_FRAME:
                self._work = None
            scene.again_in(0.02)
        if not self.plan.edition:
            raise Unavailable("The Palace is being laid out…", f"{len(self.plan.places):,} rooms so far.")
        if not self.plan.places:
            raise Unavailable("The Palace has no rooms yet.", f"They rise as {scene.golem.name} learns.")

    def _read_changes(self, scene: Scene) -> None:
        answer = scene.read(Grimoire(limit=MAX_PAGED_ITEMS))
        if answer.value is not None:
            source: object = answer.value
        elif answer.status is Status.LOADING:
            raise scene.lacking(answer, "its Grimoire")
        else:
            source = learned = scene.need(Learned(limit=MAX_ROOMS_FROM_EVENTS), "what it has learned")
        if source is self._source:
            return
        self._source, self.from_events = source, answer.value is None
        if answer.value is not None:
            self.entries, self.unrated = answer.value.items, frozenset()
        else:
            self.entries = rooms.entries_from_events(learned.items)
            self.unrated = frozenset(known.id for known in learned.items if known.confidence is None)
        if len(self.plan.gone) > MAX_GHOSTS:
            self.plan = FloorPlan(after=self.plan.edition)
        if not self.plan.edition:
            recent = (e.id for e in self.entries if scene.now - (e.created_at or 0) < NEWS_SECONDS)
            self.plan.found_at |= dict.fromkeys(islice(recent, 3), scene.now)
        self._work = self.plan.update(self.entries, scene.now)


def testament_share(state: GolemState) -> float:
    """How much of the Palace has gone dark: as much as the Golem says that its ending has come along."""
    death = state.death
    if state.mode is not Mode.DYING:
        return 0.0
    phase = PHASES.index(death.phase) if death.phase in PHASES else 0
    written = (death.sections_complete or 0) / death.sections_total if death.sections_total else 0.0
    return min(max(phase / len(PHASES), written), 0.97)


@dataclass(frozen=True)
class PalaceCondition:
    """What a view draws by. Equal conditions give equal pictures."""

    edition: int
    tick: int | None
    ruin: float
    dark_below: float  # rooms less sure than this have gone dark
    dead: bool
    spectral: bool
    flags: Mapping[str, Flagged]
    may_flag: bool = True
    only: frozenset[str] | None = None  # what a filter lets through

    def showing(self, rooms: frozenset[str]) -> "PalaceCondition":
        return replace(self, only=rooms)

    def is_dark(self, entry: Entry) -> bool:
        return entry.confidence < self.dark_below or (self.only is not None and entry.id not in self.only)

    def is_flagged(self, entry: Entry) -> bool:
        return entry.id in self.flags and self.flags[entry.id].flagged


def condition_of(updater: PlanUpdater, scene: Scene) -> PalaceCondition:
    state, plan = scene.state, updater.plan
    dark_below = 0.0
    if share := testament_share(state):
        # From none at each visit, so that the rooms go out one by one before the viewer.
        if "dark" not in scene.memory:
            scene.eased("dark", 0.0, 1.0)
        share = scene.eased("dark", share, 8.0, 0.2)
        if scene.memory.get("ranked", (None,))[0] != plan.edition:
            scene.memory["ranked"] = (plan.edition, sorted(e.confidence for e in plan.entries.values()))
        ranked = scene.memory["ranked"][1]
        dark_below = ranked[int(share * len(ranked))] if share else 0.0
    return PalaceCondition(
        edition=plan.edition,
        tick=state.tick,
        ruin=round(rooms.ruin_of(state.vitality.epistemic), 1),
        dark_below=dark_below,
        dead=state.mode is Mode.DEAD,
        spectral=scene.spectral,
        may_flag=may(FlagEntry)(scene),
        flags={flag.entry_id: flag for flag in scene.flags.value or ()},
    )
