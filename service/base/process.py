"""What a long-running `bardo` needs from its process: a fast loop, and a way to be stopped."""

import asyncio
import ctypes
import gc
import os
import platform
import resource
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import uvloop

T = TypeVar("T")

WANTED_OPEN_FILES = 65_536
THREAD_TURN_SECONDS = 0.0002
OBJECTS_BETWEEN_COLLECTIONS = 10_000  # Python's 700 would have every few frames pay for one
MALLOC_ARENAS = 2
_M_ARENA_MAX = -8  # from glibc's malloc.h


def run(main: Coroutine[Any, Any, T]) -> T:
    # Each viewer and each Golem is a socket, and many systems start a process with room for 1,024.
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = WANTED_OPEN_FILES if ceiling == resource.RLIM_INFINITY else min(ceiling, WANTED_OPEN_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), ceiling))
    # The database's thread needs the interpreter for each row, and a busy loop must be made to hand it over.
    sys.setswitchinterval(THREAD_TURN_SECONDS)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    _share_heaps()
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        return runner.run(main)


def _share_heaps() -> None:
    """Limit glibc's heaps. Otherwise each thread has one that stays as large as it ever was."""
    if (glibc := _glibc()) and "MALLOC_ARENA_MAX" not in os.environ:
        glibc.mallopt(_M_ARENA_MAX, MALLOC_ARENAS)


def return_free_memory() -> None:
    """Give the free pages of glibc's heaps back to the system. By itself it returns only those at the top."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def stop_signal() -> asyncio.Event:
    """Return an event that is set when the process is asked to stop. SIGHUP counts, unless under `nohup`."""
    asked = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, asked.set)
    return asked
