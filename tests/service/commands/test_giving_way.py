from contextlib import contextmanager

from app.frames.clock import FrameClock
from tests.support.service import Service
from tests.support.simulator import running


async def test_motion_gives_way_once_to_every_kind_of_order(tmp_path, monkeypatch):
    arrived_meanwhile = []

    @contextmanager
    def giving_way(_clock):
        before = len(sim.commands)
        yield
        arrived_meanwhile.append(len(sim.commands) - before)

    monkeypatch.setattr(FrameClock, "giving_way", giving_way)
    async with running(past_ticks=1) as sim, Service(tmp_path) as service:
        ops = await service.add_user("ops")
        await service.add_golem(ops, "quill", sim.url)
        for line in ("steer quill be careful", "followup quill mind the gas", "halt quill --wait 0"):
            await service.run(ops, line)

    assert arrived_meanwhile == [1, 1, 1]
