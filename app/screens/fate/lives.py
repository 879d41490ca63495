"""The lives of a lineage: who they are, in what order they stand, and how each is shown."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Final

from msgspec.structs import replace

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.inks import Ink
from app.panes.lists import ListPane
from app.panes.pane import Scene
from app.widgets.gauges import CLOCK_INKS
from app.widgets.still_spectre import StillSpectre
from golem.extension.fate import Life, Lineage
from golem.values import Mode
from golem.view import GolemKey

MAX_BRANCH_DEPTH: Final = 6


def name_of(life: Life) -> str:
    return life.name or life.golem_id


def is_dead(life: Life) -> bool:
    return not life.alive and (life.died_at is not None or bool(life.cause))


def is_itself(life: Life, scene: Scene) -> bool:
    return life.golem_id == scene.state.identity.golem_id


def seconds_lived(life: Life, now: float) -> float | None:
    end = now if life.alive else life.died_at
    return None if life.born_at is None or end is None else end - life.born_at


def lifespan(life: Life, now: float) -> str:
    """How long a life lasted, in ticks where its dates are unknown."""
    if (seconds := seconds_lived(life, now)) is not None:
        return words.duration(seconds)
    return words.UNKNOWN if life.ticks_lived is None else f"{words.compact(life.ticks_lived)} ticks"


def cause_ink(cause: str) -> Ink:
    return CLOCK_INKS.get(cause, inks.TEXT)


def last_emotion(life: Life) -> str | None:
    return life.last_feeling.emotion if life.last_feeling else life.dominant_emotion


def draw_life(canvas: Canvas, life: Life, scene: Scene) -> None:
    """Draws a Golem's Spectre if it lives, and otherwise its tombstone."""
    emotion = last_emotion(life)
    if is_dead(life):
        StillSpectre(life.golem_id, None, emotion, dead=True).draw_entombed(canvas, scene)
    else:
        StillSpectre(life.golem_id, scene.state.phase if is_itself(life, scene) else None, emotion).draw(
            canvas
        )


def completed(life: Life, scene: Scene) -> Life:
    """Fills in a life from the state, since a plain Golem lists itself with hardly a field."""
    if not is_itself(life, scene):
        return life
    identity, death = scene.state.identity, scene.state.death
    return replace(
        life,
        name=life.name or identity.name or scene.golem.name,
        born_at=life.born_at or identity.created_at,
        alive=scene.state.mode is not Mode.DEAD,
        died_at=life.died_at or death.died_at,
        cause=life.cause or (death.cause or "").lower(),
        archetype=life.archetype or identity.strategy_family or "",
    )


def registered_kin(scene: Scene) -> dict[GolemKey, Life]:
    """Its heir and its parent as Bardo has them. A Golem knows nothing of one that was named by address."""
    kin = {}
    for each in scene.roster:
        is_heir = each.parent == scene.golem.key
        if (is_heir or each.key == scene.golem.parent) and (
            state := scene.view_of(each.key).state
        ).identity.golem_id:
            kin[each.key] = Life(
                golem_id=state.identity.golem_id,
                name=each.name,
                parent_id=scene.state.identity.golem_id if is_heir else None,
                generation=state.identity.generation_number,
                born_at=state.identity.created_at,
                alive=state.mode is not Mode.DEAD,
                died_at=state.death.died_at,
                cause=(state.death.cause or "").lower(),
                archetype=state.identity.strategy_family or "",
            )
    return kin


def in_descent(lives: Sequence[Life]) -> list[tuple[Life, int]]:
    """Orders lives by descent, each with its distance from the trunk, which the last child carries on."""
    known = {life.golem_id: life for life in sorted(lives, key=lambda life: life.generation or 0)}
    children = defaultdict[str | None, list[Life]](list)
    for life in known.values():
        children[life.parent_id if life.parent_id in known else None].append(life)
    placed: dict[str, tuple[Life, int]] = {}
    # Every life is tried as a root in the end, so a loop of parents hides nobody.
    pending = [(life, 0) for life in reversed([*children[None], *known.values()])]
    while pending:
        life, depth = pending.pop()
        if life.golem_id not in placed:
            placed[life.golem_id] = (life, depth)
            heirs = sorted(children[life.golem_id], key=lambda heir: heir.golem_id != life.successor_id)
            pending += [(heir, min(depth + (n > 0), MAX_BRANCH_DEPTH)) for n, heir in enumerate(heirs)]
    return list(placed.values())


class Lives(ListPane[Life]):
    """The lineage, oldest first."""

    noun = "life"
    empty = "It lists no lives."
    follows_end = True

    def __init__(self) -> None:
        super().__init__()
        self.depths: dict[str, int] = {}
        self.registered_only: dict[GolemKey, Life] = {}  # kin that only Bardo knows of
        self._source: object = None
        self._lives: list[Life] = []

    def items(self, scene: Scene) -> Sequence[Life]:
        page = scene.need(Lineage(limit=self.limit), "its lineage")
        told = {life.golem_id for life in page.items}
        self.registered_only = {
            key: life for key, life in registered_kin(scene).items() if life.golem_id not in told
        }
        if (source := (page, scene.state.identity, scene.state.death, self.registered_only)) != self._source:
            lives = [completed(life, scene) for life in page.items]
            if scene.golem.parent is not None and (parent := self.registered_only.get(scene.golem.parent)):
                lives = [
                    replace(life, parent_id=parent.golem_id) if is_itself(life, scene) else life
                    for life in lives
                ]
            tree = in_descent([*lives, *self.registered_only.values()])
            self._source, self._lives = source, [life for life, _ in tree]
            self.depths = {life.golem_id: depth for life, depth in tree}
        return self._lives

    def parent_of(self, life: Life) -> Life | None:
        return next((other for other in self._lives if other.golem_id == life.parent_id), None)

    def id_of(self, item: Life) -> str:
        return item.golem_id

    def name_of(self, item: Life) -> str:
        return name_of(item)

    def copy_of(self, item: Life) -> str:
        return item.wallet_address or item.golem_id

    def is_from_dead(self, item: Life) -> bool:
        return is_dead(item)

    def record_of(self, item: Life) -> Mapping[str, object]:
        return {name: value for name, value in super().record_of(item).items() if value != ""}
