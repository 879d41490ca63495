"""golem signin"""

import signal
import sys
from getpass import getpass
from pathlib import Path
from typing import Literal

from app.widgets.qr import qr_lines
from golem.roles import Role
from golem.signin import NewGolem, Prompt, SignInMethod, SignInRequest
from golem.view import GolemKey
from service.accounts.tokens import MAX_TOKEN_FILE_BYTES
from service.base.errors import NotFound, UsageError
from service.net.address_guard import AddressGuard
from service.pool.rest import RestClient
from service.signin.enrolment import enrol, look
from service.verbs.call import Call


async def sign_in(
    call: Call,
    golem: str,
    /,
    *,
    url: str | None = None,
    way: Literal["browser", "device", "key"] = "browser",
    simulated: bool = False,
) -> None:
    """Sign in to a Golem, or with --url add one by signing in. The token is tried on it, then sealed.

    Parameters
    ----------
    golem
        One that you own; with --url, the new one's name.
    url
        The base address of a Golem to add.
    way
        browser prints a link, device a code to enter elsewhere, and key reads an API key from standard input.
    simulated
        With --url: it is a simulator. Label it so, and never sum it with real Golems.
    """
    core, caller = call.core, call.caller
    if simulated and url is None:
        raise UsageError("--simulated goes with --url: a Golem is marked when it is added.")
    which = _owned(call, golem) if url is None else NewGolem(name=golem, url=url, simulated=simulated)
    if call.runtime:
        call.runtime.sign_ins.count_try(caller)

    async def tell(prompt: Prompt) -> None:
        if prompt.trouble:
            await call.warn(f"{prompt.trouble} Still trying.")
        elif not told:
            told.append(prompt)
            shown = {"url": prompt.direct_url, "code": prompt.code, "expires_at": prompt.expires_at}
            await call.answer({"open": shown}, _invitation(prompt, call.streams.width))

    told: list[Prompt] = []
    async with RestClient(AddressGuard(core.settings.allow_golem_net)) as rest:
        if isinstance(which, NewGolem):
            await look(core, rest, caller, which)
        key = await _read_key(call) if way == "key" else ""
        done = await enrol(
            core, rest, caller, SignInRequest(golem=which, way=SignInMethod(way), key=key), tell
        )
    owner = core.access.check(caller, done.key).owner
    kept = "Its key is sealed." if way == "key" else "Its token is sealed, and the server renews it."
    await call.answer(
        {"signed_in": {"name": done.name, "owner": owner, "way": way, "caveat": done.caveat}},
        f"Signed in to {done.name}. {kept} {done.caveat or ''}".strip(),
    )


async def _read_key(call: Call) -> str:
    """Read a key with no echo: the SSH door has none, and a local terminal is told so."""
    if call.remote is None and sys.stdin.isatty():
        # Under asyncio Ctrl+C only cancels the task, which a blocked read would never notice.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return getpass("API key (not shown): ")
        except EOFError:
            return ""
        finally:
            signal.signal(signal.SIGINT, handler)
    if call.remote and call.streams.width:
        await call.warn("Paste the key, which is not shown, then press Ctrl+D.")
    return await call.read(Path("-"), MAX_TOKEN_FILE_BYTES)


def _owned(call: Call, name: str) -> GolemKey:
    try:
        return call.core.access.resolve(call.caller, name, Role.OWNER).key
    except NotFound as error:
        raise NotFound(f"{error} To add one, give --url.") from None


def _invitation(prompt: Prompt, width: int | None) -> str:
    lines = [f"Open {prompt.url}" + (f" and enter {prompt.code}" if prompt.code else "")]
    if width and len((code := qr_lines(prompt.direct_url))[0]) <= width:
        lines += ["", *code, ""]
    return "\n".join([*lines, "Waiting for your approval there. Ctrl+C cancels."])
