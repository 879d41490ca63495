import platform
import subprocess
import sys

import pytest

from service.base.process import MALLOC_ARENAS

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")

THREADS = 6
ALLOCATING_AT_ONCE = f"""
import ctypes, threading
from service.base import process

together = threading.Barrier({THREADS})

def allocate():
    held = bytearray(50_000)
    together.wait()

async def main():
    threads = [threading.Thread(target=allocate) for _ in range({THREADS})]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    ctypes.CDLL(None).malloc_stats()

process.run(main())
"""


def heaps_with(**environment):
    ran = subprocess.run(
        [sys.executable, "-c", ALLOCATING_AT_ONCE],
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return ran.stderr.count("Arena ")


def test_threads_share_their_heaps():
    assert heaps_with() == MALLOC_ARENAS


def test_an_operator_may_choose_how_many_heaps_there_are():
    assert heaps_with(MALLOC_ARENA_MAX="4") == 4
