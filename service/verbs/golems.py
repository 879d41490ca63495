"""golem add, list, set, token, rename, confirm, remove"""

from functools import partial
from pathlib import Path
from typing import Any

from golem.roles import Role
from service.accounts import golems
from service.accounts.directory import RegisteredGolem
from service.accounts.names import check_name
from service.accounts.route import MAIN
from service.accounts.routes import authorized_line, key_advice, pin_own_tunnel
from service.accounts.users import require_admin
from service.base.errors import UsageError
from service.history.duplicates import refuse_duplicate
from service.verbs.addressing import pinned, token_in, vetted
from service.verbs.call import STANDARD_INPUT, Call
from service.verbs.status import summaries_of


async def add(
    call: Call,
    name: str,
    url: str,
    /,
    *,
    token_file: Path | None = None,
    simulated: bool = False,
    host_key: str | None = None,
) -> None:
    """Register a Golem that you own. A running server dials it at once.

    Parameters
    ----------
    name
        Lower-case letters, digits and hyphens.
    url
        Its base address, or any other route: see `help route add`.
    simulated
        It is a simulator: label it so, and never sum it with real Golems.
    """
    caller = call.caller
    call.core.access.require_full_key(caller)
    check_name(name, "Golem")
    address = await vetted(call, url)
    await refuse_duplicate(call.core, caller.user_id, address, name)
    token = await token_in(call, token_file)
    pin = await pinned(call, address, host_key)
    beside = partial(pin_own_tunnel, call.core, pin) if pin else None
    golem = await golems.add_golem(call.core, caller, name, url, token, simulated=simulated, beside=beside)
    said = (
        f"Added {golem.full_name} at {golem.url}, {'with its token sealed' if token else 'without a token'}."
    )
    data: dict[str, Any] = {"golem": describe(call, golem)}
    if pin:
        data["authorized_key"] = authorized_line(golem.route(MAIN))
    await call.answer(data, said + key_advice(golem.route(MAIN)))


async def show(call: Call, *, all: bool = False) -> None:
    """List the Golems that you own or were granted. Only owners see an address.

    Parameters
    ----------
    all
        For admins: every Golem on the server, with its name, owner and link, and no figures.
    """
    if all:
        await _show_everybodys(call)
        return
    access = call.core.access
    found = [describe(call, access.golems[listing.key]) for listing in access.roster(call.caller)]
    rows = [
        [one["name"], one["owner"], one["role"], " ".join(one["tags"]), one["url"], _remarks(one)]
        for one in found
    ]
    text = call.table(["name", "owner", "role", "tags", "address", "notes"], rows, spare=["address"])
    await call.answer(
        {"golems": found}, text if found else "No Golems yet. Add one with `golem add NAME URL`."
    )


async def _show_everybodys(call: Call) -> None:
    require_admin(call.core, call.caller if call.remote or call.user else None)
    every = sorted(call.core.access.golems.values(), key=lambda one: (one.owner, one.name))
    summaries = await summaries_of(call, [one.key for one in every])
    header, rows = (
        ["name", "owner", "link"],
        [[one.name, one.owner, summaries[one.key].link] for one in every],
    )
    text = call.table(header, rows) if rows else "Nobody has a Golem yet."
    await call.answer({"golems": [dict(zip(header, row, strict=True)) for row in rows]}, text)


async def change(
    call: Call, golem: str, /, *, url: str | None = None, token_file: Path | None = None
) -> None:
    """Give a Golem a new address or a new token. Moving it to another origin discards the old token.

    Parameters
    ----------
    url
        Its new base address.
    token_file
        A file that holds its new token; - is standard input.
    """
    if url is None and token_file is None:
        raise UsageError("Nothing to change. Give --url, --token-file or both.")
    before = call.core.access.resolve(call.caller, golem, Role.OWNER)
    if url is not None and (address := await vetted(call, url)).text != before.url:
        if address.login:
            raise UsageError(
                f"A tunnel needs a pin. Add it with `route add {golem} ADDRESS --host-key SHA256:...`."
            )
        if before.owner_id == call.caller.user_id:  # a co-owner must not learn of the registrant's others
            await refuse_duplicate(call.core, before.owner_id, address, before.name)
    token = await token_in(call, token_file)
    after = await golems.change_golem(call.core, call.caller, before.key, url=url, token=token)
    said = f"{after.full_name} is at {after.url}."
    if token:
        said += " Its new token is sealed."
    elif before.token and not after.token:
        said += " Its token was for the old origin and is discarded: give one with --token-file."
    await call.answer({"golem": describe(call, after)}, said)


async def rotate(call: Call, golem: str, /) -> None:
    """Replace a Golem's token with the one on standard input. Its link is dialled anew at once."""
    await change(call, golem, token_file=STANDARD_INPUT)


async def rename(call: Call, golem: str, name: str, /) -> None:
    """Give a Golem another name. Its history, grants and link stay as they are.

    Parameters
    ----------
    name
        Lower-case letters, digits and hyphens.
    """
    before = call.core.access.resolve(call.caller, golem, Role.OWNER)
    after = await golems.rename_golem(call.core, call.caller, before.key, name)
    said = f"{before.full_name} is now {after.full_name}. Change any script that names it."
    await call.answer({"golem": describe(call, after)}, said)


async def confirm(call: Call, golem: str, /) -> None:
    """Accept that a Golem now reports another id. Until its owner does, it is sent no command."""
    before = call.core.access.resolve(call.caller, golem, Role.OWNER)
    after = await golems.confirm_identity(call.core, call.caller, before.key)
    said = f"{after.full_name} has not changed its id; there is nothing to confirm."
    if before.changed_id:
        said = f"{after.full_name} is now known as {after.golem_id} (it was {before.golem_id})."
    await call.answer({"golem": describe(call, after)}, said)


async def remove(call: Call, golem: str, /, *, force: bool = False) -> None:
    """Forget a Golem, with its token, grants and history. The audit log stays.

    The Golem itself is not told, and goes on trading.

    Parameters
    ----------
    force
        Even if its wallet holds funds, or it has a grant that can still be spent.
    """
    from service.wallet.stranded_funds import (
        check_stranded_funds,  # slow to import, and the other verbs don't need it
    )

    found = call.core.access.resolve(call.caller, golem, Role.OWNER)
    stranded = await check_stranded_funds(call.core, [found], force=force)
    await golems.remove_golem(call.core, call.caller, found.key)
    said = " ".join([f"Removed {found.full_name}. The Golem itself was not stopped.", *stranded])
    await call.answer({"removed": {"name": found.name, "owner": found.owner}}, said)


def describe(call: Call, golem: RegisteredGolem) -> dict[str, Any]:
    role = call.core.access.role(call.caller, golem.key) or Role.VIEWER
    return {
        "name": golem.name,
        "owner": golem.owner,
        "role": role.label,
        "simulated": golem.simulated,
        "tags": golem.tags,
        "id": golem.golem_id,
        "changed_id": golem.changed_id,
        "url": golem.url if role is Role.OWNER else None,
        "has_token": bool(golem.token) if role is Role.OWNER else None,
    }


def _remarks(golem: dict[str, Any]) -> str:
    remarks = {
        "simulated": golem["simulated"],
        "no token": golem["has_token"] is False,
        f"now reports the id {golem['changed_id']}: see `golem confirm`": golem["changed_id"],
    }
    return ", ".join(remark for remark, holds in remarks.items() if holds)
