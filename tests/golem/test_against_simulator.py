"""The simulator writes its own JSON, so it is an independent check of the decoder and the reducer."""

import json

import msgspec
import pytest

from golem.freshness import staleness
from golem.items import Envelope, Snapshot
from golem.reducer import reduce
from golem.state import GolemState, Mode
from golem.wire import decode, to_json
from tests.support.simulator import running


class Listener:
    """Folds what a simulated Golem sends, at the time on that Golem's clock."""

    def __init__(self, sim):
        self.sim = sim
        self.state = GolemState()
        self.cursor = -1

    def hear(self, frame):
        (item,) = decode(json.dumps(frame))
        assert isinstance(item, Envelope | Snapshot), item
        if isinstance(item, Envelope):
            sent = {name for name, value in frame.items() if value is not None}
            assert sent <= to_json(item).keys(), frame
        self.now = max(item.time, self.state.heard_at or 0)
        self.state = reduce(self.state, item, self.now)

    def catch_up(self):
        for frame in self.sim.events(after=self.cursor):
            self.hear(frame)
            self.cursor = frame["sequence"]


def summary(state):
    figures = (
        state.vitality.composite,
        state.economic.balance_usdc,
        *msgspec.structs.astuple(state.mood.pad),
    )
    return (state.mode, state.phase, state.tick, state.mood.label, state.heartbeat.tier), figures


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("scenario", ["newborn", "thriving", "crash", "dreaming", "declining"])
async def test_events_alone_lead_to_the_state_that_the_snapshot_reports(scenario, plain):
    async with running(scenario=scenario, plain=plain) as sim:
        listener = Listener(sim)
        listener.hear(sim.snapshot())
        listener.catch_up()
        sim.step(60)
        listener.catch_up()
        followed = listener.state
        permits = {frame["tx_hash"]: frame["permit_id"] for frame in sim.events("permit.committed")}
        listener.hear(sim.snapshot())

    words, figures = summary(listener.state)
    assert summary(followed) == (words, pytest.approx(figures, abs=0.05))
    assert (listener.state.stream.epoch, listener.state.gaps) == (0, ())
    assert staleness(listener.state, listener.now) is None
    assert all(trade.permit_id == permits.get(trade.tx_hash) for trade in followed.trades)


async def test_a_whole_life_is_understood():
    async with running() as sim:
        listener = Listener(sim)
        listener.hear(sim.snapshot())
        modes = []
        for happen in (sim.force_trade, sim.force_dream, sim.finish_dream, sim.force_death, sim.finish_dying):
            happen()
            listener.catch_up()
            modes.append(listener.state.mode)

    assert modes == [Mode.WAKING, Mode.DREAMING, Mode.WAKING, Mode.DYING, Mode.DEAD]
    assert listener.state.dreams[-1].hypotheses
    assert listener.state.death.cause
    assert any(trade.permit_id for trade in listener.state.trades)
