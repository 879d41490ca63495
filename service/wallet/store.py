"""Wallet records and signings in the database. Each change commits with its audit row."""

import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Any, Final

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from golem.view import GolemKey
from golem.wallet import DAY, SigningStage
from service.accounts import audit
from service.accounts.core import Core
from service.base.errors import BardoError
from service.secrets.sealing import digest
from service.store.tables.accounts import GolemRow
from service.store.tables.wallets import CustodyRow, SigningRow, WalletRow
from service.wallet.records import Signing, WalletRecord

WALLETS: Final = "wallets"  # the topic in the table of changes; its subject is a Golem
MAX_LINKS_PER_HOUR: Final = 120
KEPT_SECONDS: Final = 30 * DAY
QUARANTINE_SECONDS: Final = DAY

Also = Callable[[AsyncSession], Awaitable[object]]
_OPEN: Final = SigningRow.stage.in_([stage.value for stage in SigningStage if stage.is_open])


class ConcurrentChange(BardoError):
    def __init__(self) -> None:
        super().__init__("That is already under way.")


async def record_of(core: Core, key: GolemKey) -> WalletRecord:
    async with core.database.read() as session:
        return _record(await session.get(CustodyRow, key))


async def records_of(core: Core, owner_id: int) -> list[WalletRecord]:
    query = select(CustodyRow).join(GolemRow).where(GolemRow.owner_id == owner_id)
    async with core.database.read() as session:
        return [_record(row) for row in await session.scalars(query)]


async def amend_record(
    session: AsyncSession, key: GolemKey, change: Callable[[WalletRecord], WalletRecord]
) -> None:
    await session.get(GolemRow, key, with_for_update=True)  # the record's own row may not be there to lock
    record = change(_record(await session.get(CustodyRow, key)))
    await session.merge(CustodyRow(golem_id=key, book=msgspec.json.encode(record).decode()))


async def wallet_of(core: Core, user_id: int) -> WalletRow | None:
    async with core.database.read() as session:
        return await session.get(WalletRow, user_id)


async def verify_wallet(session: AsyncSession, user_id: int, address: str) -> None:
    """Stores a verified address. A changed one waits a day for sweeps, in case an SSH key was stolen."""
    now, old = time.time(), await session.get(WalletRow, user_id)
    since = now if old is None else old.receives_from if old.address == address else now + QUARANTINE_SECONDS
    await session.merge(WalletRow(user_id=user_id, address=address, verified_at=now, receives_from=since))


async def add(core: Core, signing: Signing) -> str:
    """Stores a link and returns its secret. The Golem's earlier links end, so only one is open."""
    secret, user_id = secrets.token_urlsafe(16), signing.caller.user_id
    rivals = SigningRow.golem_id == signing.golem
    rivals = rivals & (SigningRow.user_id == user_id) if signing.golem is None else rivals
    lately = (SigningRow.user_id == user_id) & (SigningRow.created_at > signing.created_at - 3600)
    async with core.changes.writing(WALLETS, signing.golem) as session:
        if signing.golem is not None:
            await session.get(GolemRow, signing.golem, with_for_update=True)
        if (await session.scalar(select(func.count()).where(lately)) or 0) >= MAX_LINKS_PER_HOUR:
            raise BardoError(f"You have made {MAX_LINKS_PER_HOUR} signing links in an hour. Try again later.")
        for rival in await _where(session, rivals & _OPEN):
            if rival.holds_others_until > signing.created_at:
                raise BardoError(f"“{rival.plan.title}” is with the chain. Wait for its outcome first.")
            await _put(
                session,
                rival,
                "replaced",
                stage=SigningStage.REPLACED,
                note="A newer link replaced this one.",
            )
        await session.execute(delete(SigningRow).where(SigningRow.created_at < time.time() - KEPT_SECONDS))
        session.add(
            SigningRow(
                id=signing.id,
                secret_hash=digest(secret),
                user_id=user_id,
                golem_id=signing.golem,
                created_at=signing.created_at,
                **_columns(signing),
            )
        )
        _audit(session, signing, "asked", "; ".join(f"{name}: {text}" for name, text in signing.plan.facts))
    return secret


async def save(core: Core, old: Signing, outcome: str, also: Also | None = None, **changes: Any) -> Signing:
    """Stores a changed link. Of two who start from the same `old`, one gets `ConcurrentChange`."""
    async with core.changes.writing(WALLETS, old.golem) as session:
        if also:
            await also(session)
        return await _put(session, old, outcome, **changes)


async def by_secret(core: Core, secret: str) -> Signing | None:
    async with core.database.read() as session:
        return next(iter(await _where(session, SigningRow.secret_hash == digest(secret))), None)


async def still_open(core: Core) -> list[Signing]:
    async with core.database.read() as session:
        return await _where(session, _OPEN)


async def latest(core: Core, key: GolemKey, count: int = 8) -> list[Signing]:
    async with core.database.read() as session:
        return await _where(session, SigningRow.golem_id == key, count)


async def _where(
    session: AsyncSession, which: ColumnElement[bool], limit: int | None = None
) -> list[Signing]:
    query = select(SigningRow.body).where(which).order_by(SigningRow.created_at.desc()).limit(limit)
    return [msgspec.json.decode(body, type=Signing) for body in await session.scalars(query)]


async def _put(session: AsyncSession, old: Signing, outcome: str, **changes: Any) -> Signing:
    new = replace(old, **{"note": "", "trouble": None, **changes}, version=old.version + 1)
    statement = update(SigningRow).where(SigningRow.id == old.id, SigningRow.version == old.version)
    if not await session.scalar(statement.values(_columns(new)).returning(SigningRow.id)):
        raise ConcurrentChange
    step = new.plan.steps[old.at]
    _audit(session, new, outcome, " ".join(filter(None, (f"{step.label}.", new.note, step.tx))))
    return new


def _columns(signing: Signing) -> dict[str, object]:
    body = msgspec.json.encode(signing).decode()
    return {"stage": signing.stage.value, "version": signing.version, "body": body}


def _audit(session: AsyncSession, signing: Signing, outcome: str, detail: str) -> None:
    audit.record(
        session,
        signing.caller,
        f"wallet.{signing.plan.kind}",
        signing.subject,
        f"{signing.id} {detail}",
        user_id=signing.owner_id,
        golem_id=signing.golem,
        outcome=outcome,
    )


def _record(row: CustodyRow | None) -> WalletRecord:
    return msgspec.json.decode(row.book, type=WalletRecord) if row else WalletRecord()
