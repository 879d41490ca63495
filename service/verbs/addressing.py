"""Taking an address, a token and a pin from a command line, with early and clear refusals."""

import asyncio
import os
import re
from pathlib import Path

from service.accounts.tokens import MAX_TOKEN_FILE_BYTES, parse_token
from service.base.errors import BardoError, UsageError
from service.net.address_guard import AddressGuard, AddressRefused
from service.net.route_address import RouteAddress, read_address
from service.verbs.call import STANDARD_INPUT, Call, Console

RESOLVE_SECONDS = 10
SCAN_SECONDS = 15


async def vetted(call: Call, text: str) -> RouteAddress:
    """Parse an address and pass it through the guard. The pool checks again what it really dials."""
    address = read_address(text)
    if call.remote:
        host, port = address.dialled
        try:
            async with asyncio.timeout(RESOLVE_SECONDS):
                await AddressGuard(call.core.settings.allow_golem_net).resolve(host, port)
        except AddressRefused as error:
            raise BardoError(f"{error}.") from None
        except (OSError, UnicodeError):
            raise BardoError(f"The server cannot find the host {host}. Check its spelling.") from None
    return address


async def token_in(console: Console, source: Path | None, flag: str = "--token-file") -> str | None:
    if source is None:
        return None
    if source != STANDARD_INPUT and not os.path.lexists(source.expanduser()):
        # Not quoted back: it may be the token itself.
        raise BardoError(f"{flag} names no file. Give the path of a file that holds the token, or -.")
    name = "Standard input" if source == STANDARD_INPUT else str(source)
    return parse_token(await console.read(source, MAX_TOKEN_FILE_BYTES), name)


async def pinned(call: Call, address: RouteAddress, fingerprint: str | None) -> str | None:
    guard = AddressGuard(call.core.settings.allow_golem_net)
    return await host_key_of(address, fingerprint, guard, trusted=not call.remote)


async def host_key_of(
    address: RouteAddress, fingerprint: str | None, guard: AddressGuard, *, trusted: bool
) -> str | None:
    """The host key with that fingerprint, for a tunnel. None is ever trusted just for coming first."""
    if address.login is None:
        if fingerprint:
            raise UsageError("--host-key is only for an ssh:// address.")
        return None
    if fingerprint and not re.fullmatch(r"SHA256:[A-Za-z0-9+/]{43}=?", fingerprint):
        raise UsageError(
            "--host-key takes a fingerprint, SHA256:..., as `ssh-keygen -lf FILE.pub` prints it."
        )
    from service.pool.transports.tunnel import host_keys

    host = address.login.host
    try:
        async with asyncio.timeout(SCAN_SECONDS):
            offered = await host_keys(guard, address.login, trusted=trusted)
    except (OSError, UnicodeError) as error:
        from service.net.failures import explain  # loads aiohttp, which a listing does not need

        raise BardoError(f"Cannot read the host key of {host}: {explain(error)}.") from None
    if key := offered.get((fingerprint or "").rstrip("=")):
        return key
    shown = ", ".join(f"{mark} ({key.split()[0]})" for mark, key in offered.items())
    check = f"On {host} itself, `ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub` prints the true one."
    if fingerprint:
        raise BardoError(f"{host} has no such host key, so nothing was stored. It shows {shown}. {check}")
    raise UsageError(f"A tunnel needs --host-key SHA256:.... {host} shows {shown}. {check}")
