"""`probe` over each transport, and what it tells the author of a Golem that is nearly right."""

import json

import asyncssh
import pytest
from aiohttp import web

from service.base.errors import UsageError
from service.verbs.call import Console
from service.verbs.probe import BRIDGE_COMMAND, probe
from tests.support.loopback import http_server
from tests.support.scripted import scripted, snapshot
from tests.support.simulator import running
from tests.support.tunnel import bastion
from tests.support.verbs import VerbResult

FILL = {"type": "trading.fill", "fill_id": "f", "asset": "ETH", "side": "buy", "amount": "1", "price": "2"}


async def probed(url, seconds=1.5, as_json=True, **flags):
    ran = VerbResult()
    ran.code = await probe(Console(streams=ran, json=as_json), url, seconds=seconds, **flags)
    return ran


async def report_on(*frames, state=None):
    async def serve_state(_):
        return web.json_response(state or snapshot())

    def respond(frame):
        return [state or snapshot(), *frames] if "subscribe" in frame else []

    async with scripted(respond, routes={"/api/v1/state": serve_state}) as golem:
        return (await probed(golem.url)).json


@pytest.mark.parametrize("transport", ["websocket", "sse", "relay", "ssh"])
async def test_it_works_over_each_transport(transport, tmp_path):
    key = asyncssh.generate_private_key("ssh-ed25519")
    key.write_private_key(tmp_path / "key")
    async with running(past_ticks=3) as sim, bastion(sim.port) as host:
        host.authorize(key.export_public_key().decode())
        tunnel = {"host_key": host.host_key.get_fingerprint(), "ssh_key": tmp_path / "key"}
        address = {
            "websocket": sim.url,
            "sse": f"sse+{sim.url}",
            "relay": f"styx+{sim.url}/{sim.golem.identity.id}",
            "ssh": host.address,
        }[transport]
        found = (await probed(address, 3, **tunnel if transport == "ssh" else {})).json

        assert (found["transport"], found["id"]) == (transport, sim.golem.identity.id)
        assert (found["problems"], found["advice"], sim.commands) == ([], [], [])
        assert found["replayed"] > 0 and found["extension"] == 1


async def test_a_tunnel_without_a_key_is_refused_with_the_flag():
    with pytest.raises(UsageError, match="--ssh-key"):
        await probed("ssh://golem@127.0.0.1:1")


async def test_it_names_the_right_field_type_and_word():
    found = await report_on(
        {
            "type": "trading.fill",
            "symbol": "ETH",
            "qty": 1,
            "prise": 2,
            "ts": 1,
            "side": "long",
            "colour": "red",
        },
        {"type": "trade"},
        {"type": "heartbeat.tock"},
        {"type": "x.trading_halt"},
        {"type": "x.trading_resumed", "requestId": "r"},
        {"type": "heartbeat.complete", "timestamp": "2027-01-15 08:00"},
    )
    advice = "\n".join(found["advice"])
    for sent, meant in {
        "symbol": "asset",
        "qty": "amount",
        "prise": "price",
        "ts": "timestamp",
        "long": "buy",
        "trade": "trading.fill",
        "heartbeat.tock": "heartbeat.tick",
        "x.trading_halt": "x.trading_halted",
        "requestId": "request_id",
    }.items():
        assert any(f"`{sent}`" in line and f"mean `{meant}`?" in line for line in found["advice"]), sent
    assert "without a readable `fill_id`" in advice and "has no zone" in advice and "colour" not in advice


async def test_it_says_where_a_flat_snapshots_fields_belong():
    found = await report_on(state={"name": "walker", "equity": 1204.5, "positions": []})
    assert found["problems"][0] == "GET /api/v1/state: the answer is not a snapshot"
    for place in ("identity.name", "performance.nav_amount", "performance.positions"):
        assert f"Did you mean `{place}`?" in "".join(found["advice"])


async def test_it_names_each_value_of_the_wrong_type():
    state = snapshot() | {"performance": {"nav_amount": 5, "positions": {"ETH": 1}}}
    found = await report_on(FILL | {"price": "dear", "closes": "yes"}, {"type": "x.reply"}, state=state)
    problems = "\n".join(found["problems"])
    assert "trading.fill.price is not a number" in problems
    assert "trading.fill.closes is not true or false" in problems
    assert "performance.positions is not a list" in problems
    assert "x.reply lacks `reply_id`" in problems
    assert "performance: `nav_amount` is not shown without `nav_unit`." in found["advice"]


@pytest.mark.parametrize("is_freqtrade", [True, False])
async def test_freqtrade_is_told_from_any_server_that_answers_a_ping(is_freqtrade):
    """These are the answers of freqtrade 2026.9."""
    answers = {"/api/v1/ping": (200, {"status": "pong"})}
    if is_freqtrade:
        answers["/api/v1/show_config"] = (401, {"detail": "Unauthorized"})

    async def answer(request):
        status, body = answers.get(request.path, (404, {"detail": "Not Found"}))
        return web.Response(status=status, text=json.dumps(body))

    async with http_server(answer) as url:
        ran = await probed(url, as_json=False)
    assert (ran.code, BRIDGE_COMMAND in ran.stdout) == (1, is_freqtrade)


async def test_an_agents_heartbeat_feeds_its_status_and_no_screen_of_thought():
    state = {"type": "snapshot", "golem_id": "walker", "heartbeat": {"tick_number": 1}}

    fed = (await report_on(state=state))["screens"]

    assert (fed["hearth.status"], fed["hearth.signals"], fed["hearth.operations"]) == (
        "part",
        "nothing",
        "nothing",
    )
