"""A sign-in across a lost connection and a restart, and other needs of a user who has only the app."""

import re
import time
from dataclasses import replace

import msgspec
import pytest

from service.net.route_address import read_address
from service.signin import waiting
from tests.service.signin.test_onboarding import prose, serving
from tests.support.harness import simulated_harness
from tests.support.signin import decide, guarded_golem
from tests.support.waiting import until

CODE = re.compile(r"BARD-\w{4}")


async def begin_by_code(service, sim, person):
    viewer = await service.view(person, size=(80, 24))
    await viewer.wait_for("Add your own")
    viewer.type(f":add {sim.url.removeprefix('http://')}\r")
    await viewer.wait_for("Base address")
    viewer.press("enter")
    await viewer.wait_for("wants a token")
    viewer.press("down", "enter")
    return (await viewer.wait_for(CODE))[0]


async def test_a_device_code_is_shown_again_after_a_lost_connection_and_works_after_a_restart(tmp_path):
    async with guarded_golem() as sim, serving(tmp_path, sim) as service:
        kim = await service.add_user("kim")
        code = await begin_by_code(service, sim, kim)
        await (await service.view(kim, size=(80, 24))).wait_for(code)
        await service.stop()
        await service.start()
        viewer = await service.view(kim, size=(80, 24))
        await viewer.wait_for(code)
        core = service.runtime.core
        assert waiting.kept(core, 1).approval.secret not in str(core.notes.remembered(1))
        await decide(f"{sim.url}/device", code=code)
        await viewer.wait_for("IS HERE")
        await until(lambda: waiting.kept(core, 1) is None)


async def test_one_that_expired_while_the_server_was_down_says_so_once(tmp_path):
    async with guarded_golem() as sim, serving(tmp_path, sim) as service:
        kim = await service.add_user("kim")
        await begin_by_code(service, sim, kim)
        kept = waiting.kept(service.runtime.core, 1)
        approval = replace(kept.approval, prompt=replace(kept.approval.prompt, expires_at=time.time()))
        waiting.keep(service.runtime.core, 1, msgspec.structs.replace(kept, approval=approval))
        await service.stop()
        await service.start()
        await (await service.view(kim, size=(80, 24))).wait_for("Bardo restarted while")
        await (await service.view(kim, size=(80, 24))).wait_for("NO GOLEM YET")


async def test_an_owner_removes_a_golem_by_typing_its_name_and_the_welcome_names_this_server():
    async with simulated_harness(past_ticks=2) as (harness, _):
        visit = await harness.visit(size=(80, 24))
        assert "goes on trading" in prose((await visit.command("remove")).replace("║", ""))
        await visit.press("enter")
        assert harness.runtime.core.access.golems
        await visit.type("quill")
        await visit.press("enter")
        assert not harness.runtime.core.access.golems
        assert "ssh bardo.example grant add" in await visit.press("escape", "escape")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Quill.example", "https://quill.example"),
        ("quill.example:8443/g/a/ws", "https://quill.example:8443/g/a"),
        ("quill:8080", "https://quill:8080"),
        ("127.0.0.1.example", "https://127.0.0.1.example"),
        ("localhost:8080/api/v1/state", "http://localhost:8080"),
        ("127.0.0.1:8080", "http://127.0.0.1:8080"),
        ("[::1]:8080", "http://[::1]:8080"),
    ],
)
def test_an_address_without_a_scheme_is_completed(typed, meant):
    assert read_address(typed).text == meant
