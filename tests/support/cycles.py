"""Finds what only the garbage collector could free, which a server does not look for among old objects."""

import gc
import weakref
from collections import Counter
from contextlib import contextmanager
from types import AsyncGeneratorType, CoroutineType, GeneratorType

# The test's own clients share the process, so of asyncssh and aiohttp only the server's side counts.
OURS = (
    "app.",
    "golem.",
    "service.",
    *(f"textual.{part}" for part in ("app", "screen", "dom", "css", "strip")),
    "aiohttp.web",
    "asyncssh.connection.SSHS",
)
PAUSABLE = (GeneratorType, CoroutineType, AsyncGeneratorType)


@contextmanager
def cycles_left():
    """Gives a counter that, on leaving, holds the types of what was left in or under a cycle."""
    found, enabled = Counter(), gc.isenabled()
    gc.collect()
    gc.disable()
    try:
        yield found
        # A collection closes these, which breaks their cycles before it could save them.
        paused = [
            (weakref.ref(one), one.__qualname__) for one in gc.get_objects() if isinstance(one, PAUSABLE)
        ]
        gc.set_debug(gc.DEBUG_SAVEALL)
        gc.collect()
        found.update(name for alive, name in paused if alive() is None)
        names = (f"{type(one).__module__}.{type(one).__qualname__}" for one in gc.garbage)
        found.update(name for name in names if name.startswith(OURS))
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
        if enabled:
            gc.enable()
