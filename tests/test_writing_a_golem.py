"""The manual's first page on the protocol, served to a real Bardo exactly as it is written."""

import asyncio
import json
import re
import socket
import sys
import time
from contextlib import asynccontextmanager, suppress
from decimal import Decimal

import pytest
from aiohttp import web

from golem.view import LinkStatus, Trading, Transport
from scripts.harness import open_harness
from service.accounts.golems import add_golem
from service.verbs.call import Console
from service.verbs.probe import probe
from tests.support.loopback import free_port, http_server
from tests.support.manual import ROOT
from tests.support.schemas import check_frame, validator
from tests.support.verbs import VerbResult, ssh
from tests.support.waiting import until

PAGE = (ROOT / "docs/how-to/write-a-golem.md").read_text(encoding="utf-8")
(PROGRAM,) = re.findall(r"```python\n(.*?)```", PAGE, re.S)
BOOKS, FILL, NUMBERING, OFFER, REPLY, EVIDENCE, CONTROL = map(
    json.loads, re.findall(r"```json\n(.*?)```", PAGE, re.S)
)


@asynccontextmanager
async def watching(url):
    async with open_harness() as harness:
        harness.keys["walker"] = (await add_golem(harness.runtime.core, harness.caller(), "walker", url)).key
        await until(lambda: harness.view().link.status is LinkStatus.LIVE)
        yield harness


async def assert_probes_clean(url):
    ran = VerbResult()
    await probe(Console(streams=ran, json=True), url, seconds=2)
    assert (ran.json["problems"], ran.json["advice"]) == ([], [])


@pytest.fixture
async def minimal_golem():
    port = free_port()

    def listens():
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0

    process = await asyncio.create_subprocess_exec(sys.executable, "-I", "-c", PROGRAM, str(port))
    try:
        await until(listens)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        await process.wait()


async def test_the_least_is_a_living_golem_with_a_nav(minimal_golem):
    await assert_probes_clean(minimal_golem)
    async with watching(minimal_golem) as harness:
        assert harness.view().link.route.transport is Transport.SSE
        assert "1,204.50" in (await harness.visit("hearth.overview")).text
        first = harness.view().state.tick
        await until(lambda: harness.view().state.tick > first)
        assert harness.view().state.gaps == ()


class Grown:
    """The least, with each of the page's additions."""

    def __init__(self):
        self.additions = BOOKS | NUMBERING | {"sequence": 0}
        self.events, self.streams, self.asked = [], [], []
        definitions = {}
        exec(PROGRAM[: PROGRAM.index("class Golem")], definitions)
        self._least = definitions["snapshot"]

    def snapshot(self):
        return self._least() | self.additions

    async def emit(self, event):
        self.events.append(event | {"timestamp": int(time.time() * 1000)})
        self.additions["sequence"] = event["sequence"]
        for stream in self.streams:
            with suppress(ConnectionError):
                await self._send(stream, self.events[-1])

    async def _send(self, stream, frame):
        await stream.write(f"data: {json.dumps(frame)}\n\n".encode())

    async def handle(self, request):
        match request.path:
            case "/api/v1/state":
                return web.json_response(self.snapshot())
            case "/api/v1/x/1":
                return web.json_response(OFFER)
            case "/api/v1/x/1/actions/trading.halt":
                self.asked.append(await request.json())
                return web.json_response(REPLY | self.asked[-1])
            case "/events":
                stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
                await stream.prepare(request)
                seen = int(request.headers.get("Last-Event-ID", len(self.events)))
                for frame in [self.snapshot(), *self.events[seen:]]:
                    await self._send(stream, frame)
                self.streams.append(stream)
                await until(lambda: request.transport is None, 600)
                return stream
        return web.Response(status=404)


def test_the_additions_fit_the_schemas():
    for frame in (BOOKS, FILL, NUMBERING, EVIDENCE, CONTROL):
        check_frame(frame)
    validator("resources", "discovery").validate(OFFER)
    validator("commands", "reply").validate(REPLY)


async def test_positions_and_a_fill_from_before_the_link_light_their_screens():
    golem = Grown()
    await golem.emit(FILL)
    async with http_server(golem.handle) as url, watching(url) as harness:
        await assert_probes_clean(url)
        await until(lambda: harness.view().state.trades)
        assert harness.view().state.paper
        assert harness.view().state.performance.positions[0].stop_price == Decimal(2850)
        await harness.catch_up()
        assert "3,012.5" in (await harness.visit("soma.portfolio", (160, 45))).text
        assert "3,025.5" in (await harness.visit("soma.trades", (160, 45))).text


async def test_a_halt_is_confirmed_by_its_evidence_and_not_by_its_answer():
    golem = Grown()
    await golem.emit(FILL)
    async with http_server(golem.handle) as url, watching(url) as harness:
        await until(lambda: harness.view().link.extended)
        await ssh(harness.runtime, harness.caller(), "halt walker --wait 0")
        await until(lambda: harness.view().trading is Trading.HALT_SENT)

        golem.additions |= CONTROL
        await golem.emit(EVIDENCE | golem.asked[0])
        await until(lambda: harness.view().trading is Trading.HALTED)
