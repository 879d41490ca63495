"""The outbound proxy that the environment names, and tunnels through it."""

import asyncio
import base64
import re
import socket
from typing import Final
from urllib import request

from yarl import URL

from service.net.address_guard import AddressGuard, system_resolver
from service.net.failures import RouteFault, explain

MAX_ANSWER_BYTES: Final = 16 * 1024
LOOKUP_SECONDS: Final = 2.0  # behind a proxy, the resolver may never answer for a public name

is_public = AddressGuard().permits


async def open_socket(guard: AddressGuard, url: URL, *, trusted: bool) -> socket.socket:
    """Connect to the host and port of `url`, past the guard and through the proxy if one applies."""
    if tunnel := await open_proxied(guard, url, trusted=trusted):
        return tunnel
    port = url.port or 0
    return await _connect(await guard.resolve(url.raw_host or "", port, trusted=trusted), port)


async def open_proxied(guard: AddressGuard, url: URL, *, trusted: bool) -> socket.socket | None:
    """Return a tunnel to `url` through the proxy, or None if it is to be dialled directly.

    Only public addresses go by the proxy: a private one means this server's network, and not the proxy's.
    For a guarded host the proxy gets the address that was checked, as it might resolve the name to another.
    """
    host, port, proxies = url.raw_host or "", url.port or 0, request.getproxies_environment()
    scheme = url.scheme if url.scheme in proxies else "all"
    if scheme not in proxies or request.proxy_bypass_environment(f"{host}:{port}", proxies):  # type: ignore[attr-defined]
        return None
    try:
        async with asyncio.timeout(LOOKUP_SECONDS if trusted else None):
            addresses = await guard.resolve(host, port, trusted=trusted)
    except (socket.gaierror, TimeoutError):
        if not trusted:
            raise
        addresses = []  # the proxy may know it
    if not all(map(is_public, addresses)):
        return None
    proxy = _parse(proxies[scheme], f"{scheme.upper()}_PROXY")
    *others, last = [host] if trusted else addresses
    for address in others:
        try:
            return await _tunnel(proxy, address, port)
        except RouteFault:
            continue
    return await _tunnel(proxy, last, port)


def _parse(text: str, variable: str) -> URL:
    try:
        url = URL(text if "://" in text else f"http://{text}")
        if url.scheme == "http" and url.host and url.port:
            return url
    except ValueError:
        pass
    raise RouteFault(f"the server's {variable} must look like http://[USER:PASSWORD@]HOST:PORT")


async def _tunnel(proxy: URL, host: str, port: int) -> socket.socket:
    place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    lines = [f"CONNECT {place} HTTP/1.1", f"Host: {place}"]
    if proxy.user:
        login = base64.b64encode(f"{proxy.user}:{proxy.password or ''}".encode()).decode()
        lines.append(f"Proxy-Authorization: Basic {login}")
    try:
        end = await _connect(await system_resolver(proxy.raw_host or "", 0), proxy.port or 0)
    except OSError as error:
        raise RouteFault(f"the server's proxy can't be reached: {explain(error)}") from None
    try:
        await asyncio.get_running_loop().sock_sendall(end, "\r\n".join([*lines, "", ""]).encode())
        status = await _read_status(end)
        if status == 407:
            raise RouteFault("the server's proxy wants another user or password (HTTP 407)")
        if not 200 <= status < 300:
            raise RouteFault(f"the server's proxy did not connect to it on port {port} (HTTP {status})")
    except BaseException:
        end.close()
        raise
    return end


async def _read_status(end: socket.socket) -> int:
    """Read the proxy's answer a byte at a time, since a mail or SSH server's greeting may follow it."""
    loop, head = asyncio.get_running_loop(), b""
    while len(head) < MAX_ANSWER_BYTES and (byte := await loop.sock_recv(end, 1)):
        head += byte
        if head.endswith(b"\r\n\r\n") and (found := re.match(rb"HTTP/1\.[01] (\d{3})", head)):
            return int(found[1])
    raise RouteFault("the server's proxy did not answer as an HTTP proxy")


async def _connect(addresses: list[str], port: int) -> socket.socket:
    failure: OSError = ConnectionError()
    for address in addresses:
        end = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        try:
            end.setblocking(False)
            await asyncio.get_running_loop().sock_connect(end, (address, port))
        except BaseException as error:
            end.close()
            if not isinstance(error, OSError):
                raise
            failure = error
        else:
            return end
    raise failure
