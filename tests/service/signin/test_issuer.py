"""Our side of the auth server, against the simulator's, on a clock that the waits put forward."""

import base64
import json
import time
from contextlib import asynccontextmanager, suppress

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from service.base.errors import BardoError
from service.net.address_guard import AddressGuard
from service.pool.rest import RestClient
from service.signin.issuer import Issuer, IssuerUnreachable, SignInEnded
from service.signin.replies import BadReply, body_of, device_grant_of, tokens_of
from simulator.server.issuer import Issuer as Books
from tests.support.loopback import closed_port, http_server
from tests.support.signin import decide, guarded_golem


class Attempt:
    """`script[n]` runs during the n-th wait."""

    def __init__(self):
        self.waits, self.prompts, self.script = [], [], {}

    def now(self):
        return time.time() + sum(self.waits)

    async def tell(self, prompt):
        self.prompts.append(prompt)

    async def pause(self, seconds):
        self.waits.append(seconds)
        if step := self.script.get(len(self.waits)):
            await step()

    def decide(self, decision="approve"):
        prompt = self.prompts[0]
        return decide(prompt.direct_url, decision, code=(prompt.code or "").lower())

    def run(self, way):
        return getattr(self.client, way)(self.tell)


@asynccontextmanager
async def attempting():
    attempt = Attempt()
    async with guarded_golem(Books(now=attempt.now)) as sim, RestClient(AddressGuard()) as rest:
        sim.issuer.interval = 5
        attempt.client = Issuer(rest, sim.url, attempt.pause)
        yield attempt, sim


async def test_the_handoff_polls_every_two_seconds_and_a_refresh_token_works_once():
    async with attempting() as (attempt, sim):
        attempt.script[3] = attempt.decide
        tokens = await attempt.run("hand_off")

        assert attempt.waits == [2, 2, 2]
        assert attempt.prompts[0].url.startswith(f"{sim.url}/auth?session=")
        assert sim.issuer.accepts(tokens.access)
        assert tokens.access not in repr(tokens)
        assert sim.issuer.accepts((await attempt.client.renew(tokens.refresh)).access)
        with pytest.raises(SignInEnded):
            await attempt.client.renew(tokens.refresh)


async def test_slow_down_adds_five_seconds_for_good_and_an_outage_only_backs_off():
    async with attempting() as (attempt, sim):

        async def grow_impatient():
            next(iter(sim.issuer.devices.values())).interval = 6
            attempt.script[3] = settle

        async def settle():
            next(iter(sim.issuer.devices.values())).interval = 10

        attempt.script = {2: grow_impatient, 4: sim.stop, 5: sim.start, 6: attempt.decide}
        tokens = await attempt.run("authorize_device")

        assert attempt.waits == [5, 5, 10, 10, 20, 10]
        assert [bool(prompt.trouble) for prompt in attempt.prompts] == [False, True, False]
        assert sim.issuer.accepts(tokens.access)


@pytest.mark.parametrize("way", ["hand_off", "authorize_device"])
async def test_denial_and_expiry_end_the_wait(way):
    async with attempting() as (attempt, sim):
        attempt.script[2] = lambda: attempt.decide("deny")
        with pytest.raises(BardoError, match="denied"):
            await attempt.run(way)

        attempt.script[3] = lambda: attempt.pause(600)
        with pytest.raises(BardoError, match="in time"):
            await attempt.run(way)
        assert not sim.issuer.tokens


async def test_a_wrong_auth_server_is_named_before_anyone_is_sent_there_and_ends_no_sign_in():
    async def stranger(_):
        return web.Response(status=403, text="<h1>secret-page</h1>")

    attempt = Attempt()
    async with RestClient(AddressGuard()) as rest, closed_port() as nobody, http_server(stranger) as proxy:
        with pytest.raises(IssuerUnreachable, match="nothing listens"):
            await Issuer(rest, nobody).hand_off(attempt.tell)
        wrong = Issuer(rest, proxy)
        for work in (wrong.hand_off(attempt.tell), wrong.authorize_device(attempt.tell), wrong.renew("r")):
            with pytest.raises(BardoError, match="check auth_server") as raised:
                await work
            assert not isinstance(raised.value, SignInEnded)
            assert "secret-page" not in str(raised.value)
    assert attempt.prompts == []


NOW = 1_800_000_000
JWT = "e30." + base64.urlsafe_b64encode(json.dumps({"exp": NOW + 90}).encode()).decode().rstrip("=") + ".x"


@pytest.mark.parametrize(
    ("body", "life"),
    [
        ({"access_token": "a", "expires_in": "120"}, 120),
        ({"privy_jwt": "a", "expires_at": (NOW + 60) * 1000}, 60),
        ({"data": {"token": "a", "expires_at": NOW + 30}}, 30),
        ({"jwt": JWT}, 90),
        ({"token": "a", "expires_at": NOW - 5}, 3600),
        ({"token": "a"}, 3600),
    ],
)
def test_a_tokens_end_is_read_in_every_form(body, life):
    assert tokens_of(body_of(json.dumps(body).encode()), NOW).expires_at == NOW + life


FIELDS = "access_token refresh_token expires_in expires_at device_code user_code verification_uri interval"
VALUES = st.none() | st.integers() | st.floats() | st.text(max_size=9) | st.sampled_from(["a.b", "http://a"])


@settings(max_examples=60)
@given(st.fixed_dictionaries(dict.fromkeys(FIELDS.split(), VALUES)))
def test_any_reply_is_usable_or_refused(body):
    with suppress(BadReply):
        tokens = tokens_of(body, NOW)
        assert tokens.expires_at >= NOW + 5
        assert tokens.access.isascii()
        assert tokens.access.isprintable()
    with suppress(BadReply):
        grant = device_grant_of(body)
        assert grant.interval >= 1
        assert 0 < grant.seconds <= 1800
        assert grant.user_code.isprintable()
