"""The home's files, the room that the machine gives, and the ports."""

import asyncio
import errno
import os
import re
import resource
import shlex
import shutil
import socket
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import asyncssh

from service.base.errors import BardoError
from service.base.settings import Address, Settings
from service.net.ports import explain_listening
from service.secrets.key_folder import HOST, KeyFolder
from service.server.doctor.findings import CheckResult
from service.store.engines import parse_url, sqlite_file
from service.store.exclusive_access import is_locked

LOW_DISK_BYTES = 500 * 2**20
SPARE_FILES = 200  # for the database, logs and requests in flight
GREETING_SECONDS = 3.0

_LISTENERS = ("listen", "web", "metrics")
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def check_home(settings: Settings, database_file: Path | None) -> Iterator[CheckResult]:
    home = settings.home
    if not os.path.lexists(home):
        yield CheckResult(
            "home",
            "warn",
            f"{home} does not exist. The first start makes it; if you meant another, give --home.",
        )
        return
    if not home.is_dir():
        yield CheckResult("home", "fail", f"{home} is not a folder. Name one with --home.")
        return
    free = shutil.disk_usage(home).free
    if free < LOW_DISK_BYTES:
        yield CheckResult(
            "home", "warn", f"Its disk has only {free // 2**20} MB free. Make room for the history."
        )
    else:
        yield CheckResult("home", "ok", f"{home}, with {free / 2**30:,.1f} GB free")
    problems = list(_permission_problems(settings, database_file))
    yield from problems or [
        CheckResult("permissions", "ok", "Bardo can use its files, and none is open to all users")
    ]


def _permission_problems(settings: Settings, database_file: Path | None) -> Iterator[CheckResult]:
    anyone_writes, anyone_reads = stat.S_IWOTH, stat.S_IROTH
    secrets = (settings.oidc_client_secret, settings.privy_app_secret)
    holds_password = any(secrets) or bool(re.search(r"://[^/]*:.*@|password=", settings.database or ""))
    # Each path, whether Bardo writes to it, what others must not do, and the mode to give it.
    wanted = [
        (settings.home, database_file is not None, anyone_writes, "700"),
        (settings.keys_folder, False, anyone_writes, "700"),
        (settings.home / "bardo.toml", False, anyone_writes | anyone_reads * holds_password, "600"),
        *([(database_file, True, anyone_writes | anyone_reads, "600")] if database_file else []),
    ]
    for path, written, forbidden, mode in wanted:
        if not os.path.lexists(path):
            continue
        quoted = shlex.quote(str(path))
        if not os.access(path, os.R_OK | os.W_OK * written):
            fix = f"Run Bardo as its owner, or run: chown {os.getuid()} {quoted} && chmod {mode} {quoted}"
            yield CheckResult(
                "permissions", "fail", f"This user cannot {'write' if written else 'read'} {path}. {fix}"
            )
        elif exposed := path.stat().st_mode & forbidden:
            verb = "change" if exposed & anyone_writes else "read"
            yield CheckResult(
                "permissions", "fail", f"Any user can {verb} {path}. Run: chmod {mode} {quoted}"
            )


def check_open_files(settings: Settings, golems: int) -> CheckResult:
    _, allowed = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = settings.max_connections + 2 * golems + SPARE_FILES
    if allowed == resource.RLIM_INFINITY or allowed >= needed:
        return CheckResult("open files", "ok", f"Room for the {needed:,} that a full server needs")
    return CheckResult(
        "open files",
        "warn",
        f"The system allows {allowed:,}, and a full server needs {needed:,}. "
        "Raise LimitNOFILE or `ulimit -Hn`, or lower max_connections.",
    )


async def check_ports(settings: Settings) -> list[CheckResult]:
    addresses = {name: value for name, value in settings if name in _LISTENERS and value}
    errors = {name: _bind(address) for name, address in addresses.items()}
    in_use = {name for name, error in errors.items() if error and error.errno == errno.EADDRINUSE}
    holder = await _holder(settings) if "listen" in in_use else None
    findings = []
    for name, address in addresses.items():
        twins = [
            other for other, same in addresses.items() if other != name and 0 != same.port == address.port
        ]
        if twins:
            findings.append(
                CheckResult(name, "fail", f"{address} has the port of {twins[0]}. Give each its own.")
            )
        elif holder == "another" and name == "listen":
            fix = "Give its home with --home, or give this one another port with `listen` in bardo.toml."
            findings.append(CheckResult(name, "fail", f"{address} is held by another home's Bardo. {fix}"))
        elif holder == "ours" and name in in_use:
            held = (
                "This home's Bardo is listening on"
                if name == "listen"
                else "In use, as it is while Bardo runs:"
            )
            findings.append(CheckResult(name, "ok", f"{held} {address}"))
        elif error := errors[name]:
            findings.append(CheckResult(name, "fail", f"{address}: {explain_listening(error, f'--{name}')}"))
        else:
            findings.append(CheckResult(name, "ok", f"{address} is free"))
    return findings


def _bind(address: Address) -> OSError | None:
    try:
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        with socket.socket(family) as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind(address)
    except OSError as error:
        return error
    return None


async def _is_ours(settings: Settings, header: bytes) -> bool:
    """Whether the Bardo on the port serves this home: it has our host key, and holds our SQLite file."""
    file = sqlite_file(parse_url(settings.database_url, settings.home))
    if file and not (os.path.lexists(f"{file.resolve()}.lock") and is_locked(file)):
        return False  # a home that was restored from another has the same keys
    with suppress(OSError, asyncssh.Error, BardoError):
        async with asyncio.timeout(GREETING_SECONDS):
            peer = await asyncio.to_thread(socket.create_connection, _near(settings.listen), GREETING_SECONDS)
            with peer:
                peer.sendall(header)
                key = await asyncssh.get_server_host_key(sock=peer, config=None)
        # Until its restart, a server signs with the key that a rotation has retired.
        return key is not None and key.get_fingerprint() in KeyFolder(settings.keys_folder).every(HOST)
    return False


async def _holder(settings: Settings) -> Literal["ours", "another", None]:
    """Which Bardo holds the port, if any. If its proxy is on this machine, it greets only after a header."""
    for header in (b"PROXY UNKNOWN\r\n", b"") if settings.proxy_from else (b"",):
        if await _greets_as_bardo(settings.listen, header):
            return "ours" if await _is_ours(settings, header) else "another"
    return None


def _near(address: Address) -> Address:
    return Address(_LOOPBACK_OF.get(address.host, address.host), address.port)


async def _greets_as_bardo(address: Address, header: bytes) -> bool:
    with suppress(OSError, ValueError):
        async with asyncio.timeout(GREETING_SECONDS):
            reader, writer = await asyncio.open_connection(*_near(address))
            try:
                writer.write(header)
                return bool(re.fullmatch(rb"SSH-2\.0-.*Bardo\s*", await reader.readline()))
            finally:
                writer.close()
    return False
