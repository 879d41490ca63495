"""Puts the chrome, the screen, its modals and the toasts together into one picture."""

import math
from functools import partial
from typing import Final, NamedTuple

from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import Veil
from app.canvas.text import mend_wide_glyphs
from app.frames.crisis import Crisis, crisis_of
from app.frames.picture import Picture
from app.panes.layout import Breakpoint
from app.panes.pane import Draw, ModalKind, Slot, drawing
from app.panes.reader import NOBODY
from app.shell import confetti
from app.shell.chrome import bars
from app.shell.chrome.drawer import drawer
from app.shell.chrome.notices import countdown, refusal, too_small
from app.shell.chrome.rewind import BADGE_WIDTH, rewind_badge, rewind_foot, rewind_head
from app.shell.chrome.sidebar import sidebar, sidebar_width
from app.shell.chrome.status import status_bar
from app.shell.chrome.warning import needs_warning, warning
from app.shell.keymap import Keymap
from app.shell.layer import Layer, ModalLayer
from app.shell.modal_frame import caption, content_region, draw_modal_frame, modal_region
from app.shell.tile import PaintPass, Tile
from app.shell.toast_drawing import draw_toasts
from app.shell.workspace import Workspace
from app.spectre.sprite import Sprite
from golem.values import Mode
from golem.view import LinkStatus

LEAST_WIDTH: Final = 32
LEAST_HEIGHT: Final = 10
CLOCK_WIDTH: Final = 16
CLOCK_FROM: Final = 72  # on a phone the names of the tabs need its room
CLOCK_ON_TOP_FROM: Final = 100
REWIND_ROWS_FROM: Final = 32  # on a shorter screen a rewind takes no row from the panes
DRAWER_WIDTH: Final = 38
MAX_MODALS_DRAWN: Final = 3
INPUT_ROWS: Final = 6  # at the foot of a pane that is typed in

# The chrome that speaks of a Golem or of the time, and so follows a rewind.
REWOUND_CHROME: Final = ("clock", "status", "sidebar", "drawer", "countdown", "refusal", "warning")


class Placed(NamedTuple):
    tile: Tile
    region: Region
    veil: Veil = Veil.NONE
    layer: Layer | None = None  # None for chrome
    active: bool = True  # not behind a modal
    past: bool = False  # drawn from the past, if the viewer is rewound


def _chrome(draw: Draw, paper: inks.Ink = inks.VOID, title: str = "") -> Tile:
    return Tile(Slot(title, drawing(draw), framed=bool(title)), paper=paper)


class Composition:
    def __init__(self, workspace: Workspace, keymap: Keymap) -> None:
        self._workspace = workspace
        self._keymap = keymap
        self.placed: list[Placed] = []
        self.due = math.inf
        self._frames: dict[ModalLayer, tuple[Tile, object]] = {}
        self._shown_toasts: object = None
        self._body = Region()
        self._golem: object = None
        self._chrome: dict[str, Tile] = {}

    def _mount_chrome(self) -> None:
        """Mount the bars anew for each Golem, so that no figure eases from one Golem's to another's."""
        workspace = self._workspace
        self._chrome = {
            "windows": _chrome(partial(bars.window_bar, workspace), inks.MID),
            "tabs": _chrome(partial(bars.tab_bar, workspace), inks.MID),
            "clock": _chrome(bars.wall_clock, inks.MID),
            "status": _chrome(partial(status_bar, workspace), inks.RAISED),
            "commands": _chrome(partial(bars.command_bar, workspace, self._keymap), inks.MID),
            "sidebar": _chrome(partial(sidebar, workspace)),
            "drawer": _chrome(partial(drawer, workspace), inks.MID, "Perspective"),
            "countdown": _chrome(countdown),
            "refusal": _chrome(refusal, inks.ROSE_DEEP),
            "warning": _chrome(warning, inks.ROSE_DEEP),
            "rewind head": _chrome(partial(rewind_head, workspace)),
            "rewind foot": _chrome(partial(rewind_foot, workspace, False)),
            "rewind badge": _chrome(partial(rewind_badge, workspace)),
            "rewind bar": _chrome(partial(rewind_foot, workspace, True)),
            "too small": _chrome(partial(too_small, LEAST_WIDTH, LEAST_HEIGHT)),
        }

    def outdate(self) -> None:
        """Mark for repainting what a key may have changed: not the sidebar, nor what is behind a modal."""
        for placed in self.placed:
            if (placed.active or placed.layer is None) and placed.tile is not self._chrome["sidebar"]:
                placed.tile.outdate()

    def arrange(self, screen: Region) -> None:
        workspace, viewer_state = self._workspace, self._workspace.viewer_state
        if self._golem != (subject := workspace.shown.sprite_key(viewer_state.golem.key)):
            self._golem = subject
            self._mount_chrome()
        before, self.placed = self.placed, []
        if screen.width < LEAST_WIDTH or screen.height < LEAST_HEIGHT:
            self._body = Region()
            self._place("too small", screen)
        else:
            self._arrange_body(self._arrange_chrome(screen), screen)
        shown = {placed.tile for placed in self.placed}
        for placed in before:
            # The pane under a full-screen modal or the palette keeps its picture, for `:export`.
            if placed.tile not in shown and placed.layer is not workspace.navigator.screen:
                placed.tile.release()

    def _place(self, name: str, region: Region) -> None:
        self.placed.append(Placed(self._chrome[name], region, past=name in REWOUND_CHROME))

    def _arrange_chrome(self, screen: Region) -> Region:
        """Place the bars and the sidebar, and return the room that is left."""
        workspace, (width, height) = self._workspace, screen.size
        # Where the top row has room for the clock, nine tabs get the whole of the second.
        clock_row = int(width < CLOCK_ON_TOP_FROM)
        badged = workspace.viewer_state.rewound and height < REWIND_ROWS_FROM
        clock = CLOCK_WIDTH if width >= CLOCK_FROM or workspace.viewer_state.rewound else 0
        for row, (name, x) in enumerate((("windows", 0), ("tabs", BADGE_WIDTH if badged else 0))):
            self._place(name, Region(x, row, width - x - (clock if row == clock_row else 0), 1))
        if clock:
            self._place("clock", Region(width - clock, clock_row, clock, 1))
        self._place("status", Region(0, height - 2, width, 1))
        keys = "rewind bar" if badged and not workspace.navigator.modals else "commands"
        self._place(keys, Region(0, height - 1, width, 1))
        body = screen.shrink((2, 0, 2, 0))
        if badged:
            self._place("rewind badge", Region(0, 1, BADGE_WIDTH, 1))
        elif workspace.viewer_state.rewound:
            self._place("rewind head", Region(0, body.y, width, 1))
            self._place("rewind foot", Region(0, body.bottom - 1, width, 1))
            body = body.shrink((1, 0, 1, 0))
        in_fleet = workspace.navigator.in_fleet
        golems = 0 if in_fleet else len(workspace.viewer_state.host.roster())
        # A lone agent has no clocks or mood to stand there, and its tables need the room.
        wanted = golems > 1 or not workspace.navigator.profile.agent
        if side := sidebar_width(Breakpoint.of(width), golems, workspace.sidebar_toggled, wanted):
            left, body = body.split_vertical(side)
            self._place("sidebar", left)
        if crisis_of(workspace.shown.view.state) is Crisis.TERMINAL and not in_fleet:
            top, body = body.split_horizontal(1)
            self._place("countdown", top)
        view, modals = workspace.shown.view, workspace.navigator.modals
        covered = any(layer.modal.kind is ModalKind.FULL for layer in modals)
        if view.link.status is LinkStatus.REFUSED and view.state.mode is not Mode.DEAD and not covered:
            top, body = body.split_horizontal(1)
            self._place("refusal", top)
        if needs_warning(view) and not in_fleet:
            top, body = body.split_horizontal(1)
            self._place("warning", top)
        if workspace.drawer_open:
            beside = body.width >= 2 * DRAWER_WIDTH + 10
            body, side_panel = (
                body.split_vertical(-DRAWER_WIDTH) if beside else body.split_horizontal(body.height // 2)
            )
            self._place("drawer", side_panel)
        return body

    def _arrange_body(self, body: Region, screen: Region) -> None:
        navigator, viewer_state = self._workspace.navigator, self._workspace.viewer_state
        self._body = body
        modals = list(enumerate(navigator.modals))[-MAX_MODALS_DRAWN:]
        full = [index for index, (_, layer) in enumerate(modals) if layer.modal.kind is ModalKind.FULL]
        if full:
            modals = modals[full[-1] :]
        else:
            self._arrange_layer(navigator.screen, body, screen)
        self._frames = {
            layer: self._frames.get(layer)
            or (_chrome(partial(draw_modal_frame, layer, layer.data(viewer_state))), None)
            for _, layer in modals
        }
        for depth, layer in modals:
            region, active = modal_region(layer.modal, depth, body, screen), layer is navigator.top
            veil = Veil.NONE if active else Veil.BEHIND_MODAL
            self.placed.append(Placed(self._frames[layer][0], region, veil, None, active, layer.past))
            self._arrange_layer(layer, content_region(layer, region), screen)

    def _arrange_layer(self, layer: Layer, area: Region, screen: Region) -> None:
        asleep = self._workspace.shown.view.state.mode is Mode.DREAMING
        layer.arrange(area, Breakpoint.of(screen.width), asleep)
        active = layer is self._workspace.navigator.top
        critical = crisis_of(self._workspace.shown.view.state) >= Crisis.CRITICAL
        for title, region in layer.regions.items():
            tile = layer.tile(title)
            if not active:
                veil = Veil.BEHIND_MODAL
            elif title == layer.focus:
                veil = Veil.NONE
            elif critical and tile.slot.minor:
                veil = Veil.MINOR_IN_CRISIS
            else:
                veil = Veil.BESIDE_LOCK if layer.locked and not tile.slot.follows else Veil.NONE
            if region.area:
                self.placed.append(Placed(tile, region, veil, layer, active, layer.past))

    @property
    def has_new_toasts(self) -> bool:
        return self._workspace.toasts.all is not self._shown_toasts

    def update(self, round: PaintPass) -> bool:
        """Repaints what is due, and returns whether anything was."""
        changed, rounds = False, (round, round._replace(viewer_state=self._workspace.shown))
        # Panes first: the chrome and a modal's frame tell of what they drew.
        for tile, region, _, layer, active, past in self.placed:
            if layer is not None:
                focused = tile.slot.title == layer.focus
                if active or round.poll:
                    changed |= tile.update(
                        rounds[past], region, focused=focused, locked=focused and layer.locked
                    )
        for layer, (frame, shown) in self._frames.items():
            if (now_shown := caption(layer, layer.data(round.viewer_state))) != shown:
                self._frames[layer] = (frame, now_shown)
                frame.outdate()
        for tile, region, _, layer, _, past in self.placed:
            if layer is None:
                changed |= tile.update(rounds[past], region)
        toasts = self._workspace.toasts
        toasts.expire(round.viewer_state.now)
        self.due = min(toasts.due, *(placed.tile.due for placed in self.placed if placed.active))
        if toasts.sparkling(round.viewer_state.now):
            self.due, changed = min(self.due, round.viewer_state.now + confetti.STEP_SECONDS), True
        changed |= self.has_new_toasts
        self._shown_toasts = toasts.all
        return changed

    def _sprites(self) -> tuple[Sprite, ...]:
        """The sprites to draw. One under a modal's own sprite is left out, or it would draw there too."""
        kept: list[Sprite] = []
        for placed in self.placed:
            if placed.tile.scene and (own := placed.tile.scene.sprites):
                kept = [old for old in kept if not any(old.region.overlaps(new.region) for new in own)] + own
        return tuple(kept)

    def _in_use(self) -> list[Region]:
        """What no notice may cover: the dialogs, or else the line that is being typed."""
        frames, top = {frame for frame, _ in self._frames.values()}, self._workspace.navigator.top
        if not frames and top.typing and (pane := top.regions.get(top.focus)):
            return [pane.shrink((max(pane.height - INPUT_ROWS, 0), 0, 0, 0))]
        return [placed.region for placed in self.placed if placed.tile in frames]

    def picture(self, screen: Region) -> Picture:
        workspace, navigator = self._workspace, self._workspace.navigator
        canvas = Canvas.blank(screen.width, screen.height)
        for tile, region, veil, *_ in self.placed:
            canvas.paste(region.x, region.y, tile.canvas.cells)
            if veil:
                canvas.part(*region).veil(veil)
        in_use = self._in_use() if workspace.toasts.all else []
        draw_toasts(canvas, workspace.toasts, self._body, in_use, workspace.viewer_state.now)
        mend_wide_glyphs(canvas.cells)
        top = navigator.modals[-1].modal.kind if navigator.modals else None
        return Picture(
            canvas.cells,
            self._sprites(),
            None
            if workspace.viewer_state.golem is NOBODY or navigator.in_fleet
            else workspace.shown.sprite_key(workspace.viewer_state.golem.key),
            depth=navigator.depth,
            liminal=navigator.screen.spec.liminal,
            urgent=workspace.toasts.critical or top is ModalKind.CONFIRMATION,
        )
