"""Orders to an agent on the kit, by verb and on the Steer screen."""

from contextlib import asynccontextmanager

from bardo_kit import Golem
from golem.view import Trading
from tests.support.disobedient import watching
from tests.support.waiting import until

POSITIONS = [{"id": "p-1", "asset": "ETH", "size": "0.1"}]


@asynccontextmanager
async def agent(**callbacks):
    walker = Golem("walker", every=600, folder=None, paper=True, **callbacks)
    try:
        walker.tick(nav=1000, positions=POSITIONS)
        async with watching(walker.serve("127.0.0.1:0").url) as service:
            yield walker, service
    finally:
        walker.close()


async def test_a_frozen_agent_never_confirms_and_one_that_thaws_does():
    async with agent() as (walker, service):
        ran = await service.ssh("halt quill --wait 1.5")
        assert (ran.code, service.view.trading) == (3, Trading.HALT_SENT)

        assert walker.halted
        walker.tick(nav=1000)

        assert (await service.ssh("receipt r-1 --wait 30")).code == 0
        assert (await service.receipt("resume quill --wait 30"))["confirmed"]
        assert not walker.halted


async def test_an_exit_is_confirmed_when_the_position_is_closed_and_refused_when_that_fails():
    def close(position_id):
        if position_id != "p-1":
            raise ValueError("no such position")
        return "sold 0.1 ETH"

    async with agent(on_close=close) as (_, service):
        closed, missed = await service.ssh("exit quill p-1"), await service.ssh("exit quill p-2")

    assert (closed.code, "confirmed: sold 0.1 ETH" in closed.stdout) == (0, True)
    assert (missed.code, "refused: no such position" in missed.stdout) == (1, True)


async def test_the_steer_screen_speaks_of_an_agents_halt_in_its_own_terms():
    async with agent() as (walker, service):
        visit = await service.harness.visit("command.steer")
        asked = " ".join((await visit.press("ctrl+x")).split())
        assert "stop-losses" in asked and "permit" not in asked

        await visit.press("y")
        await until(lambda: walker.halted)
        visit.skip(11)
        assert "A halt by ops stands" in await visit.wait_for("HALT SENT")
        walker.tick(nav=1000)
        await visit.wait_for("■ HALTED")
