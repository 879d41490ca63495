"""Where in the past a viewer is, and the moves through it. The present goes on beside it, for alerts."""

import itertools
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from typing import Any, Final, cast

from app.host import Host
from app.panes.pane import Modal, ModalKind, ShellActions, ViewerState
from app.panes.reader import LOADING, NOTHING
from app.shell.past_host import HaltOnlyHost, PastHost
from golem.alerts import Alerts
from golem.past import UNRECORDED, Moment, Past
from golem.view import GolemKey, GolemView

SPEEDS: Final = (1, 10, 60, 600, 3600)
USUAL_SPEED: Final = 60
PLAY_STEP_SECONDS: Final = 0.5
MAX_WAITING_MOVES: Final = 64
KEYS_PER_STAGE: Final = 2**64

# A moment to go to, or the Golems to whose next event (or last, if true) to go.
Move = float | tuple[Sequence[GolemKey], bool]

# The Spectres of all viewers share one animator, so each past needs keys of its own there.
_stages = itertools.count(-KEYS_PER_STAGE, -KEYS_PER_STAGE)


class _PastActions:
    """The shell's actions for a pane of the past. What it opens is of the past, unless that decides."""

    def __init__(self, actions: ShellActions) -> None:
        self._actions = actions

    def __getattr__(self, name: str) -> Any:
        return getattr(self._actions, name)

    def open(self, modal: Modal) -> None:
        live = modal.ageless or modal.kind in (ModalKind.CONFIRMATION, ModalKind.PALETTE)
        self._actions.open(modal, past=not live)


class Rewinder:
    def __init__(
        self,
        present: ViewerState,
        spawn: Callable[[Coroutine[Any, Any, None]], None],
        changed: Callable[[], None],
    ) -> None:
        self.host: PastHost | None = None  # None while the viewer is in the present
        self.target = 0.0  # ahead of the moment on show while that is being read
        self.speed = USUAL_SPEED
        self._present, self._live = present, present.host
        self._spawn, self._changed = spawn, changed
        self._played_at: float | None = None
        self._moves: deque[Move] = deque()
        self._moving = False
        self._stage = 0

    @property
    def playing(self) -> bool:
        return self._played_at is not None

    def moment(self, key: GolemKey) -> Moment | None:
        return self.host.moment(key) if self.host else None

    def staged_view(self, key: GolemKey) -> GolemView | None:
        """The view behind the key that a past scene gave its sprite."""
        return self.host.view(GolemKey(self._stage - key)) if self.host else None

    def jump(self, at: float) -> None:
        """Go to a moment at once. Its panes are empty until the record has been read."""
        present, self._played_at, self._stage = self._present, None, next(_stages)
        present.host, present.rewound = cast(Host, HaltOnlyHost(self._live)), True
        actions = cast(ShellActions, _PastActions(present.actions))
        present.past = replace(present, past=None, kept={}, lasting={}, stage=self._stage, actions=actions)
        self._show(PastHost(self._live, Past(at, {}, Alerts(), {}), LOADING))
        self._moves.clear()
        self._go(at)

    def leave(self) -> None:
        present = self._present
        present.host, present.rewound, present.past = self._live, False, None
        self.host, self._played_at, self._stage = None, None, 0
        self._moves.clear()

    def step(self, seconds: float) -> None:
        self._played_at = None
        self._go(min(self.target + seconds, self._present.now))

    def step_to_event(self, keys: Sequence[GolemKey], *, back: bool) -> None:
        self._played_at = None
        self._go((keys, back))

    def toggle_play(self) -> None:
        self._played_at = None if self.playing else self._present.now

    def next_speed(self) -> None:
        self.speed = SPEEDS[(SPEEDS.index(self.speed) + 1) % len(SPEEDS)]

    def follow(self) -> None:
        """Keep the past's data in step with the viewer's choices, and play on."""
        present, past, now = self._present, self._present.past, self._present.now
        if past is None or self.host is None:
            return
        past.golem, past.preferences, past.spectral = present.golem, present.preferences, present.spectral
        past.present, past.view = now, self.host.view_with_ticks(present.golem.key) or NOTHING
        if self._played_at is not None and not self._moving and now - self._played_at >= PLAY_STEP_SECONDS:
            at = self.target + (now - self._played_at) * self.speed
            self._played_at = now if at < now else None
            if at >= now:
                present.actions.toast("Played up to the present. N returns to it.")
            self._go(min(at, now))

    def _show(self, host: PastHost) -> None:
        if past := self._present.past:
            self.host, past.host, past.now = host, cast(Host, host), host.past.at
            self.follow()
            self._changed()

    def _go(self, move: Move) -> None:
        """Queue a move. A held key skips the moments that there was no time to read."""
        if not isinstance(move, tuple):
            self.target = move
            if self._moves and not isinstance(self._moves[-1], tuple):
                self._moves.pop()
        if len(self._moves) < MAX_WAITING_MOVES:
            self._moves.append(move)
        if not self._moving:
            self._moving = True
            self._spawn(self._make_moves())

    async def _make_moves(self) -> None:
        try:
            while self._moves:
                await self._make(self._moves.popleft(), self._stage)
        finally:
            self._moving = False

    async def _make(self, move: Move, stage: int) -> None:
        """Read a moment and show it, unless the viewer has jumped or left meanwhile."""
        at = await self._event(*move) if isinstance(move, tuple) else move
        if at is None or stage != self._stage:
            return
        if not self._moves or isinstance(move, tuple):
            self.target = at
        answer = await self._live.past(at)
        if stage != self._stage:
            return
        if answer.value is not None:
            self._show(PastHost(self._live, answer.value, UNRECORDED, self.host))
        else:
            self._played_at = None
            self._show(PastHost(self._live, Past(at, {}, Alerts(), {}), f"it can't be read: {answer.error}"))

    async def _event(self, keys: Sequence[GolemKey], back: bool) -> float | None:
        answer = await self._live.event_near(keys, self.target, back=back)
        if answer.value is not None and answer.value <= self._present.now:
            return answer.value
        none = f"No {'earlier' if back else 'later'} event is recorded."
        self._present.actions.toast(answer.error or none, bad=answer.error is not None)
        self._changed()
        return None
