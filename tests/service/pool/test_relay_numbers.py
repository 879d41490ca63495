"""A relay that wraps each frame under a number of its own."""

import json

import pytest
from aiohttp import web

from tests.support.loopback import http_server
from tests.support.pool import serving
from tests.support.scripted import snapshot, swap
from tests.support.waiting import until

FIRST = 100  # the Golem's number for the first event that the relay holds


class Relay:
    """Its numbers are `lead` ahead of the Golem's. A replay is asked for in one numbering or the other."""

    def __init__(self, lead, replays_by_own):
        self.lead, self.replays_by_own = lead, replays_by_own
        self.events, self.links = [], []

    async def _send(self, socket, frame, number):
        await socket.send_json({"seq": number + self.lead, "channel": "EventRelay", "payload": frame})

    async def trade(self):
        self.events.append(event := swap(FIRST + len(self.events), tx_hash=f"0x{len(self.events)}"))
        for socket in self.links:
            if not socket.closed:
                await self._send(socket, event, event["sequence"])

    async def handle(self, request):
        if request.path != "/v1/relay/events":
            return web.Response(status=404)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            asked, head = json.loads(message.data), self.events[-1]["sequence"]
            if "resume_from" not in asked:
                self.links.append(socket)
                await self._send(socket, snapshot(head), head)
                continue
            seen = asked["resume_from"] - (self.lead if self.replays_by_own else 0)
            for event in self.events:
                if event["sequence"] > seen:
                    await self._send(socket, event, event["sequence"])
        return socket


@pytest.mark.parametrize("lead", [-90, 5000])
@pytest.mark.parametrize("replays_by_own", [False, True])
async def test_each_event_counts_once_over_a_break(lead, replays_by_own, tmp_path):
    relay = Relay(lead, replays_by_own)
    await relay.trade()
    async with serving(tmp_path, snapshot_interval=3600) as service, http_server(relay.handle) as url:
        heard = []
        service.pool.listen(lambda _key, envelope, _state: heard.append(envelope.sequence))
        key = await service.add(f"styx+{url}/g-1")
        await until(lambda: heard)
        await relay.trade()
        await until(lambda: len(heard) == 2)

        links, relay.links = relay.links, []
        await relay.trade()
        await relay.trade()
        for socket in links:
            await socket.close()
        await until(lambda: len(heard) >= 4)

        assert (heard, service.state(key).gaps) == ([100, 101, 102, 103], ())
