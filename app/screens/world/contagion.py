"""Arousal as it spreads through one Clade: ripples round each sender, and sparks on their way."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink
from app.canvas.text import fit, width_of
from app.panes.lists import ListPane
from app.panes.pane import Scene, Unavailable
from app.screens.world.gathering import Reported, why_unreported
from app.screens.world.peers import Sibling, clades
from golem.extension.world import Clade, Kin, Pulse

STEP_SECONDS: Final = 0.25
STEPS_PER_WAVE: Final = 16
MAX_DRAWN_PULSES: Final = 6
MAX_MEMBERS: Final = 12
LIST_WIDTH: Final = 36
_RIPPLE: Final = np.linspace(0, 2 * np.pi, 40, endpoint=False)


def heat(arousal: float) -> Ink:
    return inks.ramp((inks.DREAM_BRIGHT, inks.ROSE, inks.WARNING, inks.ALARM), (arousal + 0.5) / 1.5)


def draw_spread(canvas: Canvas, centre: str, kin: Kin, scene: Scene) -> None:
    dots, pulses = Dots(canvas), kin.pulses[:MAX_DRAWN_PULSES]
    # The Golem's own name for itself may not be ours, and is the one that is no peer's.
    peers = [peer.name for peer in kin.peers[:MAX_MEMBERS]]
    everyone = {peer.name for peer in kin.peers}
    middle = np.array([dots.width / 2, dots.height / 2])
    angles = np.arange(len(peers)) * 2 * np.pi / max(len(peers), 1) + 0.5
    ring = np.stack([np.cos(angles), np.sin(angles)], 1) * (middle - [9, 1.5 * DOWN]) + middle
    places = dict(zip(peers, ring, strict=True))
    step = scene.every(STEP_SECONDS / scene.speed) if pulses and scene.live and not scene.still else 6
    dots.segments(middle[0], middle[1], ring[:, 0], ring[:, 1], inks.DREAM_DIM, every=3)
    drawn = [p for p in reversed(pulses) if not {p.sender, p.receiver} & everyone - set(peers)]
    if drawn:
        start = np.array([places.get(pulse.sender, middle) for pulse in drawn]).T
        way = np.array([places.get(pulse.receiver, middle) for pulse in drawn]).T - start
        waves = (step + 5 * np.arange(len(drawn))) % STEPS_PER_WAVE / STEPS_PER_WAVE
        heats = [heat(pulse.arousal) for pulse in drawn]
        radii = (3 + waves * (4 + 0.3 * dots.height * np.abs([pulse.arousal for pulse in drawn])))[:, None]
        fading = [[inks.fade(ink, 0.2 + 0.65 * wave)] for ink, wave in zip(heats, waves, strict=True)]
        dots.plot(
            start[0, :, None] + radii * np.cos(_RIPPLE), start[1, :, None] + radii * np.sin(_RIPPLE), fading
        )
        tail, head = start + way * np.maximum(waves - 0.12, 0), start + way * waves
        dots.segments(tail[0], tail[1], head[0], head[1], heats)
    dots.flush()
    arousals = {
        peer.name: peer.feeling.pad.arousal for peer in kin.peers if peer.feeling and peer.feeling.pad
    }
    for name, (x, y) in (*places.items(), (centre, middle)):
        column, row, text = int(x) // ACROSS, int(y) // DOWN, fit(name, 12)
        own = name not in places
        canvas.put(column, row, "◉" if own else "●", inks.BONE if own else heat(arousals.get(name, -1)))
        left = min(max(column - width_of(text) // 2, 0), canvas.width - width_of(text))
        canvas.text(left, row + (-1 if y < middle[1] else 1), text, inks.BRIGHT if own else inks.LABEL)


class Contagion(ListPane[Pulse]):
    """The spread of arousal in the Clade of the selected peer."""

    noun = "pulse"
    empty = "No arousal has spread lately."

    @staticmethod
    def _clade(scene: Scene) -> Reported[Kin]:
        chosen: Sibling | None = scene.pane("Peers", ListPane).selected(scene)
        found = clades(scene)
        seen = next((each for each in found if chosen and each.by == chosen.by), found[0])
        if scene.read(Clade(), seen.by.key).value is None:
            raise Unavailable(why_unreported(scene, seen.by, "emotional contagion"))
        return seen

    def items(self, scene: Scene) -> Sequence[Pulse]:
        return self._clade(scene).it.pulses

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        by, kin = self._clade(scene)
        scene.footnote = (Span(f"round {by.name}{' (simulated)' * by.simulated}", inks.LABEL),)
        if canvas.width >= 2 * LIST_WIDTH + 20:
            picture, rest = canvas.part(width=canvas.width // 2), canvas.part(canvas.width // 2)
        else:
            rows = min(max(canvas.height // 4, 1), max(len(kin.pulses), 1))
            picture, rest = canvas.part(height=canvas.height - rows), canvas.part(0, canvas.height - rows)
        roomy = picture.height >= 5
        if roomy:
            draw_spread(picture, by.name, kin, scene)
        if kin.pulses or not roomy:
            super().draw(rest if roomy else canvas, scene)
        else:
            rest.line(0, Span(self.empty, inks.LABEL), align="centre")

    def draw_item(self, canvas: Canvas, item: Pulse, scene: Scene) -> None:
        ink = heat(item.arousal)
        canvas.line(
            0,
            Span(f"{words.moment(item.at, scene.zone, '%H:%M')} ", inks.LABEL),
            Span(f"{words.number(item.arousal, 2, signed=True)} ", ink),
            Span(item.sender, inks.BRIGHT),
            Span(" ∿ ", ink),
            Span(item.receiver),
            Span(f"  {words.word(item.emotion)}", ink),
            Span(f"  {item.cause}" * (canvas.width > 66), inks.LABEL),
        )
