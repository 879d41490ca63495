"""Every use of aiosqlite's private parts: a statement takes one turn of the loop, in place of eight.

On a busy server, the waits for those turns are most of a transaction's time.
"""

import asyncio
import sqlite3
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Final, Self

import aiosqlite

PREFETCHED_ROWS: Final = 256  # a longer result is read on as it is asked for


class _PrefetchingCursor(aiosqlite.Cursor):
    """Reads a statement's first rows as it runs it, and closes at once if those are all."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._conn = connection
        self._rows: list[Any] = []
        self._is_open = False

    async def execute(self, sql: str, parameters: Iterable[Any] | None = None) -> Self:
        return await self._start(sqlite3.Cursor.execute, sql, parameters or ())

    async def executemany(self, sql: str, parameters: Iterable[Iterable[Any]]) -> Self:
        return await self._start(sqlite3.Cursor.executemany, sql, parameters)

    async def fetchone(self) -> Any:
        return next(iter(await self.fetchmany(1)), None)

    async def fetchmany(self, size: int | None = None) -> list[Any]:
        size = size or self.arraysize
        rows, self._rows = self._rows[:size], self._rows[size:]
        if self._is_open and len(rows) < size:
            rows += await super().fetchmany(size - len(rows))
        return rows

    async def fetchall(self) -> list[Any]:
        rows, self._rows = self._rows, []
        if self._is_open:
            rows += await super().fetchall()
        return rows

    async def close(self) -> None:
        if self._is_open:  # also after a cancel, while the thread has yet to finish the statement
            await self._execute(self._close)  # type: ignore[no-untyped-call]

    async def _start(self, method: Callable[..., object], sql: str, parameters: object) -> Self:
        await self.close()
        self._cursor, self._is_open = self._conn._conn.cursor(), True
        await self._execute(partial(self._run, method), sql, parameters)  # type: ignore[no-untyped-call]
        return self

    def _run(self, method: Callable[..., object], sql: str, parameters: object) -> None:
        self._rows = []
        try:
            method(self._cursor, sql, parameters)
            self._rows = self._cursor.fetchmany(PREFETCHED_ROWS)
        finally:
            if len(self._rows) < PREFETCHED_ROWS:
                self._close()

    def _close(self) -> None:
        self._is_open = False
        self._cursor.close()


class _PromptFuture(asyncio.Future[Any]):
    """Resumes its task as the result is set, and not a turn later. Only a loop's callback may set it."""

    def set_result(self, result: Any) -> None:
        waiting = list(self._callbacks or ())
        for resume, _ in waiting:
            self.remove_done_callback(resume)
        super().set_result(result)
        for resume, context in waiting:
            context.run(resume, self)


class Connection(aiosqlite.Connection):
    _is_idle = False  # after a cancel, the thread may have yet to begin a transaction

    def cursor(self) -> _PrefetchingCursor:  # type: ignore[override]
        return _PrefetchingCursor(self)

    async def rollback(self) -> None:
        if not self._is_idle or self.in_transaction:  # the pool asks for one after each commit
            await super().rollback()

    async def _execute(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if not self._running or not self._connection:
            raise ValueError("Connection closed")
        self._is_idle, answer = False, _PromptFuture()
        self._tx.put_nowait((answer, partial(fn, *args, **kwargs)))
        result = await answer
        self._is_idle = True
        return result


def connect(*arguments: Any, **options: Any) -> aiosqlite.Connection:
    """Like `aiosqlite.connect`. Its thread is a daemon, as SQLAlchemy would make it."""
    connection = Connection(partial(sqlite3.connect, *arguments, **options), PREFETCHED_ROWS)
    connection._thread.daemon = True
    return connection
