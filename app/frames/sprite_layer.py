"""Sprites over the scene. Between the ticks of the effects this is all that a frame does.

A few cells change in a frame, so they are followed one by one: a NumPy call costs as much as ten of them.
"""

from collections.abc import Iterable

import numpy as np

from app.canvas.cells import PAPER_MASK, STAGE, VEIL_MASK, Cells
from app.frames.picture import Picture
from app.spectre.animator import SpectreAnimator
from app.spectre.draw_options import DrawOptions
from app.spectre.sprite import Sprite
from app.spectre.sprite_cells import LOGGED_FRAMES, SpriteCells

_HIDDEN = -1
_BACKDROP = PAPER_MASK | VEIL_MASK


def _stage_of(sprite: Sprite, picture: Picture) -> Cells:
    x, y, width, height = sprite.region
    return picture.cells[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]


class _PlacedSprite:
    """Where one sprite stands, as far as that is on the screen."""

    def __init__(self, sprite: Sprite, picture: Picture) -> None:
        x, y, width, height = sprite.region
        stage = _stage_of(sprite, picture)
        rows, columns = np.nonzero(stage & np.uint64(STAGE))
        rows, columns = rows + max(y, 0), columns + max(x, 0)
        self.sprite = sprite
        self.stage = stage.tobytes()
        self.open = rows * picture.cells.shape[1] + columns  # the places on the screen that it may draw on
        targets = np.full((height, width), _HIDDEN)
        targets[rows - y, columns - x] = self.open
        self.targets = targets.reshape(-1).data  # for each of its cells, its place on the screen
        self.drawn: SpriteCells | None = None
        self.frame = 0  # the last one that is drawn


class SpriteLayer:
    def __init__(self, width: int, height: int) -> None:
        self.scene: Cells = np.zeros(width * height, np.uint64)  # flat, for the layers to draw in
        # Flat: the scene and the sprites. No real cell has every bit set, so the first scene all differs.
        self.frame: Cells = ~self.scene
        self._last_scene = self.frame.copy()
        self._scene, self._frame = self.scene.data, self.frame.data
        self._latest = -1  # the animator's frame when the sprites' cells were last asked for
        self._spots: list[_PlacedSprite] = []
        self._overlaps: list[tuple[_PlacedSprite, list[int]]] = []  # each one's cells that another shares

    def arrange(self, picture: Picture) -> None:
        """Place a new picture's sprites. The next call of `draw_sprites` must bring its scene."""
        sprites = [sprite for sprite in picture.sprites if sprite.region]
        stages = [(sprite, _stage_of(sprite, picture).tobytes()) for sprite in sprites]
        if stages == [(spot.sprite, spot.stage) for spot in self._spots]:
            return
        for spot in self._spots:
            self._last_scene[spot.open] = ~np.uint64(0)
        self._spots = [_PlacedSprite(sprite, picture) for sprite in sprites]
        claims = np.zeros(len(self.frame) + 1, np.intp)  # the last is that of a hidden cell
        for spot in self._spots:
            claims[spot.open] += 1
        shared = (
            (spot, np.flatnonzero(claims[np.asarray(spot.targets)] > 1).tolist()) for spot in self._spots
        )
        self._overlaps = [(spot, places) for spot, places in shared if places]

    def draw_sprites(
        self, animator: SpectreAnimator, options: DrawOptions, new_scene: bool, now: float
    ) -> list[int]:
        """Bring `frame` up to this time, and return the places in it that may have changed."""
        changed: list[int] = []
        if new_scene:
            # No effect draws on a stage, so a difference never wipes out a sprite that stays.
            places = (self.scene != self._last_scene).nonzero()[0]
            self.frame[places] = self._last_scene[places] = self.scene[places]
            changed = places.tolist()
        unmoved, latest, frame = len(changed), animator.frame, animator.frame_at(now)
        if new_scene or latest != self._latest:
            self._latest = latest
            for spot in self._spots:
                source = animator.cells(spot.sprite, options)
                if source is not spot.drawn or not 0 <= latest - spot.frame <= LOGGED_FRAMES:
                    spot.drawn, spot.frame = source, latest
                    self._draw(spot, enumerate(source.flat), changed)
        for spot in self._spots:
            while spot.frame < frame and spot.drawn:
                spot.frame += 1
                if changes := spot.drawn.changes_in(spot.frame):
                    self._draw(spot, changes.items(), changed)
        for spot, shared in self._overlaps if len(changed) > unmoved else ():
            if drawn := spot.drawn:
                self._draw(spot, ((place, cell) for place in shared if (cell := drawn.flat[place])), changed)
        return changed

    def _draw(self, spot: _PlacedSprite, cells: Iterable[tuple[int, int]], changed: list[int]) -> None:
        targets, scene, frame = spot.targets, self._scene, self._frame
        for place, cell in cells:
            if (target := targets[place]) == _HIDDEN:
                continue
            under = scene[target]
            # A sprite has a paper of its own only where it glows.
            frame[target] = cell | under & (VEIL_MASK if cell & PAPER_MASK else _BACKDROP) if cell else under
            changed.append(target)
