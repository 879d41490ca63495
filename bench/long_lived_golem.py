"""A Golem that has lived long enough to fill its bounded logs."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from golem.reducer import reduce
from golem.state import GolemState
from golem.wire import decode
from simulator.model.scenarios import Scenario
from simulator.server.server import Server


class Life(NamedTuple):
    lines: list[bytes]
    minutes: float  # at speed 1


def live(scenario: Scenario, ticks: int) -> Life:
    golem, lines = Server().add("old", scenario).golem, []
    golem.listeners.append(lambda _: lines.append(golem.fabric.ring[-1].line))
    began, last = golem.now, golem.tick + ticks
    while golem.tick < last and (due := golem.life.next_at) is not None:
        golem.advance(due)
    return Life(lines, (golem.now - began) / 60)


def state_after(lines: Iterable[bytes]) -> GolemState:
    state = GolemState()
    for line in lines:
        for item in decode(line):
            state = reduce(state, item, time.time())
    return state
