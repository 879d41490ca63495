"""Whose providers there are, and in which order. Each user has their own, and admins share some with all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from sqlalchemy import delete, or_, select, update
from sqlalchemy.ext.asyncio import AsyncSession
from yarl import URL

from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.names import check_name
from service.accounts.users import require_admin
from service.base.errors import BardoError, NotFound, UsageError, did_you_mean
from service.hermes.gateway.provider_kinds import FREE, Price, Provider, ProviderKind, base_address
from service.net.address_guard import AddressGuard
from service.store.keys.sealed_places import key_place
from service.store.tables.models import ModelChoiceRow, ProviderRow

MAX_PROVIDERS: Final = 10  # of one user, and shared
MAX_MODEL_CHARS: Final = 200
SHARED: Final = "shared/"


@dataclass(frozen=True)
class ProviderOrder:
    used: tuple[Provider, ...]  # in order of preference
    unused: tuple[Provider, ...] = ()

    def label(self, provider: Provider) -> str:
        twins = sum(one.name == provider.name for one in self.used + self.unused) > 1
        return SHARED * (twins and provider.shared) + provider.name

    def named(self, name: str) -> Provider:
        known = {self.label(one): one for one in self.used + self.unused}
        spelled_out = {SHARED + one.name: one for one in known.values() if one.shared}
        if found := known.get(name) or spelled_out.get(name):
            return found
        hint = did_you_mean(name, known) or " `model list` shows them."
        raise NotFound(f"There is no provider of that name.{hint}")


async def provider_order_of(core: Core, user_id: int | None) -> ProviderOrder:
    """The user's chosen order, then their other own, then the shared. Without a user, only the shared."""
    theirs = or_(ProviderRow.user_id.is_(None), ProviderRow.user_id == user_id)
    async with core.database.read() as session:
        rows = await session.scalars(select(ProviderRow).where(theirs).order_by(ProviderRow.position))
        found = sorted((_opened(core, row) for row in rows), key=lambda one: one.shared)
        choice = await session.get(ModelChoiceRow, user_id) if found and user_id else None
    first = tuple(
        one for id_ in (choice.first.split() if choice else ()) for one in found if one.id == int(id_)
    )
    rest = tuple(one for one in found if one not in first)
    return ProviderOrder(first, rest) if choice and choice.no_others else ProviderOrder(first + rest)


async def add_provider(
    core: Core,
    caller: Caller | None,
    name: str,
    kind: ProviderKind,
    *,
    url: str | None = None,
    model: str = "",
    key: str | None = None,
    price: Price | None = None,
    shared: bool = False,
) -> None:
    """Add a provider, without dialling it. One of the same name is replaced whole, in its place."""
    owner, guarded = _owner(core, caller, shared), bool(caller and not caller.local)
    check_name(name, "provider")
    url, model = base_address(kind, url), model.strip()
    if not model and kind is not ProviderKind.LLAMA_CPP:
        raise UsageError("Name the model with --model, as the provider spells it.")
    if len(model) > MAX_MODEL_CHARS or not model.isprintable():
        raise UsageError(f"A model's name is at most {MAX_MODEL_CHARS} printable characters.")
    if kind.needs_key and not key:
        raise UsageError(f"{kind} needs an API key. Add --key-file -, and give the key on standard input.")
    if guarded and (why := await AddressGuard(core.settings.allow_golem_net).refusal(URL(url))):
        raise BardoError(
            f"The provider was not added: {why}, or add it with `bardo model add` "
            "on the server itself. It is the server that dials it, not your machine."
        )
    async with core.database.write() as session:
        rows = (await session.scalars(select(ProviderRow).where(ProviderRow.user_id == owner))).all()
        row = next((one for one in rows if one.name == name), None)
        if row is None and len(rows) >= MAX_PROVIDERS:
            raise BardoError(f"There are {MAX_PROVIDERS} providers, which is the most. Remove one first.")
        last = max((one.position for one in rows), default=0)
        row = row or ProviderRow(user_id=owner, name=name, position=last + 1)
        row.kind, row.url, row.guarded, row.model, row.price_is_listed = kind, url, guarded, model, not price
        row.input_price, row.output_price = price or (FREE if kind.is_local else (None, None))
        row.reads_questions = None
        session.add(row)
        await session.flush()
        row.sealed_key = core.keyring.sealer.seal(key, key_place(row)) if key else None
        row.sealing_key_id = core.keyring.sealer.key_id if key else None
        detail = f"{kind}, {URL(url).raw_host}, {model}".rstrip(", ")
        audit.record(session, caller, "model.add", SHARED * shared + name, detail, user_id=owner)


async def remove_provider(core: Core, caller: Caller | None, provider: Provider) -> None:
    owner = _owner(core, caller, provider.shared)
    async with core.database.write() as session:
        await session.execute(delete(ProviderRow).where(ProviderRow.id == provider.id))
        audit.record(session, caller, "model.remove", SHARED * provider.shared + provider.name, user_id=owner)


async def order_own(core: Core, caller: Caller, first: Sequence[Provider], *, no_others: bool) -> None:
    core.access.require_full_key(caller)
    async with core.database.write() as session:
        choice = await choice_of(session, caller.user_id)
        choice.first, choice.no_others = " ".join(dict.fromkeys(str(one.id) for one in first)), no_others
        names = " ".join(one.name for one in first)
        audit.record(session, caller, "model.order", caller.name, names, user_id=caller.user_id)


async def order_shared(core: Core, caller: Caller | None, first: Sequence[Provider]) -> None:
    _owner(core, caller, shared=True)
    ids = dict.fromkeys(one.id for one in (*first, *(await provider_order_of(core, None)).used))
    async with core.database.write() as session:
        for position, id_ in enumerate(ids):
            await session.execute(update(ProviderRow).where(ProviderRow.id == id_).values(position=position))
        audit.record(session, caller, "model.order", SHARED, " ".join(one.name for one in first))


async def note_listed_price(core: Core, provider: Provider, price: Price) -> None:
    its = (
        (ProviderRow.id == provider.id) & (ProviderRow.model == provider.model) & ProviderRow.price_is_listed
    )
    async with core.database.write() as session:
        await session.execute(
            update(ProviderRow).where(its).values(input_price=price[0], output_price=price[1])
        )


async def note_trial(core: Core, provider: Provider, *, passed: bool) -> None:
    its = (
        ProviderRow.id == provider.id,
        ProviderRow.model == provider.model,
        ProviderRow.url == provider.url,
    )
    async with core.database.write() as session:
        await session.execute(update(ProviderRow).where(*its).values(reads_questions=passed))


async def choice_of(session: AsyncSession, user_id: int) -> ModelChoiceRow:
    """Return a user's row of choices, made if there is none. Call it in a write."""
    row = await session.get(ModelChoiceRow, user_id) or ModelChoiceRow(
        user_id=user_id, first="", no_others=False
    )
    session.add(row)
    return row


def _owner(core: Core, caller: Caller | None, shared: bool) -> int | None:
    if shared or caller is None:
        require_admin(core, caller)
        return None
    core.access.require_full_key(caller)
    return caller.user_id


def _opened(core: Core, row: ProviderRow) -> Provider:
    key = core.keyring.sealer.unseal(row.sealed_key, key_place(row)) if row.sealed_key else None
    return Provider(
        id=row.id,
        name=row.name,
        shared=row.user_id is None,
        kind=ProviderKind(row.kind),
        url=row.url,
        guarded=row.guarded,
        model=row.model,
        price=None if row.input_price is None else Price(row.input_price, row.output_price or 0.0),
        reads=bool(row.reads_questions),
        key=key,
        key_is_lost=bool(row.sealed_key) and key is None,
    )
