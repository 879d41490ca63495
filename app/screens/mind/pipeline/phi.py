"""Φ: how far the modules act as one."""

from collections.abc import Iterator
from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.panes.pane import Modal, Scene
from app.panes.sheets import Block, Fact, Heading, SheetPicture, sheet
from app.screens.mind.common_drawing import figure_picture, meter, note, readings_chart
from app.widgets.bars import Breakdown, Portion
from app.widgets.numbers import big_number
from golem.extension.mind import Phi, Pipeline

UNIFIED_OVER: Final = 0.9
_ABOUT: Final = "how far its modules act as one"


def _phi(scene: Scene) -> Phi:
    if (phi := scene.need(Pipeline(), f"Φ, {_ABOUT}").phi) is None:
        raise scene.unreported("Φ")
    return phi


def _verdict(value: float) -> tuple[str, Ink]:
    if value > UNIFIED_OVER:
        return "of one mind", inks.BONE
    return ("integrated", inks.ROSE_BRIGHT) if value > 0.5 else ("scattered", inks.WARNING)


def draw_phi(canvas: Canvas, scene: Scene) -> None:
    phi = _phi(scene)
    verdict, ink = _verdict(phi.value)
    note(scene, verdict, ink)
    if canvas.height < 5:
        meter(canvas, "Φ", phi.value, ink, f"{phi.value:.2f}")
        canvas.line(1, label("weakest "), Span(phi.weakest_link))
        return
    dots = Dots(canvas)
    radius = min(dots.height - 1, dots.width // 2 - 1)
    shares = np.linspace(0, 1, 5 * radius)
    lit = shares <= scene.eased("phi", phi.value, 1.0)
    tones = [inks.fade(ink, 0.6 * (1 - share / (phi.value or 1))) for share in shares[::8]]
    colours = np.where(lit, np.repeat(tones, 8)[: len(shares)], inks.DIM)
    for inset in (0, 1, 2):
        on = lit | (inset == 0)
        angles, reach = np.pi * shares[on], radius - inset
        xs, ys = dots.width / 2 - reach * np.cos(angles), dots.height - 1 - reach * np.sin(angles)
        dots.plot(xs, ys, colours[on])
    dots.flush()
    if radius >= 24:
        big_number(
            canvas.part(canvas.width // 2 - 6, canvas.height - 3, 12), f"{phi.value:.2f}", lambda _: ink
        )
    else:
        canvas.line(canvas.height - 1, Span(f"{phi.value:.2f}", ink, BOLD), align="centre")


def _blocks(scene: Scene) -> Iterator[Block]:
    phi = _phi(scene)
    verdict, ink = _verdict(phi.value)
    yield figure_picture(f"{phi.value:.2f}", [Span(verdict.upper(), ink)], [label(_ABOUT)], ink=ink)
    chart = readings_chart(phi.readings, span=(0, 1), levels=[(UNIFIED_OVER, "")])
    yield SheetPicture(6, chart.draw, grows=True)
    yield Heading("Couplings")
    yield Fact("Weakest link", phi.weakest_link, inks.WARNING)
    pairs = [
        Portion(pair.name, pair.value, f"{pair.value:.2f}", inks.ramp((inks.WARNING, inks.ROSE), pair.value))
        for pair in phi.couplings
    ]
    yield SheetPicture(len(pairs), Breakdown(pairs, shares=False).draw)


def phi_modal(_: Scene) -> Modal:
    return Modal.of("Φ", sheet(_blocks))
