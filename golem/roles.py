"""What a user may do to a Golem."""

from enum import IntEnum


class Role(IntEnum):
    """What a user may do with a Golem. Each role has every right of those below it."""

    VIEWER = 1
    RESPONDER = 2  # halts, wakes and cancels; sends no free text
    STEERER = 3  # free text, which can move money
    OWNER = 4

    @property
    def label(self) -> str:
        return self.name.lower()
