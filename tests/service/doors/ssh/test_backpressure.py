"""Writes to a client, and the marks by which the server learns how far behind it is."""

import asyncio
import random
from unittest.mock import MagicMock

import asyncssh
import pytest

from service.doors.ssh import backpressure
from service.doors.ssh.backpressure import MARK_BYTES, QUICK_MARK_BYTES, ChannelLine, Uplink

FRAME_BYTES = 128


class Client:
    """Answers each mark at once, for as long as it is reading."""

    def __init__(self, monkeypatch):
        self.marks, self.reading = 0, True
        monkeypatch.setattr(backpressure.asyncssh_hooks, "ping", self._ping)
        self.uplink = Uplink(MagicMock())

    async def _ping(self, _connection):
        self.marks += 1
        if not self.reading:
            await asyncio.Future()

    async def take(self, count):
        for _ in range(count // FRAME_BYTES):
            self.uplink.wrote(FRAME_BYTES)
            await asyncio.sleep(0)


@pytest.mark.parametrize(("quick_within", "marks"), [(3600, 11), (0, 41)])
async def test_a_link_that_answers_quickly_gets_fewer_marks(monkeypatch, quick_within, marks):
    monkeypatch.setattr(backpressure, "QUICK_ANSWER_SECONDS", quick_within)
    client = Client(monkeypatch)
    await client.take(41 * MARK_BYTES)
    assert (client.marks, client.uplink.in_flight()) == (marks, 0)


async def test_a_quick_link_that_stops_is_soon_seen_to_be_behind(monkeypatch):
    monkeypatch.setattr(backpressure, "QUICK_ANSWER_SECONDS", 3600)
    client = Client(monkeypatch)
    await client.take(MARK_BYTES)
    client.reading = False
    await client.take(QUICK_MARK_BYTES + 2 * MARK_BYTES)
    assert client.uplink.in_flight() == 3 * MARK_BYTES
    for mark in client.uplink._marks:
        mark.cancel()


@pytest.mark.parametrize(("window", "packet"), [(1000, 300), (1 << 20, 32_768)])
async def test_writes_of_any_size_arrive_whole_and_in_order(window, packet):
    rng, key = random.Random(window), asyncssh.generate_private_key("ssh-ed25519")
    writes = [rng.randbytes(rng.choice((0, 1, 150, 300, 301, 1000, 40_000))) for _ in range(200)]

    async def serve(process):
        line = ChannelLine(process.channel, Uplink(process.channel.get_connection()))
        for data in writes:
            line.write(data)
            if rng.random() < 0.5:
                await process.stdout.drain()
        process.exit(0)
        line.write(b"too late")

    trusted = asyncssh.import_authorized_keys(key.export_public_key().decode())
    options = {"server_host_keys": [key], "authorized_client_keys": trusted, "rekey_bytes": 100_000}
    async with (
        asyncssh.listen("127.0.0.1", 0, process_factory=serve, encoding=None, **options) as server,
        asyncssh.connect(
            "127.0.0.1", server.get_port(), client_keys=[key], known_hosts=None, config=None, agent_path=None
        ) as client,
    ):
        result = await client.run(encoding=None, window=window, max_pktsize=packet)
    assert result.stdout == b"".join(writes)
