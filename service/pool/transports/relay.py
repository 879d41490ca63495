"""Through a Styx relay. Its documents give it one socket, so snapshots and commands go that way too.

Each has a socket of its own, which keeps a halt independent of the link, as it is over REST.
"""

import asyncio
from dataclasses import replace
from typing import Any
from urllib.parse import quote

import msgspec

from golem.items import CommandReply, Greeting, Ping, Snapshot
from golem.view import Transport
from golem.wire import decode
from service.base.tasks import off_loop_if
from service.net.address_guard import AddressGuard
from service.net.delivery import Answered, Delivery, NoAnswer, NotSent
from service.net.failures import explain
from service.net.route_address import RELAY_SOCKET_PATH
from service.pool.dial import DialFailed, dial_at
from service.pool.endpoint import API, Endpoint
from service.pool.timing import Timing
from service.pool.transports.stream import StreamEnded
from service.pool.transports.websocket import SocketStream

STATE = f"{API}/state"
COMMANDS = (f"{API}/steer", f"{API}/followup")

_RELAY_STATUSES = {
    404: "the relay does not know this Golem (404); check the id with `route fleet`",
    503: "the Golem is not connected to the relay (503)",
}


def passed_through(endpoint: Endpoint, path: str) -> str:
    """Where a relay that speaks our extension serves the Golem's other routes. Any other answers 404."""
    return f"/v1/relay/golems/{quote(endpoint.relayed, safe='')}{path}"


async def open_socket(guard: AddressGuard, endpoint: Endpoint, timing: Timing) -> SocketStream:
    path = f"{RELAY_SOCKET_PATH}?golem={quote(endpoint.relayed, safe='')}"
    try:
        return SocketStream(await dial_at(guard, endpoint, path, timing), Transport.RELAY)
    except DialFailed as failure:
        failure.reason = _RELAY_STATUSES.get(failure.status or 0, failure.reason)
        raise


async def ask(
    guard: AddressGuard, endpoint: Endpoint, frame: dict[str, Any] | None, timeout: float
) -> Delivery:
    """Sends the command in `frame` once, or with None asks for a snapshot."""
    deadline = asyncio.get_running_loop().time() + timeout
    try:
        stream = await open_socket(guard, endpoint, replace(Timing(), dial_timeout=timeout))
    except DialFailed as failure:
        return NotSent(failure.reason, status=failure.status)
    try:
        async with asyncio.timeout_at(deadline):
            await (stream.say(msgspec.json.encode(frame).decode()) if frame else stream.subscribe())
            return Answered(200, await _answer(stream, frame), {})
    except StreamEnded as ended:
        return NoAnswer(ended.reason)
    except TimeoutError as error:
        return NoAnswer(explain(error))
    finally:
        stream.abort()


def command_frame(path: str, body: dict[str, Any]) -> dict[str, Any]:
    """The socket's form of a REST command."""
    words, request = body.get("message"), {"request_id": body.get("request_id")}
    if path.endswith("/followup"):
        return {"type": "FollowUp", "message": words, **request}
    priority = str(body.get("priority", "normal")).lower()
    return {"type": "Steer", "instruction": words, "priority": priority, **request}


async def _answer(stream: SocketStream, frame: dict[str, Any] | None) -> bytes:
    while True:
        message = await stream.receive()
        for line in [message] if message.startswith(b"{\n") else message.split(b"\n", 2000):
            for item in await off_loop_if(len(line) > 2**16, decode, line):
                match item:
                    case Ping():
                        await stream.answer_ping()
                    case Greeting() if frame is None:
                        await stream.answer_greeting()
                    case Snapshot() if frame is None:
                        return line
                    # A relay may pass on the replies to other terminals' commands.
                    case CommandReply() if frame and item.request_id == frame["request_id"]:
                        return msgspec.json.encode(item)
        await asyncio.sleep(0)
