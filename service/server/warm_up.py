"""Pays at the start for what the first login would otherwise pay, while everyone else waited."""

import gc
from functools import partial

import structlog

from app import preferences
from app.shell.shell import Shell
from app.terminal.terminal import Terminal
from service.accounts.caller import Caller
from service.doors.viewer.host import ViewerHost
from service.runtime import Runtime
from service.verbs.grammar import grammar_of
from service.verbs.registry import VERBS

FRAME_BYTES = 200  # more than any change of terminal modes
CTRL_Q = b"\x11"

log = structlog.get_logger()


class _WarmUpViewer:
    """A viewer who quits at the first frame."""

    def __init__(self) -> None:
        self.terminal = Terminal(self, "xterm-256color", {})

    def write(self, data: bytes) -> None:
        if len(data) > FRAME_BYTES:
            self.terminal.feed(CTRL_Q)

    def backlog(self) -> int:
        return 0


async def warm_up(runtime: Runtime) -> None:
    for verb in VERBS:
        if verb.remote is not None:
            grammar_of(verb)
    preferences.zones()
    make_shell = partial(Shell, ViewerHost(runtime, Caller(user_id=0, name="nobody")))
    await _WarmUpViewer().terminal.run(
        runtime.clock, make_shell, lambda error: log.error("pane failed", exc_info=error)
    )
    # What is alive now stays so. Unless frozen, every full collection would walk it, between two frames.
    gc.collect()
    gc.freeze()
