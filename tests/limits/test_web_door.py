"""The browser's door with its usual limits."""

import asyncio
from contextlib import suppress
from copy import copy

import pytest
from aiohttp import web

from service.accounts import audit
from service.accounts.web import codes, passes
from service.base.errors import BardoError
from service.doors.web import oidc, sign_in
from service.store.tables.web import WebPassRow
from tests.support.clock import MOMENT, frozen_clock
from tests.support.limits import FAR, KIB, MIB, memory_capped
from tests.support.loopback import http_server
from tests.support.overload import answering, crowd
from tests.support.rows import fill, named
from tests.support.waiting import until
from tests.support.web import WebService, hear, spend

pytestmark = pytest.mark.timeout(60)

BROWSER = passes.Browser("127.0.0.1", "Firefox")


@pytest.fixture
async def service(tmp_path):
    async with WebService(tmp_path) as running:
        running.ops = await running.add_user("ops")
        running.core = running.runtime.core
        running.me = running.core.access.identify(running.ops.fingerprint)
        yield running


@pytest.mark.limit("Browser", "Tabs")
async def test_tabs(service):
    async with service.client(service.ops) as client:
        first = await client.ws_connect("ws")
        [tab] = service.web.tabs
        copies = {copy(tab) for _ in range(998)}  # a thousand apps would take a minute
        service.web.tabs.update(copies)
        last = await client.ws_connect("ws")
        assert await hear(first, "frame") and await hear(last, "frame")
        refused = await client.get("ws")
        assert refused.status == 429 and "1,000 tabs" in await refused.text()
        assert service.runtime.presence.open_apps == 2


@pytest.mark.limit("Browser", "Tabs")
async def test_connections(service):
    with frozen_clock():
        async with crowd(service.web_port, 1500 + 100) as held:
            assert held == 1500


@pytest.mark.limit("Browser", "A request's body")
async def test_a_body_and_a_message(service):
    async with service.client(service.ops) as client:
        for size, status in ((4 * KIB, 410), (4 * KIB + 1, 413), (4 * KIB * FAR, 413)):
            body = '{"secret": "wrong"}'.ljust(size)
            with memory_capped(4 * KIB):
                answer = await client.post("link", data=body, headers={"Content-Type": "application/json"})
            assert answer.status == status

        for size in (64 * KIB + 1, 64 * KIB * FAR):
            socket = await client.ws_connect("ws")
            [tab] = service.web.tabs
            await socket.send_str('["hidden", true]'.ljust(64 * KIB))
            await until(lambda tab=tab: tab._hidden)
            with memory_capped(size), suppress(ConnectionError):
                await socket.send_str('["hidden", false]'.ljust(size))
                await tab.closed.wait()
            await until(lambda: not service.web.tabs)
            assert tab._hidden and tab._socket.closed


@pytest.mark.limit("Browser", "A request's body")
@pytest.mark.parametrize(
    ("sent", "seconds", "answer"),
    [
        ("", 30, b""),
        ("GET / HTTP/1.1\r\nHost: a", 30, b""),
        (
            "POST /link HTTP/1.1\r\nHost: a\r\nOrigin: http://a\r\n"
            "Content-Type: application/json\r\nContent-Length: 9\r\n\r\n{",
            10,
            b"HTTP/1.1 400 Bad Request\r\n",
        ),
    ],
    ids=["idle", "half a head", "half a body"],
)
async def test_a_connection_that_says_too_little(service, sent, seconds, answer):
    with frozen_clock() as clock:
        reader, writer = await asyncio.open_connection(*service.web.address)
        writer.write(sent.encode())
        assert await clock.ends_after(seconds, reader.readline()) == answer
        writer.close()


@pytest.mark.limit("Browser", "A request's body")
async def test_a_silent_tab(service):
    async with service.client(service.ops) as client:
        with frozen_clock() as clock:
            socket = await client.ws_connect("ws", autoping=False)
            [tab] = service.web.tabs
            await clock.ends_after(45, tab._ending.wait(), step=15)
        await socket.close()


@pytest.mark.limit("Browser", "A link to sign in")
async def test_each_pass_expires(service):
    core = service.core
    with frozen_clock(passes) as clock:
        lives = [
            (300, passes.CODE, (await codes.ask(core, BROWSER))[1]),
            (600, passes.LINK, await passes.make_link(core, service.me)),
            (24 * 3600, passes.COOKIE, await passes.open_session(core, service.me, "link", BROWSER)),
        ]
        for seconds, kind, secret in lives:
            clock.passed = seconds - MOMENT
            assert await passes.find(core, kind, secret)
            clock.passed = seconds
            assert not await passes.find(core, kind, secret)


@pytest.mark.limit("Browser", "A user's unused links")
async def test_the_oldest_link_and_session_go_and_one_code_too_many_is_refused(service):
    core, me = service.core, service.me
    for limit, kind, make in (
        (20, passes.LINK, lambda: passes.make_link(core, me)),
        (50, passes.COOKIE, lambda: passes.open_session(core, me, "link", BROWSER)),
    ):
        made = [await make() for _ in range(limit + 10)]
        assert [bool(await passes.find(core, kind, one)) for one in made[9:11]] == [False, True]

    waiting = {"kind": passes.CODE, "way": passes.CODE, "browser": "", "created_at": 0, "expires_at": 1e12}
    await fill(
        core.database,
        WebPassRow,
        4999,
        lambda n: waiting | dict.fromkeys(("id", "secret_hash"), named("w-", n)),
    )
    assert await codes.ask(core, BROWSER)
    with pytest.raises(BardoError, match=r"Too many codes.*ssh -p 2222 \S+ web"):
        await codes.ask(core, BROWSER)


@pytest.mark.limit("Browser", "Wrong links")
async def test_tries_from_one_address(tmp_path):
    async def absent(_):
        return web.Response(status=404)

    async with (
        http_server(absent) as issuer,
        WebService(tmp_path, oidc_issuer=issuer, oidc_client_id="bardo") as service,
        service.client() as client,
    ):

        async def tries():
            client.cookie_jar.clear()
            answers = await spend(client, "#no"), await client.post("code", json={}), await client.get("oidc")
            return [answer.status for answer in answers]

        with frozen_clock(sign_in) as clock:
            assert [await tries() for _ in range(30)] == [[410, 200, 400]] * 10 + [[429] * 3] * 20
            await clock.advance(60 - MOMENT)
            assert await tries() == [429] * 3
            await clock.advance(MOMENT)
            assert await tries() == [410, 200, 400]


@pytest.mark.limit("Browser", "Wrong links")
async def test_wrong_codes_from_one_user(service):
    async def may_guess():
        with pytest.raises(BardoError) as refused:
            await codes.look_up(service.core, service.me, "BBBB-BBBB", None)
        return "5 wrong codes in 10 minutes" not in str(refused.value)

    with frozen_clock(codes, audit) as clock:
        assert [await may_guess() for _ in range(5 * FAR)].count(True) == 5
        clock.passed = 600 - MOMENT
        assert not await may_guess()
        clock.passed = 600
        assert await may_guess()


@pytest.mark.limit("Browser", "An answer from the OpenID")
async def test_the_providers_answer():
    async with answering() as server:
        assert await oidc._fetch("GET", f"{server.url}/{256 * KIB}") == {}
        for size in (256 * KIB + 1, 256 * MIB):
            with memory_capped(256 * KIB), pytest.raises(BardoError, match="over 256 KB"):
                await oidc._fetch("GET", f"{server.url}/{size}")
        with frozen_clock() as clock, pytest.raises(BardoError, match="could not be reached"):
            await clock.ends_after(10, oidc._fetch("GET", f"{server.url}/never"))
