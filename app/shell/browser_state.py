"""What a door with more than a screen can take from the shell: its place, its sound and its notices."""

from app.screens.chamber.drone import Drone, drone_of
from app.screens.portal.portal import Portal
from app.shell.shell import Shell
from app.shell.toasts import Toast
from golem.state import Urgency


def _portal(shell: Shell) -> Portal | None:
    panes = (layer.focused.pane for layer in reversed(shell.workspace.navigator.modals))
    return next((pane for pane in panes if isinstance(pane, Portal)), None)


def place(shell: Shell) -> dict[str, object]:
    golem, screen = shell.workspace.viewer_state.golem, shell.workspace.navigator.screen
    return {
        "golem": golem.key,
        "name": golem.name,
        "owner": golem.owner,
        "screen": screen.spec.name,
        "title": screen.spec.title,
        "locked": screen.locked,
        "typing": shell.mid_line,
        **({"portal": portal.dream or ""} if (portal := _portal(shell)) else {}),
    }


def sound(shell: Shell) -> Drone:
    portal = _portal(shell)
    return drone_of(portal.dream_phase if portal and shell.preferences.drone else None)


def notices(shell: Shell) -> list[Toast]:
    """The notices for a browser to raise, less the small echoes of the viewer's own keys."""
    return [toast for toast in shell.workspace.toasts.all if toast.urgency is not Urgency.LOW]
