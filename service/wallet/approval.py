"""The signing page's side of a link: what to ask of the wallet, and what to make of its answer."""

import re
import time
from contextlib import suppress
from typing import Any, Final

from msgspec.structs import replace
from sqlalchemy.ext.asyncio import AsyncSession
from yarl import URL

from golem.text import inert
from golem.wallet import SigningStage, parse_address
from service.accounts.core import Core
from service.base.errors import BardoError, NotFound
from service.secrets.sealing import digest
from service.wallet import grants, networks, settling, store
from service.wallet.chain_loader import open_chain
from service.wallet.networks import ChainError
from service.wallet.records import CHAIN_SECONDS, EXPIRED, PlanKind, RetryableError, Signing

SPENT: Final = "This link has been used, or has expired. Ask Bardo for a new one."
# EIP-1193 and JSON-RPC
_DECLINED: Final = (4001, "ACTION_REJECTED")
_UNSUPPORTED: Final = (4200, -32601, -32004)
_BUSY: Final = -32002
_UNKNOWN_CHAIN: Final = 4902


async def find(core: Core, secret: str, tab: str) -> Signing:
    """Finds a link without spending it, since a phone may first open it in a browser with no wallet."""
    signing = await store.by_secret(core, secret)
    if signing is None or not settling.is_allowed(core, signing):
        raise NotFound(SPENT)
    if signing.tab_hash != digest(tab) and (signing.tab_hash or time.time() > signing.expires_at):
        raise NotFound(SPENT)
    return signing


async def begin(
    core: Core, signing: Signing, tab: str, at: int, account: str, chain_id: int
) -> tuple[Signing, dict[str, Any] | None]:
    """Returns the request for the wallet. One that sends a transaction is handed out once."""
    plan, step = signing.plan, signing.step
    again = signing.stage is SigningStage.SIGNING and step.act.is_signature
    if at != signing.at or not (signing.stage is SigningStage.WAITING or again):
        raise store.ConcurrentChange
    if time.time() > signing.expires_at:
        raise NotFound(EXPIRED)
    try:
        account = await networks.checksummed(parse_address(account).lower())
    except ValueError:
        raise BardoError("Your wallet offered no account. Unlock it, and press again.") from None
    if chain_id != plan.chain_id:
        note = f"Wrong chain: your wallet is on {networks.name_of(chain_id)}, and this is for {plan.chain}."
        return await _set_back(core, signing, RetryableError.WRONG_CHAIN, f"{note} Nothing was signed."), None
    if plan.signer not in (None, account):
        note = f"Wrong account: your wallet offers {account}. Switch it to {plan.signer}."
        return await _set_back(core, signing, RetryableError.WRONG_ACCOUNT, note), None

    request: dict[str, Any]
    if step.act is PlanKind.PERMIT and step.grant:
        asked = grants.permission_request(step.grant, signing.subject)
        request = {"method": "wallet_requestExecutionPermissions", "params": [asked]}
    elif step.act.is_signature:
        request = {
            "method": "personal_sign",
            "params": [f"0x{message(signing, account).encode().hex()}", account],
        }
    else:
        sent = {"from": account, "to": step.to, "data": step.data, "chainId": hex(plan.chain_id)}
        request = {"method": "eth_sendTransaction", "params": [sent]}
    # Noted before the wallet is asked, so that it can be shown and revoked even if this tab dies.
    also = settling.keeping(signing, step.grant) if step.act is PlanKind.ALLOW and step.grant else None
    changes = {"stage": SigningStage.SIGNING, "account": account, "tab_hash": digest(tab)}
    return await store.save(
        core, signing, "signing", also, note="Waiting for your wallet.", **changes
    ), request


def message(signing: Signing, account: str) -> str:
    """The text to sign. It names its link and its server, so that no signature serves twice."""
    site, plan, nonce = URL(signing.site), signing.plan, signing.id.removeprefix("s-")
    issued = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(signing.created_at))
    if signing.step.act is PlanKind.APPROVE_SWEEP:
        facts = "\n".join(f"{name}: {text}" for name, text in plan.facts)
        return f"{plan.title}\n\n{facts}\n\nServer: {site}\nNonce: {nonce}\nIssued At: {issued}"
    return (  # EIP-4361, which lets a wallet check the site
        f"{site.authority} wants you to sign in with your Ethereum account:\n{account}\n\n"
        f"Connect this wallet to the Bardo user {signing.caller.name}. This moves no funds.\n\n"
        f"URI: {site}\nVersion: 1\nChain ID: {plan.chain_id}\nNonce: {nonce}\nIssued At: {issued}"
    )


async def answered(core: Core, signing: Signing, at: int, result: object) -> Signing:
    if signing.stage is not SigningStage.SIGNING or at != signing.at:
        return signing  # the chain was quicker than the page
    step = signing.step
    if not step.act.is_signature:
        # Only a hint, for telling a revert. The chain's state decides the rest.
        tx = result if isinstance(result, str) and re.fullmatch(r"0x[0-9a-fA-F]{64}", result) else ""
        plan, until = settling.with_step(signing, replace(step, tx=tx)), time.time() + CHAIN_SECONDS
        changes = {"stage": SigningStage.SENT, "plan": plan, "expires_at": until, "note": settling.ON_ITS_WAY}
        return await store.save(core, signing, "sent", None, **changes)
    if time.time() > signing.expires_at:
        raise NotFound(EXPIRED)
    try:
        also = await _verified(core, signing, result)
    except ChainError as error:
        return await _set_back(core, signing, RetryableError.REFUSED, f"{error} Press again.")
    except BardoError as error:
        return await _set_back(core, signing, RetryableError.REFUSED, str(error))
    return await settling.step_done(core, signing, also)


async def failed(core: Core, signing: Signing, at: int, code: object, said: str) -> Signing:
    if at != signing.at or signing.stage not in (SigningStage.WAITING, SigningStage.SIGNING):
        return signing
    step, said = signing.step, inert(said, 160).rstrip(".") or "no reason"
    if code in _DECLINED:
        note = "You declined in your wallet. Nothing was signed or sent for this step."
        return await _set_back(core, signing, RetryableError.DECLINED, note)
    if code == _UNKNOWN_CHAIN:
        note = f"Your wallet does not know {signing.plan.chain}. Add that network in it, and press again."
        return await _set_back(core, signing, RetryableError.WRONG_CHAIN, note)
    if step.act is PlanKind.PERMIT and (
        code in _UNSUPPORTED or re.search("not (support|exist)|unsupport", said)
    ):
        note = (
            "Your wallet cannot grant ERC-7715 permissions here. A Permit2 allowance works with any wallet."
        )
        return await _set_back(core, signing, RetryableError.UNSUPPORTED, note)
    if step.act.is_signature or signing.stage is SigningStage.WAITING or code == _BUSY:
        return await _set_back(core, signing, RetryableError.REFUSED, f"Your wallet said: {said}.")
    if code == 3 or "revert" in said.lower():
        note = f"The transaction reverted when your wallet tried it ({said}), and changed nothing."
        return await store.save(core, signing, "reverted", stage=SigningStage.REVERTED, note=note)
    note = f"Your wallet said: {said}. See in it whether anything was sent, before you ask for a new link."
    return await store.save(core, signing, "unknown", stage=SigningStage.UNKNOWN, note=note)


async def _verified(core: Core, signing: Signing, result: object) -> store.Also | None:
    """Checks the signature, and returns what to store."""
    step, account = signing.step, signing.account
    async with open_chain(core.settings) as chain:
        if step.act is PlanKind.PERMIT and step.grant:
            return settling.keeping(signing, await grants.accept_permission(chain, step.grant, result))
        signature = b""
        with suppress(ValueError):
            signature = bytes.fromhex(str(result).removeprefix("0x"))
        if not await chain.signed_text(account, message(signing, account), signature):
            raise BardoError(f"That signature is not from {account}. Nothing was done.")

    async def connect(session: AsyncSession) -> None:
        await store.verify_wallet(session, signing.owner_id, account)

    return connect if step.act is PlanKind.PROVE else None


async def _set_back(core: Core, signing: Signing, trouble: RetryableError, note: str) -> Signing:
    if (signing.stage, signing.note) == (SigningStage.WAITING, note):
        return signing
    return await store.save(
        core, signing, trouble.value, stage=SigningStage.WAITING, trouble=trouble, note=note
    )
