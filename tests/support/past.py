"""A past for tests of rewinding: lived through by a real agent, or written straight into the store."""

import asyncio
import time
from datetime import UTC, datetime

from golem.state import GolemState, Stream
from golem.state.parts import Performance
from golem.view import GolemView, Link, LinkStatus
from service.history.journal import Batch
from service.history.past.sampling import SAME_SECONDS
from tests.support.recording import write_and_prune
from tests.support.waiting import until

AGES = ("at", "age_seconds", "nav_age_seconds", "record_age_seconds")


def timeless(answer):
    """Without the ages, which differ by the time between the question and its mark."""
    if isinstance(answer, dict):
        return {name: timeless(one) for name, one in answer.items() if name not in AGES}
    return [timeless(one) for one in answer] if isinstance(answer, list) else answer


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat()


async def mark():
    """A moment that no earlier and no later change shares."""
    at = time.time() + SAME_SECONDS
    await asyncio.sleep(2 * SAME_SECONDS)
    return at


async def tick(harness, agent, nav, **figures):
    """The agent ticks, and Bardo has its snapshot."""
    agent.tick(nav=nav, **figures)

    def heard():
        harness.runtime.pool.refresh(harness.keys[agent.name])
        worth = harness.view(agent.name).state.performance.worth
        return worth and worth.amount == nav

    await until(heard, every=0.05)


def view_of(nav, at, status=LinkStatus.LIVE, **performance):
    state = GolemState(
        stream=Stream(snapshot_at=at), performance=Performance(at=at, nav_usdc=nav, **performance)
    )
    return GolemView(state=state, link=Link(status=status))


async def record(recorder, key, sampler, views):
    """Pass each `(time, view)` through the sampler and the recorder."""
    for at, view in views:
        batch = Batch()
        sampler.note(view, at, batch.samples)
        await write_and_prune(recorder, {key: batch}, at)
