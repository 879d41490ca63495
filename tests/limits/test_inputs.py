"""The manual's limits, as written there: each takes its figure, and refuses one more and far more."""

import asyncssh
import pytest
from aiohttp import web
from sqlalchemy import insert

from golem.flags import Flag
from golem.wallet import parse_limit
from service.accounts.keyfiles import BadKey, parse_keys
from service.accounts.presence import LiveSession
from service.base.errors import BardoError
from service.base.settings import load_settings
from service.hermes.gateway import pipeline
from service.hermes.gateway.requests import ChatMessage, Request
from service.net.delivery import Answered
from service.net.proxy_protocol import missing
from service.net.route_address import read_address
from service.pool.endpoint import Endpoint
from service.pool.follow import Follower, News, Skipped
from service.store.tables.flags import FlagRow
from service.verbs.words import CommandLine
from tests.support.accounts import public_line
from tests.support.alerts import receiving
from tests.support.limits import FAR, KIB, MIB, memory_capped
from tests.support.loopback import http_server
from tests.support.scripted import scripted
from tests.support.service import Service
from tests.support.verbs import ssh

pytestmark = pytest.mark.timeout(60)

KEY = public_line()


def settings_of(folder, text):
    (folder / "bardo.toml").write_text(text)
    return load_settings(folder, environ={})


def setting(name):
    return lambda amount, folder: settings_of(folder, f"{name} = {amount}")


def asking(size):
    return pipeline.check(Request(system="", messages=(ChatMessage("user", "x" * size),))) is None


def header(start, size):
    if start.startswith(b"PROXY"):
        line = start.ljust(size - 2) + b"\r\n"
        return all(missing(line[:end]) for end in range(size)) and not missing(line)
    return missing(start + (size - 16).to_bytes(2)) == size - 16


def keys_in(text):
    if isinstance(last := parse_keys(text)[-1], BadKey):
        raise ValueError(last.reason)
    return last


# The limit, the words of its refusal, and what takes that much.
PARSERS = [
    pytest.param(
        107,
        "no end",
        lambda n, _: header(b"PROXY UNKNOWN", n),
        id="PROXY 1",
        marks=pytest.mark.limit("Proxy", "A PROXY header"),
    ),
    pytest.param(
        4096,
        "over 4096",
        lambda n, _: header(b"\r\n\r\n\0\r\nQUIT\n\x21\x11", n),
        id="PROXY 2",
        marks=pytest.mark.limit("Proxy", "A PROXY header"),
    ),
    pytest.param(
        64, "to 64", setting("workers"), id="workers", marks=pytest.mark.limit("Workers", "On one host")
    ),
    pytest.param(
        3600,
        "to 3600",
        setting("drain_seconds"),
        id="drain",
        marks=pytest.mark.limit("Stopping", "The warning"),
    ),
    pytest.param(
        604_800,
        "to 604800",
        setting("outage_access_seconds"),
        id="outage",
        marks=pytest.mark.limit("Outages", "Known keys"),
    ),
    pytest.param(
        32_000,
        "32,000",
        lambda n, _: CommandLine.from_ssh("'".ljust(n, "x")),
        id="command line",
        marks=pytest.mark.limit("Door", "A command line"),
    ),
    pytest.param(
        200,
        "at most 200",
        lambda n, _: keys_in(KEY * n),
        id="keys",
        marks=pytest.mark.limit("Accounts", "A key file"),
    ),
    pytest.param(
        500,
        "500",
        lambda n, _: read_address("https://golem.example/".ljust(n, "x")),
        id="address",
        marks=pytest.mark.limit("Accounts", "A Golem's address"),
    ),
    pytest.param(
        64 * KIB,
        "64 KB",
        lambda n, folder: settings_of(folder, "#" * n),
        id="bardo.toml",
        marks=pytest.mark.limit("Accounts", "A key file"),
    ),
    pytest.param(
        8,
        "up to 8",
        lambda n, folder: settings_of(folder, f"chain_tokens = {[f'0x{i:040x}' for i in range(n)]}"),
        id="tokens",
        marks=pytest.mark.limit("Wallets", "Tokens"),
    ),
    pytest.param(
        10**9,
        "limit",
        lambda n, _: parse_limit(str(n), 6),
        id="daily limit",
        marks=pytest.mark.limit("Wallets", "A grant"),
    ),
]


@pytest.mark.parametrize(("limit", "refusal", "take"), PARSERS)
def test_a_parser(limit, refusal, take, tmp_path):
    assert take(limit, tmp_path)
    for amount in (limit + 1, limit * FAR):
        with memory_capped(min(amount, MIB)), pytest.raises((BardoError, ValueError), match=refusal):
            take(amount, tmp_path)


@pytest.mark.limit("Gateway", "A request")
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
    "a kick's reason": (160, "160", lambda n, _: (f"session kick ops {'x' * n}", "")),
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
        visit = LiveSession(caller=caller, door="ssh", end=lambda _: None, tell=lambda _: None)
        service.runtime.presence.enter(visit)  # someone to kick
        yield lambda verb, amount: ssh(service.runtime, caller, *verb(amount, hook.url))


@pytest.mark.limit("Accounts", "A key file")
@pytest.mark.limit("Accounts", "An import")
@pytest.mark.limit("Accounts", "A broadcast")
@pytest.mark.limit("Alerts", "A channel")
@pytest.mark.limit("Hermes", "A question")
@pytest.mark.limit("Fleet", "Trades")
@pytest.mark.limit("Fleet", "Tags")
async def test_the_sizes_that_verbs_take(run):
    for what, (limit, refusal, verb) in SIZES.items():
        assert (ran := await run(verb, limit)).code == 0, (what, ran.stderr, ran.stdout)
        for amount in (limit + 1, limit * FAR):
            with memory_capped(amount):
                ran = await run(verb, amount)
            assert ran.code != 0 and refusal in ran.stderr + ran.stdout, (what, ran.stderr, ran.stdout)


@pytest.mark.limit("Accounts", "A user's keys")
@pytest.mark.limit("Accounts", "An import")
@pytest.mark.limit("Alerts", "A user")
@pytest.mark.limit("Gateway", "Providers")
async def test_how_many_of_a_thing_a_user_may_have(run):
    for what, (limit, verb) in COUNTS.items():
        for number in range(limit):
            assert (ran := await run(verb, number)).code == 0, (what, number, ran.stderr)
        ran = await run(verb, limit)
        assert ran.code != 0 and str(limit + (what == "keys")) in ran.stderr + ran.stdout, (what, ran.stderr)


@pytest.mark.limit("Palace", "Flags")
@pytest.mark.limit("Accounts", "A Golem's address")
async def test_flags_and_redirects(service):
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

        answers = [await runtime.rest.get(Endpoint(url, None, True), f"/{n}") for n in (3, 4, 10**9)]
        assert [isinstance(one, Answered) and one.ok for one in answers] == [True, False, False]


@pytest.mark.limit("Pool", "Events queued")
async def test_a_followers_queue():
    key = 1
    for offered, first in ((1000, 0), (1001, Skipped(1)), (100_000, Skipped(99_000))):
        follower = Follower()
        with memory_capped(1000):
            for number in range(offered):
                follower.offer(News(key, number))
        assert (await follower.take())[0] == News(key, first)
