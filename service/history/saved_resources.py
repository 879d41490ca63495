"""What a Golem leaves: copies of its resources, which answer for it once its server is gone."""

import asyncio
import zlib
from typing import Any

import msgspec
from sqlalchemy import delete, select

from golem.decoding import DecodeRun, convert
from golem.extension.base import MAX_PAGED_ITEMS, PAGE_ITEMS, Page, Paged, Resource
from golem.extension.catalog import RESOURCES
from golem.extension.dreams import Dream, DreamById
from golem.extension.fate import Achievements, Creature, Graveyard, LifeById, Lineage
from golem.extension.grimoire import EntryById, Grimoire
from golem.left_out import LeftOut
from golem.queries import Answer, Status
from golem.view import GolemKey
from service.store.bulk import upsert
from service.store.database import Database
from service.store.queue import WritePriority
from service.store.tables.accounts import GolemRow
from service.store.tables.history import SavedResourceRow

KEPT_DREAMS = 500  # whole, for each Golem; older ones are retold from their events
_LEFT_OUT = "_left_out"  # beside a kept body's own fields


def needs_no_item(kind: type[Resource[Any]]) -> bool:
    return not any(field.required for field in msgspec.structs.fields(kind))


# In the order in which they are copied, since the server may close at any moment.
LEGACY: tuple[Resource[Any], ...] = (
    LifeById(),
    Achievements(limit=MAX_PAGED_ITEMS),
    Lineage(limit=MAX_PAGED_ITEMS),
    Grimoire(limit=MAX_PAGED_ITEMS),
    Graveyard(limit=MAX_PAGED_ITEMS),
    Creature(),
)
# The rest, so that a dead Golem's screens are not empty.
OTHER_RESOURCES = tuple(kind() for kind in RESOURCES if needs_no_item(kind) and kind not in map(type, LEGACY))


class SavedResources:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def keep(
        self,
        key: GolemKey,
        resource: Resource[Any],
        value: object,
        at: float,
        rank: WritePriority = WritePriority.HISTORY,
        left_out: LeftOut = (),
    ) -> None:
        kept = msgspec.to_builtins(value) | {_LEFT_OUT: left_out} if left_out else value
        body = await asyncio.to_thread(lambda: zlib.compress(msgspec.json.encode(kept)))
        async with self._database.write(rank) as session:
            if await session.get(GolemRow, key):
                row = {"golem_id": key, "path": _place(resource), "at": at, "body": body}
                await upsert(session, SavedResourceRow, ["golem_id", "path"], [row])

    async def save_dream(self, key: GolemKey, resource: DreamById, dream: Dream) -> None:
        await self.keep(key, resource, dream, dream.line.ended_at or dream.line.started_at)
        dreams = (
            SavedResourceRow.golem_id == key,
            SavedResourceRow.path.startswith(DreamById.template().removesuffix("{id}")),
        )
        surplus = (
            select(SavedResourceRow.path)
            .where(*dreams)
            .order_by(SavedResourceRow.at.desc())
            .offset(KEPT_DREAMS)
        )
        async with self._database.write() as session:
            statement = delete(SavedResourceRow).where(*dreams, SavedResourceRow.path.in_(surplus))
            await session.execute(statement, execution_options={"synchronize_session": False})

    async def read(self, key: GolemKey, resource: Resource[Any], golem_id: str | None) -> Answer[Any] | None:
        """Answer from the saved copy, or return None if there is none."""
        source = resource
        if isinstance(resource, EntryById | Grimoire):
            source = Grimoire()
        elif resource == LifeById(id=golem_id or ""):
            source = LifeById()
        query = select(SavedResourceRow).where(
            SavedResourceRow.golem_id == key, SavedResourceRow.path == _place(source)
        )
        async with self._database.read() as session:
            row = await session.scalar(query)
        if row is None:
            return None
        body = await asyncio.to_thread(lambda: msgspec.json.decode(zlib.decompress(row.body)))
        value = await asyncio.to_thread(_answer, resource, body)
        left_out = msgspec.convert(body.get(_LEFT_OUT, ()), LeftOut)
        return None if value is None else Answer(Status.READY, value, row.at, left_out=left_out)


def _place(resource: Resource[Any]) -> str:
    filters = sorted(item for item in resource.params().items() if item[0] != "limit")
    return resource.path() + "".join(f";{name}={value}" for name, value in filters)


def _answer(resource: Resource[Any], body: dict[str, Any]) -> Any:
    def read(part: object) -> Any:
        return convert(part, resource.body_type(), DecodeRun())

    if isinstance(resource, EntryById):
        return next((read({"entry": entry}) for entry in body["items"] if entry["id"] == resource.id), None)
    if not isinstance(resource, Paged):
        return read(body)
    items = body.get("items", [])
    if isinstance(resource, Grimoire):
        items = [entry for entry in items if _matches(entry, resource)]
    wanted = items[: resource.limit]
    pages = (read({"items": wanted[at : at + PAGE_ITEMS]}) for at in range(0, len(wanted), PAGE_ITEMS))
    return Page(items=tuple(item for page in pages for item in page.items), total=len(items))


def _matches(entry: dict[str, Any], search: Grimoire) -> bool:
    text = f"{entry.get('title', '')} {entry.get('text', '')}".casefold()
    return (
        search.kind in ("", entry.get("kind"))
        and search.domain in ("", entry.get("domain"))
        and all(word in text for word in search.q.casefold().split())
    )
