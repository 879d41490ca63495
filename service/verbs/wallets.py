"""wallet show, custody, connect, grant, revoke, sweep, lock"""

from collections.abc import Iterator
from typing import Any, Literal

from app.widgets.qr import qr_lines
from golem import wallet
from golem.roles import Role
from golem.wallet import (
    Amount,
    CustodyMode,
    Granted,
    GrantState,
    Method,
    WalletBalance,
    WalletHoldings,
    WalletRequest,
)
from service.base.errors import Exit
from service.base.timestamps import stamp
from service.verbs.call import Call
from service.verbs.times import caller_time
from service.wallet import grants, store
from service.wallet.actions import WalletActions
from service.wallet.records import LINK_SECONDS, WalletRecord


async def show(call: Call, golem: str | None = None, /) -> int | None:
    """Show a Golem's custody, grants, balances and time locks, as the chain has them.

    With --json an owner also gets what the Golem's host needs: an ERC-7715 permission's context, and the
    id of a Privy wallet. It fails if the chain cannot be read.

    Parameters
    ----------
    golem
        Without it, show only your own verified address.
    """
    found = None if golem is None else call.core.access.resolve(call.caller, golem)
    wallet = await store.wallet_of(call.core, found.owner_id if found else call.caller.user_id)
    address = wallet.address if wallet else None
    if found is None:
        text = (
            f"Your verified wallet is {address}." if address else "You have no wallet. Run `wallet connect`."
        )
        await call.answer({"owner_address": address}, text)
        return None
    record = await store.record_of(call.core, found.key)
    held = await _actions(call).holdings(found.key, record)
    latest = [signing.progress for signing in await store.latest(call.core, found.key, 1)]
    owned = record if call.core.access.role(call.caller, found.key) is Role.OWNER else WalletRecord()
    data = {
        "golem": found.name,
        "mode": held.mode,
        "address": held.address,
        "owner_address": address,
        "privy_wallet_id": owned.hosted and owned.hosted.id,
        "chain_id": held.chain and call.core.settings.chain_id,
        "block": held.block,
        "problem": held.problem,
        "grants": [_grant(one, owned) for one in held.grants],
        "purses": [_purse(purse) for purse in held.purses],
        "swept": held.swept
        and {"at": held.swept.at, "to": held.swept.to, "amounts": _all(held.swept.amounts)},
        "link": next(({"id": one.id, "stage": one.stage, "note": one.note} for one in latest), None),
    }
    rows = [
        *_rows(held, address),
        *(("Last link", f"{one.title}: {one.stage}. {one.note}") for one in latest),
    ]
    await call.answer(data, _listed(rows))
    return Exit.FAILED if held.problem else None


async def choose(
    call: Call, golem: str, mode: Literal["delegation", "embedded", "localkey"], /, *, address: str = ""
) -> None:
    """Choose how a Golem holds funds, or change it. No funds move, and no grant ends.

    Parameters
    ----------
    mode
        delegation spends from your wallet within a limit; embedded has a wallet at Privy; localkey signs
        with a key that stays on the Golem's host.
    address
        The Golem's address, if not the one that it reports. Never a key.
    """
    await _do(call, golem, wallet.ChooseCustody(CustodyMode(mode.replace("key", "_key")), address))


async def connect(call: Call) -> None:
    """Print a one-time link on which your wallet proves its address. Sweeps go to that address."""
    await _do(call, None, wallet.ConnectWallet())


async def grant(call: Call, golem: str, daily: str, /, *, until: str = "30d", permit2: bool = False) -> None:
    """Print a one-time link on which your wallet lets a Golem spend.

    Parameters
    ----------
    daily
        The most in a day, in whole tokens: 250 or 12.50.
    until
        When it ends, in your zone: 8h, 2w, 18:00, 2030-01-31 (that whole day) or 2030-01-31T18:00.
    permit2
        A Permit2 allowance in place of an ERC-7715 permission. Any wallet can give one, but the chain
        enforces only its total and its end, not the daily part.
    """
    method = Method.PERMIT2 if permit2 else Method.ERC7715
    ends_at = int((await caller_time(call)).deadline(until))
    await _do(call, golem, wallet.GrantSpending(method, daily, ends_at))


async def revoke(call: Call, golem: str, /) -> None:
    """Print a one-time link on which your wallet ends a Golem's spending."""
    await _do(call, golem, wallet.RevokeSpending())


async def sweep(call: Call, golem: str, /) -> None:
    """Print a one-time link on which you approve moving a dead Golem's free funds to your verified wallet."""
    await _do(call, golem, wallet.Sweep())


async def lock(call: Call, golem: str, address: str, /, *, forget: bool = False) -> None:
    """Watch a vesting contract that pays a Golem, where the Golem does not report it.

    Parameters
    ----------
    address
        The contract's.
    forget
        Stop watching it.
    """
    await _do(call, golem, wallet.WatchLock(address, forget))


def _actions(call: Call) -> WalletActions:
    return call.runtime.wallets.actions if call.runtime else WalletActions(call.core)


async def _do(call: Call, golem: str | None, request: WalletRequest) -> None:
    key = None if golem is None else call.core.access.resolve(call.caller, golem).key
    reply = await _actions(call).do(call.caller, key, request)
    if (signing := reply.signing) is None or reply.link is None:
        await call.answer({"done": reply.text}, reply.text)
        return
    plan = signing.plan
    data = {"id": signing.id, "kind": plan.kind, "url": reply.link, "expires_at": signing.expires_at}
    await call.answer({**data, "facts": plan.facts, "warning": plan.warning or None}, reply.link)
    if not call.json:  # apart from the link, so that $(ssh HOST wallet …) is the link alone
        last = f"Nothing is done yet. Open the link where your wallet is, within {LINK_SECONDS / 60:.0f} min."
        parts = ("\n".join(qr_lines(reply.link)), plan.title, _listed(list(plan.facts)), plan.warning, last)
        await call.warn("\n" + "\n\n".join(filter(None, parts)))


def _listed(rows: list[tuple[str, str]]) -> str:
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:{width}}  {text}".rstrip() for name, text in rows)


def _rows(held: WalletHoldings, owner: str | None) -> Iterator[tuple[str, str]]:
    yield "Custody", held.mode.label if held.mode else "not chosen: see `wallet custody`"
    yield "Owner", owner or "no wallet connected"
    for one in held.grants:
        yield "Grant", f"{one.state}: {one.method.label}, {one.daily} a day until {stamp(one.ends_at)}"
        if one.state is GrantState.ACTIVE:
            yield "", f"{one.left} left {'today' if one.method is Method.ERC7715 else wallet.NOT_DAILY}"
        elif one.state is GrantState.BLOCKED:
            yield "", wallet.BLOCKED_BECAUSE[one.method]
    if held.address and not held.purses:
        yield "Wallet", held.address
    for purse in held.purses:
        yield "Privy wallet" if purse.hosted else "Wallet", purse.address
        yield "Free", ", ".join(map(str, purse.balances))
        for each in purse.locks:
            yield "Time-locked", f"{each.held} until {stamp(each.until)}, and {each.free} now unlocked"
    if swept := held.swept:
        yield "Swept", f"{' and '.join(map(str, swept.amounts))} to {swept.to} at {stamp(swept.at)}"
    if held.problem or held.chain:
        yield "Chain", held.problem or f"{held.chain}, block {held.block}"


def _amount(amount: Amount) -> dict[str, Any]:
    """An amount as JSON. Units are text, since a JSON reader may round a large number."""
    token = amount.token
    return {
        "units": str(amount.units),
        "decimals": token.decimals,
        "symbol": token.symbol,
        "token": token.address or None,
    }


def _all(amounts: tuple[Amount, ...]) -> list[dict[str, Any]]:
    return [_amount(amount) for amount in amounts]


def _grant(one: Granted, owned: WalletRecord) -> dict[str, Any]:
    context = next((grant.context for grant in owned.grants if grant.id == one.id), "")
    return {
        "method": one.method,
        "state": one.state,
        "spender": one.spender,
        "daily": _amount(one.daily),
        "daily_enforced": one.method is Method.ERC7715,
        "left": one.left and _amount(one.left),
        "ends_at": one.ends_at,
        "contract": grants.MANAGER if one.method is Method.ERC7715 else grants.PERMIT2,
        "context": context or None,
    }


def _purse(purse: WalletBalance) -> dict[str, Any]:
    locks = [
        {
            "contract": each.contract,
            "locked": _amount(each.held),
            "unlocked": _amount(each.free),
            "until": each.until,
        }
        for each in purse.locks
    ]
    return {
        "address": purse.address,
        "hosted": purse.hosted,
        "balances": _all(purse.balances),
        "locks": locks,
    }
