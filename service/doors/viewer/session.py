"""One viewer's app, from start to end. Both doors run it."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress

import structlog
from textual.geometry import Size

from app.panes.pane import Scene
from app.screens.onboarding.entry_points import resume_sign_in
from app.shell.last_place import LastPlace
from app.shell.shell import Shell
from app.shell.terminal_actions import TerminalActions
from app.terminal.terminal import Terminal
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.users import take_notices
from service.base.errors import StoreError
from service.doors.viewer.host import ViewerHost
from service.runtime import Runtime

FIRST_LOOK_SECONDS = 0.5
MAX_LOGGED_FAULTS = 10  # per viewer: a broken pane fails again at every repaint

log = structlog.get_logger()


async def run_app(
    runtime: Runtime,
    caller: Caller,
    terminal: Terminal,
    key: GolemKey | None,
    place: str | None,
    settings: Mapping[str, str],
    door: str = "terminal",
    was: LastPlace | None = None,
) -> None:
    """Runs a viewer's app. `was` is where they were before a lost connection, and decides the Golem."""
    notices: list[str] = []
    with suppress(StoreError):  # with the store down, people can still watch and halt
        if await runtime.core.changes.catch_up_briefly():
            await runtime.core.notes.load(caller.user_id)
            notices = await take_notices(runtime.core, caller)
    keeps_own_place = door == "web"
    named_a_place = not keeps_own_place and (key is not None or place is not None)
    if key is None and place is None and not keeps_own_place and (mark := runtime.bookmarks.take(caller)):
        key, place = mark.golem, mark.screen

    # Where other workers keep them, so that the first frame is not an empty one.
    await runtime.pool.wait_until_known(
        [one.key for one in runtime.core.access.roster(caller)], FIRST_LOOK_SECONDS
    )

    def make_shell(outside: TerminalActions, size: Size) -> Shell:
        host = ViewerHost(runtime, caller, door)
        golem = was.golem_in(host.roster()) if was else key
        shell = Shell(host, outside, size, golem=golem, screen=place, settings=settings)
        if was:
            was.restore(shell)
        if not named_a_place:
            resume_sign_in(Scene(shell.workspace.viewer_state))
        for notice in notices:
            shell.notify(notice)
        if runtime.presence.warning:
            shell.announce(runtime.presence.warning)
        return shell

    with nullcontext() if keeps_own_place else runtime.bookmarks.following(caller, terminal):
        await terminal.run(runtime.clock, make_shell, _FaultLog(caller))


class _FaultLog:
    def __init__(self, caller: Caller) -> None:
        self._user = caller.name
        self._count = 0

    def __call__(self, error: Exception) -> None:
        self._count += 1
        if self._count <= MAX_LOGGED_FAULTS:
            log.error("pane failed", user=self._user, exc_info=error)
