"""NAVs for a timeline, from the buckets that the charts are drawn from."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final

from msgspec.structs import replace
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.history import Figure
from golem.state.parts import USDC, Worth
from golem.timeline import Happening
from golem.view import GolemKey
from service.history.buckets import GRAINS, grain_for, mean_in
from service.store.bulk import chunks, one_of, together
from service.store.tables.accounts import GolemRow
from service.store.tables.history import BucketRow

POINTS: Final = 48  # of a lane at least, where the record is fine enough
MINUTE: Final = 60  # a finer bucket may lie between two snapshots
_PLACES_AT_ONCE: Final = 200

Units = Mapping[GolemKey, str]
Place = tuple[GolemKey, int, int]  # of a bucket, with its step and start
Means = dict[Place, float]

_COLUMNS = (BucketRow.golem_id, BucketRow.step, BucketRow.start)


async def courses(
    session: AsyncSession, units: Units, since: float, until: float, now: float
) -> dict[GolemKey, list[tuple[float, float]]]:
    """Each Golem's mean NAVs, oldest first, each dated at the middle of its interval."""
    step = grain_for((until - since) / POINTS, now - since)
    period = BucketRow.start.between(int(since - since % step), int(until))
    means = await _means(session, units, one_of(BucketRow.golem_id, units), BucketRow.step == step, period)
    found = defaultdict(list)
    for (key, _, start), nav in sorted(means.items()):
        found[key].append((min(max(start + step / 2, since), until), nav))
    return found


async def nearest(
    session: AsyncSession, units: Units, since: float, until: float, now: float, *, last: bool
) -> dict[GolemKey, Worth]:
    """Each Golem's first or `last` recorded NAV in the period, at the finest grain that is still kept."""
    found: dict[GolemKey, tuple[int, int, float]] = {}  # with the bucket's step and start
    coarsest = grain_for(0, now - since)
    for step in sorted((step for step in GRAINS if step <= coarsest), reverse=True):
        # A finer grain serves where the bucket found so far is young enough to have it whole.
        wanted = {
            key: unit
            for key, unit in units.items()
            if step == coarsest or (key in found and now - found[key][1] <= GRAINS[step])
        }
        for (key, _, start), nav in (await _edges(session, wanted, step, since, until, last=last)).items():
            found[key] = (step, start, nav)
    return {key: Worth(nav, units[key], max(start, since)) for key, (_, start, nav) in found.items()}


async def with_navs(
    session: AsyncSession, units: Units, happenings: Sequence[Happening], now: float
) -> list[Happening]:
    """The happenings, each with its Golem's NAV at the time if one was recorded."""
    steps = [grain_for(MINUTE, now - one.at) for one in happenings]
    places = [
        (one.golem, step, int(one.at - one.at % step)) for one, step in zip(happenings, steps, strict=True)
    ]
    means = await _means_at(session, units, (place for place in places if place[0] in units))
    return [replace(one, nav=means.get(place)) for one, place in zip(happenings, places, strict=True)]


async def _edges(
    session: AsyncSession, units: Units, step: int, since: float, until: float, *, last: bool
) -> Means:
    """Each Golem's first or last bucket with a NAV, by one short walk along the primary key."""
    means: Means = {}
    for unit in set(units.values()):
        edge = select(BucketRow.start).where(
            BucketRow.golem_id == GolemRow.id,
            BucketRow.step == step,
            BucketRow.start.between(int(since - since % step), int(until)),
            BucketRow.body.contains(f'"{_figure(unit)}":', autoescape=True),
        )
        edge = edge.order_by(BucketRow.start.desc() if last else BucketRow.start).limit(1).correlate(GolemRow)
        own = one_of(GolemRow.id, [key for key in units if units[key] == unit])
        starts = await session.execute(select(GolemRow.id, edge.scalar_subquery()).where(own))
        places = [(GolemKey(key), step, start) for key, start in starts if start is not None]
        means |= await _means_at(session, units, places)
    return means


async def _means_at(session: AsyncSession, units: Units, places: Iterable[Place]) -> Means:
    means: Means = {}
    for some in chunks(sorted(set(places)), _PLACES_AT_ONCE):
        # Each list lets the primary key be searched; the tuples then keep only what was asked for.
        lists = map(one_of, _COLUMNS, map(set, zip(*some, strict=True)))
        means |= await _means(session, units, *lists, one_of(together(*_COLUMNS), some))
    return means


async def _means(session: AsyncSession, units: Units, *wanted: Any) -> Means:
    query = select(BucketRow.golem_id, BucketRow.step, BucketRow.start, BucketRow.body).where(*wanted)
    return await asyncio.to_thread(_decoded, await session.execute(query), units)


def _decoded(rows: Iterable[Any], units: Units) -> Means:
    figures = {key: _figure(unit) for key, unit in units.items()}
    means = (((key, step, start), mean_in(body, figures[key])) for key, step, start, body in rows)
    return {place: mean for place, mean in means if mean is not None}


def _figure(unit: str) -> str:
    return str(Figure.NAV) if unit == USDC else f"{Figure.NAV}:{unit}"
