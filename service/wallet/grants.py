"""The two kinds of grant on the chain: MetaMask's delegation contracts (ERC-7715), and Uniswap's Permit2."""

import time
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from msgspec.structs import replace

from golem.wallet import DAY, Amount, Granted, GrantState, Method
from service.base.errors import BardoError
from service.wallet.networks import Reverted
from service.wallet.records import SpendingGrant

if TYPE_CHECKING:
    from service.wallet.chain import Chain

# Each has this address on every chain. The delegation contracts are those of version 1.3.0.
PERMIT2: Final = "0x000000000022D473030F116dDEE9F6B43aC78BA3"
MANAGER: Final = "0xdb9B1e94B5b69Df7e401DDbedE43491141047dB3"
PERIOD_ENFORCER: Final = "0x474e3Ae7E169e940607cC624Da8A15Eb120139aB"
TIMESTAMP_ENFORCER: Final = "0x1046bb45C8d673d4ea75321280DB34899413c069"
NONCE_ENFORCER: Final = "0xDE4f2FAC4B3D87A1d9953Ca5FC09FCa7F366254f"

DELEGATION: Final = "(address,address,bytes32,(address,bytes,bytes)[],uint256,bytes)"
CLOCK_LEEWAY_SECONDS: Final = 300  # a wallet dates a permission by its own clock
ROOT_AUTHORITY: Final = b"\xff" * 32
PERMIT2_APPROVE: Final = "approve(address,address,uint160,uint48)"


class Delegation(NamedTuple):
    delegate: str
    delegator: str
    authority: bytes
    caveats: tuple[tuple[str, bytes, bytes], ...]
    salt: int
    signature: bytes

    def terms(self, enforcer: str) -> bytes:
        return next((terms for one, terms, _ in self.caveats if one.lower() == enforcer.lower()), b"")


def permission_request(grant: SpendingGrant, golem: str) -> dict[str, Any]:
    """The parameter of `wallet_requestExecutionPermissions`."""
    return {
        "chainId": hex(grant.chain_id),
        "from": grant.owner,
        "to": grant.spender,
        "permission": {
            "type": "erc20-token-periodic",
            "isAdjustmentAllowed": False,
            "data": {
                "tokenAddress": grant.daily.token.address,
                "periodAmount": hex(grant.daily.units),
                "periodDuration": DAY,
                "justification": f"The Golem {golem} may spend up to {grant.daily} a day.",
            },
        },
        "rules": [{"type": "expiry", "data": {"timestamp": grant.ends_at}}],
    }


def limits_of(delegation: Delegation, asked: SpendingGrant) -> tuple[int, int]:
    """A permission's daily units and its end. Raises unless they are within what the page stated."""
    period, span = delegation.terms(PERIOD_ENFORCER), delegation.terms(TIMESTAMP_ENFORCER)
    units, seconds = int.from_bytes(period[20:52]), int.from_bytes(period[52:84])
    ends_at = int.from_bytes(span[16:])
    faults = {
        "is from another account": delegation.delegator.lower() != asked.owner.lower(),
        "is for another recipient": delegation.delegate.lower() != asked.spender.lower(),
        "rests on another delegation": delegation.authority != ROOT_AUTHORITY,
        "has no daily limit": len(period) != 116 or seconds != DAY,
        "is for another token": f"0x{period[:20].hex()}" != asked.daily.token.address.lower(),
        "has a higher limit": units > asked.daily.units,
        "allows nothing": not units,
        "ends later, or never": len(span) != 32 or not 0 < ends_at <= asked.ends_at,
    }
    if fault := next((fault for fault, found in faults.items() if found), None):
        raise _unfit(fault)
    return units, ends_at


async def accept_permission(chain: "Chain", asked: SpendingGrant, answer: object) -> SpendingGrant:
    """Reads a grant from the signed bytes, never from what the wallet says of them."""
    granted = answer[0] if isinstance(answer, list) and len(answer) == 1 else None
    if not isinstance(granted, dict) or not isinstance(context := granted.get("context"), str):
        raise _unfit("is not in the form of ERC-7715")
    if str(granted.get("delegationManager")).lower() != MANAGER.lower():
        raise _unfit("is for a delegation manager that Bardo cannot read")
    try:
        delegation = _decode(chain, context)
    except (Reverted, ValueError):
        raise _unfit("is not one delegation") from None
    units, ends_at = limits_of(delegation, asked)
    domain = await chain.read(MANAGER, "getDomainHash()", gives="bytes32")
    if not await chain.signed_struct(
        asked.owner, domain, await _hash(chain, delegation), delegation.signature
    ):
        raise _unfit("has a signature that does not hold on this chain")
    now = max(time.time(), chain.settled.time)
    if ends_at <= now or int.from_bytes(delegation.terms(PERIOD_ENFORCER)[84:]) > now + CLOCK_LEEWAY_SECONDS:
        raise _unfit("has ended, or begins later")
    if not await is_smart_account(chain, asked.owner):
        raise BardoError(
            "Your wallet signed, but the chain does not show your account as a MetaMask smart account, so "
            "every spend would revert. Nothing is granted. Let your wallet finish that upgrade, "
            "and press again."
        )
    daily = Amount(units, asked.daily.token)
    return replace(asked, context=context, daily=daily, ends_at=ends_at, seen=True)


async def is_smart_account(chain: "Chain", owner: str) -> bool:
    """Whether the manager can spend through this account. MetaMask signs even if the upgrade failed."""
    try:
        manager = await chain.read(owner, "delegationManager()", gives="address", latest=True)
    except Reverted:
        return False
    return bool(manager.lower() == MANAGER.lower())


async def allowance(chain: "Chain", grant: SpendingGrant) -> tuple[int, int]:
    """Permit2's units left, and their end."""
    who = (grant.owner, grant.daily.token.address, grant.spender)
    units, ends_at, _ = await chain.read(
        PERMIT2, "allowance(address,address,address)", *who, gives="uint160,uint48,uint48"
    )
    return units, ends_at


async def token_allowance(chain: "Chain", grant: SpendingGrant) -> int:
    """How much of the token Permit2 itself may move, for all its spenders together."""
    return int(
        await chain.read(grant.daily.token.address, "allowance(address,address)", grant.owner, PERMIT2)
    )


def unread(grant: SpendingGrant) -> Granted:
    return Granted(
        id=grant.id,
        method=grant.method,
        state=GrantState.UNKNOWN,
        spender=grant.spender,
        daily=grant.daily,
        ends_at=grant.ends_at,
    )


async def standing(chain: "Chain", grant: SpendingGrant) -> Granted:
    if grant.chain_id != chain.id:
        return unread(grant)
    left, ends_at = await (_permit2 if grant.method is Method.PERMIT2 else _delegated)(chain, grant)
    if left is None:
        return replace(unread(grant), state=GrantState.REVOKED)
    if max(time.time(), chain.settled.time) > ends_at:
        return replace(unread(grant), state=GrantState.EXPIRED, ends_at=ends_at)
    state = GrantState.SPENT if grant.method is Method.PERMIT2 and not left else GrantState.ACTIVE
    if state is GrantState.ACTIVE and not await (
        token_allowance(chain, grant)
        if grant.method is Method.PERMIT2
        else is_smart_account(chain, grant.owner)
    ):
        state = GrantState.BLOCKED
    return replace(unread(grant), state=state, ends_at=ends_at, left=Amount(left, grant.daily.token))


def revocation(chain: "Chain", grant: SpendingGrant) -> tuple[str, str]:
    """The contract to call, and the data, to revoke a grant."""
    if grant.method is Method.PERMIT2:
        return PERMIT2, chain.calldata(PERMIT2_APPROVE, grant.daily.token.address, grant.spender, 0, 0)
    return MANAGER, chain.calldata(f"disableDelegation({DELEGATION})", _decode(chain, grant.context))


async def _permit2(chain: "Chain", grant: SpendingGrant) -> tuple[int | None, int]:
    """Reads a Permit2 grant's state. Spending empties it too, but only an approval changes its end."""
    left, ends_at = await allowance(chain, grant)
    return (left if left or ends_at == grant.ends_at else None), ends_at


async def _delegated(chain: "Chain", grant: SpendingGrant) -> tuple[int | None, int]:
    delegation = _decode(chain, grant.context)
    digest = await _hash(chain, delegation)
    revoked = await chain.read(MANAGER, "disabledDelegations(bytes32)", digest, gives="bool")
    if not revoked and (nonce := delegation.terms(NONCE_ENFORCER)):  # a wallet's own "revoke all"
        current = await chain.read(NONCE_ENFORCER, "currentNonce(address,address)", MANAGER, grant.owner)
        revoked = current > int.from_bytes(nonce)
    if revoked:
        return None, grant.ends_at
    terms = delegation.terms(PERIOD_ENFORCER)
    if int.from_bytes(terms[84:]) > chain.settled.time:  # signed after that block, so nothing is spent
        return grant.daily.units, grant.ends_at
    left = await chain.read(
        PERIOD_ENFORCER, "getAvailableAmount(bytes32,address,bytes)", digest, MANAGER, terms
    )
    return left, grant.ends_at


def _decode(chain: "Chain", context: str) -> Delegation:
    [[only]] = chain.decode(f"{DELEGATION}[]", context)
    return Delegation(*only)


async def _hash(chain: "Chain", delegation: Delegation) -> bytes:
    return bytes(await chain.read(MANAGER, f"getDelegationHash({DELEGATION})", delegation, gives="bytes32"))


def _unfit(fault: str) -> BardoError:
    return BardoError(f"The permission that your wallet gave {fault}. Bardo has not kept it or passed it on.")
