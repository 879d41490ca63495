"""`web`: signing a browser in, and out again."""

import time

from app.widgets.qr import qr_lines
from golem.roles import Role
from service.accounts import users
from service.accounts.web import codes, identities, passes
from service.accounts.web.identities import OidcIdentity
from service.accounts.web.links import link_for
from service.base.errors import BardoError, NotFound, UsageError
from service.base.timestamps import stamp
from service.verbs.call import Call
from service.verbs.keys import RoleName, account


async def link(call: Call) -> None:
    """Print a one-time link for a browser, and its QR code.

    The browser gets this key's rights and is signed out when the key is removed.
    See also: web approve, web list, web revoke, web allow.
    """
    caller = call.caller
    url = await link_for(call.core, caller)
    minutes = passes.LINK_SECONDS / 60
    await call.answer({"url": url, "user": caller.name, "expires_at": time.time() + passes.LINK_SECONDS}, url)
    if not call.json:
        # Apart from the link, so that $(ssh HOST web) is the link alone.
        picture = "\n".join(qr_lines(url))
        await call.warn(
            f"\n{picture}\n\nIt signs one browser in as {caller.name}, within {minutes:.0f} minutes."
        )


async def approve(call: Call, code: str, /, *, confirm: str | None = None, role: RoleName = "owner") -> None:
    """See which browser shows a code, and let it in.

    Parameters
    ----------
    code
        As the sign-in page shows it.
    confirm
        The number that this verb prints beside who is asking.
    role
        The most that a single sign-on account may do, when the code is for adding one.
    """
    core, user = call.core, account(call)
    row = await codes.look_up(core, call.caller, code, confirm)
    identity = codes.identity_of(row)
    if identity:
        users.require_control_of(core, call.remote, user)
    elif user.id != call.caller.user_id or role != "owner":
        raise UsageError("That browser would get the rights of this key, so leave --user and --role out.")
    asking = {"browser": row.browser, "address": row.address, "asked_at": row.created_at, "user": user.name}
    asking["identity"] = identity.label if identity else None
    if confirm is None:
        number = codes.confirmation(row)
        flags = f" --user {user.name}" * bool(call.user) + f" --role {role}" * (role != "owner")
        age = time.time() - row.created_at
        lines = [f"{row.browser} at {row.address} asked {age:.0f} s ago to sign in as {user.name}."]
        if call.caller.address not in (None, row.address):
            lines.append(f"That is not the address that you are at now, {call.caller.address}.")
        if identity:
            lines.append(f"From then on, {identity.label} could sign in as {user.name} without asking.")
            lines += filter(None, [identity.caveat])
        lines += [
            "Nobody is let in yet. If someone sent you this code, stop: it would let them in.",
            "If you know that browser, run this again with its number:",
            f"\n    web approve {codes.spelled(row.code or '')} --confirm {number}{flags}",
        ]
        await call.answer({**asking, "approved": False, "confirm": number}, "\n".join(lines))
        return
    holder = (
        await identities.allow(core, call.remote, user, identity, Role[role.upper()])
        if identity
        else call.caller
    )
    await codes.approve(core, call.remote, row, holder)
    await call.answer(
        {**asking, "approved": True}, f"{row.browser} at {row.address} is let in as {user.name}."
    )


async def show(call: Call) -> None:
    """List the browsers that are signed in to an account."""
    user = account(call)
    rows = await passes.sessions_of(call.core, user)
    fields = ("id", "browser", "address", "way", "key", "created_at", "expires_at")
    table = [[r.id, r.browser, r.address, r.way, stamp(r.created_at), stamp(r.expires_at)] for r in rows]
    text = call.table(["id", "browser", "address", "by", "since", "until"], table)
    await call.answer(
        {"user": user.name, "sessions": [{name: getattr(row, name) for name in fields} for row in rows]},
        text if rows else f"No browser is signed in as {user.name}. `web` prints a link.",
    )


async def revoke(call: Call, session: str | None = None, /, *, all: bool = False) -> None:
    """Sign a browser out. Its open tabs close at once.

    Parameters
    ----------
    session
        Its id, as `web list` shows it.
    all
        Every browser, and every link not yet used.
    """
    if all == (session is not None):
        raise UsageError("Name one session from `web list`, or give --all.")
    user = account(call)
    rows = await passes.sessions_of(call.core, user)
    own = call.remote and any(row.id == session and row.key == call.remote.fingerprint for row in rows)
    if not own:  # a limited key may end only what it began
        users.require_control_of(call.core, call.remote, user)
    ended = await passes.revoke(call.core, call.remote, user.id, None if session is None else [session])
    if session and not ended:
        raise NotFound(f"{user.name} has no such session. `web list` shows the ids.")
    await call.answer(
        {"user": user.name, "revoked": ended}, f"Signed out: {', '.join(ended) or 'no browser'}."
    )


async def allow(call: Call, email: str, /, *, role: RoleName = "owner") -> None:
    """Let an account at the server's OpenID provider sign in. It shows in `key list`; `key remove` ends it.

    Parameters
    ----------
    email
        Its address, which the provider must report as verified.
    role
        The most that its sessions may do.
    """
    issuer, user = call.core.settings.oidc_issuer, account(call)
    if issuer is None:
        raise BardoError("This server has no OpenID provider. An admin sets oidc_issuer in bardo.toml.")
    if "@" not in email.strip("@") or len(email) > 254:
        raise UsageError("That is not an email address. Write it as in ops@example.com.")
    identity = OidcIdentity(issuer=issuer, email=email)
    caller = await identities.allow(call.core, call.remote, user, identity, Role[role.upper()])
    await call.answer(
        {"user": user.name, "fingerprint": caller.fingerprint},
        f"{identity.label} can sign in as {user.name}, if the provider marks that address as verified.",
    )
