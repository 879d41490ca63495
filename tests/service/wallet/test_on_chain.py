"""Grants and sweeps on a real chain, through the verbs and the signing page's routes."""

import asyncio
import time

import pytest
from eth_account import Account
from eth_account.messages import encode_defunct
from msgspec.structs import replace

from golem.wallet import DAY
from service.wallet import grants, store
from service.wallet.chain_loader import open_chain
from service.wallet.records import STUCK_SECONDS
from tests.support.chain import ETH, USDC
from tests.support.wallet_service import Owner, Tab
from tests.support.wallets import Wallet

pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]


async def delegate(owner):
    spender = owner.world.chain.new_address()
    await owner.ask(f"wallet custody quill delegation --address {spender.lower()}")
    return spender


async def embed(owner, usdc, wei=ETH):
    await owner.ask("wallet custody quill embedded")
    return owner.world.chain.fund((await owner.shown())["address"], usdc, wei)


async def test_a_permission_holds_the_golem_to_its_day_until_the_chain_says_revoked(world):
    async with world.owner("ada", smart=True) as ada:
        spender = await delegate(ada)
        view = await ada.sign("wallet grant quill 250.5 --until 7d")
        assert dict(view["facts"])["Amount"] == "250.5 USDC a day"

        [grant] = (await ada.shown())["grants"]
        assert world.chain.redeem(grant["context"], spender, 200 * USDC)
        assert not world.chain.redeem(grant["context"], spender, 51 * USDC)
        [grant] = (await ada.shown())["grants"]
        assert (grant["state"], grant["left"]["units"], grant["daily_enforced"]) == (
            "active",
            "50500000",
            True,
        )
        assert "Revoke it first" in await ada.refusal("wallet grant quill 1")

        page = await ada.page("wallet revoke quill")
        with world.chain.held():
            assert (await page.press())["stage"] == "sent"
            assert (await ada.shown())["grants"][0]["state"] == "active"
            assert "is with the chain" in await ada.refusal("wallet revoke quill")
        assert (await page.settled())["note"].startswith("Revoked.")
        assert (await ada.shown())["grants"][0]["state"] == "revoked"
        assert not world.chain.redeem(grant["context"], spender, 1)

        audit = (await ada.run("audit --action wallet.revoke")).stdout
        assert all(word in audit for word in ("asked", "sent", "refused", "done", ada.wallet.sent[0]))
        assert page.url.partition("#")[2] not in audit

        await ada.sign("wallet grant quill 5")
        revoke_all = world.chain.contracts["NonceEnforcer"].functions.incrementNonce(
            world.chain.manager.address
        )
        world.chain.do(revoke_all, ada.wallet.address)
        assert (await ada.shown())["grants"][0]["state"] == "revoked"


async def test_a_permission_that_is_wider_than_the_page_said_is_not_kept(world):
    async with world.owner("bea", smart=True) as bea:
        await delegate(bea)
        page = await bea.page("wallet grant quill 10")
        changes = {
            "higher limit": lambda asked: asked["permission"]["data"].update(periodAmount=hex(11 * USDC)),
            "no daily limit": lambda asked: asked["permission"]["data"].update(periodDuration=60),
            "another token": lambda asked: asked["permission"]["data"].update(tokenAddress=world.chain.bank),
            "another recipient": lambda asked: asked.update(to=world.chain.bank),
            "or never": lambda asked: asked["rules"][0]["data"].update(timestamp=0),
        }
        for fault, change in changes.items():
            view = await page.press(
                tamper=lambda request, change=change: change(request["params"][0]) or request
            )
            assert fault in view["note"]
        for nonsense in (None, [], [{"context": "0x12", "delegationManager": world.chain.manager.address}]):
            await page.begin()
            assert "has not kept it" in (await page.post("sign-answer", result=nonsense))["note"]
        assert (await bea.shown())["grants"] == []


async def test_an_allowance_says_what_it_cannot_enforce_and_a_false_hash_revokes_nothing(world):
    async with world.owner("cy") as cy:
        spender = await delegate(cy)
        view = await cy.sign("wallet grant quill 100 --until 3d --permit2")
        assert "cannot enforce the daily part" in view["warning"] and "300 USDC" in view["warning"]
        assert world.chain.pull(cy.wallet.address, spender, 250 * USDC)
        assert not world.chain.pull(cy.wallet.address, spender, 51 * USDC)
        assert "50 USDC left in all. The chain does not enforce" in (await cy.run("wallet show quill")).stdout

        page = await cy.page("wallet revoke quill")
        await page.begin()
        await page.post("sign-answer", result=cy.wallet.sent[0])
        assert "does not show its effect" in (await page.settled())["note"]
        assert (await cy.shown())["grants"][0]["state"] == "active"

        stuck, core = await cy.page("wallet revoke quill"), world.service.runtime.core
        await stuck.begin()
        await stuck.post("sign-answer", result="0x" + "1" * 64)
        signing = await store.by_secret(core, stuck.url.partition("#")[2])
        await store.save(core, signing, "aged", expires_at=signing.expires_at - STUCK_SECONDS)

        page = await cy.page("wallet revoke quill")
        presses = await asyncio.gather(*(page.begin() for _ in range(4)))
        [request] = [press["request"] for press in presses if "request" in press]
        cy.wallet.request(request)  # and the tab dies before it can tell us
        assert (await page.settled())["stage"] == "done"
        assert (await cy.shown())["grants"][0]["state"] == "revoked"

        await cy.sign("wallet grant quill 1 --until 1d --permit2")
        assert world.chain.pull(cy.wallet.address, spender, USDC)
        assert (await cy.shown())["grants"][0]["state"] == "used up"


async def test_a_link_serves_one_tab_for_ten_minutes_and_only_an_owner(world):
    async with world.owner("dee") as dee, world.owner("eve", connected=False) as eve:
        await delegate(dee)
        await dee.ask("grant add quill eve steerer")
        for line in (
            "custody dee/quill embedded",
            "grant dee/quill 1",
            "revoke dee/quill",
            "sweep dee/quill",
        ):
            assert "needs the owner role" in await eve.refusal(f"wallet {line}")
        assert (await dee.run("audit --by eve")).stdout.count("refused") == 4

        await dee.ask("grant add quill eve owner")
        page = await eve.page("wallet grant dee/quill 1 --permit2")
        assert f"Switch it to {dee.wallet.address}" in (await page.press())["note"]
        await dee.ask("grant remove quill eve")
        assert "has been used" in (await page.post("sign-view"))["error"]

        old, page = await dee.page("wallet connect"), await dee.page("wallet connect")
        assert (await old.post("sign-view"))["stage"] == "replaced"
        request = (await page.begin())["request"]
        assert "has been used" in (await Tab(world.service, page.url, dee.wallet).post("sign-view"))["error"]
        forged = await page.post("sign-answer", result=eve.wallet.request(request)["result"])
        assert "is not from" in forged["note"]

        core = world.service.runtime.core
        await store.save(
            core, await store.by_secret(core, page.url.partition("#")[2]), "aged", expires_at=0.0
        )
        assert (await page.until(lambda view: view["stage"] == "expired"))["troubled"]
        assert "error" in await page.press()


async def test_a_sweep_moves_what_is_free_once_and_shows_what_is_locked(world):
    async with world.owner("fay") as fay:
        huge = 2**70 + 1  # which no float holds
        hosted = await embed(fay, huge, wei=0)
        locked = world.chain.lock(hosted, 40 * USDC, int(time.time()) + 9 * DAY)
        for lock in (locked, world.chain.lock(hosted, 7 * USDC, 1000)):
            await fay.ask(f"wallet lock quill {lock}")
        assert "no vesting contract" in await fay.refusal(f"wallet lock quill {world.chain.usdc.address}")
        assert "not known to be dead" in await fay.refusal("wallet sweep quill")
        await fay.bury()
        assert f"to {hosted}, then sweep" in await fay.refusal("wallet sweep quill")
        world.chain.fund(hosted)

        page, before = await fay.page("wallet sweep quill"), len(world.privy.signed)
        assert dict((await page.post("sign-view"))["facts"])["Time-locked"].startswith("40 USDC until")
        approval = fay.wallet.request((await page.begin())["request"])["result"]
        assert len(world.privy.signed) == before
        with world.chain.held():
            await asyncio.gather(*(page.post("sign-answer", result=approval) for _ in range(3)))
            await page.until(lambda view: view["steps"][1]["tx"])
            assert (await fay.shown())["swept"] is None
            await world.service.stop()
        await world.service.start()

        assert (await page.settled())["note"].startswith("Swept.")
        assert world.chain.eth.get_transaction_count(hosted) == 4  # free, release, released, coin
        assert world.chain.usdc_of(fay.wallet.address) == 10_007 * USDC + huge
        shown = await fay.shown()
        tokens, coin = (int(amount["units"]) for amount in shown["swept"]["amounts"])
        assert (tokens, world.chain.eth.get_balance(fay.wallet.address)) == (huge + 7 * USDC, ETH + coin)
        assert [lock["locked"]["units"] for lock in shown["purses"][0]["locks"]] == ["40000000"]
        world.chain.fund(hosted, wei=1000)
        assert "Still time-locked: 40 USDC" in await fay.refusal("wallet sweep quill")
        stored = b"".join(path.read_bytes() for path in world.service.home.glob("bardo.db*"))
        assert not any(key.key.hex().encode() in stored for key in world.privy.keys.values())


async def test_a_sweep_that_goes_wrong_says_how_and_is_not_called_swept(world):
    async with world.owner("gus") as gus:
        before = len(world.privy.keys)
        await asyncio.gather(*(gus.ask("wallet custody quill embedded") for _ in range(2)))
        assert len(world.privy.keys) == before + 1
        hosted = await embed(gus, 90 * USDC)
        await gus.ask("wallet custody quill localkey")  # the hosted wallet stays within reach
        await gus.bury()

        world.privy.status = 400
        assert "Privy refused (HTTP 400)" in (await (await gus.page("wallet sweep quill")).finish())["note"]

        page = await gus.page("wallet sweep quill")
        world.privy.status = 503
        await page.press()
        await page.until(lambda view: "keeps trying" in view["note"])
        world.chain.do(world.chain.usdc.functions.burn(hosted, 1))
        world.privy.status = 200
        view = await page.settled()
        assert (view["stage"], (await gus.shown())["swept"]) == ("reverted", None)

        gus.wallet = Wallet(world.chain)
        await gus.sign("wallet connect")
        assert "less than a day ago" in await gus.refusal("wallet sweep quill")
        assert hosted in (await gus.run("golem remove quill --force")).stdout


async def test_a_lock_that_the_golem_reports_counts_only_if_the_chain_says_it_is_its_own(world, monkeypatch):
    async with world.owner("hal", connected=False) as hal:
        spender, until = await delegate(hal), int(time.time()) + DAY
        own, others = (
            world.chain.lock(spender, 3 * USDC, until),
            world.chain.lock(world.chain.bank, USDC, until),
        )
        pool = world.service.runtime.pool
        fetch = pool.fetch

        async def reporting(key, query):
            answer = await fetch(key, query)
            return replace(answer, value=replace(answer.value, timelocks=("junk", others, spender, own)))

        monkeypatch.setattr(pool, "fetch", reporting)
        [lock] = (await hal.shown())["purses"][0]["locks"]
        assert (lock["contract"], lock["until"]) == (own, until)
        await hal.bury()
        assert "stayed in your own wallet" in await hal.refusal("wallet sweep quill")


async def test_a_block_is_not_believed_before_its_confirmations(world):
    settings = world.service.runtime.core.settings.model_copy(update={"chain_confirmations": 2})
    world.chain.ask("evm_mine")
    holder = world.chain.new_address()
    tx = world.chain.do(world.chain.usdc.functions.mint(holder, 5))["transactionHash"].to_0x_hex()
    for expected in (0, 5):
        async with open_chain(settings) as chain:
            assert await chain.balance(holder, (await chain.tokens())[0]) == expected
            assert bool(await chain.mined(tx)) == bool(expected)
        world.chain.ask("evm_mine")


async def test_a_golem_with_funds_is_not_forgotten_unless_forced(world):
    async with world.owner("fern") as fern:
        await embed(fern, 12 * USDC)

        refusal = await fern.refusal("golem remove quill")
        assert "holds 12 USDC" in refusal and "--force" in refusal
        assert "holds 12 USDC" in (await fern.run("golem remove quill --force")).stdout


async def test_a_golem_is_not_forgotten_until_its_grant_is_revoked(world):
    async with world.owner("gwen", smart=True) as gwen:
        await delegate(gwen)
        await gwen.sign("wallet grant quill 5 --until 7d")

        assert "`wallet revoke gwen/quill`" in await gwen.refusal("golem remove quill")
        await gwen.sign("wallet revoke quill")
        assert (await gwen.run("golem remove quill")).code == 0


async def test_a_user_whose_golem_has_funds_is_not_forgotten_unless_forced(world):
    admin = await world.service.add_user("root", admin=True)
    async with world.owner("hugh") as hugh:
        await embed(hugh, 7 * USDC)
        root = Owner(world, admin, hugh.key, None, None)

        assert "holds 7 USDC" in await root.refusal("user remove hugh --with-golems")
        assert "holds 7 USDC" in (await root.run("user remove hugh --with-golems --force")).stdout


async def test_an_error_that_privy_keeps_does_not_bar_the_next_try(world):
    async with world.owner("pia", connected=False) as pia:
        world.privy.status = 503
        assert "HTTP 503" in await pia.refusal("wallet custody quill embedded")
        world.privy.status = 200
        said = (await pia.run("wallet custody quill embedded")).stdout
        assert (await pia.shown())["address"] in said


async def test_a_permission_is_granted_only_while_the_account_is_upgraded(world):
    async with world.owner("uma") as uma:
        spender, uma.wallet.smart = await delegate(uma), True  # it signs, though its upgrade failed
        page = await uma.page("wallet grant quill 10")
        view = await page.press()
        assert "must first upgrade" in view["warning"] and "Nothing is granted" in view["note"]
        assert (await uma.shown())["grants"] == []

        uma.wallet.take_code(world.chain.smart_account)
        assert (await page.finish())["note"].startswith("Granted")
        [grant] = (await uma.shown())["grants"]
        assert world.chain.redeem(grant["context"], spender, USDC)

        uma.wallet.take_code("0x" + "00" * 20)
        assert not world.chain.redeem(grant["context"], spender, USDC)
        assert "Every spend reverts" in (await uma.run("wallet show quill")).stdout
        assert "Revoke it first" in await uma.refusal("wallet grant quill 1")
        await uma.sign("wallet revoke quill")


async def test_an_allowance_is_blocked_once_the_token_is_closed_to_permit2(world):
    async with world.owner("val") as val:
        spender = await delegate(val)
        await val.sign("wallet grant quill 10 --permit2")
        world.chain.do(world.chain.usdc.functions.approve(grants.PERMIT2, 0), val.wallet.address)
        assert not world.chain.pull(val.wallet.address, spender, 1)
        assert (await val.shown())["grants"][0]["state"] == "blocked"


async def test_a_wallet_that_lacks_the_chain_is_told_to_add_it(world):
    async with world.owner("wyn", connected=False) as wyn:
        page = await wyn.page("wallet connect")
        view = await page.post(
            "sign-answer", at=0, failure={"code": 4902, "message": "Unrecognized chain ID"}
        )
        assert "does not know Base Sepolia" in view["note"] and view["trouble"] == "wrong_chain"


async def test_a_smart_wallet_signs_before_it_is_deployed(world):
    signer, stranger = Account.create(), Account.create()
    address, wrap = world.chain.undeployed_wallet(signer.address)
    good, bad = (wrap(key.sign_message(encode_defunct(text="mine")).signature) for key in (signer, stranger))
    async with open_chain(world.service.runtime.core.settings) as chain:
        assert await chain.signed_text(address, "mine", good)
        assert not await chain.has_code(address)
        assert not await chain.signed_text(address, "mine", bad)
        assert not await chain.signed_text(address, "other", good)
        assert not await chain.signed_text(stranger.address, "mine", good)
        assert not await chain.signed_text(address, "mine", good[-40:])
