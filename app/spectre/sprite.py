"""A place on the screen that a pane leaves to the Spectre."""

from enum import Enum, auto
from typing import NamedTuple

from textual.geometry import Region

from golem.view import GolemKey


class SpriteKind(Enum):
    SPECTRE = auto()  # as large as its region allows
    RINGED_SPECTRE = auto()  # with the decision ring and the aura round it
    PULSE = auto()  # the heartbeat alone, in one row


class Sprite(NamedTuple):
    """Something that the clock draws anew each frame, on the STAGE cells of its region."""

    figure: SpriteKind
    golem: GolemKey
    region: Region
