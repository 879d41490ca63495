"""Sprites over the scene. Between the ticks of the effects this is all that a frame does."""

from itertools import combinations

import numpy as np

from app.canvas.cells import PAPER_MASK, STAGE, VEIL_MASK, Cells
from app.frames.picture import Picture
from app.spectre.animator import SpectreAnimator
from app.spectre.draw_options import DrawOptions
from app.spectre.sprite import Sprite

_STAGE = np.uint64(STAGE)
_PAPER = np.uint64(PAPER_MASK)
_VEIL = np.uint64(VEIL_MASK)
_BACKDROP = _PAPER | _VEIL


class _PlacedSprite:
    """Where one sprite stands, as far as that is on the screen."""

    def __init__(self, sprite: Sprite, picture: Picture, scene: Cells, frame: Cells) -> None:
        x, y, width, height = sprite.region
        window = slice(max(y, 0), max(y + height, 0)), slice(max(x, 0), max(x + width, 0))
        under = picture.cells[window]
        top, left = max(-y, 0), max(-x, 0)
        self.sprite = sprite
        self.drawn: Cells | None = None
        self._seen = slice(top, top + under.shape[0]), slice(left, left + under.shape[1])
        self._open = (under & _STAGE).astype(bool)
        self._backdrop = under & _BACKDROP
        self._bare = not self._backdrop.any()
        self._scene, self._frame = scene[window], frame[window]

    def wipe(self) -> None:
        self._frame[...] = self._scene

    def draw(self, cells: Cells) -> None:
        self.drawn, seen = cells, cells[self._seen]
        where = np.logical_and(seen, self._open)
        if not self._bare:
            # A sprite has a paper of its own only where it glows.
            seen = seen | np.where(seen & _PAPER, self._backdrop & _VEIL, self._backdrop)
        np.copyto(self._frame, seen, where=where)


class SpriteLayer:
    def __init__(self, width: int, height: int) -> None:
        self.scene: Cells = np.zeros(width * height, np.uint64)  # flat, for the layers to draw in
        self.frame: Cells = np.zeros(width * height, np.uint64)  # flat: the scene and the sprites
        self._spots: list[_PlacedSprite] = []
        self._crowded = False

    def arrange(self, picture: Picture) -> None:
        scene, frame = self.scene.reshape(picture.cells.shape), self.frame.reshape(picture.cells.shape)
        self._spots = [
            _PlacedSprite(sprite, picture, scene, frame) for sprite in picture.sprites if sprite.region
        ]
        self._crowded = any(
            one.region.overlaps(other.region) for one, other in combinations(picture.sprites, 2)
        )

    def draw_sprites(self, animator: SpectreAnimator, options: DrawOptions, new_scene: bool) -> bool:
        """Bring `frame` up to date, and say whether it may have changed."""
        poses = [(spot, animator.cells(spot.sprite, options)) for spot in self._spots]
        moved = [pose for pose in poses if pose[1] is not pose[0].drawn]
        if new_scene or (moved and self._crowded):
            self.frame[:], moved = self.scene, poses
        else:
            for spot, _ in moved:
                spot.wipe()
        for spot, cells in moved:
            spot.draw(cells)
        return new_scene or bool(moved)
