"""What forgetting a Golem would strand: funds in its hosted wallet, and grants that can still be spent."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.base.errors import BardoError
from service.wallet.actions import WalletActions
from service.wallet.store import record_of


class StrandedFunds(NamedTuple):
    fact: str
    fix: str


async def _leftovers(core: Core, golem: RegisteredGolem) -> list[StrandedFunds]:
    """Lists what would be stranded. What the chain could not be asked about counts as still there."""
    record = await record_of(core, golem.key)
    held = await WalletActions(core).holdings(golem.key, record)
    name, found = golem.full_name, []
    hosted = record.hosted and f"{name}'s Privy wallet {record.hosted.id}, at {record.hosted.address},"
    if held.problem:
        facts = [f"{hosted} may hold funds."] if hosted else []
        if any(grant.ends_at > time.time() for grant in record.grants):
            facts.append(f"{name} may have a grant that can still be spent.")
        return [StrandedFunds(" ".join(facts), held.problem)] if facts else []
    for purse in held.purses:
        amounts = [*purse.balances, *(amount for lock in purse.locks for amount in (lock.held, lock.free))]
        funds = ", ".join(str(amount) for amount in amounts if amount.units)
        if funds and purse.hosted:
            found.append(StrandedFunds(f"{hosted} holds {funds}.", f"Empty it with `wallet sweep {name}`."))
    if any(grant.state.stands for grant in held.grants):
        fact = f"{name} has a grant on your wallet that can still be spent."
        found.append(StrandedFunds(fact, f"End it with `wallet revoke {name}`."))
    return found


async def check_stranded_funds(core: Core, golems: Iterable[RegisteredGolem], *, force: bool) -> list[str]:
    """Refuses if forgetting these Golems would strand anything. When forced, returns what it strands."""
    found = [leftover for golem in golems for leftover in await _leftovers(core, golem)]
    if found and not force:
        said = " ".join(f"{fact} {fix}" for fact, fix in found)
        raise BardoError(f"Nothing was removed. {said} To forget it even so, add --force.")
    return [leftover.fact for leftover in found]
