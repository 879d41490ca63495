"""What the chain says of a Golem's grants, balances and time locks."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace

from golem.wallet import (
    Amount,
    CustodyMode,
    Granted,
    Locked,
    Token,
    WalletBalance,
    WalletHoldings,
)
from service.wallet import grants
from service.wallet.networks import Reverted
from service.wallet.records import WalletRecord

if TYPE_CHECKING:
    from service.wallet.chain import Chain

MAX_LOCKS: Final = 8
_LAST_DATE: Final = 253_402_214_400  # the end of the year 9999


def unread(record: WalletRecord) -> WalletHoldings:
    """Holdings from the stored record alone, which cannot say that a grant stands or is gone."""
    hosted = record.hosted.address if record.hosted else None
    return WalletHoldings(
        mode=record.mode,
        address=hosted if record.mode is CustodyMode.EMBEDDED else record.address,
        grants=tuple(grants.unread(grant) for grant in record.grants if grant.seen)[-1:],
        swept=record.swept,
    )


async def read_balances(chain: "Chain", record: WalletRecord, locks: Sequence[str]) -> WalletHoldings:
    tokens = await chain.tokens()
    addresses = [record.hosted.address] if record.hosted else []
    addresses += [record.address] if record.address and record.mode is not CustodyMode.EMBEDDED else []
    purses = [await purse(chain, chain.address(address), record, tokens, locks) for address in addresses]
    return replace(
        unread(record),
        chain=chain.name,
        symbol=tokens[0].symbol,
        grants=await standing_grants(chain, record),
        purses=tuple(purses),
        block=chain.settled.number,
        read_at=time.time(),
    )


async def standing_grants(chain: "Chain", record: WalletRecord) -> tuple[Granted, ...]:
    """The grants that can still spend, or else the latest, less any that never reached the chain."""
    found = [(grant, await grants.standing(chain, grant)) for grant in record.grants]
    active = [one for _, one in found if one.state.stands]
    return tuple(active or [one for grant, one in found if grant.seen][-1:])


async def purse(
    chain: "Chain", address: str, record: WalletRecord, tokens: list[Token], locks: Sequence[str]
) -> WalletBalance:
    balances = [Amount(await chain.balance(address, token), token) for token in (*tokens, chain.coin)]
    locked: list[Locked] = []
    for contract in locks:
        if await beneficiary(chain, contract) == address:
            with suppress(Reverted):
                locked += await _locked(chain, chain.address(contract), tokens)
    hosted = record.hosted is not None and record.hosted.address.lower() == address.lower()
    return WalletBalance(address=address, hosted=hosted, balances=tuple(balances), locks=tuple(locked))


async def beneficiary(chain: "Chain", contract: str) -> str | None:
    """Whom a contract pays, or None unless it answers as OpenZeppelin's VestingWallet does."""
    with suppress(Reverted):
        await chain.read(contract, "end()")
        return chain.address(await chain.read(contract, "owner()", gives="address"))
    return None


async def _locked(chain: "Chain", contract: str, tokens: list[Token]) -> list[Locked]:
    found, until = [], min(await chain.read(contract, "end()"), _LAST_DATE)
    for token in (*tokens, chain.coin):
        if total := await chain.balance(contract, token):
            asking = ("releasable(address)", token.address) if token.address else ("releasable()",)
            free = min(await chain.read(contract, *asking), total)
            held = Amount(total - free, token)
            found.append(Locked(contract=contract, held=held, free=Amount(free, token), until=until))
    return found
