"""What is typed in a real browser arrives whole or not at all, across a lost connection too."""

import pytest

from service.accounts.caller import Caller
from service.accounts.golems import remove_golem
from service.accounts.web.links import link_for
from tests.service.doors.web.test_browser import stage
from tests.support.browser import CLIPBOARD, browser, tab  # noqa: F401
from tests.support.waiting import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


def steers(sim):
    return [command.body["message"] for command in sim.commands if command.name == "steer"]


def owner(service):
    return Caller(user_id=service.runtime.core.access.user("ops").id, name="ops")


async def enter(service, desktop, ops):
    core = service.runtime.core
    await desktop.enter(await link_for(core, core.access.identify(ops.key.get_fingerprint())))
    await desktop.command("set reduced-motion on")
    await desktop.sees("⌈ HEARTH ⌋")


async def cut_off(service, desktop, meanwhile):
    """Ends the tab's socket, and holds its next one back until `meanwhile` is done."""
    await desktop.page.evaluate(
        "() => { window.Real = WebSocket; window.WebSocket = class { static OPEN = 1; close() {} } }"
    )
    [one] = service.web.tabs
    one.end("The connection was lost.", "retry")
    await desktop.until(lambda link: link == "lost", "document.body.dataset.link")
    await meanwhile()
    await desktop.page.evaluate("() => { window.WebSocket = Real; dispatchEvent(new Event('online')) }")
    await desktop.is_live()


@pytest.mark.field(case=36)
@pytest.mark.slow
async def test_typed_composed_and_pasted_text_arrives(browser, tmp_path):  # noqa: F811
    async with stage(tmp_path) as (service, sim, ops), tab(browser, permissions=CLIPBOARD) as desktop:
        await enter(service, desktop, ops)
        await desktop.type("sETH 1\u30002\u00a0BTC\u200c ")
        await desktop.compose("山田 👩\u200d💻")
        await desktop.page.evaluate("navigator.clipboard.writeText(' 5\u202f€\\nnow')")
        await desktop.keys.press("Control+v")
        await desktop.sees("now")
        await desktop.keys.press("Enter")

        assert await until(lambda: steers(sim)) == [
            "ETH 1\u30002\u00a0BTC\u200c 山田 👩\u200d💻 5\u202f€\nnow"
        ]


@pytest.mark.slow
async def test_the_end_of_a_line_typed_across_a_reconnection_is_not_sent(browser, tmp_path):  # noqa: F811
    async with stage(tmp_path) as (service, sim, ops), tab(browser) as desktop:
        await enter(service, desktop, ops)
        await desktop.keys.type(":followup nev")
        await desktop.sees("followup nev")
        await cut_off(service, desktop, lambda: desktop.keys.type("er "))
        await desktop.keys.type("sell ETH\n")

        await desktop.sees("9 keys not taken")
        await desktop.keep("typing-stopped")
        assert sim.commands == []


@pytest.mark.slow
async def test_a_tab_finds_its_golem_by_name_when_that_was_added_anew(browser, tmp_path):  # noqa: F811
    async with stage(tmp_path) as (service, sim, ops), tab(browser) as desktop:
        await enter(service, desktop, ops)
        await desktop.keys.type("s")
        await desktop.until(lambda place: "steer" in (place or ""), "sessionStorage.place")

        async def add_anew():
            core = service.runtime.core
            await remove_golem(core, owner(service), core.access.resolve(owner(service), "quill").key)
            await service.add_golem(ops, "ant", f"{sim.url}/elsewhere")
            await service.add_golem(ops, "quill", sim.url)

        await cut_off(service, desktop, add_anew)
        assert "Say something to quill" in await desktop.sees("quill was removed and added anew")
