"""Real Chromium, or Firefox with TEST_BROWSER=firefox. BARDO_TEST_PICTURES is a folder for screenshots.

A module that uses the `browser` fixture sets `pytestmark = pytest.mark.asyncio(loop_scope="module")`.
"""

import asyncio
import os
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.support.waiting import until

PATIENCE_MS = 60_000
QUIET = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update")
IN_FIREFOX = os.environ.get("TEST_BROWSER") == "firefox"
# Beyond Playwright's own, which turn off updates, telemetry and the like.
QUIET_FIREFOX = {
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "dom.push.connection.enabled": False,
    "browser.region.network.url": "",
    "media.gmp-manager.updateEnabled": False,
    "extensions.systemAddon.update.enabled": False,
}
OPEN_CLIPBOARD = {"dom.events.testing.asyncClipboard": True}
CLIPBOARD = [] if IN_FIREFOX else ["clipboard-read", "clipboard-write"]  # a tab's permissions
COARSE_POINTER = {"ui.primaryPointerCapabilities": 1, "ui.allPointerCapabilities": 1}
FINE_POINTER = dict.fromkeys(COARSE_POINTER, 6)
# Firefox tells these as errors: the style that Playwright adds for a screenshot, and a server that is down.
NO_FAULT = re.compile("sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT|establish a connection to the server")
SCREEN = """() => window.terminal ? Array.from({length: terminal.rows},
    (_, y) => terminal.buffer.active.getLine(y).translateToString()).join("\\n") : "" """
# Headless Chromium has no desktop to notify, no speakers, and no tab that is not in front.
STAND_INS = """
window.notified = []; window.pitches = [];
window.Notification = class { static permission = "granted"; static requestPermission = async () => "granted";
    constructor(title, options) { notified.push(options.body) } };
document.hasFocus = () => false;
const glide = AudioParam.prototype.setTargetAtTime;
AudioParam.prototype.setTargetAtTime = function (to, ...rest) {
    pitches.push(to); return glide.call(this, to, ...rest) };
"""

expect.set_options(timeout=PATIENCE_MS)


@asynccontextmanager
async def chromium():
    if (program := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not installed")
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=program, args=QUIET)


@asynccontextmanager
async def firefox(*, touched=False):
    """The stock program, over WebDriver BiDi. It ends rather than dial anything but this machine."""
    if (program := shutil.which("firefox-esr") or shutil.which("firefox")) is None:
        pytest.skip("Firefox is not installed")
    pointer = COARSE_POINTER if touched else FINE_POINTER
    with TemporaryDirectory() as downloads:
        async with async_playwright() as playwright:
            running = await playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=program,
                firefox_user_prefs=QUIET_FIREFOX | OPEN_CLIPBOARD | pointer,
                env={**os.environ, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
                downloads_path=downloads,
            )
            running.downloads = Path(downloads)
            yield running


def launched(*, touched=False):
    """Firefox must be told at its start that it is a phone's; Chromium is told for each tab."""
    return firefox(touched=touched) if IN_FIREFOX else chromium()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with launched() as running:
        yield running


class Page:
    def __init__(self, page):
        self.page, self.keys, self.requests, self.complaints = page, page.keyboard, [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("websocket", lambda websocket: self.requests.append(websocket.url))
        page.on("pageerror", lambda error: NO_FAULT.search(str(error)) or self.complaints.append(str(error)))
        page.on("console", lambda said: "Content Security" in said.text and self.complaints.append(said.text))

    async def until(self, condition, script=SCREEN):
        seen = "The page did not answer."
        try:
            async with asyncio.timeout(PATIENCE_MS / 1000):
                while not condition(seen := await self.page.evaluate(script)):
                    await asyncio.sleep(0.1)
        except TimeoutError:
            raise AssertionError(f"{self.complaints}\n{seen}") from None
        return seen

    async def sees(self, text):
        return await self.until(lambda screen: text in screen)

    async def is_live(self):
        await expect(self.page.locator("body")).to_have_attribute("data-link", "live")

    async def enter(self, link):
        await self.page.goto(link)
        await self.page.get_by_text("Enter as ops").click()
        await self.is_live()

    async def command(self, line):
        await self.keys.type(f":{line}\n")

    async def compose(self, text):
        """Enter text as an input method does. In Firefox, Playwright's own way makes no true event."""
        if IN_FIREFOX:
            await self.page.evaluate("(text) => document.execCommand('insertText', false, text)", text)
        else:
            await self.keys.insert_text(text)

    async def type(self, text):
        """Type text, composing what no key of a US keyboard has."""
        for character in text:
            await (self.keys.type if character.isascii() else self.compose)(character)

    async def download(self, command):
        """Run a command. Gives the name and the text of the file that it downloads."""
        if IN_FIREFOX:  # its driver does not tell of a blob's
            await self.command(command)
            folder = self.page.context.browser.downloads
            (path,) = await until(lambda: [one for one in folder.glob("*.txt") if one.stat().st_size])
            return path.name, path.read_text()
        async with self.page.expect_download() as downloading:
            await self.command(command)
        download = await downloading.value
        return download.suggested_filename, (await download.path()).read_text()

    async def keep(self, name):
        if folder := os.environ.get("BARDO_TEST_PICTURES"):
            await asyncio.sleep(1)
            await self.page.screenshot(path=Path(folder, f"{name}.png"))


@asynccontextmanager
async def tab(browser, **options):
    async with await browser.new_context(
        **{"viewport": {"width": 1100, "height": 680}, **options}
    ) as context:
        await context.add_init_script(STAND_INS)
        page = Page(await context.new_page())
        yield page
        assert page.complaints == [], page.complaints
