"""What a Golem sent and we could not keep is said in the frame of each pane that draws from it."""

from contextlib import asynccontextmanager

from aiohttp import web

from golem.extension.soma import Portfolio
from golem.view import LinkStatus
from scripts.harness import open_harness
from service.accounts.golems import add_golem
from service.history.saved_resources import SavedResources
from tests.support.scripted import scripted, snapshot
from tests.support.waiting import until

LOAN = {"id": "p", "kind": "loan", "protocol": "Aave", "name": "ETH loan", "value_usd": 5, "health": 1.02}


def serving_json(body):
    async def answer(_):
        return web.json_response(body)

    return answer


@asynccontextmanager
async def watching(performance=None, **bodies):
    """A Golem with these books in its snapshot, and these resources."""
    state = snapshot() | {"vitality": {"composite": 0.8}, "performance": performance or {"nav_usdc": 100}}
    routes = {"/api/v1/state": serving_json(state)}
    if bodies:
        routes["/api/v1/x/1"] = serving_json({"version": 1, "resources": list(bodies)})
    for route, body in bodies.items():
        routes[f"/api/v1/x/1/{route}"] = routes[f"/api/v1/{route}"] = serving_json(body)
    async with (
        scripted(lambda frame: [state] if "subscribe" in frame else [], routes=routes) as golem,
        open_harness() as harness,
    ):
        harness.keys["quill"] = (
            await add_golem(harness.runtime.core, harness.caller(), "quill", golem.url)
        ).key
        await until(lambda: harness.view().link.status is LinkStatus.LIVE)
        yield harness


async def test_unreadable_positions_of_a_resource_are_counted():
    async with watching(portfolio={"nav_usd": 100, "positions": [LOAN, {"id": "q"}, 7]}) as harness:
        text = (await harness.visit("soma.portfolio")).text
    assert "2 of 3 positions unreadable" in text and "ETH loan" in text


async def test_unreadable_positions_of_a_snapshot_are_counted_only_where_they_matter():
    async with watching(
        {"nav_usdc": 100, "positions": [{"protocol": "Aave", "value_usdc": 5}, 7]}
    ) as harness:
        assert "1 of 2 positions unreadable" in (await harness.visit("soma.portfolio")).text
        assert "unreadable" not in (await harness.visit("command.steer")).text


async def test_a_list_of_nothing_readable_is_not_an_empty_list():
    async with watching(
        graveyard={"items": [{"cause": "age"}]}, lineage={"items": [{"cause": "age"}]}
    ) as harness:
        text = (await harness.visit("fate.lineage")).text
    assert "Could not fetch its lineage" in text


async def test_the_first_pages_of_a_longer_list_say_so():
    feats = [{"id": f"a{n}", "name": f"Feat {n}"} for n in range(200)]
    async with watching(achievements={"items": feats, "cursor": "more", "total": 350}) as harness:
        assert "150 of 350 items left out" in (await harness.visit("fate.achievements")).text


async def test_the_copy_that_outlives_a_golem_keeps_what_was_left_out():
    async with watching(portfolio={"nav_usd": 100, "positions": [LOAN, 7]}) as harness:
        key = harness.keys["quill"]
        await harness.runtime.pool.save_resources(key)
        kept = await SavedResources(harness.runtime.core.database).read(key, Portfolio(), None)
    assert (len(kept.value.positions), [one.unreadable for one in kept.left_out]) == (1, [1])
