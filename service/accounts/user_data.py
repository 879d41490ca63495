"""Each user's small notes (settings, drafts): read from memory, written behind."""

import asyncio
import contextvars
from collections.abc import Collection, Mapping

import structlog
from sqlalchemy import delete, select

from service.base.errors import StoreError
from service.store.bulk import chunks, existing, one_of, together, upsert
from service.store.changes import Changes, publish_each
from service.store.database import Database
from service.store.tables.accounts import NoteRow, UserRow

NOTES = "notes"
NOTICE = "notice."  # starts the name of one that its user has yet to be told
MAX_NOTES = 500
MAX_NOTE_NAME_CHARS = 120
MAX_NOTE_CHARS = 16_000
WRITE_DELAY_SECONDS = 0.5

log = structlog.get_logger()


class UserData:
    def __init__(self, database: Database, changes: Changes, delay: float = WRITE_DELAY_SECONDS) -> None:
        self._database, self._changes = database, changes
        self._delay = delay
        self._notes: dict[int, dict[str, str]] = {}
        self._unwritten: dict[tuple[int, str], str | None] = {}
        self._writer: asyncio.Task[None] | None = None
        self._lock = asyncio.Lock()
        self._loading = asyncio.Lock()
        self._wanted: set[int] = set()
        changes.listen_in_bulk(NOTES, self._reload)

    async def load(self, user_id: int) -> Mapping[str, str]:
        """Read a user's stored values into memory. Call it when they arrive, before `remembered`."""
        await self._load([user_id])
        return self.remembered(user_id)

    def remembered(self, user_id: int) -> Mapping[str, str]:
        return self._notes.setdefault(user_id, {})

    def remember(self, user_id: int, name: str, value: str | None) -> bool:
        """Keep a value for the user. Returns False, with nothing stored, past a limit."""
        notes = dict(self.remembered(user_id))
        if notes.get(name) == value:
            return True
        if value is None:
            del notes[name]
        else:
            # Neither database stores a NUL or half of a surrogate pair.
            notes[name] = value = value.replace("\0", "").encode(errors="replace").decode()
            if len(notes) > MAX_NOTES or len(name) > MAX_NOTE_NAME_CHARS or len(value) > MAX_NOTE_CHARS:
                log.warning("note refused: past a limit", user_id=user_id, name=name[:MAX_NOTE_NAME_CHARS])
                return False
        self._notes[user_id] = notes
        self._unwritten[user_id, name] = value
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_behind(), context=contextvars.Context())
        return True

    async def flush(self) -> None:
        async with self._lock:
            batch = dict(self._unwritten)
            if not batch:
                return
            try:
                await self._write(batch)
            except StoreError as error:
                log.warning("notes not stored yet", reason=str(error))
                return
            async with self._loading:  # a read that began before the commit still needs them
                left = self._unwritten.items()
                self._unwritten = {k: v for k, v in left if k not in batch or batch[k] != v}

    async def close(self) -> None:
        await self.flush()
        if self._writer:
            self._writer.cancel()
            await asyncio.wait([self._writer])

    async def _write_behind(self) -> None:
        while self._unwritten:
            await self.flush()  # the first of a burst at once, so that a crash seldom costs a setting
            await asyncio.sleep(self._delay)

    async def _write(self, batch: dict[tuple[int, str], str | None]) -> None:
        """Store the changed values in a few statements, since every other writer waits meanwhile."""
        async with self._database.write() as session:
            users = await existing(session, UserRow.id, {user_id for user_id, _ in batch})
            for places in chunks([place for place, value in batch.items() if value is None]):
                await session.execute(
                    delete(NoteRow).where(one_of(together(NoteRow.user_id, NoteRow.name), places)),
                    execution_options={"synchronize_session": False},
                )
            rows = [
                {"user_id": user_id, "name": name, "value": value}
                for (user_id, name), value in batch.items()
                if value is not None and user_id in users
            ]
            await upsert(session, NoteRow, ["user_id", "name"], rows)
            published = await publish_each(session, NOTES, users)
        self._changes.skip(published)

    async def _reload(self, changed: Collection[int | None]) -> None:
        await self._load([user_id for user_id in self._notes if None in changed or user_id in changed])

    async def _load(self, users: Collection[int]) -> None:
        """Read the values of all waiting users at once, so that a crowd of logins costs one read."""
        self._wanted.update(users)
        async with self._loading:
            if self._wanted.isdisjoint(users):
                return
            wanted, self._wanted = self._wanted, set()
            try:
                for some in chunks(list(wanted)):
                    await self._read(some)
            except BaseException:
                self._wanted |= wanted
                raise

    async def _read(self, users: Collection[int]) -> None:
        async with self._database.read() as session:
            rows = await session.scalars(select(NoteRow).where(one_of(NoteRow.user_id, users)))
            stored: dict[tuple[int, str], str | None] = {(row.user_id, row.name): row.value for row in rows}
            found: dict[int, dict[str, str]] = {user_id: {} for user_id in users}
            for (user_id, name), value in (stored | self._unwritten).items():
                if user_id in found and value is not None:
                    found[user_id][name] = value
            self._notes |= {user: notes for user, notes in found.items() if notes != self._notes.get(user)}
