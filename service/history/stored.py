"""Reads each Golem's last stored summary and state. Local verbs load this, and not the recorder."""

import zlib
from collections.abc import Collection

import msgspec
import structlog
from msgspec.structs import replace
from sqlalchemy import select

from golem.state import GolemState, Stream
from golem.state.activity import Anchor
from golem.values import Mode
from golem.view import GolemKey, LinkStatus
from service.history.status_summary import StatusSummary
from service.store.bulk import one_of
from service.store.database import Database
from service.store.tables.history import SavedStateRow, StateRow

UNHEARD = "no server has heard it yet; `bardo serve` does, and `bardo probe` tests it"
UNWATCHED = "no server is watching it, so these are its last figures; `bardo serve` starts one"

log = structlog.get_logger()


async def stored_summaries(
    database: Database, keys: Collection[GolemKey], now: float
) -> dict[GolemKey, StatusSummary]:
    """Read summaries with no pool. Nothing reads as live unless a running server says so."""
    unheard = StatusSummary(reason=UNHEARD)
    status_summaries = dict.fromkeys(keys, unheard)
    async with database.read() as session:
        for row in await session.scalars(select(StateRow).where(one_of(StateRow.golem_id, keys))):
            summary = msgspec.json.decode(row.standing, type=StatusSummary)
            if row.watched_until <= now and summary.mode is not Mode.DEAD:
                summary = replace(summary, link=LinkStatus.STALE, reason=UNWATCHED)
            status_summaries[GolemKey(row.golem_id)] = summary
    return status_summaries


async def abandoned(database: Database, before: float) -> list[GolemKey]:
    """The Golems whose last server was killed, or stopped with no store, and whose watch ran out `before`."""
    query = select(StateRow.golem_id).where(StateRow.watched_until > 0, StateRow.watched_until < before)
    return [GolemKey(key) for (key,) in await database.rows(query)]


async def stored_state(database: Database, key: GolemKey) -> GolemState:
    """Read a Golem's state as it was last saved, for a process with no pool."""
    async with database.read() as session:
        row, saved = await session.get(StateRow, key), await session.get(SavedStateRow, key)
    return saved_state(row, saved.state if saved else None) if row else GolemState()


def saved_state(row: StateRow, packed: bytes | None) -> GolemState:
    state = GolemState(stream=Stream(epoch=row.epoch))
    try:
        if packed is not None:
            state = msgspec.json.decode(zlib.decompress(packed), type=GolemState)
    except (zlib.error, msgspec.DecodeError):
        # One bad row must not keep the other Golems dark. A new epoch leaves its rows untouched.
        log.error("a saved state is unreadable; the next snapshot replaces it", golem=row.golem_id)
        state = GolemState(stream=Stream(epoch=row.epoch + 1))
    return _with_anchor(state)


def _with_anchor(state: GolemState) -> GolemState:
    """Add the replay's anchor to a state that an earlier release saved with only its highest event."""
    stream = state.stream
    if stream.whole is not None or stream.sequence is None:
        return state
    anchor = Anchor(stream.sequence, stream.sequence_time, None)
    return replace(
        state, stream=replace(stream, whole=stream.sequence, whole_at=stream.heard_at, anchor=anchor)
    )
