"""Sign-ins in the store. A token and the refresh token that follows it change in one transaction."""

import time
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import ONE_GOLEM, token_digest, topic_and_subjects
from service.accounts.golems import seal_token
from service.signin.replies import Tokens
from service.store.changes import publish_each
from service.store.keys.sealed_places import refresh_place, token_place
from service.store.tables.accounts import GolemRow
from service.store.tables.signin import SignInRow

RENEW_AFTER_SHARE = 0.8  # of a token's life, which leaves time to try again
CLAIM_SECONDS = 30.0


@dataclass(frozen=True)
class RenewalClaim:
    """The right to renew. A process that froze may wake with one that has since passed to another."""

    sign_in: int
    server: str
    refresh: str | None = field(repr=False)
    until: float


async def open_sign_in(
    core: Core, owner: Caller, server: str, tokens: Tokens, session: AsyncSession, _: GolemRow
) -> None:
    row = SignInRow(
        owner_id=owner.user_id, server=server, token_digest="", expires_at=0, renew_at=0, claimed_until=0
    )
    session.add(row)
    await session.flush()
    _fill(core, row, tokens)


async def claim(core: Core, sign_in: int, token: str) -> RenewalClaim | None:
    """Claim the right to renew `token`. Only one process gets it."""
    async with core.database.write() as session:
        row = await session.get(SignInRow, sign_in, with_for_update=True)
        if row is None or row.token_digest != token_digest(token) or row.claimed_until > time.time():
            return None
        row.claimed_until = time.time() + CLAIM_SECONDS
        sealed = row.sealed_refresh
        refresh = core.keyring.sealer.unseal(sealed, refresh_place(row)) if sealed else None
        return RenewalClaim(sign_in, row.server, refresh, row.claimed_until)


async def store_renewal(core: Core, sign_in: int, tokens: Tokens) -> None:
    async with core.changes.transaction() as session:
        if row := await session.get(SignInRow, sign_in, with_for_update=True):
            for golem in await _publish_holders(core, session, row):
                seal_token(core, golem, tokens.access)
            _fill(core, row, tokens)


async def store_delay(core: Core, held: RenewalClaim, seconds: float, lapsed: str | None) -> None:
    async with core.changes.transaction() as session:
        if row := await _still_claimed(session, held):
            row.claimed_until = row.renew_at = time.time() + seconds
            row.lapsed = lapsed
            await _publish_holders(core, session, row)


async def store_end(core: Core, held: RenewalClaim, why: str) -> None:
    """Record that a sign-in has ended. Its Golems keep their token, so that a halt may still pass."""
    async with core.changes.transaction() as session:
        if row := await _still_claimed(session, held):
            row.sealed_refresh, row.sealing_key_id, row.lapsed = None, None, why
            owner = core.access.directory.users[row.owner_id].name
            for golem in await _publish_holders(core, session, row):
                name = f"{owner}/{golem.name}"
                audit.record(
                    session, None, "golem.lapsed", name, why, user_id=row.owner_id, golem_id=golem.id
                )


async def discard_unheld(core: Core) -> None:
    """Delete the sign-ins whose Golems were removed, moved or given another token."""
    held = {golem.sign_in.id for golem in core.access.golems.values() if golem.sign_in}
    async with core.database.read() as session:
        unheld = set(await session.scalars(select(SignInRow.id))) - held
    for sign_in in unheld:
        async with core.database.write() as session:
            row = await session.get(SignInRow, sign_in, with_for_update=True)
            if row and not await _holders(core, session, row):
                await session.delete(row)


async def _still_claimed(session: AsyncSession, held: RenewalClaim) -> SignInRow | None:
    """Return a sign-in only while our claim holds, so that a late failure undoes no later renewal."""
    row = await session.get(SignInRow, held.sign_in, with_for_update=True)
    return row if row and row.claimed_until == held.until else None


async def _publish_holders(core: Core, session: AsyncSession, row: SignInRow) -> list[GolemRow]:
    """Announce a change of each Golem that holds the sign-in's token, and return them."""
    holders = await _holders(core, session, row)
    await publish_each(session, *topic_and_subjects(ONE_GOLEM, [golem.id for golem in holders]))
    return holders


async def _holders(core: Core, session: AsyncSession, row: SignInRow) -> list[GolemRow]:
    def holds(golem: GolemRow) -> bool:
        token = core.keyring.sealer.unseal(golem.sealed_token or b"", token_place(golem))
        return token is not None and token_digest(token) == row.token_digest

    owned = select(GolemRow).where(GolemRow.owner_id == row.owner_id).with_for_update()
    return list(filter(holds, await session.scalars(owned)))


def _fill(core: Core, row: SignInRow, tokens: Tokens) -> None:
    sealer, now = core.keyring.sealer, time.time()
    row.token_digest, row.expires_at = token_digest(tokens.access), tokens.expires_at
    row.sealed_refresh = sealer.seal(tokens.refresh, refresh_place(row)) if tokens.refresh else None
    row.sealing_key_id = sealer.key_id if tokens.refresh else None
    row.renew_at = now + (tokens.expires_at - now) * (RENEW_AFTER_SHARE if tokens.refresh else 1)
    row.claimed_until, row.lapsed = 0, None
