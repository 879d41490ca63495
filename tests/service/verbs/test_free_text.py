"""A steer from a command line or standard input arrives as written, or is refused with the reason."""

import pytest

from tests.support.harness import simulated_harness
from tests.support.verbs import ssh
from tests.support.waiting import until


@pytest.fixture
async def steer():
    async with simulated_harness(past_ticks=2) as (harness, sim):
        await until(lambda: harness.view().state.identity.golem_id)

        async def run(line, stdin=b""):
            ran = await ssh(harness.runtime, harness.caller(), line, stdin)
            return ran, [command.body["message"] for command in sim.commands]

        yield run


@pytest.mark.field(case=36)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
async def test_utf8_arrives_as_written(steer, encoding):
    text = "5 € of ETH 1\u30002\u00a0BTC\u200cs"
    ran, heard = await steer("steer quill -", f"{text}\r\nthen stop\r\n".encode(encoding))

    assert (ran.code, heard) == (0, [f"{text}\nthen stop"])


@pytest.mark.parametrize("verb", ["steer quill", "followup quill", "ask"])
async def test_what_would_change_on_the_way_is_refused_with_the_reason(steer, verb):
    for words, stdin, reason in (
        ("-", "5 €".encode() + b"\xff", "not UTF-8 (byte 6 is 0xFF)"),
        ("-", "5 €".encode("cp1252"), "not UTF-8 (byte 3 is 0x80)"),
        ("-", "sell".encode("utf-16"), "not UTF-8 (byte 1 is 0xFF)"),
        ("-", "sell".encode("utf-16-le"), "U+0000"),
        ("-", b"x" * 40_000, "Shorten it"),
        ("sell 1\u200b2 ETH", b"", "U+200B (zero width space)"),
        ("5 \udc80", b"", "bytes that are not UTF-8"),
    ):
        ran, heard = await steer(f"{verb} {words}", stdin)
        assert (ran.code, reason in ran.stderr, heard) == (1, True, []), ran.stderr
