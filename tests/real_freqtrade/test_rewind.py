"""Rewinding a real freqtrade gives what was answered at the time."""

from tests.support.freqtrade.harness import running_bot, soon, watching
from tests.support.past import iso, mark, timeless

# These move between snapshots, or with the clock.
BETWEEN_SNAPSHOTS = ("tick", "pnl_24h_ours", "pnl_24h_ours_whole")


async def test_status_and_positions_read_as_they_did_while_it_traded(tmp_path):
    async with running_bot(tmp_path, "futures", {"hold_seconds": 3}) as bot, watching(bot, tmp_path) as team:

        async def answers(flags=""):
            [status] = (await team.ask(f"status bot {flags}"))["golems"]
            status = {name: one for name, one in status.items() if name not in BETWEEN_SNAPSHOTS}
            return timeless([status, await team.ask(f"positions bot {flags}")])

        async def around_a_moment():
            return await answers(), await mark(), await answers()

        then = []

        def is_steady_news(found):
            before, _, after = found
            return before == after and before[1]["positions"] and all(before != old for old, _ in then)

        for _ in range(3):
            answer, at, _ = await soon(around_a_moment, is_steady_news)
            then.append((answer, at))
        for answer, at in then:
            assert await answers(f"--at {iso(at)}") == answer
