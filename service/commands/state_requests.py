"""Asking a Golem over REST, for when the link is down or this process holds none."""

import asyncio
import time
from typing import TypeVar

from golem.decoding import DecodeRun
from golem.extension.base import Discovery, Offer, Resource
from golem.items import Snapshot
from golem.queries import Answer, Status
from golem.reducer import reduce
from golem.state import GolemState
from golem.wire import decode_snapshot
from service.accounts.directory import RegisteredGolem
from service.net.delivery import Answered
from service.pool.endpoint import API, Endpoint
from service.pool.fetch import fetch
from service.pool.rest import RestClient
from service.pool.route_choice import route_for_request

ASK_SECONDS = 3.0
URGENT_SECONDS = 1.5  # the longest that a halt waits for an answer to a question

T = TypeVar("T")


async def ask_state(rest: RestClient, golem: RegisteredGolem) -> GolemState | None:
    answer = await rest.get(await _endpoint(rest, golem), f"{API}/state", timeout=ASK_SECONDS)
    snapshot = decode_snapshot(answer.body) if isinstance(answer, Answered) and answer.ok else None
    return reduce(GolemState(), snapshot, time.time()) if isinstance(snapshot, Snapshot) else None


async def ask_briefly(rest: RestClient, golem: RegisteredGolem) -> tuple[GolemState | None, Offer | None]:
    """Fetches the Golem's state and offer. Either is None unless it comes at once."""
    state = asyncio.ensure_future(ask_state(rest, golem))
    offer = asyncio.ensure_future(ask(rest, golem, Discovery()))
    try:
        await asyncio.wait([state, offer], timeout=URGENT_SECONDS)
        return state.result() if state.done() else None, offer.result().value if offer.done() else None
    finally:
        state.cancel()
        offer.cancel()


async def ask(rest: RestClient, golem: RegisteredGolem, resource: Resource[T]) -> Answer[T]:
    endpoint = await _endpoint(rest, golem)
    try:
        async with asyncio.timeout(ASK_SECONDS):
            return await fetch(rest, endpoint, resource, DecodeRun())
    except TimeoutError:
        return Answer(Status.FAILED, error="it did not answer")


async def _endpoint(rest: RestClient, golem: RegisteredGolem) -> Endpoint:
    return Endpoint.on(golem.route(await route_for_request(rest, golem)))
