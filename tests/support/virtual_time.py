"""An event loop on which time jumps to the next timer whenever no socket and no thread has work.

Real parts then meet their real limits, of minutes, in moments and however busy the machine is.
"""

import asyncio
import selectors
import time
from contextlib import ExitStack
from functools import wraps
from unittest.mock import patch

from sqlalchemy.dialects.sqlite.aiosqlite import AsyncAdapt_aiosqlite_connection as Adapter

from service.alerts.service import AlertService
from service.store.aiosqlite_hooks import Connection

TURN_SECONDS = 0.00002  # that each turn of the loop takes, so that no two things happen at once


class _Selector(selectors.DefaultSelector):
    def __init__(self):
        super().__init__()
        self.passed = 0.0
        self.threads = 0  # calls that another thread has yet to answer

    def select(self, timeout=None):
        self.passed += TURN_SECONDS
        ready = super().select(0)
        if ready or timeout == 0:
            return ready
        if self.threads or timeout is None:
            return super().select(0.05)
        self.passed += timeout
        return []


def run(work, began_at):
    """The result of the coroutine function `work`. The wall clock starts at `began_at`."""
    selector = _Selector()

    def counted(call):
        @wraps(call)
        async def wait(*args, **options):
            selector.threads += 1
            try:
                return await call(*args, **options)
            finally:
                selector.threads -= 1

        return wait

    class Loop(asyncio.SelectorEventLoop):
        def run_in_executor(self, *call):
            def answered(_):
                selector.threads -= 1

            selector.threads += 1
            future = super().run_in_executor(*call)
            future.add_done_callback(answered)
            return future

    # SQLAlchemy hands this one call to the driver's thread by itself.
    isolation = Adapter.isolation_level

    def set_isolation(connection, level):
        selector.threads += 1
        try:
            isolation.fset(connection, level)
        finally:
            selector.threads -= 1

    def wall():
        return began_at + selector.passed

    with ExitStack() as stack:
        stack.enter_context(patch.object(time, "time", wall))
        stack.enter_context(patch.object(time, "monotonic", lambda: 1000 + selector.passed))
        stack.enter_context(patch.object(AlertService.__init__, "__defaults__", (wall,)))
        stack.enter_context(patch.object(Adapter, "isolation_level", isolation.setter(set_isolation)))
        for name in ("_execute", "_connect", "close"):
            stack.enter_context(patch.object(Connection, name, counted(getattr(Connection, name))))
        with asyncio.Runner(loop_factory=lambda: Loop(selector)) as runner:
            return runner.run(work())
