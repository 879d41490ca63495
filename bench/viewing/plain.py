"""The baseline: the same shell, Spectre and layers, with Textual doing the repainting.

It is written as a careful Textual user would: one Line API widget, cached styles and strips, only the
sprite's region refreshed when it moves, and the whole screen ten times a second for the atmosphere.
"""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from functools import lru_cache
from itertools import groupby
from typing import Any

import asyncssh
import numpy as np
from rich.color import ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import App, ComposeResult
from textual.driver import Driver
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from app.canvas.cells import BOLD, ITALIC, Glyphs
from app.frames.capabilities import Capabilities, Colours
from app.frames.colourizer import CellColourizer, ColourSettings
from app.frames.compositor import EFFECT_SECONDS
from app.frames.crisis import crisis_of
from app.frames.effect_context import EffectContext, Effects
from app.frames.layers.stack import EffectStack
from app.frames.pace import FRAME_SECONDS
from app.frames.picture import Picture
from app.frames.sprite_layer import SpriteLayer
from app.frames.styled_cell import NO_INK, StyledCell
from app.frames.tone import ToneFollower
from app.shell.shell import Shell
from app.spectre.animator import SpectreAnimator
from app.spectre.draw_options import DrawOptions
from service.accounts.caller import Caller
from service.doors.ssh.door import CIPHERS
from service.doors.viewer.host import ViewerHost
from service.runtime import Runtime


@lru_cache(maxsize=4096)
def _style(fg: int, bg: int, style: int) -> Style:
    bold, italic = bool(style & BOLD) or None, bool(style & ITALIC) or None
    return Style(color=None if fg == NO_INK else f"#{fg:06x}", bgcolor=f"#{bg:06x}", bold=bold, italic=italic)


def _strip(lights: list[StyledCell]) -> Strip:
    """Blanks join the run before them, so that a sentence is one segment."""
    pens, last = [], (NO_INK, NO_INK, 0)
    for _, fg, bg, style in lights:
        last = last if fg == NO_INK and bg == last[1] else (fg, bg, style)
        pens.append(last)
    texts = (light.text for light in lights)
    runs = [Segment("".join(next(texts) for _ in run), _style(*pen)) for pen, run in groupby(pens)]
    return Strip(runs, len(lights))


class Overview(Widget):
    def __init__(self, shell: Shell, size: Size) -> None:
        super().__init__()
        self._shell, self._width = shell, size.width
        self._animator, self._drift, self._started = SpectreAnimator(), ToneFollower(), time.time()
        self._sprite_layer, self._stack = SpriteLayer(*size), EffectStack(*size, random.Random(0))
        self._effects = Effects.of(shell.preferences, Colours.TRUE)
        self._colourizer: CellColourizer | None = None
        self._picture: Picture | None = None
        self._effects_due = self._beat = 0.0
        self._lights = [StyledCell(" ", NO_INK, 0)] * size.area
        self._strips: dict[int, Strip] = {}

    def on_mount(self) -> None:
        self.set_interval(FRAME_SECONDS, self._step)

    def _step(self) -> None:
        now, animator = time.time(), self._animator
        picture = self._shell.paint(now, Glyphs.BRAILLE, self._beat)
        assert picture.golem is not None
        view = self._shell.view(picture.golem)
        assert view is not None
        animator.watch(picture.golem, view, now)
        animator.step(now)
        self._beat = animator.beat(picture.golem)
        ticked, repainted = now >= self._effects_due, picture is not self._picture
        if repainted:
            self._sprite_layer.arrange(picture)
        if ticked or repainted:
            age, channels, crisis = (
                now - self._started,
                animator.channels(picture.golem),
                crisis_of(view.state),
            )
            moment = EffectContext(
                picture, self._effects, age, age, channels, self._beat, view.state, True, crisis
            )
            lighting = ColourSettings(Capabilities(), self._drift.follow(moment), 0)
            self._colourizer = self._colourizer or CellColourizer(
                self._sprite_layer.frame, self._width, lighting
            )
            self._colourizer.recolour(lighting)
            self._stack.draw(self._sprite_layer.scene, moment)
        self._picture = picture
        changed = self._sprite_layer.draw_sprites(animator, DrawOptions(), ticked or repainted, now)
        if self._colourizer and (changed or ticked):
            self._show(self._colourizer.changes(changed) | self._colourizer.repaint_rows(1), ticked)
        if ticked:
            self._effects_due = now + EFFECT_SECONDS - 0.005

    def _show(self, lights: dict[int, StyledCell], everywhere: bool) -> None:
        for index, light in lights.items():
            self._lights[index] = light
            self._strips.pop(index // self._width, None)
        if everywhere:
            self.refresh()
        elif lights:
            rows, columns = np.divmod(list(lights), self._width)
            corners = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            self.refresh(Region.from_corners(*map(int, corners)))

    def render_line(self, y: int) -> Strip:
        if y not in self._strips:
            self._strips[y] = _strip(self._lights[y * self._width : (y + 1) * self._width])
        return self._strips[y]


class PlainApp(App[None]):
    def __init__(self, host: ViewerHost, process: asyncssh.SSHServerProcess[bytes]) -> None:
        size = Size(*process.term_size[:2])
        pending: list[str] = []

        class ChannelDriver(Driver):
            def write(self, data: str) -> None:
                pending.append(data)

            def flush(self) -> None:
                if not process.stdout.is_closing():
                    process.stdout.write("".join(pending).encode())
                pending.clear()

            def start_application_mode(self) -> None:
                self._app.post_message(events.Resize(size, size))

            def disable_input(self) -> None: ...

            def stop_application_mode(self) -> None: ...

        super().__init__(driver_class=ChannelDriver)
        # Textual would take the colour depth from our environment, and ask before it synchronised output.
        self.console._color_system, self._sync_available = ColorSystem.TRUECOLOR, True
        self._overview = Overview(Shell(host, self, size), size)

    def compose(self) -> ComposeResult:
        yield self._overview

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self.run_worker(work)

    def copy(self, text: str) -> bool:
        return True

    def save(self, name: str, text: str) -> bool:
        return False

    def track_mouse(self, on: bool) -> None: ...

    def quit(self) -> None:
        self.exit()

    def report(self, error: Exception) -> None:
        raise error


@asynccontextmanager
async def open_plain_door(runtime: Runtime, caller: Caller, public_key: str) -> AsyncIterator[int]:
    """Gives its port, on loopback."""

    async def session(process: asyncssh.SSHServerProcess[bytes]) -> None:
        app = PlainApp(ViewerHost(runtime, caller), process)
        running = asyncio.create_task(app.run_async(size=process.term_size[:2]))
        try:
            await process.stdin.read()
        finally:
            app.exit()
            await running

    async with asyncssh.listen(
        "127.0.0.1",
        0,
        server_host_keys=[asyncssh.import_private_key(runtime.core.keyring.host_key)],
        authorized_client_keys=asyncssh.import_authorized_keys(public_key),
        process_factory=session,
        encryption_algs=CIPHERS,
        compression_algs=["none"],
        encoding=None,
        line_editor=False,
    ) as listener:
        yield listener.get_port()
