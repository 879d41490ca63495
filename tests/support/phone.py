"""A phone-sized browser that is touched. Firefox is clicked instead: its driver has no touch."""

from contextlib import asynccontextmanager

import pytest_asyncio
from playwright.async_api import expect

from tests.support.browser import IN_FIREFOX, launched, tab

PHONE = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}
THUMB = 44  # CSS pixels, each way


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def phone_browser():
    async with launched(touched=True) as running:
        yield running


async def tap_at(phone, x, y):
    await (phone.page.mouse.click if IN_FIREFOX else phone.page.touchscreen.tap)(x, y)


async def choose(phone, label):
    """Tap one of the buttons under the app."""
    await tap(phone.page.locator("#choices").get_by_role("button", name=label, exact=True))


async def fits(page):
    return await page.evaluate(
        "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
    ) and (await page.evaluate("innerWidth") == page.viewport_size["width"])


async def point_at(phone, text):
    """Where some text of the app is, in the page's pixels."""
    lines = (await phone.sees(text)).splitlines()
    y, line = next((y, line) for y, line in enumerate(lines) if text in line)
    box = await phone.page.locator(".xterm-screen").bounding_box()
    columns, rows = await phone.page.evaluate("[terminal.cols, terminal.rows]")
    return box["x"] + (line.index(text) + 0.5) * box["width"] / columns, box["y"] + (y + 0.5) * box[
        "height"
    ] / rows


@asynccontextmanager
async def signed_in_phone(browser, sign_in_link, **options):
    """A phone that was signed in earlier, by the link that `web` prints, and has no tab on Bardo."""
    async with tab(browser, **PHONE, **options) as phone:
        await phone.page.goto(sign_in_link)
        await tap(phone.page.locator("#enter"))
        await phone.page.wait_for_url(sign_in_link.partition("link#")[0], wait_until="commit")
        await phone.page.goto("about:blank")
        yield phone


async def tap(target):
    """Tap something, which must be large enough for a thumb."""
    await expect(target).to_be_visible()
    box = await target.bounding_box()
    assert min(box["width"], box["height"]) >= THUMB, box
    await (target.click() if IN_FIREFOX else target.tap())


async def acknowledge_in_two_taps(phone, link):
    """The first opens a notification's link, the second needs no scrolling. Gives what the page said."""
    page = phone.page
    await page.goto(link)
    said, button = await page.inner_text("body"), page.get_by_role("button", name="Acknowledge")
    await expect(button).to_be_in_viewport(ratio=1)
    await phone.keep("phone-alert")
    await tap(button)
    await expect(page.get_by_text("Acknowledged by")).to_be_visible()
    return said
