"""What happened to a user's Golems while they were away."""

from enum import StrEnum
from typing import Final

from msgspec import Struct

from golem.state.kinds import Money
from golem.view import GolemKey

MAX_OF_A_KIND: Final = 200  # listed; the counts cover them all


class HappeningKind(StrEnum):
    """What can happen while a user is away, gravest first. Each value is the noun for one."""

    DEATH = "death"
    GAP = "gap"
    REJECTED = "rejected permit"
    ORDER = "order"  # by someone else
    PHASE = "phase change"
    TRADE = "trade"


class Happening(Struct, frozen=True, kw_only=True):
    kind: HappeningKind
    golem: GolemKey
    record_id: str
    at: float
    text: str
    gain: float | None = None


class Digest(Struct, frozen=True, kw_only=True):
    happenings: tuple[Happening, ...]  # the newest first
    counts: dict[HappeningKind, int]
    money: Money  # kinds are never counted together: it is of the most real that the asker has
