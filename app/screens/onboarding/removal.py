"""Removing a Golem from this server, for which a browser's user has no shell."""

from app.host import RequestResult
from app.panes.pane import Scene
from app.panes.reader import NOBODY
from app.panes.send_order import confirm
from app.panes.specs import CommandError
from golem.roles import Role
from golem.state import Urgency

FORCE = "--force"


def remove(scene: Scene, argument: str = "") -> None:
    golem, force = scene.golem, argument == FORCE
    if golem is NOBODY:
        raise CommandError("You have no Golem to remove.")
    if argument and not force:
        raise CommandError(f":remove is for the selected Golem, {golem.name}, and takes only {FORCE}.")
    if golem.role is not Role.OWNER:
        raise CommandError(f"Only an owner of {golem.name} removes it, and not with a limited key.")

    def run(later: Scene) -> None:
        def tell(result: RequestResult) -> None:
            later.actions.toast(result.text, Urgency.HIGH, bad=result.refused)

        later.actions.spawn(later.host.remove_golem(golem.key, force=force), tell)

    effect = (
        f"Bardo forgets {golem.name}, with its token, grants, alerts and history. This can't be undone. "
        "A trial ends; any other Golem is not told, and goes on trading."
    )
    forced = " Funds in its wallet, and grants that it can spend, stay where they are." if force else ""
    confirm(scene, "Remove", effect + forced, run, type_name=True)
