"""Limits of docs/limits.md, as written there: each takes its figure, and refuses one more and far more."""

import json
from contextlib import suppress

import asyncssh
import pytest
from aiohttp import web
from sqlalchemy import insert

from golem.custody import parse_limit
from golem.flags import Flag
from golem.items import Broken
from golem.wire import decode
from service.accounts.addresses import read_address
from service.accounts.keyfiles import PublicKey, parse_keys
from service.cluster.proxy_protocol import BadHeader, missing
from service.errors import BardoError
from service.gateway import pipeline
from service.gateway.requests import Message, Request
from service.pool.delivery import Answered
from service.pool.endpoint import Endpoint
from service.pool.follow import Follower, Skipped
from service.settings import load_settings
from service.store.tables.flags import FlagRow
from service.verbs.words import Line
from service.web import passes
from tests.support.accounts import public_line
from tests.support.alerts import receiving
from tests.support.limits import FAR, KIB, MIB, memory_capped
from tests.support.loopback import http_server
from tests.support.scripted import scripted
from tests.support.service import Service
from tests.support.verbs import ssh
from tests.support.wire import event

pytestmark = pytest.mark.timeout(60)

PING = '{"type":"ping"}'
KEY = public_line()


def whole(message):
    return not any(isinstance(item, Broken) for item in decode(message))


def kept(tag, name, value):
    return len(getattr(decode(json.dumps(event(tag, 1, **{name: value})))[0].event, name) or ()) == len(value)


def proxy_header(size):
    with suppress(BadHeader):
        return missing(b"\r\n\r\n\0\r\nQUIT\n\x21\x11" + (size - 16).to_bytes(2))


def settings_of(folder, text):
    (folder / "bardo.toml").write_text(text)
    return load_settings(folder, environ={})


def asking(size):
    return pipeline.check(Request(system="", messages=(Message("user", "x" * size),))) is None


# Each says whether that much was taken whole. A refusal may also be raised.
PARSERS = {
    "bytes of a message": (
        4 * MIB,
        lambda n, _: whole((PING.ljust(MIB - 1) + "\n") * 4 + " " * (n - 4 * MIB)),
    ),
    "lines of a message": (20_000, lambda n, _: whole(" \n" * (n - 1) + PING)),
    "bytes of a frame": (MIB, lambda n, _: whole(PING.ljust(n))),
    "a line of text": (500, lambda n, _: kept("trading.position_liquidated", "cause", "x" * n)),
    "prose": (8000, lambda n, _: kept("conversation.user_message", "content", "x" * n)),
    "a list": (256, lambda n, _: kept("heartbeat.market_observation", "anomalies", ["x"] * n)),
    "a PROXY header": (4096, lambda n, _: proxy_header(n)),
    "workers": (64, lambda n, folder: settings_of(folder, f"workers = {n}")),
    "a command line": (32_000, lambda n, _: Line.from_ssh("'".ljust(n, "x"))),
    "keys in a file": (200, lambda n, _: all(isinstance(key, PublicKey) for key in parse_keys(KEY * n))),
    "an address": (500, lambda n, _: read_address("https://golem.example/".ljust(n, "x"))),
    "bardo.toml": (64 * KIB, lambda n, folder: settings_of(folder, "#" * n)),
    "drain_seconds": (3600, lambda n, folder: settings_of(folder, f"drain_seconds = {n}")),
    "outage_access_seconds": (604_800, lambda n, folder: settings_of(folder, f"outage_access_seconds = {n}")),
    "a chain's tokens": (
        8,
        lambda n, folder: settings_of(folder, f"chain_tokens = {[f'0x{i:040x}' for i in range(n)]}"),
    ),
    "a daily limit": (10**9, lambda n, _: parse_limit(str(n), 6)),
}


@pytest.mark.parametrize("what", PARSERS)
def test_a_parser(what, tmp_path):
    limit, take = PARSERS[what]

    def takes(amount):
        try:
            return bool(take(amount, tmp_path))
        except (BardoError, ValueError):
            return False

    assert takes(limit) and not takes(limit + 1)
    with memory_capped(min(limit, 4 * MIB) * FAR):
        assert not takes(limit * FAR)


def test_a_request_to_a_model():
    assert asking(255 * KIB)
    with memory_capped(4 * MIB), pytest.raises(BardoError, match="256 KiB"):
        asking(4 * MIB)


def padded(text, size):
    return f"{text}\n".ljust(size, "#")


def fresh_key():
    return public_line(asyncssh.generate_private_key("ssh-ed25519"))


# The limit, the words of its refusal, and a verb with its input for that much.
SIZES = {
    "a key file": (256 * KIB, "256 KB", lambda n, _: ("key add", padded(fresh_key(), n))),
    "an import": (MIB, "1024 KB", lambda n, _: ("key import --dry-run", padded(f"kim {KEY}", n))),
    "a token file": (16 * KIB, "16 KB", lambda n, _: ("golem token quill", padded("t0ken", n))),
    "a channel's address": (4 * KIB, "4 KB", lambda n, url: ("alert connect big webhook", padded(url, n))),
    "a broadcast": (160, "160", lambda n, _: (f"session broadcast {'x' * n}", "")),
    "a question": (1000, "1,000", lambda n, _: (f"ask {'status'.ljust(n - 1)}?", "")),
    "audit entries": (10_000, "10,000", lambda n, _: (f"audit --limit {n}", "")),
    "trades listed": (5000, "5000", lambda n, _: (f"trades --last {n}", "")),
    "days of an invitation": (30, "30 days", lambda n, _: (f"invite add guest --until {n}d", "")),
    "tags": (8, "8", lambda n, _: ("golem tag quill " + " ".join(f"t{i}" for i in range(n)), "")),
}
# The limit, and a verb that adds the nth.
COUNTS = {
    "keys": (49, lambda n, _: ("key add", fresh_key())),  # beside the first
    "authorities": (20, lambda n, _: ("ca add", fresh_key())),
    "channels": (10, lambda n, url: (f"alert connect c{n} webhook", url)),
    "thresholds": (20, lambda n, _: (f"alert set quill nav below {n + 1}", "")),
    "providers": (10, lambda n, url: (f"model add p{n} venice --url {url} --model m --key-file -", "k3y")),
}


@pytest.fixture
async def run(tmp_path):
    async with (
        scripted() as golem,
        receiving() as hook,
        Service(tmp_path, allow_golem_net="127.0.0.1/32") as service,
    ):
        ops = await service.add_user("ops", admin=True)
        await service.add_golem(ops, "quill", golem.url)
        caller = service.runtime.core.access.identify(ops.fingerprint, "127.0.0.1")
        yield lambda verb, amount: ssh(service.runtime, caller, *verb(amount, hook.url))


async def test_the_sizes_that_verbs_take(run):
    for what, (limit, refusal, verb) in SIZES.items():
        assert (ran := await run(verb, limit)).code == 0, (what, ran.stderr, ran.stdout)
        for amount in (limit + 1, limit * FAR):
            with memory_capped(amount):
                ran = await run(verb, amount)
            assert ran.code != 0 and refusal in ran.stderr + ran.stdout, (what, ran.stderr, ran.stdout)


async def test_how_many_of_a_thing_a_user_may_have(run):
    for what, (limit, verb) in COUNTS.items():
        for number in range(limit):
            assert (ran := await run(verb, number)).code == 0, (what, number, ran.stderr)
        ran = await run(verb, limit)
        assert ran.code != 0 and str(limit + (what == "keys")) in ran.stderr + ran.stdout, (what, ran.stderr)


async def test_flags_links_redirects_and_a_followers_queue(service):
    async def redirect(request):
        left = int(request.path[1:])
        return web.Response(status=307, headers={"Location": f"/{left - 1}"}) if left else web.Response()

    runtime, ops = service.runtime, await service.add_user("ops")
    core = runtime.core
    async with scripted() as golem, http_server(redirect) as url:
        key, me = await service.add_golem(ops, "quill", golem.url), core.access.identify(ops.fingerprint)
        flag = {
            "user_id": me.user_id,
            "golem_id": key,
            "title": "",
            "at": 1,
            "flagged": True,
            "request_id": "",
        }
        async with core.database.write() as session:
            await session.execute(insert(FlagRow), [flag | {"entry_id": str(n)} for n in range(999)])
        receipts = [await runtime.flags.send(me, key, Flag(name)) for name in ("last", "over")]
        assert ["1,000 flags" in (one.reason or "") for one in receipts] == [False, True]

        answers = [await runtime.pool.rest.get(Endpoint(url, None, True), f"/{n}") for n in (3, 4, 10**9)]
        assert [isinstance(one, Answered) and one.ok for one in answers] == [True, False, False]

    links = [await passes.make_link(core, me) for _ in range(21)]
    assert [bool(await passes.find(core, passes.LINK, link)) for link in links[:2]] == [False, True]

    for offered, first in ((1000, 0), (1001, Skipped(1)), (100_000, Skipped(99_000))):
        follower = Follower([key])
        for number in range(offered):
            follower.offer(key, number)
        assert await anext(follower) == (key, first)
