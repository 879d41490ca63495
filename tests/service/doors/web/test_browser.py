"""A real browser against a real service."""

import re
from contextlib import asynccontextmanager
from pathlib import Path

import asyncssh
import pytest
from playwright.async_api import expect

from app.preferences import NOTE_PREFIX
from app.screens.chamber.drone import drone_of
from golem.dreaming import NREM, REM
from tests.support.browser import CLIPBOARD, IN_FIREFOX, browser, tab
from tests.support.clients import listening, program
from tests.support.loopback import free_port
from tests.support.phone import PHONE, phone_browser, tap
from tests.support.pool import QUICK
from tests.support.simulator import running
from tests.support.waiting import until
from tests.support.web import WebService, self_signed

__all__ = ["browser", "phone_browser"]

pytestmark = pytest.mark.asyncio(loop_scope="module")

SET_HIDDEN = """(value) => { Object.defineProperty(document, "hidden", {value, configurable: true});
    document.dispatchEvent(new Event("visibilitychange")) }"""
OVERHEAR = """window.heard = []; window.WebSocket = class extends WebSocket { constructor(url) { super(url);
    this.addEventListener("message", ({data}) => typeof data === "string" && heard.push(data)) } }"""
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log access.log;
    client_body_temp_path tmp; proxy_temp_path tmp;
    fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {cert};
        ssl_certificate_key {key};
        {location}
    }}
}}
"""


@asynccontextmanager
async def stage(folder, **settings):
    async with running(past_ticks=12) as sim, WebService(folder, timing=QUICK, **settings) as service:
        ops = await service.add_user("ops", admin=True)
        await service.add_golem(ops, "quill", sim.url)
        core = service.runtime.core
        core.notes.remember(core.access.user("ops").id, NOTE_PREFIX + "cinematics", "off")
        yield service, sim, ops


@pytest.mark.field(case=25)
@pytest.mark.slow
async def test_sign_in_watch_steer_resize_lose_the_server_return_and_be_revoked(browser, tmp_path):
    async with stage(tmp_path) as (service, sim, ops), tab(browser, permissions=CLIPBOARD) as desktop:
        page = desktop.page
        await page.add_init_script(OVERHEAR)
        await page.goto(service.web.url)
        await expect(page.locator("#code")).to_have_text(re.compile("[A-Z]{4}-[A-Z]{4}"))
        await desktop.keep("sign-in")
        approved = await service.approve(ops, await page.inner_text("#code"))
        assert approved["browser"] == ("Firefox on Linux" if IN_FIREFOX else "Chrome on Linux")
        await desktop.is_live()

        def dots(screen):
            return re.findall("[\u2801-\u28ff]", "".join(line[:20] for line in screen.splitlines()))

        await desktop.sees("⌈ HEARTH ⌋")
        first = dots(await desktop.until(dots))
        await desktop.until(lambda screen: dots(screen) != first)
        await desktop.keep("desktop")
        await desktop.command("set reduced-motion on")

        widths = await page.evaluate("""() => {
            const pen = document.createElement("canvas").getContext("2d");
            pen.font = '100px "Bardo Mono"';
            return [..."M⠁⣿─┼╭█▁◉⌈"].map((glyph) => pen.measureText(glyph).width) }""")
        assert len(set(widths)) == 1 and widths[0] == pytest.approx(60.2, abs=0.3)

        name, text = await desktop.download("export text")
        assert re.fullmatch(r"quill-[a-z-]+\.txt", name)
        assert text.startswith("quill (simulated)\n")

        (app,) = [one._terminal._app for one in service.web.tabs]
        shell, pace = app.shell, app._output.pace
        shell.workspace.copy("0xfeed ✦", "an address")
        await desktop.until(lambda held: held == "0xfeed ✦", "navigator.clipboard.readText()")

        await service.ask(ops, "session broadcast unheard")
        await desktop.sees("unheard")
        await desktop.until(lambda heard: any("unheard" in text for text in heard), "heard")
        await page.click("#notify")
        await service.ask(ops, "session broadcast back at noon")
        await desktop.until(lambda told: any("back at noon" in text for text in told), "notified")
        assert not any("unheard" in text for text in await page.evaluate("notified"))

        shell.workspace.go("command.steer")
        await desktop.sees("Say something to quill")
        await desktop.keys.type("how are you doing\n")
        await desktop.sees("accepted r-")
        assert [c.body["message"] for c in sim.commands if c.name == "steer"] == ["how are you doing"]

        sim.force_dream("Nrem")
        await desktop.until(lambda told: "quill (simulated): Began to dream" in told, "notified")
        await desktop.keys.press("Alt+4")  # F4
        await desktop.sees("DREAM CHAMBER")
        assert await page.evaluate("pitches") == []
        await page.click("#drone")
        await expect(page.locator("#drone")).to_have_attribute("aria-pressed", "true")
        await desktop.until(lambda pitches: drone_of(NREM).hertz[0] in pitches, "pitches")
        sim.force_dream("Rem")
        await desktop.until(lambda pitches: drone_of(REM).hertz[0] in pitches, "pitches")
        await desktop.keep("chamber")
        await desktop.keys.press("Alt+4")
        await desktop.until(lambda pitches: pitches[-4:] == [0] * 4, "pitches")
        sim.finish_dream()

        await page.evaluate(SET_HIDDEN, True)
        await until(lambda: pace.hidden)
        await page.evaluate(SET_HIDDEN, False)
        await until(lambda: not pace.hidden)

        before = await page.evaluate("terminal.cols")
        await page.set_viewport_size({"width": 900, "height": 600})
        size = await desktop.until(lambda size: size[0] < before, "[terminal.cols, terminal.rows]")
        await until(lambda: list(shell._screen.size) == size)

        await expect(page).to_have_title("quill · Steer · Bardo")
        await service.stop()
        await expect(page.locator("#curtain")).to_contain_text(re.compile(r"NOT LIVE[\s\S]*\d+ s old"))
        await desktop.keep("lost")
        await desktop.sees("Say something to quill")
        await desktop.keys.type("sell everything\n")
        await service.start()
        await desktop.is_live()
        await expect(page).to_have_title("quill · Steer · Bardo")
        assert "sell everything" not in await desktop.sees("Say something to quill")

        await service.ask(ops, "web revoke --all")
        await expect(page.locator("#curtain")).to_contain_text("This browser was signed out.")
        await desktop.until(lambda screen: not screen.strip())
        await page.click("#curtain-button")
        await expect(page.locator("#asking")).to_be_visible()
        assert {re.sub("^(blob:)?(http|ws)://|/.*", "", url) for url in desktop.requests} == {
            str(service.web.address)
        }


@pytest.mark.field(case=24)
@pytest.mark.slow
async def test_a_phone_behind_nginx_under_a_subpath_and_a_laptop_through_a_tunnel(
    phone_browser, browser, tmp_path
):
    port, (cert, key) = free_port(), self_signed(tmp_path)
    url = f"https://localhost:{port}/bardo"
    async with stage(tmp_path, web_url=url, web_proxy=["127.0.0.1"]) as (service, _, ops):
        manual = (Path(__file__).parents[4] / "docs/how-to/serve-browsers.md").read_text()
        location = re.search(r"```nginx\n(.*?)```", manual, re.S)[1].replace("8022", str(service.web_port))
        (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, cert=cert, key=key, location=location))
        async with (
            program("nginx", "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"),
            tab(phone_browser, ignore_https_errors=True, device_scale_factor=2, **PHONE) as phone,
        ):
            await listening(port)
            page, link = phone.page, await service.link(ops)
            await page.goto(url)
            await phone.keep("phone-sign-in")
            await page.goto(link)  # as a preview that runs scripts would
            await expect(page.locator("#enter")).to_be_visible()
            await page.goto("about:blank")
            await phone.enter(link)
            await phone.sees("quill")
            await phone.keep("phone")
            await tap(page.locator("[data-key=tab]"))
            await phone.sees("⌈ MIND ⌋")
            await tap(page.locator("[data-key=fn]"))
            await page.click("[data-key='1']")
            await phone.sees("⌈ Help ⌋")
            await phone.keep("phone-help")

            cookies = await page.context.cookies()
            (cookie,) = [one for one in cookies if one["name"].endswith("session")]
            assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == ("/bardo", True, True)
            assert all(f"://localhost:{port}/bardo" in asked for asked in phone.requests)
            foreign = await page.request.post(
                f"{url}/sign-out", data={}, headers={"Origin": "https://localhost"}
            )
            assert foreign.status == 403
            await page.click("#sign-out")
            await expect(page.locator("#asking")).to_be_visible()
            assert (await service.ask(ops, "web list"))["sessions"] == []
        assert link.partition("#")[2] not in (tmp_path / "access.log").read_text()

        # Bardo's own SSH door forwards no port, so the tunnel goes through a host's SSH server.
        near = free_port()
        async with (
            forwarding_host(service, ops, near) as ssh,
            program(*ssh),
            tab(browser, reduced_motion="reduce") as laptop,
        ):
            await listening(near)
            await laptop.enter((await service.link(ops)).replace(url, f"http://localhost:{near}"))
            await laptop.sees("quill")
            await laptop.keys.press("Alt+q")  # Ctrl+Q
            await laptop.page.get_by_text("Open again").click()
            await laptop.is_live()
            await laptop.keys.press("Tab")
            await laptop.sees("⌈ MIND ⌋")


@asynccontextmanager
async def forwarding_host(service, person, near):
    class Host(asyncssh.SSHServer):
        def begin_auth(self, _):
            return False

        def connection_requested(self, host, port, *_):
            return (host, port) == service.web.address

    key = asyncssh.import_private_key(service.runtime.core.keyring.host_key)
    host = await asyncssh.listen("127.0.0.1", 0, server_factory=Host, server_host_keys=[key])
    try:
        yield service.ssh_command(person, "-N", "-L", f"{near}:{service.web.address}", port=host.get_port())
    finally:
        host.close()
