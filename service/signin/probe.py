"""A quick look at an address, through the guard: is a Golem there, and does it let us in?"""

from golem.items import Broken
from golem.signin import AddressCheck
from golem.wire import decode_snapshot
from service.base.errors import BardoError
from service.net.delivery import Answered
from service.net.failures import as_sentence
from service.pool.dial import DialFailed
from service.pool.endpoint import API, Endpoint
from service.pool.failures import TOKEN_REFUSALS, explain_status
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.pool.transports.opening import open_stream


class NoGolem(BardoError):
    """Nothing that we know for a Golem answered."""


async def probe_address(rest: RestClient, endpoint: Endpoint) -> AddressCheck:
    """Check for a Golem at an address, or raise `NoGolem`. It only reads."""
    reply = await rest.get(endpoint, f"{API}/state")
    if not isinstance(reply, Answered):
        raise NoGolem(as_sentence(f"No Golem answered: {reply.reason}"))
    if reply.status in TOKEN_REFUSALS:
        return AddressCheck(url=endpoint.url, locked=True)
    if not reply.ok:
        raise NoGolem(as_sentence(f"A server is there, but {explain_status(reply.status)}"))
    snapshot = decode_snapshot(reply.body)
    if isinstance(snapshot, Broken):
        raise NoGolem(
            f"A server is there, but {API}/state is not a Golem's state. Check the port and the base address."
        )
    caveat = None
    try:
        (await open_stream(rest, endpoint, Timing())).abort()
    except DialFailed as failure:
        if failure.refused:
            return AddressCheck(url=endpoint.url, locked=True)
        caveat = f"Its state can be read, but not its events: {failure.reason}. A proxy must pass WebSockets."
    return AddressCheck(url=endpoint.url, caveat=caveat)
