"""Signing in to a Golem, with the usual limits."""

import asyncio
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from aiohttp import web

from app.panes.editor import InputRefused
from app.screens.onboarding.key import KeyPage
from golem.signin import SignInFailure
from service.base.errors import BardoError
from service.net.address_guard import AddressGuard
from service.pool.rest import RestClient
from service.signin import issuer
from service.signin import service as sign_in_service
from service.signin.replies import tokens_of
from tests.support.accounts import new_user
from tests.support.clock import MOMENT, frozen_clock
from tests.support.limits import FAR, memory_capped
from tests.support.loopback import closed_port, http_server
from tests.support.waiting import until_idle

pytestmark = pytest.mark.timeout(60)


@pytest.mark.limit("Signing in", "One user's probes")
async def test_tries_in_a_minute_and_errands_that_wait(service):
    sign_ins, ops, kim = service.runtime.sign_ins, SimpleNamespace(user_id=1), SimpleNamespace(user_id=2)

    async def start(caller):
        job = sign_ins.run(caller, lambda _: asyncio.Event().wait())
        await until_idle()
        return job

    with frozen_clock(sign_in_service) as clock:
        errands = [await start(ops) for _ in range(20)]
        assert ["given up" in one.progress.reason for one in errands[:16]] == [True] * 16
        assert [one.progress for one in errands[16:]] == [None] * 4
        await clock.advance(60 - MOMENT)
        refusals = {(await start(ops)).progress for _ in range(20 * FAR)}
        assert refusals == {SignInFailure("That is 20 tries in a minute. Wait a little.")}
        assert [one.progress for one in errands[16:]] == [None] * 4
        assert (await start(kim)).progress is None
        await clock.advance(MOMENT)
        assert (await start(ops)).progress is None


@pytest.mark.limit("Signing in", "The wait for approval")
@pytest.mark.parametrize(
    ("way", "offered", "seconds"),
    [("hand_off", 0, 600), ("authorize_device", 1799, 1799), ("authorize_device", 10**9, 1800)],
)
async def test_a_sign_in_that_nobody_approves(way, offered, seconds):
    async def pending(_):
        grant = {"device_code": "d", "user_code": "U", "verification_uri": url, "interval": 60}
        return web.json_response(grant | {"status": "pending", "expires_in": offered})

    async def pause(wait):
        clock.passed += wait

    async with http_server(pending) as url, RestClient(AddressGuard()) as rest:
        with frozen_clock(issuer) as clock, pytest.raises(BardoError, match="Nobody approved"):
            await getattr(issuer.Issuer(rest, url, pause), way)(lambda _: asyncio.sleep(0))
    assert clock.passed == seconds


@pytest.mark.limit("Signing in", "The wait for approval")
def test_a_token():
    assert len(tokens_of({"access_token": "x" * 8192}, 0).access) == 8192
    for size in (8193, 8192 * FAR):
        with memory_capped(size), pytest.raises(BardoError, match="no usable token"):
            tokens_of({"access_token": "x" * size}, 0)


@pytest.mark.limit("Signing in", "The wait for approval")
def test_a_pasted_key():
    page = KeyPage(None, None)
    for size in (8193, 8192 * FAR):
        with pytest.raises(InputRefused, match="8,192 characters"):
            page.paste("x" * size, Mock())
    page.paste("x" * 8192, Mock())
    assert len(page._editor.text) == 8192


@pytest.mark.limit("Signing in", "Simulated Golems")
async def test_trials(service, monkeypatch):
    core, trials = service.runtime.core, service.runtime.sign_ins.trials
    async with closed_port() as url:

        async def launch(_):  # ten simulators would take as many seconds
            return url, "token"

        monkeypatch.setattr(trials, "_launch", launch)
        monkeypatch.setattr(trials, "_is_lost", lambda _: asyncio.sleep(0, False))
        for number in range(6):
            user = await new_user(core, f"user{number}")
            for _ in range(2 if number < 5 else 0):
                await trials.begin(user, "newborn")
            for _ in range(FAR):
                with pytest.raises(BardoError, match="may try 2" if number < 5 else "All 10 of"):
                    await trials.begin(user, "newborn")
        assert len(core.access.golems) == 10
