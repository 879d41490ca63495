"""From the terminal to Chromium, the test wallet and the chain, and back to the terminal."""

import os
import re
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support.browser import tab
from tests.support.chain import CHAIN_ID, USDC

pytestmark = pytest.mark.asyncio(loop_scope="module")

PHONE = {"viewport": {"width": 390, "height": 780}}
DESK = {"viewport": {"width": 1100, "height": 820}}


def keep(visit, name):
    if folder := os.environ.get("BARDO_TEST_PICTURES"):
        visit.image().save(Path(folder, f"{name}.png"))


async def link_in(visit):
    return re.search(r"http://\S+/sign#[\w-]{22}", await visit.wait_for("/sign#"))[0]


async def says(page, text):
    await expect(page.locator("#note")).to_contain_text(text)


@pytest.mark.slow
async def test_choose_delegation_connect_grant_and_revoke(world, browser):
    async with world.owner("ops", connected=False) as ops, tab(browser, **DESK) as desktop:
        page, wallet, visit = desktop.page, ops.wallet, await ops.visit("soma.custody")
        await wallet.enter(page)
        await visit.press("m")
        keep(visit, "custody-form")
        await visit.press("enter")
        await visit.type("120")
        keep(visit, "grant-form")
        await visit.press("enter")
        await page.goto(await link_in(visit))

        wallet.chain_id = 1
        await page.click("#sign")
        await says(page, "Wrong chain: your wallet is on Ethereum")
        await visit.wait_for("Wrong chain")
        await desktop.keep("wrong-chain")
        await page.click("#switch")
        await says(page, f"{wallet.address} is connected")
        assert wallet.chain_id == CHAIN_ID

        await page.click("#onward")
        await expect(page.locator("#facts")).to_contain_text("120 USDC a day")
        await page.click("#sign")
        await says(page, "cannot grant ERC-7715")
        await page.click("#onward")
        await expect(page.locator("#warning")).to_contain_text("cannot enforce the daily part")
        stated = await page.locator("#facts").inner_text()
        spender = (await ops.shown())["address"]
        assert all(
            fact in stated for fact in ("Base Sepolia", world.chain.usdc.address, "3,600 USDC", spender)
        )

        wallet.declines = True
        await page.click("#sign")
        await says(page, "You declined")
        await desktop.keep("declined")
        wallet.declines = False
        await page.evaluate("for (const _ of [1, 2]) document.getElementById('sign').onclick()")
        await says(page, "Press for the next")
        await page.reload()
        await page.dblclick("#sign")
        await says(page, "Granted.")
        assert len(wallet.sent) == 2
        await visit.wait_for("Granted.")
        await visit.press("escape")
        assert "3,600 USDC in all" in await visit.wait_for("Permit2 allowance: ACTIVE")
        keep(visit, "custody")

        wallet.gas = 25_000  # too little, so it is mined and reverts
        await visit.command("revoke-proxy")
        link = await link_in(visit)
        keep(visit, "link")
        await page.goto(link)
        await expect(page.locator("#title")).to_contain_text("Revoke")
        await page.click("#sign")
        await says(page, "reverted on the chain")
        await visit.wait_for("reverted on the chain")
        assert "REVOKED" not in await visit.press("escape")

        wallet.gas = 500_000
        await visit.press("r")
        await page.goto(await link_in(visit))
        await page.click("#sign")
        await says(page, "Revoked.")
        await visit.press("escape")
        await visit.wait_for("Permit2 allowance: REVOKED")


@pytest.mark.slow
async def test_sweep_from_the_tombstone_on_a_phone(world, browser):
    async with world.owner("heir") as heir, tab(browser, **PHONE) as phone:
        page, visit = phone.page, await heir.visit("soma.custody", (80, 24))
        await visit.command("custody")
        await visit.press("right", "enter")
        hosted = world.chain.fund((await heir.shown())["address"], 1_204_500_000)
        await heir.ask(f"wallet lock quill {world.chain.lock(hosted, 40 * USDC, 2_000_000_000)}")
        await visit.press("f5")
        await visit.wait_for("1,204.5 USDC")
        keep(visit, "custody-small")
        assert "not known to be dead" in await visit.command("sweep")
        await visit.press("escape")

        await heir.bury()
        await visit.wait_for("sweeps its funds")
        await visit.press("escape")
        await visit.command("recap")
        assert "Sweep Funds" in await visit.wait_for("40 USDC until 18 May 2033")
        keep(visit, "recap-small")
        await visit.press("w", "w")
        link = await link_in(visit)
        keep(visit, "link-small")
        assert "█" in await visit.press("q")
        keep(visit, "code-small")

        await page.goto(link)
        await expect(page.locator("#walletless")).to_be_visible()
        await heir.wallet.enter(page)
        await page.reload()
        await expect(page.locator("#sign")).to_be_visible()
        await phone.keep("sweep")
        assert await page.evaluate("document.documentElement.scrollWidth") <= 390
        await page.dblclick("#sign")
        await says(page, "Swept.")
        await phone.keep("swept")
        assert world.chain.usdc_of(heir.wallet.address) == 11_204_500_000
        assert world.chain.eth.get_transaction_count(hosted) == 2  # the token, and the coin
        await visit.wait_for("Swept.")

        visit = await heir.visit("fate.graveyard")
        await visit.wait_for("Swept")
        keep(visit, "graveyard")
        assert "⌈ Sweep · quill ⌋" in await visit.press("w")
        await page.evaluate("sessionStorage.clear()")
        await page.reload()
        await says(page, "has been used")
