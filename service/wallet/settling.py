"""Follows a signing link until the chain has decided. Any process may do so at any time, and again."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace
from sqlalchemy.ext.asyncio import AsyncSession

from golem.roles import Role
from golem.wallet import GrantState, Method, SigningStage, Swept
from service.accounts.core import Core
from service.base.errors import BardoError
from service.wallet import grants, privy, store
from service.wallet.chain_loader import open_chain
from service.wallet.networks import ChainError, Reverted
from service.wallet.records import (
    CHAIN_SECONDS,
    EXPIRED,
    LINK_SECONDS,
    Plan,
    PlanKind,
    PlanStep,
    Signing,
    SpendingGrant,
    WalletRecord,
)
from service.wallet.sweeping import totals

if TYPE_CHECKING:
    from service.wallet.chain import Chain

MAX_GRANTS_KEPT: Final = 8
MAX_AUDITED_CHANGES: Final = 200  # of one link
ON_ITS_WAY: Final = "Sent. Waiting for the chain to confirm it."


def is_allowed(core: Core, signing: Signing) -> bool:
    """Whether the key that made a link still has the right to it."""
    access, key = core.access, signing.golem
    if key is None:
        return access.ceiling(signing.caller) is Role.OWNER
    return access.role(signing.caller, key) is Role.OWNER and access.golems[key].owner_id == signing.owner_id


def with_step(signing: Signing, step: PlanStep) -> Plan:
    steps = signing.plan.steps
    return replace(signing.plan, steps=(*steps[: signing.at], step, *steps[signing.at + 1 :]))


def keeping(signing: Signing, grant: SpendingGrant) -> store.Also:
    def slot(one: SpendingGrant) -> object:
        """What identifies a Permit2 allowance: its owner, token and spender."""
        return (
            (one.chain_id, one.owner, one.daily.token, one.spender)
            if one.method is Method.PERMIT2
            else one.id
        )

    def change(record: WalletRecord) -> WalletRecord:
        others = [one for one in record.grants if slot(one) != slot(grant)]
        return replace(record, grants=(*others, grant)[-MAX_GRANTS_KEPT:])

    async def also(session: AsyncSession) -> None:
        assert signing.golem is not None
        await store.amend_record(session, signing.golem, change)

    return also


async def step_done(core: Core, signing: Signing, also: store.Also | None = None) -> Signing:
    plan, at = signing.plan, signing.at + 1
    if at == len(plan.steps):
        note = f"{signing.account} is connected." if plan.kind == "connect" else plan.done
        return await store.save(core, signing, "done", also, stage=SigningStage.DONE, note=note)
    if not plan.steps[at].act.is_hosted:
        until, note = time.time() + LINK_SECONDS, "The chain has confirmed that step. Press for the next."
        return await store.save(
            core, signing, "confirmed", also, stage=SigningStage.WAITING, at=at, expires_at=until, note=note
        )
    approved = signing.step.act is PlanKind.APPROVE_SWEEP
    until = time.time() + CHAIN_SECONDS if approved else signing.expires_at
    changes = {"stage": SigningStage.SENT, "at": at, "expires_at": until, "note": "Approved. Sending."}
    return await store.save(core, signing, "approved" if approved else "confirmed", also, **changes)


async def settle(core: Core, signing: Signing) -> None:
    """Reads the chain once, and advances the link."""
    late = time.time() > signing.expires_at
    with suppress(store.ConcurrentChange):
        if signing.stage is SigningStage.WAITING or signing.step.act.is_signature:
            if late:
                await store.save(core, signing, "expired", stage=SigningStage.EXPIRED, note=EXPIRED)
            return
        try:
            async with open_chain(core.settings) as chain:
                if chain.id != signing.plan.chain_id:
                    raise ChainError(f"This server no longer reads {signing.plan.chain}.")
                hosted = signing.step.act.is_hosted
                if await (
                    _hosted(core, chain, signing, late) if hosted else _from_browser(core, chain, signing)
                ):
                    return
        except (ChainError, Reverted, privy.PrivyUnavailable) as error:
            note = f"{error} Bardo keeps trying."
            if not late and note != signing.note and signing.version < MAX_AUDITED_CHANGES:
                await store.save(core, signing, "delayed", note=note)
        if late:
            note = "The chain has not shown this in time, and it may still happen. Custody shows what stands."
            await store.save(core, signing, "unknown", stage=SigningStage.UNKNOWN, note=note)


async def _from_browser(core: Core, chain: "Chain", signing: Signing) -> bool:
    """Checks a step by the chain's state, not by its hash, which changes if the owner speeds it up."""
    step, grant = signing.step, signing.step.grant
    assert grant is not None
    mined = await chain.mined(step.tx) if step.tx else None
    if step.act is PlanKind.OPEN_TOKEN and step.amount:
        holds = await grants.token_allowance(chain, grant) >= step.amount.units
    elif step.act is PlanKind.ALLOW:
        left, ends_at = await grants.allowance(chain, grant)
        holds = ends_at == grant.ends_at and (left > 0 or bool(mined and mined.succeeded))
        if holds and left and not await grants.token_allowance(chain, grant):
            note = "The allowance is set, but your account no longer lets Permit2 move the token, so nothing "
            note += "can be spent. Revoke it, and grant again."
            kept = keeping(signing, replace(grant, seen=True))
            await store.save(core, signing, "failed", kept, stage=SigningStage.FAILED, note=note)
            return True
    else:
        holds = (await grants.standing(chain, grant)).state is GrantState.REVOKED
    if holds:
        await step_done(core, signing, None if step.amount else keeping(signing, replace(grant, seen=True)))
        return True
    if mined:
        await _went_wrong(core, signing, reverted=not mined.succeeded)
    return bool(mined)


async def _hosted(core: Core, chain: "Chain", signing: Signing, late: bool) -> bool:
    step, plan = signing.step, signing.plan
    assert plan.hosted is not None
    if not step.raw:
        if (signed := await _have_signed(core, chain, signing, late)).stage is SigningStage.SENT:
            with suppress(ChainError, Reverted):  # the next look sends it again, and tells why not
                await chain.ask("eth_sendRawTransaction", signed.step.raw)
        return True
    if mined := await chain.mined(step.tx):
        moved = step.amount and step.amount.token.address and (step.to, plan.signer, step.amount.units)
        if not mined.succeeded or (moved and moved not in mined.transfers):
            await _went_wrong(core, signing, reverted=not mined.succeeded)
        else:
            await step_done(core, signing, _swept(signing) if step is plan.steps[-1] else None)
        return True
    if late or await chain.ask("eth_getTransactionByHash", step.tx):
        return False
    if (
        await chain.number("eth_getTransactionCount", plan.hosted.address, hex(chain.settled.number))
        > step.nonce
    ):
        note = "Another transaction from this wallet took this one's place. Sweep again for what is left."
        await store.save(core, signing, "unknown", stage=SigningStage.UNKNOWN, note=note)
        return True
    await chain.ask("eth_sendRawTransaction", step.raw)  # the same bytes, so it cannot count twice
    return False


async def _have_signed(core: Core, chain: "Chain", signing: Signing, late: bool) -> Signing:
    step, plan = signing.step, signing.plan
    assert plan.hosted is not None
    transaction: dict[str, object] = {
        "type": 2,
        "chain_id": plan.chain_id,
        "nonce": step.nonce,
        "to": step.to,
        "data": step.data,
        "value": hex(step.amount.units if step.amount and not step.amount.token.address else 0),
        "gas_limit": hex(step.gas),
        "max_fee_per_gas": hex(plan.max_fee),
        "max_priority_fee_per_gas": hex(plan.tip),
    }
    try:
        if late or not is_allowed(core, signing):
            raise BardoError("The approval no longer holds.")
        raw = await privy.sign(core.settings, plan.hosted, transaction)
        if (tx := chain.hash_of(raw, plan.hosted.address)) is None:
            raise BardoError("What Privy signed is not from this wallet.")
    except privy.PrivyUnavailable:
        raise
    except BardoError as error:
        note = f"{error} This step was not sent.{_so_far(signing)}"
        return await store.save(core, signing, "failed", stage=SigningStage.FAILED, note=note)
    plan = with_step(signing, replace(step, raw=raw, tx=tx))
    return await store.save(core, signing, "sent", plan=plan, note=ON_ITS_WAY)


def _swept(signing: Signing) -> store.Also:
    swept = Swept(at=time.time(), amounts=totals(signing.plan.steps), to=signing.plan.signer or "")

    async def also(session: AsyncSession) -> None:
        assert signing.golem is not None
        await store.amend_record(session, signing.golem, lambda record: replace(record, swept=swept))

    return also


async def _went_wrong(core: Core, signing: Signing, *, reverted: bool) -> None:
    if reverted:
        stage, note = (
            SigningStage.REVERTED,
            "The transaction reverted on the chain. It changed nothing, and cost its gas.",
        )
    else:
        stage, note = (
            SigningStage.FAILED,
            "The transaction was mined, but the chain does not show its effect.",
        )
    await store.save(core, signing, stage.value, stage=stage, note=note + _so_far(signing))


def _so_far(signing: Signing) -> str:
    moved = " and ".join(map(str, totals(signing.plan.steps[: signing.at])))
    return f" Before it, {moved} arrived. Sweep again for the rest." if moved else ""
