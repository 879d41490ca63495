"""NAVs for a timeline, from the buckets that the charts are drawn from."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final

from msgspec.structs import replace
from sqlalchemy import Select, and_, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.history import Figure
from golem.state.parts import USDC, Worth
from golem.timeline import Happening
from golem.view import GolemKey
from service.history.buckets import grain_for, mean_in
from service.store.bulk import chunks
from service.store.tables.history import BucketRow

POINTS: Final = 48  # of a lane at least, where the record is fine enough
MINUTE: Final = 60  # a finer bucket may lie between two snapshots
_PLACES_AT_ONCE: Final = 200

Units = Mapping[GolemKey, str]
Means = dict[tuple[GolemKey, int, int], float]  # by Golem, step and start


async def courses(
    session: AsyncSession, units: Units, since: float, until: float, now: float
) -> dict[GolemKey, list[tuple[float, float]]]:
    """Each Golem's mean NAVs, oldest first, each dated at the middle of its interval."""
    step = grain_for((until - since) / POINTS, now - since)
    period = BucketRow.start.between(int(since - since % step), int(until))
    means = await _means(session, units, BucketRow.golem_id.in_(units), BucketRow.step == step, period)
    found = defaultdict(list)
    for (key, _, start), nav in sorted(means.items()):
        found[key].append((min(max(start + step / 2, since), until), nav))
    return found


async def nearest(
    session: AsyncSession, units: Units, since: float, until: float, now: float, *, last: bool
) -> dict[GolemKey, Worth]:
    """Each Golem's first or `last` recorded NAV in the period, at the finest grain that is still kept."""
    found = {}
    for key, unit in units.items():
        step = grain_for(0, now - since)
        at = await _edge(session, key, unit, step, since, until, last)
        # Its end of the period may be young enough to have finer buckets.
        while at and (finer := grain_for(0, now - at[0])) < step:
            span, step = (max(at[0], since), min(at[0] + step, until)), finer
            at = await _edge(session, key, unit, step, *span, last) or at
        if at:
            found[key] = Worth(at[1], unit, max(at[0], since))
    return found


async def with_navs(
    session: AsyncSession, units: Units, happenings: Sequence[Happening], now: float
) -> list[Happening]:
    """The happenings, each with its Golem's NAV at the time if one was recorded."""
    steps = [grain_for(MINUTE, now - one.at) for one in happenings]
    places = [
        (one.golem, step, int(one.at - one.at % step)) for one, step in zip(happenings, steps, strict=True)
    ]
    starts = defaultdict(set)
    for key, step, start in places:
        if key in units:
            starts[key, step].add(start)
    means: Means = {}
    for some in chunks(list(starts.items()), _PLACES_AT_ONCE):
        each = (
            and_(BucketRow.golem_id == key, BucketRow.step == step, BucketRow.start.in_(own))
            for (key, step), own in some
        )
        means |= await _means(session, units, or_(*each))
    return [replace(one, nav=means.get(place)) for one, place in zip(happenings, places, strict=True)]


async def _edge(
    session: AsyncSession, key: GolemKey, unit: str, step: int, since: float, until: float, last: bool
) -> tuple[int, float] | None:
    query = _buckets().where(
        BucketRow.golem_id == key,
        BucketRow.step == step,
        BucketRow.start.between(int(since - since % step), int(until)),
        BucketRow.body.contains(f'"{_figure(unit)}":', autoescape=True),
    )
    rows = await session.execute(query.order_by(BucketRow.start.desc() if last else BucketRow.start).limit(1))
    return next(((start, nav) for (_, _, start), nav in _decoded(rows, {key: unit}).items()), None)


def _buckets() -> Select[int, int, int, str]:
    return select(BucketRow.golem_id, BucketRow.step, BucketRow.start, BucketRow.body)


async def _means(session: AsyncSession, units: Units, *wanted: Any) -> Means:
    return await asyncio.to_thread(_decoded, await session.execute(_buckets().where(*wanted)), units)


def _decoded(rows: Iterable[Any], units: Units) -> Means:
    figures = {key: _figure(unit) for key, unit in units.items()}
    means = (((key, step, start), mean_in(body, figures[key])) for key, step, start, body in rows)
    return {place: mean for place, mean in means if mean is not None}


def _figure(unit: str) -> str:
    return str(Figure.NAV) if unit == USDC else f"{Figure.NAV}:{unit}"
