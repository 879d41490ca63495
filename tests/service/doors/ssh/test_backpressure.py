"""The marks by which the server learns how far behind a client is."""

import asyncio
from unittest.mock import MagicMock

import pytest

from service.doors.ssh import backpressure
from service.doors.ssh.backpressure import MARK_BYTES, QUICK_MARK_BYTES, Uplink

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
