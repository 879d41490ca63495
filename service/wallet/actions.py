"""What an owner can ask about a Golem's funds. Screens and verbs both come through here."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Final, NamedTuple
from uuid import NAMESPACE_URL, uuid5

from msgspec.structs import replace

from golem.extension.soma import Custody
from golem.roles import Role
from golem.state import GolemState
from golem.values import Mode
from golem.view import GolemKey
from golem.wallet import (
    ChooseCustody,
    CustodyMode,
    GrantSpending,
    RevokeSpending,
    Sweep,
    WalletHoldings,
    WalletRequest,
    WatchLock,
    parse_address,
)
from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.accounts.web.url_registry import find_web_url
from service.base.errors import BardoError, StoreError, UsageError
from service.history.saved_resources import SavedResources
from service.history.stored import stored_state
from service.wallet import balances, networks, plans, privy, store
from service.wallet.chain_loader import open_chain
from service.wallet.networks import ChainError, Reverted
from service.wallet.records import LINK_SECONDS, Plan, Signing, WalletRecord
from service.wallet.sweeping import sweeping

if TYPE_CHECKING:
    from service.pool.pool import Pool
    from service.wallet.chain import Chain

_NOT_OURS_TO_MOVE: Final = {
    None: "Bardo holds no wallet of {name}'s, since no custody was chosen here. Only Embedded can be swept.",
    CustodyMode.DELEGATION: (
        "Under Delegation your funds stayed in your own wallet, so there is nothing for Bardo to sweep. "
        "Revoke {name}'s grant if it still stands. What lies at its own address needs its own key."
    ),
    CustodyMode.LOCAL_KEY: "{name}'s key is on its host, and Bardo never had it. Move the funds from there.",
}


class WalletReply(NamedTuple):
    text: str
    signing: Signing | None = None
    secret: str = ""

    @property
    def link(self) -> str | None:
        return f"{self.signing.site}/sign#{self.secret}" if self.signing else None


class WalletActions:
    def __init__(self, core: Core, pool: "Pool | None" = None) -> None:
        """Without a pool, as on the server's own command line, it goes by what was last stored."""
        self._core, self._pool = core, pool

    async def do(
        self, caller: Caller, key: GolemKey | None, request: WalletRequest, origin: str | None = None
    ) -> WalletReply:
        """Carries out a request, and audits a refusal too. Only `ConnectWallet` needs no Golem."""
        try:
            if key is None:
                self._core.access.require_full_key(caller)
                return await self._create_link(caller, None, request, origin)
            golem = self._core.access.check(caller, key, Role.OWNER)
            if isinstance(request, ChooseCustody):
                return await self._choose(caller, golem, request)
            if isinstance(request, WatchLock):
                return await self._watch_lock(caller, golem, request)
            return await self._create_link(caller, golem, request, origin)
        except StoreError:
            raise
        except BardoError as error:
            await self._audit_refusal(caller, key, request, str(error))
            raise

    async def holdings(self, key: GolemKey, record: WalletRecord) -> WalletHoldings:
        """Reads a Golem's funds from the chain, unless its custody was never chosen."""
        if record.mode is None:
            return balances.unread(record)
        try:
            async with open_chain(self._core.settings) as chain:
                return await balances.read_balances(chain, record, await self._locks(key, record))
        except ChainError as error:
            return replace(balances.unread(record), problem=str(error))
        except Reverted as reason:
            return replace(balances.unread(record), problem=f"A contract could not be read: {reason}.")

    async def _choose(self, caller: Caller, golem: RegisteredGolem, request: ChooseCustody) -> WalletReply:
        record = await store.record_of(self._core, golem.key)
        if request.mode is not CustodyMode.EMBEDDED:
            address = await self._address_for(golem, request.address)
            text = f"{golem.name} has {request.mode.label} custody, at {address}."
            await self._update_record(
                caller, golem, request, text, lambda b: replace(b, mode=request.mode, address=address)
            )
            return WalletReply(text)
        if request.address:
            raise UsageError("Privy makes an Embedded wallet's address. Leave the address out.")
        hosted = record.hosted
        if hosted is None:
            privy.require(self._core.settings)
            if why_not := networks.missing(self._core.settings):  # it could be funded, but never swept
                raise BardoError(why_not)
            once = uuid5(NAMESPACE_URL, f"{self._core.keyring.host_public_key}/{golem.key}/{golem.url}")
            made = await privy.create_wallet(self._core.settings, str(once))
            hosted = replace(made, address=await networks.checksummed(made.address))
        text = f"{golem.name} has Embedded custody, in Privy wallet {hosted.id}. Fund it at {hosted.address}."

        def embed(before: WalletRecord) -> WalletRecord:
            if before.hosted not in (None, hosted):  # never name an address that is not the stored one
                raise BardoError(
                    f"{golem.name} was given a wallet a moment ago. `wallet show` has its address."
                )
            return replace(before, mode=request.mode, hosted=hosted)

        await self._update_record(caller, golem, request, text, embed)
        return WalletReply(text)

    async def _address_for(self, golem: RegisteredGolem, typed: str) -> str:
        """The typed or reported address. It is pinned, so a later report cannot redirect a grant."""
        reported = None if golem.changed_id else (await self._state(golem.key)).identity.wallet_address
        if not (typed or reported):
            raise BardoError(f"{golem.name} has not reported its address. Give the one that its host shows.")
        return await _address(typed or reported or "")

    async def _watch_lock(self, caller: Caller, golem: RegisteredGolem, request: WatchLock) -> WalletReply:
        address, record = await _address(request.address), await store.record_of(self._core, golem.key)
        if not request.forget:
            if len({*record.locks, address}) > balances.MAX_LOCKS:
                raise BardoError(f"Bardo watches {balances.MAX_LOCKS} locks for a Golem. Forget one first.")
            async with open_chain(self._core.settings) as chain:
                paid_to = await balances.beneficiary(chain, address)
            if paid_to is None or paid_to not in (record.address, record.hosted and record.hosted.address):
                raise BardoError(f"{address} is no vesting contract that pays {golem.name}'s wallet.")
        locks = (*(lock for lock in record.locks if lock != address), *[address] * (not request.forget))
        text = f"{address} is {'no longer ' * request.forget}watched as a time lock of {golem.name}."
        await self._update_record(caller, golem, request, text, lambda b: replace(b, locks=locks))
        return WalletReply(text)

    async def _create_link(
        self, caller: Caller, golem: RegisteredGolem | None, request: WalletRequest, origin: str | None
    ) -> WalletReply:
        record = await store.record_of(self._core, golem.key) if golem else WalletRecord()
        if golem and isinstance(request, Sweep):
            if (await self._state(golem.key)).mode is not Mode.DEAD:
                raise BardoError(
                    f"{golem.name} is not known to be dead. Only a dead Golem's funds are swept."
                )
            if record.hosted is None:
                raise BardoError(_NOT_OURS_TO_MOVE[record.mode].format(name=golem.name))
            privy.require(self._core.settings)
        try:
            async with open_chain(self._core.settings) as chain:
                site = await find_web_url(self._core)
                plan = await self._plan(chain, caller, golem, record, request)
        except Reverted as reason:
            raise ChainError(f"A contract could not be read: {reason}.") from None
        if golem and golem.simulated and plan.kind != "connect":
            plan = replace(
                plan, warning=f"{golem.name} is simulated, but this chain is not. {plan.warning}".strip()
            )
        signing = Signing(
            id=f"s-{secrets.token_hex(8)}",
            caller=caller,
            golem=golem.key if golem else None,
            subject=golem.full_name if golem else caller.name,
            owner_id=golem.owner_id if golem else caller.user_id,
            site=site,
            plan=plan,
            created_at=time.time(),
            expires_at=time.time() + LINK_SECONDS,
            origin=origin,
        )
        return WalletReply(plan.title, signing, await store.add(self._core, signing))

    async def _plan(
        self,
        chain: "Chain",
        caller: Caller,
        golem: RegisteredGolem | None,
        record: WalletRecord,
        request: WalletRequest,
    ) -> Plan:
        """Plans what is to be signed, with the wallet of the Golem's registrant, whichever owner asks."""
        wallet = await store.wallet_of(self._core, golem.owner_id if golem else caller.user_id)
        then = request if isinstance(request, GrantSpending) else None
        if golem and isinstance(request, RevokeSpending):
            return await plans.revoking(chain, golem.name, record)
        if golem and then and (await self._state(golem.key)).mode is Mode.DEAD:
            raise BardoError(f"{golem.name} is dead, and can be granted nothing.")
        if golem and wallet and then:
            records = await store.records_of(self._core, golem.owner_id)
            return await plans.granting(chain, golem.name, record, then, wallet.address, records)
        if golem and wallet and record.hosted and isinstance(request, Sweep):
            if wallet.receives_from > time.time():
                raise BardoError(
                    f"{golem.owner}'s wallet was changed to {wallet.address} less than a day ago. "
                    f"It can receive a sweep from {plans.date(wallet.receives_from)}."
                )
            locks = await self._locks(golem.key, record)
            return await sweeping(chain, golem.name, record, record.hosted, wallet.address, locks)
        if golem and golem.owner_id != caller.user_id:
            raise BardoError(
                f"{golem.name}'s funds go by {golem.owner}'s wallet, which only they can connect."
            )
        if golem and then:
            await plans.terms_of(chain, golem.name, record, then)
        plan = plans.connection(chain, caller.name, wallet.address if wallet else None, then)
        sweeps = isinstance(request, Sweep)
        return (
            replace(plan, warning="A sweep goes to a verified wallet. Connect it, then sweep.")
            if sweeps
            else plan
        )

    async def _state(self, key: GolemKey) -> GolemState:
        view = self._pool.view(key) if self._pool else None
        return view.state if view and view.state.heard_at else await stored_state(self._core.database, key)

    async def _locks(self, key: GolemKey, record: WalletRecord) -> list[str]:
        """The time locks that the owner and the Golem name. The chain then says whose each is."""
        answer = await self._pool.fetch(key, Custody()) if self._pool else None
        if answer is None or answer.value is None:
            answer = await SavedResources(self._core.database).read(key, Custody(), None)
        found = [lock.lower() for lock in record.locks]
        for text in answer.value.timelocks[: balances.MAX_LOCKS] if answer and answer.value else ():
            with suppress(ValueError):
                found.append(parse_address(text).lower())
        return list(dict.fromkeys(found))

    async def _update_record(
        self,
        caller: Caller,
        golem: RegisteredGolem,
        request: WalletRequest,
        text: str,
        change: Callable[[WalletRecord], WalletRecord],
    ) -> None:
        async with self._core.changes.writing(store.WALLETS, golem.key) as session:
            await store.amend_record(session, golem.key, change)
            where = {"user_id": golem.owner_id, "golem_id": golem.key}
            audit.record(
                session, caller, f"wallet.{request.kind}", golem.full_name, text, **where, outcome="done"
            )

    async def _audit_refusal(
        self, caller: Caller, key: GolemKey | None, request: WalletRequest, why: str
    ) -> None:
        golem = None if key is None else self._core.access.golems.get(key)
        async with self._core.database.write() as session:
            audit.record(
                session,
                caller,
                f"wallet.{request.kind}",
                golem.full_name if golem else caller.name,
                why,
                user_id=golem.owner_id if golem else caller.user_id,
                golem_id=golem.key if golem else None,
                outcome="refused",
            )


async def _address(text: str) -> str:
    try:
        return await networks.checksummed(parse_address(text))
    except ValueError as error:
        raise UsageError(str(error)) from None
