"""A long history, made of copies of the ticks that the simulator sent."""

from itertools import cycle, islice

import msgspec
from sqlalchemy import insert, select

from golem.history import Ticks
from golem.view import GolemKey
from service.accounts.core import Core
from service.store.tables.history import RecordRow

TICK_SECONDS = 30


async def lengthen_history(core: Core, key: GolemKey, ticks: int) -> None:
    if not ticks:
        return
    async with core.database.write() as session:
        own = select(RecordRow).where(RecordRow.golem_id == key, RecordRow.log == Ticks.name)
        models = (await session.scalars(own.order_by(RecordRow.at))).all()
        rows = []
        for age, model in enumerate(islice(cycle(models), ticks), 1):
            when = {"id": f"past-{age}", "at": models[0].at - age * TICK_SECONDS}
            when["tick"] = max((models[0].tick or 0) - age, 0)
            body = msgspec.json.encode(msgspec.json.decode(model.body) | when).decode()
            same = {name: getattr(model, name) for name in ("golem_id", "log", "category", "label", "amount")}
            rows.append(same | when | {"body": body})
        await session.execute(insert(RecordRow), rows)
