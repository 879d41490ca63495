"""What needs no chain: amounts, addresses, and the words for each thing that is missing."""

import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from eth_utils import is_checksum_address
from hypothesis import given, seed
from hypothesis import strategies as st
from msgspec.structs import replace

from golem.alerts import Alert, Severity, Topic
from golem.wallet import Amount, Token, parse_address, parse_limit
from service.alerts.notifications import notification_about
from service.base.errors import BardoError, UsageError
from service.base.settings import load_settings
from service.wallet import grants, networks, privy
from service.wallet.actions import WalletActions
from service.wallet.chain_loader import open_chain
from tests.support.clients import run_program
from tests.support.harness import simulated_harness
from tests.support.service import bardo_environment
from tests.support.verbs import ssh

ADDRESS = networks.KNOWN[8453][1]
KEY = "4c0883a69102937d6231471b5dbb6204fe5129617082792ae468d01a3f362318"


@seed(1)
@given(st.integers(0, 18), st.data())
def test_an_amount_is_read_back_to_the_unit(decimals, data):
    units = data.draw(st.integers(1, 10 ** (9 + decimals)))
    assert parse_limit(str(Amount(units, Token("", "T", decimals))).removesuffix(" T"), decimals) == units


def test_a_brief_amount_says_that_it_was_cut():
    ether = Token("", "ETH", 18)
    assert [Amount(wei, ether).brief for wei in (10**18, 15 * 10**17 + 1, 1)] == [
        "1 ETH",
        "1.5… ETH",
        "0… ETH",
    ]


@pytest.mark.parametrize(
    "text", ["", "0", "-1", "1,5", "0,500", "1e3", "nan", "٣", "0.0000001", "1000000001"]
)
def test_a_doubtful_limit_is_refused(text):
    with pytest.raises(ValueError, match="daily limit"):
        parse_limit(text, 6)


async def test_addresses_are_checked_and_never_quoted():
    for text in (KEY, f"0x{KEY}", "word " * 12, "0x12", "0x" + "0" * 40):
        with pytest.raises(ValueError) as caught:
            parse_address(text)
        assert text.strip() not in str(caught.value)
    assert await networks.checksummed(ADDRESS.lower()) == ADDRESS
    with pytest.raises(BardoError, match="checksum"):
        await networks.checksummed(ADDRESS.replace("3589", "3598"))
    ours = [value for value in vars(grants).values() if isinstance(value, str) and value.startswith("0x")]
    assert all(map(is_checksum_address, [*ours, *(token for _, token in networks.KNOWN.values())]))


def test_each_missing_setting_is_named(tmp_path, monkeypatch):
    def settings(**given):
        return load_settings(tmp_path, environ={}, **given)

    assert "chain_rpc" in networks.missing(settings()) and "chain_tokens" not in networks.missing(settings())
    assert "chain_tokens" in networks.missing(settings(chain_id=5, chain_rpc="http://127.0.0.1:1"))
    with pytest.raises(BardoError, match="sets privy_app_secret in"):
        privy.require(settings(privy_app_id="app"))
    for wrong in (
        {"chain_rpc": "wss://x"},
        {"chain_tokens": [0x1234]},
        {"privy_api": "http://privy.example"},
    ):
        with pytest.raises(UsageError):
            settings(**wrong)
    monkeypatch.setattr(networks, "has_extra", lambda: False)
    assert "[wallet]" in networks.missing(settings(chain_rpc="http://127.0.0.1:1"))


async def test_a_bad_node_is_explained_without_its_key(tmp_path):
    answers = {
        "serves Ethereum": lambda: web.json_response({"jsonrpc": "2.0", "id": 0, "result": "0x1"}),
        "HTTP 401": lambda: web.Response(status=401),
        "does not answer as": lambda: web.Response(text="<html>"),
        "said: slow down": lambda: web.json_response({"error": {"code": -32005, "message": "slow down"}}),
    }
    replies = iter(answers.values())

    async def node(_):
        return next(replies)()

    async def fails(words):
        with pytest.raises(networks.ChainError, match=words) as caught:
            async with open_chain(settings):
                pass
        assert "sesame" not in str(caught.value)

    app = web.Application()
    app.router.add_post("/sesame", node)
    async with TestServer(app) as server:
        settings = load_settings(tmp_path, environ={}, chain_rpc=str(server.make_url("/sesame")))
        for words in answers:
            await fails(words)
    await fails("cannot be reached")


async def test_custody_is_chosen_without_a_chain_and_a_pasted_key_is_not_kept():
    async with simulated_harness(past_ticks=4) as (harness, sim):
        visit, core = await harness.visit("soma.custody"), harness.runtime.core
        assert "sets chain_rpc" in await visit.command("revoke-proxy")
        assert "needs Privy" in await visit.press("escape", "m", "right", "enter")
        await visit.press("right", "down")
        await visit.type(KEY)
        text = await visit.press("enter")
        assert "looks like a private key" in text and KEY[-12:] not in text
        await visit.press("enter")
        assert "chain_rpc" in await visit.wait_for("LOCALKEY")

        await ssh(harness.runtime, harness.caller(), f"wallet custody quill localkey --address {KEY}")
        audit = (await ssh(harness.runtime, harness.caller(), "audit --action wallet")).stdout
        assert sim.golem.identity.wallet_address.lower() in audit.lower() and KEY[:12] not in audit

        await harness.runtime.pool.stop()  # which saves the state, for a process that has no pool
        stored = await WalletActions(core)._state(harness.keys["quill"])
        assert stored.identity.wallet_address == sim.golem.identity.wallet_address


async def test_the_server_starts_without_importing_the_wallet_extra():
    script = (
        "import sys, service.verbs.wallets, service.doors.web.door; sys.exit('eth_account' in sys.modules)"
    )
    assert (await run_program(sys.executable, "-c", script, env=bardo_environment())).status == 0


def test_only_an_owners_notice_of_a_death_offers_the_sweep(tmp_path):
    settings = load_settings(tmp_path, environ={}, public_address="bardo.example:22")
    death = Alert(
        id="a-1",
        topic=Topic.DEATH,
        severity=Severity.CRITICAL,
        golems=(1,),
        names=("quill",),
        title="quill has died",
        opened_at=0,
        told_at=0,
    )
    offered = [
        "ssh bardo.example wallet sweep quill"
        in notification_about(alert, "opened", 0, settings, "incident", owned=owned).commands
        for alert, owned in ((death, True), (death, False), (replace(death, topic=Topic.TRADE), True))
    ]
    assert offered == [True, False, False]


async def test_a_deeply_nested_frame_is_still_only_a_broken_one_after_web3_is_loaded():
    program = "import service.wallet.chain, golem.wire; print(golem.wire.decode('[' * 500_000))"
    done = await run_program(sys.executable, "-c", program, env=bardo_environment())
    assert done.status == 0 and "nested too deeply" in done.out
