"""The plan of a sweep: exact amounts, gas and nonces, all fixed before the owner approves."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace

from golem.wallet import Amount, Locked, WalletBalance
from service.base.errors import BardoError
from service.wallet import balances
from service.wallet.networks import Reverted
from service.wallet.plans import date
from service.wallet.records import HostedWallet, Plan, PlanKind, PlanStep, WalletRecord

if TYPE_CHECKING:
    from service.wallet.chain import Chain

UNESTIMATED_GAS: Final = 150_000  # for a transfer of what a lock has yet to release
REFILL_GAS: Final = 25_000  # a release is estimated before the balance that it pays into is emptied
LATER_SWEEP_GAS: Final = 400_000
DATA_FEE_WEI: Final = 10**13  # a rollup also charges for each transaction's bytes, outside its gas
DUST_WEI: Final = 10**14
ROUNDING_WEI: Final = 10**12  # so that the amount to approve can be read


async def sweeping(
    chain: "Chain", name: str, record: WalletRecord, hosted: HostedWallet, to: str, locks: Sequence[str]
) -> Plan:
    hosted = replace(hosted, address=chain.address(hosted.address))
    nonce = await chain.number("eth_getTransactionCount", hosted.address, hex(chain.settled.number))
    if nonce != await chain.number("eth_getTransactionCount", hosted.address, "latest"):
        raise BardoError(f"{name}'s wallet has a transaction that is not yet confirmed. Try again shortly.")
    purse = await balances.purse(chain, hosted.address, record, await chain.tokens(), locks)
    tip = await chain.number("eth_maxPriorityFeePerGas")
    max_fee = 2 * chain.settled.base_fee + tip

    steps, stuck = await _token_steps(chain, purse, to)
    locked = [_locked(lock) for lock in purse.locks if lock.held.units]
    coin, fees = purse.balances[-1], sum(step.gas * max_fee + DATA_FEE_WEI for step in steps)
    if coin.units < fees:
        lacking = Amount(-(-(2 * fees - coin.units) // DUST_WEI) * DUST_WEI, coin.token)
        raise BardoError(
            f"{name}'s wallet cannot pay for gas. Send {lacking} to {hosted.address}, then sweep."
        )
    spare = coin.units - fees - (LATER_SWEEP_GAS * max_fee if locked or stuck else 0)
    spare += sum(lock.free.units for lock in purse.locks if not lock.free.token.address)
    if spare > DUST_WEI:
        try:
            gas = await _gas(chain, hosted.address, _transfer(chain, Amount(0, coin.token), to))
            if (units := spare - gas * max_fee - DATA_FEE_WEI) > DUST_WEI:
                amount = Amount(units - units % ROUNDING_WEI, coin.token)
                steps.append(replace(_transfer(chain, amount, to), gas=gas))
        except Reverted as reason:
            stuck.append(f"{coin} stays, since its transfer would revert ({reason}).")
    if not (moved := totals(steps)):
        rest = [*stuck, *(f"Still time-locked: {line}." for line in locked)]
        raise BardoError(" ".join([f"{name}'s wallet holds nothing free to sweep.", *rest]))

    amounts = " and ".join(map(str, moved))
    return Plan(
        kind="sweep",
        title=f"Sweep {name}'s funds",
        facts=(
            ("Chain", chain.name),
            *(("Token", f"{one.token.symbol} {one.token.address}") for one in moved if one.token.address),
            ("Amount", amounts),
            ("Recipient", to),
            ("From", hosted.address),
            *(("Time-locked", line) for line in locked),
        ),
        warning=" ".join(stuck),
        done=f"Swept. The chain shows {amounts} in your wallet.",
        chain_id=chain.id,
        chain=chain.name,
        signer=to,
        steps=(
            PlanStep(act=PlanKind.APPROVE_SWEEP, label="Sign to approve this sweep"),
            *(replace(step, nonce=nonce + index) for index, step in enumerate(steps)),
        ),
        hosted=hosted,
        max_fee=max_fee,
        tip=tip,
    )


def totals(steps: Sequence[PlanStep]) -> tuple[Amount, ...]:
    moved = [step.amount for step in steps if step.act is PlanKind.TRANSFER and step.amount]
    tokens = dict.fromkeys(amount.token for amount in moved)
    return tuple(Amount(sum(one.units for one in moved if one.token == token), token) for token in tokens)


async def _token_steps(chain: "Chain", purse: WalletBalance, to: str) -> tuple[list[PlanStep], list[str]]:
    """Plans the transfers: free tokens first, so that a lock that misbehaves cannot hold them up."""
    wanted = [
        (held, _transfer(chain, held, to)) for held in purse.balances if held.units and held.token.address
    ]
    wanted += [(lock.free, _release(chain, lock)) for lock in purse.locks if lock.free.units]
    steps, stuck = [], []
    for amount, step in wanted:
        try:
            steps.append(replace(step, gas=await _gas(chain, purse.address, step)))
        except Reverted as reason:
            stuck.append(f"{amount} stays, since its transfer would revert ({reason}).")
        else:
            if step.act is PlanKind.RELEASE and amount.token.address:
                steps.append(replace(_transfer(chain, amount, to), gas=UNESTIMATED_GAS))
    return steps, stuck


def _transfer(chain: "Chain", amount: Amount, to: str) -> PlanStep:
    step = PlanStep(act=PlanKind.TRANSFER, label=f"Move {amount}", to=to, amount=amount)
    data = chain.calldata("transfer(address,uint256)", to, amount.units)
    return replace(step, to=amount.token.address, data=data) if amount.token.address else step


def _release(chain: "Chain", lock: Locked) -> PlanStep:
    token = lock.free.token.address
    data = chain.calldata("release(address)", token) if token else chain.calldata("release()")
    return PlanStep(
        act=PlanKind.RELEASE, label=f"Take {lock.free} out of its lock", to=lock.contract, data=data
    )


async def _gas(chain: "Chain", sender: str, step: PlanStep) -> int:
    # Plain coin is tried with one wei, since a recipient's code may take another path for none.
    call = {"from": sender, "to": step.to, "data": step.data, "value": hex(step.data == "0x")}
    estimate = await chain.number("eth_estimateGas", call) * 5 // 4
    return estimate + REFILL_GAS * (step.act is PlanKind.RELEASE)


def _locked(lock: Locked) -> str:
    return f"{lock.held} until {date(lock.until)}"
