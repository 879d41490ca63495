"""What a connection, a grant and a revocation will ask of the owner's wallet, and what the page states."""

import math
import secrets
import time
from typing import TYPE_CHECKING

from msgspec.structs import replace

from golem.wallet import DAY, MAX_DAYS, Amount, CustodyMode, GrantSpending, Method, parse_limit
from service.base.errors import BardoError, UsageError
from service.wallet import grants
from service.wallet.records import Plan, PlanKind, PlanStep, SpendingGrant, WalletRecord

if TYPE_CHECKING:
    from service.wallet.chain import Chain


def date(at: float) -> str:
    return time.strftime("%d %b %Y, %H:%M UTC", time.gmtime(at))


def connection(chain: "Chain", user: str, old: str | None, then: GrantSpending | None) -> Plan:
    replacing = f"It replaces {old}. Another address receives no sweep for 24 hours." if old else ""
    return Plan(
        kind="connect",
        title="Connect a wallet",
        facts=(
            ("Chain", chain.name),
            ("Amount", "Nothing. A signature only, with no fee"),
            ("Account", f"{user}, on this Bardo server"),
            *[("Then", "The grant follows, on the same page")] * (then is not None),
        ),
        warning=replacing,
        done="Your wallet is connected.",
        chain_id=chain.id,
        chain=chain.name,
        signer=None,
        steps=(PlanStep(act=PlanKind.PROVE, label="Sign to prove that the wallet is yours"),),
        then=then,
    )


async def terms_of(
    chain: "Chain", name: str, record: WalletRecord, request: GrantSpending
) -> tuple[str, Amount]:
    """The spender and the daily limit, once nothing stands in the way of that grant."""
    if record.mode in (None, CustodyMode.EMBEDDED) or record.address is None:
        raise BardoError(f"A grant needs Delegation or LocalKey custody. Choose one for {name} first.")
    if not time.time() + 60 <= request.ends_at <= time.time() + MAX_DAYS * DAY + 60:
        raise UsageError(f"A grant ends between a minute and {MAX_DAYS} days from now.")
    token = (await chain.tokens())[0]
    try:
        daily = Amount(parse_limit(request.daily, token.decimals), token)
    except ValueError as error:
        raise UsageError(str(error)) from None
    if not await chain.has_code(grants.PERMIT2 if request.method is Method.PERMIT2 else grants.MANAGER):
        raise BardoError(f"{chain.name} lacks the contract for a {request.method.label}. Use the other kind.")
    if await _active(chain, record):
        raise BardoError(f"{name} has a grant that stands. Revoke it first, so that two limits never add up.")
    return chain.address(record.address), daily


async def granting(
    chain: "Chain",
    name: str,
    record: WalletRecord,
    request: GrantSpending,
    owner: str,
    owners_records: list[WalletRecord],
) -> Plan:
    spender, daily = await terms_of(chain, name, record, request)
    if spender == owner:
        raise BardoError(f"{name}'s address is your own wallet's. Choose its custody again, with its own.")
    grant = SpendingGrant(
        id=f"d-{secrets.token_hex(4)}",
        method=request.method,
        chain_id=chain.id,
        owner=owner,
        spender=spender,
        daily=daily,
        ends_at=request.ends_at,
    )
    amount, warning, then = f"{daily} a day", "", None
    if request.method is Method.PERMIT2:
        days = math.ceil((request.ends_at - time.time() - 60) / DAY) or 1
        grant = replace(grant, total=daily.units * days)
        total = Amount(grant.total, daily.token)
        amount = f"{total} in all: {daily} a day for {days} day{'s' * (days > 1)}"
        warning = f"Permit2 cannot enforce the daily part. The chain lets {name} take all {total} at once."
        steps = await _permit2_steps(chain, grant, owners_records)
    else:
        steps = [PlanStep(act=PlanKind.PERMIT, label="Grant the permission", grant=grant)]
        then = replace(request, method=Method.PERMIT2)
        if not await grants.is_smart_account(chain, owner):
            warning = (
                "Your wallet must first upgrade this account to a smart account: one transaction, with gas."
            )
    return Plan(
        kind="grant",
        title=f"Let {name} spend",
        facts=(*_facts(chain, grant, amount), ("Ends", date(grant.ends_at))),
        warning=warning,
        done=f"Granted. {name} may spend until {date(grant.ends_at)}.",
        chain_id=chain.id,
        chain=chain.name,
        signer=owner,
        steps=tuple(steps),
        then=then,
    )


async def revoking(chain: "Chain", name: str, record: WalletRecord) -> Plan:
    """Plans a revocation, for the wallet that granted, even if another has been connected since."""
    if not (active := await _active(chain, record)):
        elsewhere = [grant for grant in record.grants if grant.chain_id != chain.id]
        if elsewhere and (grant := elsewhere[-1]).ends_at > time.time():
            raise BardoError(f"{name}'s grant is on chain {grant.chain_id}. Revoke it in your wallet itself.")
        raise BardoError(f"The chain shows no grant from Bardo that {name} can still use.")
    grant = active[-1]
    to, data = grants.revocation(chain, grant)
    return Plan(
        kind="revoke",
        title=f"Revoke {name}'s spending",
        facts=_facts(chain, grant, f"Nothing, in place of {grant.daily} a day"),
        warning=f"{name} has {len(active)} grants. Revoke again for the next." if len(active) > 1 else "",
        done=f"Revoked. The chain no longer lets {name} spend under this grant.",
        chain_id=chain.id,
        chain=chain.name,
        signer=grant.owner,
        steps=(PlanStep(act=PlanKind.REVOKE, label="Send the revocation", to=to, data=data, grant=grant),),
    )


async def _active(chain: "Chain", record: WalletRecord) -> list[SpendingGrant]:
    return [one for one in record.grants if (await grants.standing(chain, one)).state.stands]


async def _permit2_steps(
    chain: "Chain", grant: SpendingGrant, owners_records: list[WalletRecord]
) -> list[PlanStep]:
    """Plans the approvals, giving Permit2 no more than this owner's Golems may still spend."""
    token, needed = grant.daily.token, grant.total
    for other in (one for record in owners_records for one in record.grants if one.ends_at > time.time()):
        if (other.method, other.owner, other.daily.token) != (Method.PERMIT2, grant.owner, token):
            continue
        left = (await grants.standing(chain, other)).left
        if left and left.units and other.spender == grant.spender:
            raise BardoError(f"Another of your Golems has an allowance for {grant.spender}. Revoke it first.")
        needed += left.units if left else 0
    steps = []
    if await grants.token_allowance(chain, grant) < needed:
        amount, data = (
            Amount(needed, token),
            chain.calldata("approve(address,uint256)", grants.PERMIT2, needed),
        )
        label = f"Let Permit2 move {amount}"
        steps.append(
            PlanStep(
                act=PlanKind.OPEN_TOKEN, label=label, to=token.address, data=data, amount=amount, grant=grant
            )
        )
    data = chain.calldata(grants.PERMIT2_APPROVE, token.address, grant.spender, grant.total, grant.ends_at)
    return [
        *steps,
        PlanStep(act=PlanKind.ALLOW, label="Set the allowance", to=grants.PERMIT2, data=data, grant=grant),
    ]


def _facts(chain: "Chain", grant: SpendingGrant, amount: str) -> tuple[tuple[str, str], ...]:
    token = grant.daily.token
    return (
        ("Chain", chain.name),
        ("Token", f"{token.symbol} {token.address}"),
        ("Amount", amount),
        ("Recipient", grant.spender),
        ("From", grant.owner),
        ("Kind", grant.method.label),
    )
