"""The short code that a sign-in page shows, and its approval from SSH."""

import secrets
import time
from typing import Final

import msgspec
from sqlalchemy import func, select

from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.web import passes
from service.accounts.web.identities import OidcIdentity
from service.accounts.web.passes import CODE, Browser
from service.base.errors import BardoError, Forbidden, NotFound
from service.base.ssh_address import ssh_host
from service.store.tables.server import AuditRow
from service.store.tables.web import WebPassRow

CODE_SECONDS: Final = 300.0
MAX_WAITING_CODES: Final = 5000
MAX_GUESSES: Final = 5
GUESS_SECONDS: Final = 600.0

_LETTERS: Final = "BCDFGHJKLMNPQRSTVWXZ"  # they spell no word and look like no digit
_GUESS: Final = "web.wrong_code"


async def ask(core: Core, browser: Browser, identity: OidcIdentity | None = None) -> tuple[str, str]:
    """Start a browser's sign-in. Returns the code to show, and the secret that collects the answer."""
    row, secret = passes.new_pass(CODE, "oidc" if identity else CODE, browser, CODE_SECONDS)
    row.code = code = "".join(secrets.choice(_LETTERS) for _ in range(8))
    row.identity = msgspec.json.encode(identity).decode() if identity else None
    async with core.database.write() as session:
        waiting = await session.scalar(select(func.count()).where(passes.current(CODE))) or 0
        if waiting >= MAX_WAITING_CODES:
            raise BardoError(
                f"Too many codes are waiting. `ssh {ssh_host(core.settings)} web` prints a link."
            )
        session.add(row)
    return spelled(code), secret


def spelled(code: str) -> str:
    return f"{code[:4]}-{code[4:]}"


def confirmation(row: WebPassRow) -> str:
    """The number that confirms an approval. The browser never learns it, so it can't dictate one."""
    return f"{int(row.id.removeprefix('w-'), 16) % 10_000:04}"


def identity_of(row: WebPassRow) -> OidcIdentity | None:
    return msgspec.json.decode(row.identity, type=OidcIdentity) if row.identity else None


async def look_up(core: Core, caller: Caller, typed: str, confirm: str | None) -> WebPassRow:
    """Find the browser that shows a code. Wrong guesses count in the audit log, for every process."""
    code = "".join(letter for letter in typed[:40].upper() if letter.isalnum())
    guesses = select(func.count()).where(
        AuditRow.actor_id == caller.user_id,
        AuditRow.action == _GUESS,
        AuditRow.at > time.time() - GUESS_SECONDS,
    )
    waiting = passes.current(CODE) & (WebPassRow.code == code) & WebPassRow.caller.is_(None)
    async with core.database.write() as session:
        if (await session.scalar(guesses) or 0) >= MAX_GUESSES:
            raise Forbidden(
                f"That is {MAX_GUESSES} wrong codes in {GUESS_SECONDS / 60:.0f} minutes. "
                "Wait, or get a link with `web`."
            )
        row = await session.scalar(select(WebPassRow).where(waiting))
        if row and confirm in (None, confirmation(row)):
            return row
        audit.record(session, caller, _GUESS, caller.name, user_id=caller.user_id)
    if row:
        raise NotFound("That is not this code's number. Leave --confirm out to see it, and who is asking.")
    raise NotFound(
        f"No browser is waiting with that code. A code lasts {CODE_SECONDS / 60:.0f} minutes; check the page."
    )


async def approve(core: Core, actor: Caller | None, asked: WebPassRow, as_whom: Caller) -> None:
    async with core.database.write() as session:
        row = await session.get(WebPassRow, asked.id, with_for_update=True)
        if row is None or row.caller:
            raise NotFound("That code has just been answered. Reload the page for a new one.")
        passes.assign(row, as_whom)
        detail = f"{row.browser} at {row.address}"
        audit.record(session, actor, "web.approve", as_whom.name, detail, user_id=as_whom.user_id)
