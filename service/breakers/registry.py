"""Every breaker and its states, kept in memory by each process. A change is made here, and stored after."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Final, Self

import msgspec
from msgspec.structs import replace
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.breakers import AddBreaker
from golem.state.kinds import Money
from golem.view import GolemKey
from service.accounts.core import Core
from service.breakers.records import BreakerRecord, BreakerState, Place
from service.store.bulk import chunks, existing, one_of
from service.store.changes import publish
from service.store.tables.accounts import GolemRow
from service.store.tables.breakers import BreakerRow, BreakerStateRow

BREAKERS: Final = "breakers"  # the topic in the table of changes
BLANK: Final = BreakerState()

_decode_state = msgspec.json.Decoder(BreakerState).decode


class BreakerRegistry:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.records: dict[int, BreakerRecord] = {}  # replaced by each load
        self.states: defaultdict[int, dict[GolemKey, BreakerState]] = defaultdict(dict)
        self.unsaved: set[Place] = set()
        self.version = 0
        self.on_reload: Callable[[], object] = lambda: None
        self._lock = asyncio.Lock()

    @classmethod
    async def load(cls, core: Core) -> Self:
        registry = cls(core)
        core.changes.listen(BREAKERS, registry._reload)
        await registry._reload()
        return registry

    def state(self, place: Place) -> BreakerState:
        return self.states.get(place[0], {}).get(place[1], BLANK)

    def put(self, place: Place, state: BreakerState) -> None:
        """Change a state in memory, unless it is so already or its breaker is gone."""
        if place[0] in self.records and state != (old := self.state(place)):
            self.states[place[0]][place[1]] = replace(state, version=old.version + 1)
            self.unsaved.add(place)
            self.version += 1

    async def save(self, *, announce: bool) -> None:
        """Store what is unsaved, and take on any stored state that is further on. Raises `StoreError`."""
        async with self._lock:
            if not self.unsaved:
                return
            async with self.core.database.write() as session:
                ours = {place: self.state(place) for place in self.unsaved}
                winners = await write_states(session, ours)
                if announce:
                    await publish(session, BREAKERS)
            self.unsaved -= {place for place, state in ours.items() if self.state(place) is state}
            self._adopt(winners)

    def _adopt(self, stored: Mapping[Place, BreakerState]) -> None:
        for place, state in stored.items():
            if place[0] in self.records and self.state(place).yields_to(state):
                self.states[place[0]][place[1]] = state
        self.version += 1

    async def _reload(self, _: int | None = None) -> None:
        async with self.core.database.read() as session:
            rows = list(await session.scalars(select(BreakerRow).order_by(BreakerRow.id)))
            query = select(BreakerStateRow.breaker_id, BreakerStateRow.place, BreakerStateRow.body)
            states = (await session.execute(query)).all()
        self.records = {row.id: _record(row) for row in rows}
        for number in self.states.keys() - self.records.keys():
            del self.states[number]
        self._adopt({(number, GolemKey(key)): _decode_state(body) for number, key, body in states})
        self.on_reload()


async def write_states(
    session: AsyncSession, ours: Mapping[Place, BreakerState]
) -> dict[Place, BreakerState]:
    """Write each state whose breaker and Golem still exist. Return the stored ones that won instead."""
    numbers = await existing(session, BreakerRow.id, {number for number, _ in ours})
    golems = await existing(session, GolemRow.id, {key for _, key in ours})
    rows: dict[tuple[int, int], BreakerStateRow] = {}
    for some in chunks(list(numbers)):
        found = await session.scalars(select(BreakerStateRow).where(one_of(BreakerStateRow.breaker_id, some)))
        rows |= {(row.breaker_id, row.place): row for row in found}
    winners = {}
    for (number, key), state in ours.items():
        body = msgspec.json.encode(state).decode()
        if row := rows.get((number, key)):
            if state.yields_to(stored := _decode_state(row.body)):
                winners[number, key] = stored
            else:
                row.body = body
        elif number in numbers and (key in golems or not key):
            session.add(BreakerStateRow(breaker_id=number, place=key, golem_id=key or None, body=body))
    return winners


def _record(row: BreakerRow) -> BreakerRecord:
    return BreakerRecord(
        number=row.id,
        user_id=row.user_id,
        author=row.author,
        created_at=row.created_at,
        order=msgspec.json.decode(row.request, type=AddBreaker),
        money=Money(row.money) if row.money else None,
    )
