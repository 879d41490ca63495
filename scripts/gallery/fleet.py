"""The fleet's screens, which need more Golems than the others."""

from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from app.panes.specs import Window
from app.screens import registry
from golem.breakers import AddBreaker, Limit, Measure
from scripts.gallery import keep
from scripts.simulated_harness import harness_on
from simulator.model.identity import name_for
from simulator.model.scenarios import SCENARIOS
from simulator.server.server import Server

CAST = "thriving stable crash dreaming declining stable newborn thriving stable crash stable thriving"
PAST_TICKS = 10


async def shoot(out: Path) -> None:
    server = Server()
    for number, name in enumerate(CAST.split()):
        scenario = SCENARIOS[name]
        server.add(name_for(number), replace(scenario, past_ticks=min(PAST_TICKS, scenario.past_ticks)))
    async with harness_on(server) as harness:
        keys = list(harness.keys.values())
        for order in (
            AddBreaker(limit=Limit(Measure.LOSS, Decimal(500)), golems=tuple(keys[:3])),
            AddBreaker(limit=Limit(Measure.DRAWDOWN, Decimal(5)), golems=tuple(keys[3:6])),
            AddBreaker(limit=Limit(Measure.LOSS, Decimal(4000)), together=True),
        ):
            await harness.runtime.breakers.requests.add(harness.caller(), order)
        for spec in registry.TABS[Window.FLEET]:
            keep((await harness.visit(spec.name)).image(2), out / f"{spec.name}.png")
