"""Where a viewer is and what they have open. It carries out the `ShellActions` that panes ask for."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Final, TypeVar

import numpy as np

from app import preferences
from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import DECAYS, pack
from app.host import Host
from app.panes.pane import Element, Modal, Unavailable, ViewerState
from app.panes.profile import Profile
from app.panes.reader import NOBODY, NOTHING
from app.panes.receipts import describe, went_wrong
from app.panes.specs import CommandError, ScreenSpec
from app.preferences import Preferences
from app.screens import registry
from app.screens.feeds import profile_of
from app.shell.chrome.warning import needs_warning
from app.shell.last_visit import LastVisit
from app.shell.navigator import Navigator
from app.shell.notifications import Notifications
from app.shell.rewind import Rewinder
from app.shell.rewound_layers import WITH_A_PAST
from app.shell.terminal_actions import TerminalActions
from app.shell.toasts import Toasts
from golem.hermes.messages import Question, Response
from golem.orders import Order
from golem.receipts import Receipt
from golem.state import Urgency
from golem.view import GolemKey, Listing

T = TypeVar("T")

# Terminals drop a longer OSC 52 sequence without a word.
MAX_COPY_BYTES: Final = 70_000


class Workspace:
    def __init__(
        self,
        host: Host,
        terminal: TerminalActions,
        chosen: Preferences,
        golem: GolemKey | None,
        spec: ScreenSpec,
    ) -> None:
        self.terminal = terminal
        self.viewer_state = ViewerState(host, chosen, actions=self)
        self.viewer_state.golem = self._listing(golem) or next(iter(host.roster()), NOBODY)
        self.navigator = Navigator(self.viewer_state.golem.key, spec)
        self.toasts = Toasts()
        self.notifications = Notifications(self.toasts)
        self.last_visit = LastVisit(host)
        self.drawer_open = False
        self.sidebar_toggled = False
        self.marked: Element | None = None  # the first of two things to compare
        self.changed = True  # by something other than new data
        self._warned = False
        self._profiled: tuple[object, object, Profile] | None = None
        self.rewinder = Rewinder(self.viewer_state, terminal.spawn, self._moment_changed)
        self.follow_host()

    @property
    def shown(self) -> ViewerState:
        """The data of the time that is on show."""
        return self.viewer_state.past or self.viewer_state

    def _listing(self, golem: GolemKey | None) -> Listing | None:
        return next((listing for listing in self.viewer_state.host.roster() if listing.key == golem), None)

    def follow_host(self) -> None:
        viewer_state = self.viewer_state
        listing = self._listing(viewer_state.golem.key)
        if listing is not None:
            viewer_state.golem = listing
        elif (first := next(iter(viewer_state.host.roster()), NOBODY)) is not viewer_state.golem:
            self._set_golem(first)
            # What was being typed for one Golem must not carry on into another.
            self.navigator.home()
        viewer_state.view = viewer_state.host.view(viewer_state.golem.key) or NOTHING
        self.rewinder.follow()
        warned, self._warned = self._warned, needs_warning(self.shown.view)
        self.changed |= self.navigator.fit(self._profile()) or warned != self._warned

    def _profile(self) -> Profile:
        view = self.viewer_state.view if self.shown.view.state.heard_at is None else self.shown.view
        state, offer = view.state, view.link.offer
        if self._profiled is None or self._profiled[0] is not state or self._profiled[1] is not offer:
            self._profiled = (state, offer, profile_of(state, offer))
        return self._profiled[2]

    def _set_golem(self, listing: Listing) -> None:
        self.viewer_state.golem, self.viewer_state.view = (
            listing,
            self.viewer_state.host.view(listing.key) or NOTHING,
        )
        self.rewinder.follow()
        self.navigator.switch_golem(listing.key, self._profile())
        self.changed = True

    def select(self, golem: GolemKey) -> None:
        if golem != self.viewer_state.golem.key and (listing := self._listing(golem)):
            self._set_golem(listing)

    def cycle_golem(self, step: int) -> None:
        keys = [listing.key for listing in self.viewer_state.host.roster()]
        if self.viewer_state.golem.key in keys:
            self.select(keys[(keys.index(self.viewer_state.golem.key) + step) % len(keys)])

    def element(self) -> Element | None:
        """What is selected in the topmost layer."""
        layer = self.navigator.top
        try:
            return layer.focused.pane.element(layer.scene(self.viewer_state))
        except Unavailable:
            return None

    def open(self, modal: Modal, *, past: bool = False) -> None:
        self.navigator.open(modal, past)
        self.changed = True

    def close(self, modal: Modal | None = None) -> None:
        self.navigator.close(modal)
        self.changed = True

    def topmost(self) -> Modal | None:
        return self.navigator.modals[-1].modal if self.navigator.modals else None

    def is_busy(self) -> bool:
        return self.navigator.depth > 0 or self.toasts.critical

    def outline(self, canvas: Canvas) -> None:
        screen = self.navigator.screen
        for title, region in screen.regions.items():
            cells = screen.tile(title).canvas.cells
            shown = np.where(cells & np.uint64(DECAYS), cells, np.uint64(pack(ord(" "), inks.VOID)))
            canvas.paste(region.x - canvas.left, region.y - canvas.top, shown)

    def opened_at(self) -> float:
        return self.notifications.since or self.viewer_state.now

    def left_at(self) -> float | None:
        return self.last_visit.left_at

    def dismiss_toasts_of(self, golem: GolemKey) -> None:
        self.toasts.drop(golem)

    def is_open(self, modal: Modal) -> bool:
        return any(layer.modal is modal for layer in self.navigator.modals)

    def modal_for(self, kind: str, item_id: str) -> Modal | None:
        make = registry.LINKS.get(kind)
        return make(item_id) if make else None

    def go(self, screen: str, pane: str = "") -> None:
        self.navigator.visit(registry.SCREENS[screen], pane)
        self.changed = True

    def visit(self, golem: GolemKey) -> None:
        self.select(golem)
        self.go("hearth.overview")

    def rewind(self, at: float, golem: GolemKey | None = None) -> None:
        self._jump(at)
        if golem is None:
            self.go("fleet.golems")
        else:
            self.visit(golem)

    def rewind_here(self, at: float) -> None:
        if self.navigator.screen.spec.name in WITH_A_PAST:
            self._jump(at)
        else:
            self.rewind(at, None if self.navigator.in_fleet else self.viewer_state.golem.key)

    def _jump(self, at: float) -> None:
        if self.viewer_state.golem is NOBODY:
            raise CommandError("You have no Golem yet, so there is no past to show.")
        self.rewinder.jump(min(at, self.viewer_state.now))
        self.navigator.change_time(rewound=True)

    def return_to_now(self) -> None:
        if self.viewer_state.rewound:
            self.rewinder.leave()
            self.navigator.change_time(rewound=False)
            self._moment_changed()

    def _moment_changed(self) -> None:
        self.changed = True

    def toast(self, text: str, urgency: Urgency = Urgency.NORMAL, *, bad: bool = False) -> None:
        self.toasts.add(text, urgency, self.viewer_state.now, bad)

    def copy(self, text: str, what: str) -> None:
        if (size := len(text.encode())) > MAX_COPY_BYTES:
            limit = f"{-(-size // 1000):,} KB, and a terminal's clipboard takes {MAX_COPY_BYTES // 1000} KB"
            self.toast(f"Not copied: that is {limit}. Narrow it with a filter or a search.", bad=True)
        elif self.terminal.copy(text):
            self.toast(f"Copied {what}", Urgency.LOW)

    def send(self, golem: Listing, order: Order, then: Callable[[Receipt], object] | None = None) -> None:
        self.spawn(self.viewer_state.host.command(golem.key, order), then or self.toast_receipt)

    def spawn(self, work: Awaitable[T], then: Callable[[T], object]) -> None:
        async def finish() -> None:
            result = await work
            self.changed = True
            then(result)

        self.terminal.spawn(finish())

    def toast_receipt(self, receipt: Receipt) -> None:
        bad = went_wrong(receipt)
        self.toast(describe(receipt), Urgency.HIGH if bad else Urgency.NORMAL, bad=bad)

    def ask(self, question: Question, heard: Callable[[Response, float], object]) -> Callable[[], None]:
        stopped = asyncio.Event()

        async def listen() -> None:
            try:
                async with aclosing(self.viewer_state.host.ask(question)) as responses:
                    async for response in responses:
                        heard(response, self.viewer_state.now)
                        self.changed = True
            except Exception as error:
                heard(Response(text="That failed. The server's log has the cause."), self.viewer_state.now)
                self.changed = True
                self.terminal.report(error)
            stopped.set()

        async def until_stopped() -> None:
            listening = asyncio.create_task(listen())
            try:
                await stopped.wait()
            finally:
                listening.cancel()

        self.terminal.spawn(until_stopped())
        return stopped.set

    def set(self, name: str, text: str) -> None:
        viewer_state, option = self.viewer_state, preferences.option_named(name)
        mouse, viewer_state.preferences = (
            viewer_state.preferences.mouse,
            preferences.changed(viewer_state.preferences, name, text),
        )
        viewer_state.host.remember(
            preferences.NOTE_PREFIX + option.name, option.text(viewer_state.preferences)
        )
        if viewer_state.preferences.mouse != mouse:
            self.terminal.track_mouse(viewer_state.preferences.mouse)
        self.changed = True
