"""Signing links, grants and time locks on a real chain, and what the node and Privy may cost us."""

import asyncio
import json
import time

import pytest
from aiohttp import web
from msgspec.json import encode
from msgspec.structs import replace
from sqlalchemy import update

from golem.wallet import DAY
from service.accounts.web.passes import Browser
from service.base.errors import BardoError
from service.base.settings import load_settings
from service.doors.web import wallet_page as signing_page
from service.doors.web.request_guard import RequestGuard
from service.store.tables.wallets import SigningRow
from service.wallet import privy, settling, store
from service.wallet.approval import SPENT
from service.wallet.chain_loader import open_chain
from tests.support.chain import USDC, chain
from tests.support.clock import frozen_clock
from tests.support.limits import FAR, KIB, MIB, memory_capped
from tests.support.loopback import http_server
from tests.support.rows import fill, named
from tests.support.slow_peer import OVER, UNDER, Slow
from tests.support.wallet_service import world

__all__ = ["chain", "world"]

pytestmark = [pytest.mark.timeout(120), pytest.mark.asyncio(loop_scope="module")]


async def signing_of(page):
    return await store.by_secret(page._service.runtime.core, page.url.partition("#")[2])


async def delegate(owner):
    spender = owner.world.chain.new_address()
    await owner.ask(f"wallet custody quill delegation --address {spender}")
    return spender


@pytest.mark.limit("Wallets", "A signing link")
@pytest.mark.limit("Wallets", "A grant's daily limit")
async def test_the_life_of_a_link_of_a_transaction_and_of_a_grant(world):
    async def stage_after(seconds, page):
        """Its deadline is brought so much nearer, since the server's clock is the real one."""
        core, signing = world.service.runtime.core, await signing_of(page)
        await store.save(core, signing, "aged", expires_at=signing.expires_at - seconds)
        await settling.settle(core, await signing_of(page))
        return (await signing_of(page)).stage

    async with world.owner("ada") as ada:
        await delegate(ada)
        page = await ada.page("wallet connect")
        signing = await signing_of(page)
        assert signing.expires_at - signing.created_at == pytest.approx(600, abs=5)
        assert [await stage_after(seconds, page) for seconds in (540, 61)] == ["waiting", "expired"]

        for words, said in (
            ("1 --until 367d", "366 days"),
            ("1 --until 9999d", "366 days"),
            (10**9 + 1, "limit"),
        ):
            assert said in await ada.refusal(f"wallet grant quill {words} --permit2")
        page = await ada.page(f"wallet grant quill {10**9} --until 366d --permit2")
        await page.begin()
        await page.post("sign-answer", result="0x" + "1" * 64)
        assert [await stage_after(seconds, page) for seconds in (1740, 61)] == ["sent", "unknown"]


@pytest.mark.limit("Wallets", "Links of a user")
async def test_the_links_of_a_user_and_the_presses_on_one(world):
    async def change(*which, **values):
        async with core.database.write() as session:
            await session.execute(update(SigningRow).where(*which).values(values))

    core = world.service.runtime.core
    async with world.owner("bo", connected=False) as bo:
        spent = {"user_id": core.access.user("bo").id, "stage": "done", "version": 0, "body": ""}
        await fill(
            core.database,
            SigningRow,
            119,
            lambda n: spent | {"id": named("s", n), "secret_hash": named("", n), "created_at": time.time()},
        )
        await bo.page("wallet connect")
        await change(created_at=time.time() - 3540)
        assert "120 signing links in an hour" in await bo.refusal("wallet connect")
        await change(created_at=time.time() - 3601)
        page = await bo.page("wallet connect")

        bo.wallet.declines = True
        await page.press()
        once = await signing_of(page)
        worn = replace(once, version=99 * once.version)  # as after 99 such presses
        await change(SigningRow.id == once.id, version=worn.version, body=encode(worn).decode())
        assert (await page.press())["trouble"] == "declined"
        assert "tried 100 times" in (await page.press())["error"]


@pytest.mark.limit("Wallets", "Links of a user")
@pytest.mark.limit("Wallets", "A wallet's answer")
async def test_what_is_sent_to_the_signing_page(world, monkeypatch):
    def from_one_network(_, request):
        asked.append(request)
        return Browser(f"2001:db8::{len(asked):x}", "phone")

    async def refusal(body):
        reply = await client.post("sign-view", data=body, headers={"Content-Type": "application/json"})
        return (await reply.json())["error"]

    async def stalled():
        yield b"{"
        await asyncio.Event().wait()

    asked, wrong = [], json.dumps({"secret": "wrong", "tab": "t" * 16})
    monkeypatch.setattr(RequestGuard, "browser", from_one_network)
    async with world.service.client() as client:
        with frozen_clock(signing_page) as clock:
            waiting = asyncio.ensure_future(refusal(stalled()))
            await clock.until(lambda: asked)
            assert "did not arrive in 10 s" in await clock.ends_after(10, waiting)

            for size in (32 * KIB + 1, 32 * KIB * FAR):
                with memory_capped(size):
                    assert "over 32 KiB" in await refusal(wrong.ljust(size))
            assert [await refusal(wrong.ljust(32 * KIB)) for _ in range(30)] == [SPENT] * 30
            await clock.advance(60 + UNDER)
            assert all(["Too many wrong links" in await refusal(wrong) for _ in range(60)])
            await clock.advance(-UNDER)
            assert await refusal(wrong) == SPENT


@pytest.mark.limit("Wallets", "Tokens")
async def test_eight_time_locks_from_the_owner_and_eight_from_the_golem(world, monkeypatch):
    async def reporting(key, query):
        answer = await fetch(key, query)
        return replace(answer, value=replace(answer.value, timelocks=reported))

    pool = world.service.runtime.pool
    fetch, reported = pool.fetch, tuple(f"0x{n + 1:040x}" for n in range(8 * FAR))
    async with world.owner("cy", connected=False) as cy:
        spender = await delegate(cy)
        watched = [world.chain.lock(spender, USDC, int(time.time()) + DAY) for _ in range(8)]
        for lock in watched:
            await cy.ask(f"wallet lock quill {lock}")
        assert "watches 8 locks" in await cy.refusal(f"wallet lock quill {reported[0]}")

        monkeypatch.setattr(pool, "fetch", reporting)
        book = await store.record_of(world.service.runtime.core, cy.key)
        read = await world.service.runtime.wallets.actions._locks(cy.key, book)
        assert read == [*map(str.lower, watched), *reported[:8]]


async def ask_node(settings):
    async with open_chain(settings) as node:
        return node.settled


async def ask_privy(settings):
    return await privy.create_wallet(settings, "once")


@pytest.mark.limit("Wallets", "A wallet's answer")
@pytest.mark.parametrize(
    ("ask", "seconds", "size", "too_large"),
    [(ask_node, 10, 4 * MIB, "over 4 MiB"), (ask_privy, 20, 64 * KIB, "over 64 KiB")],
    ids=["node", "privy"],
)
async def test_how_long_and_how_large_an_answer_may_be(tmp_path, ask, seconds, size, too_large):
    async def answer(request):
        await slow.think()
        said = {"id": "w", "address": "0x" + "1" * 40}
        if method := (await request.json()).get("method"):
            said = {"result": {"timestamp": "0x1"} if method == "eth_getBlockByNumber" else hex(8453)}
        response, text = web.StreamResponse(), json.dumps(said).encode()
        await response.prepare(request)
        await response.write(text)
        for sent in range(len(text), length, 64 * KIB):
            await response.write(b" " * min(64 * KIB, length - sent))
        return response

    slow, length = Slow(), size
    async with http_server(answer) as url:
        given = {"chain_rpc": url, "privy_api": url, "privy_app_id": "app", "privy_app_secret": "secret"}
        settings = load_settings(tmp_path, environ={}, **given)
        assert await slow.taking(seconds + UNDER, ask(settings))
        with pytest.raises(BardoError, match=f"did not answer in {seconds} s"):
            await slow.taking(seconds + OVER, ask(settings))
        for length in (size + 1, size * FAR):  # noqa: B007
            with memory_capped(0), pytest.raises(BardoError, match=too_large):
                await ask(settings)
