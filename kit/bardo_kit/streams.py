"""Sends a feed over a WebSocket, or as server-sent events."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Protocol

from aiohttp import WSMsgType, web

from bardo_kit.feed import Feed, Frame

MESSAGE_BYTES = 64 * 1024
LINES_PER_MESSAGE = 50
MAX_CATEGORIES = 100
PING_SECONDS = 30.0


class Source(Protocol):
    """A Golem, as far as its streams need it."""

    def snapshot_line(self) -> bytes: ...

    def after(self, sequence: int) -> list[Frame] | None: ...


def replay(source: Source, feed: Feed, after: object) -> None:
    """Queues the events since `after`, or a snapshot to say that they are gone."""
    missed = source.after(after) if isinstance(after, int) else None
    if missed is None:
        feed.send(source.snapshot_line())
    for frame in missed or ():
        feed.offer(frame)


def follow(source: Source, feed: Feed, categories: object, after: object) -> None:
    """Answers a viewer's `subscribe` and `resume_from`, either of which may be None."""
    if isinstance(categories, list):
        snapshot = source.snapshot_line()
        feed.subscribe(map(str, categories[:MAX_CATEGORIES]))
        feed.send(snapshot)
    if after is not None:
        if not feed.categories:
            feed.subscribe(["all"])
        replay(source, feed, after)


async def open_socket(request: web.Request, ping: float = PING_SECONDS) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(heartbeat=ping, max_msg_size=MESSAGE_BYTES, compress=False, timeout=1)
    await socket.prepare(request)
    return socket


async def pump_socket(
    socket: web.WebSocketResponse, feed: Feed, handle: Callable[[str], Awaitable[None]]
) -> None:
    """Writes the feed out, and gives `handle` each line that comes in, until either side ends."""
    writer = asyncio.create_task(_write(socket, feed))
    try:
        async for message in socket:
            if message.type is WSMsgType.TEXT:
                for line in filter(str.strip, message.data.split("\n")):
                    await handle(line)
        if feed.closed:
            await writer
    finally:
        writer.cancel()


async def _write(socket: web.WebSocketResponse, feed: Feed) -> None:
    with suppress(ConnectionError):
        while frames := await feed.take():
            for start in range(0, len(frames), LINES_PER_MESSAGE):
                lines = b"".join(frame.line + b"\n" for frame in frames[start : start + LINES_PER_MESSAGE])
                await socket.send_frame(lines, WSMsgType.TEXT)
        await socket.close(code=1001)


async def serve_events(
    request: web.Request, source: Source, feed: Feed, ping: float = PING_SECONDS
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "Cache-Control": "no-cache"})
    categories = request.query.get("categories", "all").split(",")
    last = request.headers.get("Last-Event-ID", "")
    if last.isdecimal() and len(last) < 20:
        feed.subscribe(categories[:MAX_CATEGORIES])
        replay(source, feed, int(last))
    else:
        follow(source, feed, categories, None)
    with suppress(ConnectionError):
        await response.prepare(request)
        while (frames := await feed.take(ping)) or not feed.closed:
            await response.write(b"".join(map(_as_event, frames)) or b": ping\n\n")
    return response


def _as_event(frame: Frame) -> bytes:
    return (b"id: %d\n" % frame.sequence if frame.sequence else b"") + b"data: %s\n\n" % frame.line
