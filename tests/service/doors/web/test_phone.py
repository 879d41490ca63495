"""The app and its sign-in in a real browser the size of a phone, by touch."""

import re

import pytest
from playwright.async_api import expect

from tests.service.doors.web.test_browser import stage
from tests.service.signin.test_onboarding import LINK
from tests.support.browser import IN_FIREFOX, tab
from tests.support.phone import PHONE, choose, fits, phone_browser, point_at, tap, tap_at
from tests.support.pool import QUICK
from tests.support.signin import decide, guarded_golem
from tests.support.waiting import until
from tests.support.web import WebService

__all__ = ["phone_browser"]

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.slow]

KEYBOARD = "terminal.textarea.inputMode"
DRAG = """([x, y, to]) => [["touchstart", y], ["touchmove", to]].forEach(([type, clientY]) =>
    document.elementFromPoint(x, y).dispatchEvent(
        Object.assign(new Event(type, {bubbles: true}),
            {touches: [{clientX: x, clientY, pageY: clientY}]})))"""


async def drag(phone, x, y, to):
    if IN_FIREFOX:  # its driver has no touch, so the page is handed the events
        await phone.page.evaluate(DRAG, [x, y, to])
        return
    finger = await phone.page.context.new_cdp_session(phone.page)
    for kind, points in (("touchStart", [y]), ("touchMove", [to]), ("touchEnd", [])):
        await finger.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": p} for p in points]}
        )


async def test_a_thumb_halts_types_and_scrolls_and_a_reload_stays_in_the_portal(phone_browser, tmp_path):
    async with (
        stage(tmp_path) as (service, _, ops),
        tab(phone_browser, reduced_motion="reduce", **PHONE) as phone,
    ):
        page = phone.page
        await phone.enter(await service.link(ops))
        await phone.sees("⌈ HEARTH ⌋")
        await phone.keep("phone")
        await phone.keys.type("s")
        await tap_at(phone, *await point_at(phone, "Say something"))
        await phone.until(lambda mode: mode == "text", KEYBOARD)
        await choose(phone, "halt")
        await phone.until(lambda mode: mode == "none", KEYBOARD)
        await phone.keep("phone-halt")
        await choose(phone, "do it")
        await until(lambda: service.runtime.pool.view(1).trading == "halted")

        await tap(page.locator("[data-key=escape]"))
        await phone.until(lambda place: '"locked":false' in place, "sessionStorage.place")
        await tap(page.locator("[data-key=':']"))
        await tap(page.locator("#more-choices"))
        await phone.keep("phone-palette")
        await choose(phone, "close")
        await phone.command("help")
        await choose(phone, "Commands")
        x, y = await point_at(phone, ":channels")
        await phone.keep("phone-help")
        await drag(phone, x, 300, 270)
        await phone.until(lambda screen: "↑" in screen.partition("more")[0][-4:])
        assert (await point_at(phone, ":channels"))[1] < y
        await choose(phone, "close")

        await phone.command("portal")
        await phone.until(lambda place: "portal" in place, "sessionStorage.place")
        await page.reload()
        await expect(page.locator("#choices")).to_contain_text("leave")
        await phone.keep("phone-portal")


async def test_a_wrapped_sign_in_link_opens_whole_also_after_a_reload(phone_browser, tmp_path):
    async with guarded_golem() as sim:
        settings = {"timing": QUICK, "auth_server": sim.url, "allow_golem_net": ["127.0.0.1/32"]}
        async with WebService(tmp_path, **settings) as service, tab(phone_browser, **PHONE) as phone:
            page = phone.page
            await phone.enter(await service.link(await service.add_user("ops")))
            await choose(phone, "Add your own")
            await tap_at(phone, *await point_at(phone, "golem.example"))
            await phone.until(lambda mode: mode == "text", KEYBOARD)
            await phone.keys.type(sim.url)
            await phone.keep("phone-address")
            await choose(phone, "probe")
            await phone.sees("wants a token")
            await choose(phone, "choose")
            await phone.sees("Waiting")
            await page.set_viewport_size({"width": 340, "height": 760})
            await page.reload()
            assert not LINK.search(await phone.sees("Waiting")), "the link must wrap, for this test"
            await expect(page.locator("#open-link")).to_have_attribute("href", LINK)
            await phone.keep("phone-link")
            assert len(page.context.pages) == 1
            await page.evaluate("() => { window.open = (url) => { window.opened = url } }")
            await tap_at(phone, *await point_at(phone, "http://"))
            opened = await phone.until(bool, "window.opened")
            assert opened == await page.get_attribute("#open-link", "href")
            await decide(opened)
            await phone.sees("IS HERE")


async def test_two_tabs_sign_in_on_one_code_and_the_page_fits(phone_browser, tmp_path):
    async with WebService(tmp_path) as service, tab(phone_browser, **PHONE) as phone:
        ops, pages = await service.add_user("ops"), [phone.page, await phone.page.context.new_page()]
        for page in pages:
            await page.goto(service.web.url)
            await expect(page.locator("#code")).to_have_text(re.compile("[A-Z]{4}-[A-Z]{4}"))
        for width in (320, 390):
            await page.set_viewport_size({"width": width, "height": 760})
            assert await fits(page)
        await phone.keep("phone-sign-in")
        await service.approve(ops, await page.inner_text("#code"))
        for page in pages:
            await expect(page.locator("#who")).to_have_text("ops")
