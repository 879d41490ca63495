"""Samples into rows, and old rows out."""

from collections.abc import Mapping, Sequence
from typing import Any, Final

import msgspec
from sqlalchemy import Select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.past import FINE_SECONDS, KEPT_SECONDS, SILENCE_SECONDS
from golem.view import GolemKey
from service.history.past.packing import BASE_SECONDS, Base, pack
from service.history.past.sampling import Kind, Sample
from service.store.bulk import one_of, rows_of, upsert
from service.store.tables.history import MomentRow

LASTING: Final = (Kind.THIN, Kind.TURN)

Packed = tuple[list[dict[str, Any]], Base | None]  # the rows, and the base for those that follow them


def packed_samples(key: GolemKey, samples: Sequence[Sample], base: Base | None) -> Packed:
    rows = []
    for at, kind, view in samples:
        text = msgspec.json.encode(view)
        if base is not None and base.serves(at):
            body, base_at = pack(text, base.text), base.at
        else:
            body, base_at, base, kind = pack(text), None, Base(at, text), max(kind, Kind.THIN)
        rows.append({"golem_id": key, "kind": int(kind), "at": at, "base_at": base_at, "body": body})
    return rows, base


async def write_moments(session: AsyncSession, news: Mapping[GolemKey, Packed]) -> list[Select[Any]]:
    """Store the rows, and select the old ones to delete.

    A Golem is thinned with each new base, so only while it is recorded.
    """
    every = [row for rows, _ in news.values() for row in rows]
    await upsert(session, MomentRow, ["golem_id", "kind", "at"], every)
    if not (bases := {row["golem_id"]: row["at"] for row in every if row["base_at"] is None}):
        return []
    # Past a year and one base's reach, no row that is still read can lose its base.
    limits = ((Kind.FINE,), FINE_SECONDS + SILENCE_SECONDS), (LASTING, KEPT_SECONDS + BASE_SECONDS)
    theirs, now = one_of(MomentRow.golem_id, bases), min(bases.values())
    return [
        rows_of(MomentRow, theirs, one_of(MomentRow.kind, kinds), MomentRow.at < now - kept)
        for kinds, kept in limits
    ]
