"""When a birth, a vigil or a death plays by itself: once for each user, and never over other work."""

from typing import Final

from app import words
from app.panes.pane import Modal, Scene
from app.panes.specs import Command, CommandError
from app.screens.fate import graveyard_recap as recap
from app.screens.fate import succession
from app.screens.fate.dying_phases import VIGIL_TITLE, vigil
from app.screens.fate.film_player import film
from app.screens.fate.graveyard_graves import dead_golems, grave_of
from app.screens.fate.succession_birth import BirthFilm
from golem.state import Urgency
from golem.values import Mode
from golem.view import Listing

NEWBORN_SECONDS: Final = words.HOUR
HEIR_SECONDS: Final = 7 * words.DAY  # a successor is greeted for longer
# What a user has seen of each Golem is one note, which holds the latest of these.
BORN, DYING, DEAD = "born", "dying", "dead"


def _seen(scene: Scene, golem: Listing) -> str | None:
    return scene.host.remembered().get(f"seen.{golem.key}")


def _see(scene: Scene, golem: Listing, passage: str) -> None:
    scene.host.remember(f"seen.{golem.key}", passage)


def birth(golem: Listing) -> Modal:
    return film(f"Birth of {golem.name}", BirthFilm())


def _unseen_deaths(scene: Scene) -> list[Listing]:
    """The selected Golem, and those that died while this user was away. The latest is first."""

    def died_at(golem: Listing) -> float:
        return scene.view_of(golem.key).state.death.died_at or 0.0

    unseen = [golem for golem in dead_golems(scene) if _seen(scene, golem) != DEAD]
    due = [golem for golem in unseen if golem == scene.golem or died_at(golem) < scene.actions.opened_at()]
    return sorted(due, key=lambda golem: (golem != scene.golem, -died_at(golem)))


def _is_newborn(scene: Scene) -> bool:
    identity, is_heir = scene.state.identity, scene.golem.parent is not None
    if identity.created_at is None:
        return is_heir and identity.golem_id is not None
    return scene.now - identity.created_at < (HEIR_SECONDS if is_heir else NEWBORN_SECONDS)


def watch(scene: Scene) -> None:
    actions, golem, mode = scene.actions, scene.golem, scene.state.mode
    if (top := actions.topmost()) and top.title == VIGIL_TITLE and mode is not Mode.DYING:
        actions.close()
    if actions.topmost() or not scene.preferences.cinematics:
        return
    if dead := _unseen_deaths(scene):
        for each in dead:
            _see(scene, each, DEAD)
        actions.dismiss_toasts_of(dead[0].key)
        actions.open(recap.passing(grave_of(scene, dead[0])))
        if others := ", ".join(each.name for each in dead[1:]):
            actions.toast(f"Also died while you were away: {others}. :f9 is the Graveyard.", Urgency.CRITICAL)
    elif actions.is_busy():
        return
    elif mode is Mode.DYING and _seen(scene, golem) in (None, BORN) and not scene.preferences.portals:
        _see(scene, golem, DYING)
        actions.open(vigil())
    elif mode in (Mode.WAKING, Mode.DREAMING) and _seen(scene, golem) is None and _is_newborn(scene):
        _see(scene, golem, BORN)
        actions.open(birth(golem))


def _vigil(scene: Scene, _: str) -> None:
    if scene.state.mode is not Mode.DYING:
        raise CommandError(f"{scene.golem.name} is not dying.")
    scene.actions.open(vigil())


COMMANDS: Final = (
    succession.COMMAND,
    Command("vigil", "Sit with a dying Golem through its four phases", _vigil),
    Command("recap", "A dead Golem's life and testament", lambda s, _: s.actions.open(recap.of_selected(s))),
    Command("birth", "See this Golem's birth again", lambda s, _: s.actions.open(birth(s.golem))),
)
