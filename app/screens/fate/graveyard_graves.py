"""Who lies in the graveyard: our own dead, from what we stored, and those that a Golem remembers."""

from dataclasses import dataclass

from msgspec.structs import replace

from app import words
from app.panes.pane import Scene
from app.panes.reader import NOTHING
from app.screens.fate.lives import last_emotion, lifespan, name_of, seconds_lived
from golem.extension.fate import Biography, Graveyard, Life, LifeById
from golem.state import GolemState
from golem.values import Mode
from golem.view import GolemKey, Listing


@dataclass(frozen=True)
class Grave:
    keeper: Listing  # the dead Golem itself, or the one that told us of it
    life: Life
    own: bool = True  # it was registered here
    unwritten: float | None = None  # the seconds before its death that our copy of its life lacks

    @property
    def id(self) -> tuple[GolemKey, str]:
        return self.keeper.key, self.life.golem_id

    @property
    def name(self) -> str:
        return name_of(self.life)

    @property
    def seconds_lived(self) -> float | None:
        return seconds_lived(self.life, 0)

    @property
    def lifespan(self) -> str:
        return lifespan(self.life, 0)

    @property
    def emotion(self) -> str | None:
        return last_emotion(self.life)

    def biography(self, scene: Scene) -> Biography | None:
        return scene.read(LifeById() if self.own else LifeById(id=self.life.golem_id), self.keeper.key).value

    def state(self, scene: Scene) -> GolemState:
        """The Golem's last state. Of one that is only remembered, we have none."""
        return ((scene.host.view(self.keeper.key) if self.own else None) or NOTHING).state

    def heir(self, scene: Scene) -> Listing | None:
        return next((each for each in scene.roster if self.own and each.parent == self.keeper.key), None)


def _life_from_state(state: GolemState) -> Life:
    memory = state.memory
    counts = (memory.insight_count, memory.heuristic_count, memory.warning_count, memory.causal_link_count)
    known = [count for count in counts if count is not None]
    earned = tuple(each.name for each in state.achievements if each.name)
    return Life(
        golem_id=state.identity.golem_id or "",
        generation=state.identity.generation_number,
        born_at=state.identity.created_at,
        dream_cycles=state.dream.lifetime_cycles,
        knowledge_entries=sum(known) if known else None,
        achievements_this_life=earned,
        best_achievement=earned[-1] if earned else "",
        wallet_address=state.identity.wallet_address or "",
    )


def grave_of(scene: Scene, golem: Listing) -> Grave:
    """A Golem's grave. Its biography was copied before the end, so the state says how it ended."""
    state = (scene.host.view(golem.key) or NOTHING).state
    copy = scene.read(LifeById(), golem.key)
    biography, missed = copy.value, (state.death.died_at or 0) - (copy.at or 0)
    life, death = biography.life if biography else _life_from_state(state), state.death
    return Grave(
        golem,
        replace(
            life,
            name=golem.name,
            alive=False,
            died_at=death.died_at,
            cause=death.cause or life.cause,
            ticks_lived=death.ticks_lived or life.ticks_lived or state.tick,
            genome_entries=death.entries_bequeathed or life.genome_entries,
            successor_id=death.successor_id or life.successor_id,
        ),
        unwritten=missed if biography and missed > 2 * words.MINUTE else None,
    )


def dead_golems(scene: Scene) -> list[Listing]:
    return [golem for golem in scene.roster if scene.view_of(golem.key).state.mode is Mode.DEAD]


def graves(scene: Scene) -> list[Grave]:
    """All known graves: ours first, and the latest death first."""
    found = [grave_of(scene, golem) for golem in dead_golems(scene)]
    seen = {(grave.keeper.simulated, grave.life.golem_id) for grave in found}
    for golem in scene.roster:
        page = scene.read(Graveyard(), golem.key).value
        for life in page.items if page else ():
            if (golem.simulated, life.golem_id) not in seen and not life.alive:
                seen.add((golem.simulated, life.golem_id))
                found.append(Grave(golem, life, own=False))
    return sorted(found, key=lambda grave: (not grave.own, -(grave.life.died_at or 0)))
