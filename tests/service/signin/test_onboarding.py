"""Onboarding as a newcomer meets it: over SSH, in the app and as a verb."""

import base64
import json
import re

import pytest
from aiohttp import web

from app.canvas.cells import Glyphs
from app.screens.onboarding.address import name_from
from app.widgets.qr import qr_lines
from golem.view import LinkStatus
from scripts.harness import open_harness
from service.signin import issuer
from tests.support.clock import let_pass
from tests.support.loopback import closed_port, http_server
from tests.support.pool import QUICK
from tests.support.service import Service
from tests.support.signin import decide, guarded_golem
from tests.support.simulator import running
from tests.support.verbs import ssh
from tests.support.waiting import until

LINK = re.compile(r"http://\S+session=[\w-]{22}")


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(issuer, "HANDOFF_INTERVAL_SECONDS", 0.05)


def serving(folder, sim):
    return Service(folder, timing=QUICK, auth_server=sim.url, allow_golem_net=["127.0.0.1/32"])


def prose(text):
    return " ".join(text.split())


async def test_a_newcomer_adds_a_golem_in_a_browser_is_refused_and_signs_in_again_by_code(tmp_path):
    async with guarded_golem() as sim, serving(tmp_path, sim) as service:
        kim, lee = await service.add_user("kim"), await service.add_user("lee")
        viewer = await service.ssh_view(kim, size=(80, 24), env={"LANG": "C.UTF-8"})
        await viewer.wait_for("Add your own")
        viewer.press("down", "enter")
        viewer.paste(f"{sim.url}/ws\n")
        viewer.press("tab", *"quill", "enter")
        await viewer.wait_for("wants a token")
        viewer.press("enter")
        await decide((await viewer.wait_for(LINK))[0], "deny")
        await viewer.wait_for("denied")

        viewer.press("enter")
        await viewer.wait_for("Waiting")
        link = (await viewer.wait_for(LINK))[0]
        await viewer.wait_until(lambda: all(line in viewer.text for line in qr_lines(link)))
        viewer.press("c")
        await viewer.wait_until(lambda: base64.b64encode(link.encode()) in viewer.raw)
        await viewer.wait_for("Enter returns to Bardo")
        viewer.press("enter")
        await decide(link)
        await viewer.wait_for("quill IS HERE")
        viewer.press("escape")
        await viewer.wait_for("HEARTBEAT LOG")

        assert (await service.run(kim, "grant add quill lee steerer")).status == 0
        guest = await service.view(lee, size=(80, 24))
        secrets = [*sim.issuer.tokens, *sim.issuer.refresh_tokens]
        sim.issuer.revoke()
        sim.drop_sockets()
        await viewer.wait_for(re.compile("REFUSED its sign-in has ended.*:signin"))
        await guest.wait_for("Tell kim")
        guest.type(":signin\r")
        await guest.wait_for("Only an owner")
        assert '"refused"' in (await service.run(kim, "status --json")).out

        viewer.click(*viewer.find(":signin"))
        await viewer.wait_for("With a device code")
        viewer.press("down", "enter")
        await decide(f"{sim.url}/device", code=(await viewer.wait_for(re.compile(r"BARD-\w{4}")))[0])
        await viewer.wait_for("Signed in to quill")
        await guest.wait_until_gone("REFUSED")
        assert not any(secret.encode() in viewer.raw for secret in [*secrets, *sim.issuer.tokens])


async def test_the_verb_signs_in_each_way_and_a_rejected_key_replaces_nothing(tmp_path):
    async with guarded_golem() as sim, serving(tmp_path, sim) as service:
        kim, golems = await service.add_user("kim"), lambda: service.runtime.core.access.golems.values()
        key = sim.issuer.make_key()
        assert "give --url" in (await service.run(kim, "golem signin quill")).err
        added = await service.run(kim, f"golem signin quill --url {sim.url} --way key", f"Bearer {key}\r\n")
        assert (added.status, key in added.out + added.err) == (0, False)

        wrong = await service.run(kim, "golem signin quill --way key", "not-the-key")
        assert (wrong.status, "rejected that key" in wrong.err) == (1, True)
        await sim.stop()
        assert "Nothing was stored" in (await service.run(kim, "golem signin quill --way key", "untried")).err
        await sim.start()
        assert [golem.token for golem in golems()] == [key]

        for way in ("browser", "device"):
            process = await (await service.connect(kim)).create_process(
                f"golem signin quill --way {way} --json"
            )
            shown = json.loads(await process.stdout.readline())["open"]
            await decide(shown["url"], code=shown["code"] or "")
            assert json.loads((await process.wait()).stdout)["signed_in"]["way"] == way
            assert [golem.token for golem in golems()] == [list(sim.issuer.tokens)[-1]]


async def test_a_remote_users_probe_passes_the_guard(service):
    async with running(past_ticks=1) as sim:
        viewer = await service.view(await service.add_user("kim"), size=(80, 24))
        viewer.type(f":add {sim.url}\r\r")
        await viewer.wait_for("is not a public address")
        assert sim.connections_made == 0


async def test_each_failure_of_an_address_is_explained_and_a_key_is_masked(tmp_path):
    async def website(request):
        return web.Response(status=503 if "busy" in request.path else 200, text="<html>")

    async with (
        guarded_golem() as sim,
        http_server(website) as site,
        closed_port() as nobody,
        open_harness(tmp_path) as harness,
    ):
        visit = await harness.visit(size=(80, 24))
        await visit.command("add")
        for address, why in {
            "golem": "not an http or https address",
            nobody: "nothing listens at its address",
            site.replace("http", "https"): "use http://",
            site: "is not a Golem's state",
            f"{site}/busy": "not ready (503)",
            f"{sim.url}/elsewhere": "check the base address",
        }.items():
            await visit.press("ctrl+u")
            visit.shell.paste(address)
            visit.tap("enter")
            assert why in prose(await visit.wait_for("✗"))

        await visit.press("ctrl+u")
        visit.shell.paste(sim.url)
        visit.tap("enter")
        assert "needs an admin to set auth_server" in await visit.wait_for("▸ With an API key")
        await visit.press("enter")
        visit.shell.paste("not-the-key")
        assert "•" * 11 in visit.text
        assert "not-the" not in visit.text
        visit.tap("enter")
        await visit.wait_for("rejected that key")
        assert not harness.runtime.core.access.golems

        visit.shell.paste(sim.issuer.make_key() + "\n")
        visit.tap("enter")
        await visit.wait_for("golem IS HERE")
        assert "Custody of golem" in await visit.press("enter")
        assert "golem has LocalKey custody" in await visit.press("left", "enter")
        await visit.press("escape")
        assert "Halt" in await visit.command("halt")

        await visit.press("escape")
        await visit.command(f"add {sim.url}")
        visit.tap("enter")
        await visit.wait_for("already have a Golem called golem")


@pytest.fixture
async def signing_in(tmp_path):
    """A visit that waits for its sign-in link to be opened, the link, and the Golem."""
    async with guarded_golem() as sim:
        (tmp_path / "bardo.toml").write_text(f'auth_server = "{sim.url}"')
        async with open_harness(tmp_path) as harness:
            visit = await harness.visit()
            await visit.command(f"add {sim.url}")
            visit.tap("enter")
            await visit.wait_for("wants a token")
            visit.tap("enter")
            yield visit, LINK.search(await visit.wait_for("Waiting"))[0], sim


async def test_the_link_is_whole_at_any_size_and_has_a_qr_code_where_one_can_be_drawn(signing_in):
    visit, link, _ = signing_in
    for size, scannable in {(200, 60): True, (80, 24): True, (70, 20): False, (40, 16): False}.items():
        visit.resize(*size)
        assert link in "".join(visit.text.split())
        assert all(line in visit.text for line in qr_lines(link)) == scannable
    visit.resize(120, 40)
    visit.glyphs = Glyphs.ASCII
    assert "█" not in visit.text


async def test_a_cancelled_sign_in_stores_nothing(signing_in):
    visit, link, sim = signing_in
    await visit.press("q")
    await decide(link)
    await let_pass(4 * issuer.HANDOFF_INTERVAL_SECONDS)
    assert not sim.issuer.tokens
    assert "In a browser" in visit.text


async def test_a_simulated_golem_is_limited_outlives_a_restart_and_ends_with_its_removal(tmp_path):
    (tmp_path / "bardo.toml").write_text("max_trial_golems = 1")
    async with open_harness(tmp_path) as harness:
        visit = await harness.visit(size=(80, 24))
        await visit.press("enter", "down", "enter")
        assert "SIMULATED" in await visit.wait_for("wren IS HERE")
        await visit.wait_for("live")
        await visit.press("escape")
        assert "max_trial_golems" in await visit.command("try")

    async with open_harness(tmp_path) as harness:
        runtime = harness.runtime
        (key,) = runtime.core.access.golems
        await until(lambda: runtime.pool.view(key).link.status is LinkStatus.LIVE, 90)
        assert (await ssh(runtime, harness.caller(), "golem remove wren")).code == 0
        await until(lambda: not runtime.sign_ins.trials._simulators)


def test_a_name_is_offered_from_the_host():
    addresses = ("https://Quill.example:8080/x", "http://127.0.0.1:1", "http://localhost", "")
    assert [name_from(address) for address in addresses] == ["quill", "golem", "golem", "golem"]
