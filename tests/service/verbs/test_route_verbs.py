from types import SimpleNamespace

import asyncssh
import pytest
from sqlalchemy import select

from golem.roles import Role
from service.accounts.golems import add_golem
from service.base.errors import UsageError
from service.net.address_guard import AddressGuard
from service.net.route_address import parse_address, read_address
from service.pool.rest import RestClient
from service.store.tables.routes import RouteRow
from tests.support.accounts import new_user, scratch_core
from tests.support.pool import new_pool
from tests.support.simulator import running
from tests.support.tunnel import bastion
from tests.support.verbs import ssh


@pytest.mark.parametrize(
    ("typed", "stored", "transport"),
    [
        ("wss://G.test:8/g/2/ws", "https://g.test:8/g/2", "websocket"),
        ("https://g.test/events/ws", "https://g.test/events", "websocket"),
        ("http://ws", "http://ws", "websocket"),
        ("sse+https://g.test/api/v1/events", "sse+https://g.test", "sse"),
        ("styx+wss://s.test/did:privy:c7/g-1/", "styx+https://s.test/did:privy:c7/g-1", "relay"),
        ("wss://s.test/v1/relay/events?golem=g-1", "styx+https://s.test/g-1", "relay"),
        ("ssh://me@Far.test:22", "ssh://me@far.test/127.0.0.1:8080", "ssh"),
        ("ssh://me@[::1]:2/[::1]:9/g/2/ws", "ssh://me@[::1]:2/[::1]:9/g/2", "ssh"),
    ],
)
def test_an_address_is_stored_in_one_form(typed, stored, transport):
    address = read_address(typed)
    assert (address.text, address.transport, parse_address(stored)) == (stored, transport, address)


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "ssh://me:SECRET@far.test",
            "ssh://far.test",
            "ssh://me@far.test/SECRET",
            "ssh://me@far.test/a:99999",
        ),
        *('ssh://me@far.test/a",SECRET:1', "styx+https://s.test", "styx+https://SECRET@s.test/g-1"),
        *("styx+https://s.test/../g", "wss://s.test/v1/relay/events?golem=g&token=SECRET", "sse+SECRET"),
    ],
)
def test_a_bad_address_is_refused_and_not_quoted(typed):
    with pytest.raises(UsageError) as refusal:
        read_address(typed)
    assert "SECRET" not in str(refusal.value)


async def test_a_tunnel_from_its_pin_to_a_changed_host_key(tmp_path):
    async with (
        scratch_core(tmp_path, allow_golem_net=["127.0.0.1/32"]) as core,
        running(past_ticks=1, tokens=["CANARY"]) as sim,
        bastion(sim.port) as host,
    ):
        server = SimpleNamespace(core=core, pool=new_pool(core, RestClient(AddressGuard())))
        ops, mark = await new_user(core, "ops"), host.host_key.get_fingerprint()
        add = f"golem add quill {host.address} --token-file -"
        unpinned = await ssh(server, ops, add, "CANARY")
        assert (unpinned.code, mark in unpinned.stderr) == (2, True)
        wrong = await ssh(server, ops, f"{add} --host-key SHA256:{'A' * 43}", "CANARY")
        assert (wrong.code, "no such host key" in wrong.stderr, core.access.golems) == (1, True, {})

        line = (await ssh(server, ops, f"{add} --host-key {mark} --json", "CANARY")).json["authorized_key"]
        assert f'permitopen="127.0.0.1:{sim.port}"' in line
        locked_out = await ssh(server, ops, "route list quill")
        assert (locked_out.code, "refused our key" in locked_out.stdout, line in locked_out.stdout) == (
            1,
            True,
            True,
        )
        host.authorize(line)
        [route] = (await ssh(server, ops, "route list quill --json")).json["routes"]
        assert (route["transport"], route["problem"], host.logins) == ("ssh", None, 1)

        async with core.database.read() as session:
            assert b"PRIVATE" not in (await session.scalars(select(RouteRow))).one().sealed_key

        host.change_host_key(asyncssh.generate_private_key("ssh-ed25519"))
        offered = host.offered_keys
        assert "not the pinned one" in (await ssh(server, ops, "route list quill")).stdout
        assert host.offered_keys == offered

        # The token was for the host with the old key.
        again = f"route add quill {host.address} --host-key {host.host_key.get_fingerprint()}"
        assert "without a token" in (await ssh(server, ops, again)).stdout
        await ssh(server, ops, f"{again} --token-file -", "CANARY")
        assert (await ssh(server, ops, "route list quill")).code == 0


@pytest.mark.limit("Routes", "Routes of one Golem")
async def test_routes_are_an_owners_guarded_sealed_bounded_and_audited(tmp_path):
    async with (
        scratch_core(tmp_path, allow_golem_net=["127.0.0.1/32"]) as core,
        running(golems=2, past_ticks=1, tokens=["CANARY"]) as sim,
    ):
        server = SimpleNamespace(core=core, pool=new_pool(core, RestClient(AddressGuard())))
        ops, guest = await new_user(core, "ops"), await new_user(core, "guest")
        relay = f"http://127.0.0.1:{sim.port}"
        key = (await add_golem(core, ops, "quill", sim.url)).key
        await ssh(server, ops, "grant add quill guest steerer")
        assert core.access.role(guest, key) is Role.STEERER

        assert "(401)" in (await ssh(server, ops, f"route fleet {relay} me")).stderr
        first, second = (
            await ssh(server, ops, f"route fleet {relay} me --token-file - --json", "CANARY")
        ).json["golems"]
        added = await ssh(server, ops, f"route add quill {first['address']} --token-file -", "CANARY")
        listed = await ssh(server, ops, "route list quill")
        assert (added.code, listed.code, second["name"]) == (0, 0, sim[1].golem.identity.name)
        assert "Route 1: it rejected the token" in listed.stdout and "works" in listed.stdout
        assert core.access.golems[key].route(2).guarded

        for line in (f"route add quill sse+{relay}", "route list quill", "route remove quill 2"):
            assert "owner role" in (await ssh(server, guest, line)).stderr
        for address in ("sse+http://127.0.0.2:1", "styx+http://127.0.0.2:1/g", "ssh://me@127.0.0.2:1"):
            assert "--allow-golem-net" in (await ssh(server, ops, f"route add quill {address}")).stderr
        assert "own address" in (await ssh(server, ops, "route remove quill 1")).stderr
        assert "no route 9" in (await ssh(server, ops, "route remove quill 9")).stderr

        more = [await ssh(server, ops, f"route add quill {relay}/{number}") for number in range(32)]
        assert ["at most 8 routes" in ran.stderr for ran in more] == [False] * 6 + [True] * 26
        assert len(core.access.golems[key].routes) == 8
        async with core.database.read() as session:
            assert b"CANARY" not in (await session.get(RouteRow, (key, 2))).sealed_token
        assert (await ssh(server, ops, "route remove quill 2")).code == 0
        audit = (await ssh(server, ops, "audit")).stdout
        assert "route.add" in audit and "route.remove" in audit
        assert "CANARY" not in audit + added.stdout + listed.stdout
