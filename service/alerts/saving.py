"""Stores what the cache and the outbox already hold in memory. No page waits for it."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Final

import msgspec
import structlog
from sqlalchemy import delete, func, insert, or_, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from service.alerts.cache import ALERTS, SETUP, AlertCache, Fields
from service.alerts.notifications import StoredNotification
from service.alerts.outbox import QueuedNotification
from service.base.errors import StoreError
from service.base.waiting import within
from service.store.bulk import chunks, existing, one_of
from service.store.changes import publish
from service.store.counters import read_counter, write_counter
from service.store.tables.accounts import GolemRow, UserRow
from service.store.tables.alerts import AlertRow, ChannelRow, NotificationRow
from service.store.tables.server import ChangeRow

RETRY_SECONDS: Final = 1.0
ANSWER_SECONDS: Final = 3.0  # how long a server keeps a person waiting for their answer to be stored

log = structlog.get_logger()


async def save(cache: AlertCache) -> None:
    """Write all that is unsaved, in one transaction. If that fails, it stays unsaved."""
    async with cache.saving:
        if not cache.has_unsaved:
            return
        outbox = cache.outbox
        async with cache.core.database.write() as session:
            cases, cached_channels = dict(cache.unsaved_cases), dict(cache.unsaved_channels)
            audits = list(cache.unsaved_audits)
            notifications, to_delete = list(outbox.unsaved), list(outbox.to_delete)
            if cases or (notifications and cache.sender is None):
                await publish(session, ALERTS)
            taken = await _write_cases(session, cases)
            row_ids = await _write_notifications(session, notifications, cache.sender)
            for ids in chunks(to_delete):
                await session.execute(delete(NotificationRow).where(NotificationRow.id.in_(ids)))
            for channel_id, (sealed, fields) in cached_channels.items():
                unchanged = (ChannelRow.id == channel_id, ChannelRow.sealed_target == sealed)
                await session.execute(update(ChannelRow).where(*unchanged).values(fields))
            if cached_channels:
                await publish(session, SETUP)
            for record in audits:
                record(session)
        del cache.unsaved_audits[: len(audits)]
        outbox.to_delete.difference_update(to_delete)
        for notification in notifications:
            outbox.note_saved(notification, row_ids.get(notification, 0))
        await cache.note_saved(cases, cached_channels, taken)
    if cases or cached_channels:
        await cache.core.changes.catch_up()


async def save_for_caller(cache: AlertCache) -> bool:
    """Save, and return whether it worked. A server's memory serves if not; other processes raise."""
    if cache.sender is None:
        await save(cache)
        return True
    if cache.core.database.health.fault:
        return False
    saving = cache.tasks.start(_try_to_save(cache))
    await asyncio.wait([saving], timeout=ANSWER_SECONDS)
    return saving.done() and saving.result()


async def keep_saving(
    cache: AlertCache, may_adopt: Callable[[int], bool], living: Callable[[], Collection[str]]
) -> None:
    """Save each change, and take on the stored notifications that no living process has in hand.

    `may_adopt` is asked with a user's id, and `living` gives the names of the other workers.
    """
    adopted_for: object = None
    failing = False
    while True:
        cache.save_wanted.clear()
        try:
            # After a start, what bears our own name was left by the process that had this seat before.
            others, users = living(), frozenset(filter(may_adopt, cache.channels))
            if (cause := (cache.version, others, users)) != adopted_for:
                await _load_orphans(cache, users, others)
                adopted_for = cause
            await save(cache)
            failing = False
        except Exception as error:
            if not failing:
                known = isinstance(error, StoreError)
                log.error("alerts wait for the store", reason=str(error), exc_info=not known)
            failing = True
            await asyncio.sleep(RETRY_SECONDS)
        else:
            await within(RETRY_SECONDS, cache.save_wanted.wait())


async def _try_to_save(cache: AlertCache) -> bool:
    with suppress(StoreError):
        await save(cache)
        return True
    return False


async def _load_orphans(cache: AlertCache, users: Collection[int], others: Collection[str]) -> None:
    channels = {channel_id for user_id in users for channel_id in cache.channels.get(user_id, ())}
    orphaned = or_(NotificationRow.sender.is_(None), NotificationRow.sender.not_in(others))
    async with cache.saving, cache.core.database.read() as session:
        outbox = cache.outbox
        known = outbox.to_delete | {one.row_id for queue in outbox.queues.values() for one in queue}
        found = await session.execute(select(NotificationRow.id, NotificationRow.channel_id).where(orphaned))
        new = sorted(row_id for row_id, channel_id in found if row_id not in known and channel_id in channels)
        for ids in chunks(new):
            for row in await session.scalars(
                select(NotificationRow).where(one_of(NotificationRow.id, ids)).order_by("id")
            ):
                stored_form = msgspec.json.decode(row.notification, type=StoredNotification)
                outbox.add(QueuedNotification(row.channel_id, stored_form, row.created_at, row.id))


async def _write_cases(session: AsyncSession, cases: dict[int, Fields]) -> list[int]:
    """Write the cases, and return the new ids that another worker has meanwhile used."""
    if not cases:
        return []
    revision = await session.scalar(select(func.max(ChangeRow.id)))
    new = {number: fields for number, fields in cases.items() if "id" in fields}
    changed = [fields | {"id": number} for number, fields in cases.items() if number not in new]
    taken = []
    for ids in chunks(list(new)):
        for row in await session.scalars(select(AlertRow).where(one_of(AlertRow.id, ids))):
            ours = new.pop(row.id)
            if (row.golem_id, row.user_id, row.key) != (ours["golem_id"], ours["user_id"], ours["key"]):
                taken.append(row.id)
            elif row.opened_at == ours["opened_at"]:  # our own, from a commit whose answer was lost
                changed.append(ours)
    if new:
        golems = {None, *await existing(session, GolemRow.id, {one["golem_id"] for one in new.values()})}
        users = {None, *await existing(session, UserRow.id, {one["user_id"] for one in new.values()})}
        rows = [one for one in new.values() if one["golem_id"] in golems and one["user_id"] in users]
        if rows:
            await session.execute(insert(AlertRow), [one | {"revision": revision} for one in rows])
            await _raise_counter(session)
    connection = await session.connection()
    for fields in changed:
        its = update(AlertRow).where(AlertRow.id == fields["id"])
        await connection.execute(its.values(fields | {"revision": revision}))
    return taken


async def _raise_counter(session: AsyncSession) -> None:
    """Move the id counter past our rows. PostgreSQL does not count an id that it was given."""
    connection, table = await session.connection(), AlertRow.metadata.tables[AlertRow.__tablename__]
    if connection.dialect.name != "sqlite":
        await connection.run_sync(lambda sync: write_counter(sync, table, read_counter(sync, table)))


async def _write_notifications(
    session: AsyncSession, notifications: list[QueuedNotification], sender: str | None
) -> dict[QueuedNotification, int]:
    """Write each notification whose channel still exists, and return their row ids."""
    channels = await existing(session, ChannelRow.id, {one.channel_id for one in notifications})
    rows = {
        one: NotificationRow(
            channel_id=one.channel_id,
            alert=one.stored_form.notification.alert or "",
            event=one.stored_form.notification.event,
            urgent=one.urgent,
            created_at=one.created_at,
            notification=msgspec.json.encode(one.stored_form).decode(),
            sender=sender,
        )
        for one in notifications
        if one.channel_id in channels
    }
    session.add_all(rows.values())
    await session.flush()
    return {one: row.id for one, row in rows.items()}
