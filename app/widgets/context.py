"""All that a widget knows besides its data: the time, the Golem's condition, and what it drew before."""

import math
from collections.abc import Hashable, MutableMapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Any, Final, Generic, NamedTuple, TypeVar

from cachetools import FIFOCache

from golem.values import Phase

T = TypeVar("T")
Memory = MutableMapping[Hashable, Any]  # what widgets keep from one frame to the next


def new_memory() -> Memory:
    return FIFOCache(MAX_MEMORIES)


AROUSED: Final = 0.4
MAX_MEMORIES: Final = 512
EASING_STEP_SECONDS: Final = 1 / 12


class ValueChange(NamedTuple, Generic[T]):
    previous: T | None  # None until the value has changed once
    age: float  # seconds since it changed, or was first seen


def ease_in_out(share: float) -> float:
    share = min(max(share, 0.0), 1.0)
    return 4 * share**3 if share < 0.5 else 1 - (2 - 2 * share) ** 3 / 2


@dataclass(kw_only=True, eq=False)
class WidgetContext:
    """A widget's time and memory, and its way to ask for a repaint. Ask as seldom as will do."""

    now: float = 0.0
    phase: Phase | None = None
    pleasure: float = 0.0
    arousal: float = 0.0
    dominance: float = 0.0
    beat: float = 0.0  # the heartbeat's place in its cycle, 0 to 1
    live: bool = True  # off, nothing may look as if news were coming in
    still: bool = False  # reduced motion
    gentle: bool = False  # photosensitive: no flashes
    speed: float = 1.0
    zone: tzinfo = UTC
    stagger: float = 0.0  # how long after the round second this viewer's steady repaints fall
    memory: Memory = field(default_factory=dict)  # outlives this moment
    due: float = math.inf

    @property
    def aroused(self) -> bool:
        return self.arousal > AROUSED

    @property
    def beat_seconds(self) -> float:
        return min(max(4 - 2 * self.arousal, 1.2), 6.0)

    def again_in(self, seconds: float) -> None:
        self.due = min(self.due, self.now + seconds)

    def every(self, seconds: float) -> int:
        """Repaint at each multiple of `seconds`, together with all others who ask so. Returns the count."""
        count = int((self.now - self.stagger) // seconds)
        self.due = min(self.due, (count + 1) * seconds + self.stagger)
        return count

    def change(self, name: Hashable, value: T) -> ValueChange[T]:
        """How `value` differs from what was last drawn under this name."""
        last, previous, at = self.memory.get(name) or (value, None, self.now)
        if value != last:
            previous, at = last, self.now
        self.memory[name] = (value, previous, at)
        return ValueChange(previous, max(self.now - at, 0.0))

    def eased(
        self, name: Hashable, target: float, seconds: float, step: float = EASING_STEP_SECONDS
    ) -> float:
        """A value on its way from the last true one to `target`. The first is shown at once."""
        start, end, at = self.memory.get(name) or (target, target, self.now)
        share = 1.0 if self.still or self.now < at else (self.now - at) / seconds
        shown = end if share >= 1 else start + (end - start) * ease_in_out(share)
        if target != end:
            # From the last true value, not the one shown: a stream of changes must not leave it behind.
            start, at = end, self.now
            shown = target if self.still else end
        self.memory[name] = (start, target, at)
        if shown != target:
            self.again_in(step)
        return float(shown)
