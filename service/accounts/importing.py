"""Many people's keys at once."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from golem.roles import Role
from service.accounts.caller import Caller, User
from service.accounts.core import Core
from service.accounts.directory import ACCOUNTS
from service.accounts.keyfiles import BadKey, PublicKey
from service.accounts.names import check_name
from service.accounts.users import KeyResult, create_user, give_key, require_admin, store_key
from service.base.errors import UsageError
from service.store.changes import publish
from service.store.tables.accounts import UserRow


@dataclass(frozen=True)
class KeyClaim:
    """A key, and whose it is said to be."""

    user: str | None
    key: PublicKey | BadKey


@dataclass(frozen=True)
class Imported:
    user: str | None
    result: KeyResult
    new_user: bool = False


def name_in_comment(comment: str) -> str | None:
    """The first part of ssh-keygen's user@host."""
    found = re.fullmatch(r"([^@\s]+)(@\S+)?", comment)
    return re.sub(r"[._]", "-", found[1].lower()) if found else None


async def import_keys(
    core: Core, actor: Caller | None, claims: Sequence[KeyClaim], *, dry_run: bool
) -> list[Imported]:
    """Import keys, with a result for each claim in order. A dry run does the work and rolls it back."""
    require_admin(core, actor)
    claimants: defaultdict[str, set[str]] = defaultdict(set)
    for claim in claims:
        if isinstance(claim.key, PublicKey) and claim.user:
            claimants[claim.key.fingerprint].add(claim.user)
    done: dict[int, Imported] = {}
    by_user: defaultdict[str, dict[int, PublicKey | BadKey]] = defaultdict(dict)
    for at, claim in enumerate(claims):
        if reason := _objection(claim, claimants):
            done[at] = Imported(claim.user, KeyResult(claim.key, "refused", reason))
        else:
            by_user[claim.user or ""][at] = claim.key
    # A transaction for each user, so that a halt's audit row never waits for the whole file.
    for name, keys in by_user.items():
        done |= zip(keys, await _import_user(core, actor, name, list(keys.values()), dry_run), strict=True)
    await core.changes.catch_up()
    return [done[at] for at in range(len(claims))]


def _objection(claim: KeyClaim, claimants: dict[str, set[str]]) -> str | None:
    if isinstance(claim.key, BadKey):
        return claim.key.reason
    if claim.user is None:
        return "nothing says whose key this is. Put the user's name before it, or try --by-comment"
    if len(users := claimants[claim.key.fingerprint]) > 1:
        return f"this key is listed for {' and '.join(sorted(users)[:3])}. A key is one person"
    try:
        check_name(claim.user, "user")
    except UsageError as error:
        return str(error).removesuffix(".")
    return None


async def _import_user(
    core: Core, actor: Caller | None, name: str, keys: list[PublicKey | BadKey], dry_run: bool
) -> list[Imported]:
    async with core.database.write() as session:
        row = await session.scalar(select(UserRow).where(UserRow.name == name))
        if row is None:
            user, add = await create_user(session, actor, name, admin=False), store_key
        else:
            user, add = User(id=row.id, name=name, admin=row.admin), give_key
        results = [await add(core, session, actor, user, key, Role.OWNER) for key in keys]
        added = any(result.outcome == "added" for result in results)
        if added and not dry_run:
            await publish(session, ACCOUNTS)
        else:
            await session.rollback()
    return [Imported(name, result, new_user=added and row is None) for result in results]
