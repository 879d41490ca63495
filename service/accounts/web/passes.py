"""Links, codes and cookies. Each stands for the caller who made it, so it has their rights and their end."""

import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Final

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from service.accounts import audit
from service.accounts.caller import Caller, User
from service.accounts.core import Core
from service.base.errors import Forbidden, NotFound
from service.base.ssh_address import ssh_host
from service.secrets.sealing import digest
from service.store.bulk import one_of
from service.store.changes import publish
from service.store.tables.web import WebPassRow

WEB: Final = "web"  # the topic of ended sessions, in the table of changes
LINK, CODE, COOKIE = "link", "code", "cookie"

LINK_SECONDS: Final = 600.0
MAX_LINKS_PER_USER: Final = 20
MAX_COOKIES_PER_USER: Final = 50


@dataclass(frozen=True)
class Browser:
    """Who is asking, as far as we can tell."""

    address: str | None
    name: str


@dataclass(frozen=True)
class WebSession:
    id: str
    caller: Caller
    expires_at: float


def spent(core: Core) -> NotFound:
    way = f"`ssh {ssh_host(core.settings)} web` prints a new one"
    return NotFound(f"That link has been used, or has expired. {way}.")


def new_pass(kind: str, way: str, browser: Browser, seconds: float) -> tuple[WebPassRow, str]:
    secret, now = secrets.token_urlsafe(24), time.time()
    row = WebPassRow(
        id=f"w-{secrets.token_hex(5)}",
        kind=kind,
        way=way,
        secret_hash=digest(secret),
        address=browser.address,
        browser=browser.name,
        created_at=now,
        expires_at=now + seconds,
    )
    return row, secret


def assign(row: WebPassRow, caller: Caller) -> None:
    row.caller, row.user_id = msgspec.json.encode(caller).decode(), caller.user_id
    row.key = None if caller.certificate else caller.fingerprint


def holder(core: Core, row: WebPassRow | None) -> Caller | None:
    """Whom a pass stands for, while they are still let in."""
    caller = msgspec.json.decode(row.caller, type=Caller) if row and row.caller else None
    return caller if caller and core.access.admitted(caller) else None


def current(kind: str) -> ColumnElement[bool]:
    return (WebPassRow.kind == kind) & (WebPassRow.expires_at > time.time())


async def find(core: Core, kind: str, secret: str) -> WebPassRow | None:
    async with core.database.read() as session:
        query = select(WebPassRow).where(current(kind), WebPassRow.secret_hash == digest(secret))
        return await session.scalar(query)


async def make_link(core: Core, caller: Caller) -> str:
    row, secret = new_pass(LINK, LINK, Browser(caller.address, ""), LINK_SECONDS)
    assign(row, caller)
    async with core.database.write() as session:
        await _add(session, row, MAX_LINKS_PER_USER)
        audit.record(session, caller, "web.link", caller.name, user_id=caller.user_id)
    return secret


async def open_session(
    core: Core, caller: Caller, way: str, browser: Browser, spending: WebPassRow | None = None
) -> str:
    """Spend a pass on a session, and return its cookie's secret. Of two who spend it, one gets in."""
    if not core.access.admitted(caller):
        raise Forbidden("Your key or your account was removed from this server.")
    row, secret = new_pass(COOKIE, way, browser, core.settings.web_session_hours * 3600)
    if caller.certificate:
        row.expires_at = min(row.expires_at, caller.certificate.expires_at)
    caller = replace(caller, address=browser.address)
    assign(row, caller)
    async with core.changes.writing(WEB) as session:
        if spending:
            spend = delete(WebPassRow).where(WebPassRow.id == spending.id).returning(WebPassRow.id)
            if not await session.scalar(spend):
                raise spent(core)
        await _add(session, row, MAX_COOKIES_PER_USER)
        detail = f"{row.id} by {way}, {browser.name}"
        audit.record(session, caller, "web.sign_in", caller.name, detail, user_id=caller.user_id)
    return secret


async def sessions_of(core: Core, user: User) -> list[WebPassRow]:
    query = select(WebPassRow).where(current(COOKIE), WebPassRow.user_id == user.id)
    async with core.database.read() as session:
        return [
            row for row in await session.scalars(query.order_by(WebPassRow.created_at)) if holder(core, row)
        ]


async def standing(core: Core, ids: Collection[str]) -> set[str]:
    async with core.database.read() as session:
        return set(
            await session.scalars(select(WebPassRow.id).where(current(COOKIE), one_of(WebPassRow.id, ids)))
        )


async def revoke(core: Core, actor: Caller | None, user_id: int, ids: Collection[str] | None) -> list[str]:
    """End sessions and return their ids. With no ids: all the user's, and unspent links and codes."""
    query = delete(WebPassRow).where(WebPassRow.user_id == user_id)
    query = query if ids is None else query.where(one_of(WebPassRow.id, ids))
    async with core.changes.writing(WEB) as session:
        gone = await session.execute(query.returning(WebPassRow.id, WebPassRow.kind))
        ended = [name for name, kind in gone if kind == COOKIE]
        for name in ended:
            audit.record(session, actor, "web.sign_out", name, user_id=user_id)
    return ended


async def forget_lapsed(core: Core) -> None:
    """Delete lapsed passes, and those of an untrusted certificate, so new trust revives none."""
    async with core.database.write() as session:
        keyless = select(WebPassRow).where(WebPassRow.caller.is_not(None), WebPassRow.key.is_(None))
        users = core.access.directory.users
        lapsed = [r.id for r in await session.scalars(keyless) if r.user_id in users and not holder(core, r)]
        await session.execute(
            delete(WebPassRow).where((WebPassRow.expires_at <= time.time()) | WebPassRow.id.in_(lapsed))
        )
        if lapsed:
            await publish(session, WEB)


async def _add(session: AsyncSession, row: WebPassRow, limit: int) -> None:
    """Store a pass. Past the limit, the user's oldest of that kind are dropped."""
    theirs = select(WebPassRow.id).where(WebPassRow.kind == row.kind, WebPassRow.user_id == row.user_id)
    oldest = list(await session.scalars(theirs.order_by(WebPassRow.created_at.desc()).offset(limit - 1)))
    await session.execute(delete(WebPassRow).where(WebPassRow.id.in_(oldest)))
    session.add(row)
