"""key import"""

import asyncio
from collections import Counter
from pathlib import Path

from service.accounts.importing import Imported, KeyClaim, import_keys, name_in_comment
from service.accounts.keyfiles import MAX_KEY_FILE_BYTES, BadKey, PublicKey, parse_keys
from service.accounts.users import require_admin
from service.base.errors import BardoError, Exit
from service.base.textfiles import read_text
from service.verbs.call import STANDARD_INPUT, Call
from service.verbs.keys import key_json

MAX_IMPORT_BYTES = 1024 * 1024
MAX_IMPORTED_KEYS = 2000


async def import_(
    call: Call, file: Path = STANDARD_INPUT, /, *, dry_run: bool = False, by_comment: bool = False
) -> int:
    """Add many people's keys, and the users that don't exist yet. Each key gets a result of its own.

    A line is a user's name, then their key: alice ssh-ed25519 AAAA... On the server, FILE may also be a
    folder of files called NAME.pub or NAME.keys. Running it again changes nothing.

    Parameters
    ----------
    file
        The list; - or nothing is standard input.
    dry_run
        Show what would happen, and change nothing.
    by_comment
        For an authorized_keys file: a key whose comment is alice@laptop is alice's. Look at a dry run first.
    """
    require_admin(call.core, call.remote)
    if not call.remote and file.is_dir():
        claims = _in_folder(file)
    else:
        text = await call.read(file, MAX_IMPORT_BYTES)
        keys = await asyncio.to_thread(parse_keys, text, MAX_IMPORTED_KEYS, named=True)
        claims = [KeyClaim(_user_of(key, by_comment), key) for key in keys]
    if not claims:
        raise BardoError("There is no key to import. Give lines such as: alice ssh-ed25519 AAAA...")
    done = await import_keys(call.core, call.remote, claims, dry_run=dry_run)
    outcomes = Counter(one.result.outcome for one in done)
    new_users = sorted({one.user for one in done if one.new_user and one.user})
    table = call.table(
        ["line", "user", "outcome", "key"], [_row(one, dry_run) for one in done], right=["line"]
    )
    await call.answer(
        {
            "dry_run": dry_run,
            "new_users": new_users,
            "keys": [{"user": one.user, **key_json(one.result)} for one in done],
        },
        f"{table}\nKeys: {outcomes['added']} {'to add' if dry_run else 'added'}, "
        f"{outcomes['present']} present, {outcomes['refused']} refused. New users: {len(new_users)}."
        + (" This was a dry run: nothing has changed." if dry_run else ""),
    )
    return Exit.FAILED if outcomes["refused"] else Exit.DONE


def _user_of(key: PublicKey | BadKey, by_comment: bool) -> str | None:
    if isinstance(key, BadKey):
        return None
    return key.user or (name_in_comment(key.comment) if by_comment else None)


def _in_folder(folder: Path) -> list[KeyClaim]:
    claims = []
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in (".pub", ".keys"):
            try:
                keys = parse_keys(read_text(path, MAX_KEY_FILE_BYTES)) or [BadKey("the file holds no key", 1)]
            except BardoError as error:
                keys = [BadKey(str(error).removesuffix("."), 1)]
            claims += [KeyClaim(path.stem, key) for key in keys]
        if len(claims) > MAX_IMPORTED_KEYS:
            raise BardoError(f"{folder} holds more than {MAX_IMPORTED_KEYS:,} keys. Split it.")
    return claims


def _row(one: Imported, dry_run: bool) -> list[object]:
    key, outcome = one.result.key, one.result.outcome
    what = f"{one.result.reason}." if one.result.reason or isinstance(key, BadKey) else key.fingerprint
    user = one.user and one.user + " (new)" * one.new_user
    return [key.line, user, "would add" if dry_run and outcome == "added" else outcome, what]
