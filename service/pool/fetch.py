"""Getting one resource from a Golem, over as many pages as it has."""

import time
from typing import TypeVar
from urllib.parse import quote, urlencode

from golem.decoding import BodyError, DecodeRun
from golem.extension.base import Page, Paged, Resource
from golem.queries import Answer, Status
from service.base.tasks import off_loop_if
from service.net.delivery import Answered
from service.pool.endpoint import Endpoint
from service.pool.failures import explain_status
from service.pool.rest import RestClient

MAX_PAGES = 400
LARGE_BODY_BYTES = 16 * 1024  # decoded off the loop
MAX_RESOURCE_BYTES = 32 * 2**20  # over all its pages

_NOT_SERVED = frozenset({404, 405, 501})

T = TypeVar("T")


async def fetch(rest: RestClient, endpoint: Endpoint, resource: Resource[T], reading: DecodeRun) -> Answer[T]:
    at, size = time.time(), 0
    value: T | None = None
    wanted: Resource[T] | None = resource
    for _ in range(MAX_PAGES):
        if wanted is None or size > MAX_RESOURCE_BYTES:
            break
        query = urlencode(wanted.params(), quote_via=quote)
        reply = await rest.get(endpoint, wanted.path() + (f"?{query}" if query else ""))
        if not isinstance(reply, Answered):
            return Answer(Status.FAILED, error=reply.reason)
        if reply.status == 404 and "{" in resource.route:
            return Answer(Status.FAILED, error="it no longer has this item")
        if reply.status in _NOT_SERVED and value is None:
            return Answer(Status.UNSUPPORTED)
        if not reply.ok:
            return Answer(Status.FAILED, error=explain_status(reply.status))
        size += len(reply.body)
        try:
            more = await off_loop_if(len(reply.body) > LARGE_BODY_BYTES, wanted.decode, reply.body, reading)
        except BodyError as error:
            return Answer(Status.FAILED, error=str(error))
        value = more if value is None else resource.join(value, more)
        wanted = resource.rest(value)
    left_out = reading.left_out
    if isinstance(resource, Paged) and isinstance(value, Page):
        if left_out and not value.items and resource.cursor is None:
            return Answer(Status.FAILED, error=f"nothing in it is readable ({left_out[0]})")
        if unread := resource.unread(value):
            left_out = (unread, *left_out)
    return Answer(Status.READY, value, at, left_out=left_out)
