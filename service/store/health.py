"""Whether the database takes writes, judged by what became of this process's latest ones."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from service.base.errors import StoreError
from service.store.faults import StoreFault, fault_of

STUCK_SECONDS: Final = 5.0  # a write that has its turn and takes longer is a fault already
# A nearly full disk takes a small write between two large ones that fail, and that is no recovery.
FULL_MEMORY_SECONDS: Final = 5.0


class StoreHealth:
    def __init__(self) -> None:
        self.tried_at = -math.inf  # when a write last ended, well or badly; all times are monotonic
        self._failure: StoreFault | None = None
        self._failed_at = -math.inf
        self._under_way: dict[object, float] = {}

    @property
    def fault(self) -> StoreFault | None:
        """Why a write would fail now, or None. It answers from memory, at once."""
        if self._failure is None and self._under_way:
            stuck = time.monotonic() - min(self._under_way.values()) > STUCK_SECONDS
            return StoreFault.LOCKED if stuck else None
        return self._failure

    @property
    def is_writing(self) -> bool:
        return bool(self._under_way)

    @contextmanager
    def observing(self) -> Iterator[None]:
        """Wraps one write, from when its turn has come until its commit."""
        token = object()
        self._under_way[token] = time.monotonic()
        try:
            yield
        except StoreError as error:
            if fault := fault_of(error):
                self._failure = fault
                self._failed_at = self.tried_at = time.monotonic()
            raise
        else:
            self.tried_at = time.monotonic()
            if self._failure is not StoreFault.FULL or self.tried_at - self._failed_at > FULL_MEMORY_SECONDS:
                self._failure = None
        finally:
            del self._under_way[token]
