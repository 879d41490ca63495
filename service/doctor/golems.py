"""Each Golem, reached as the server would reach it. No command is sent."""

import asyncio
import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from sqlalchemy import select

from golem.items import Broken
from golem.wire import decode_snapshot
from service.accounts.directory import Registered
from service.core import Core
from service.doctor.findings import Finding
from service.pool.dial import DialFailed, dial
from service.pool.endpoint import API, Endpoint
from service.pool.failures import TOKEN_REFUSALS, explain_status
from service.pool.guard import Guard
from service.pool.rest import Answered, Rest
from service.pool.timing import Timing
from service.store.tables.accounts import GolemRow

GOLEMS_AT_ONCE = 64
NOTABLE_SKEW_SECONDS = 60


async def check_golems(core: Core) -> list[Finding]:
    async with core.database.read() as session:
        sealed = set(await session.scalars(select(GolemRow.id).where(GolemRow.sealed_token.is_not(None))))
    guard, turn = Guard(core.settings.allow_golem_net), asyncio.Semaphore(GOLEMS_AT_ONCE)
    async with Rest(guard) as rest:

        async def check(golem: Registered) -> Finding:
            if golem.key in sealed and golem.token is None:
                return _finding(golem, f"Its stored token does not open. {_set(golem, '--token-file FILE')}")
            async with turn:
                return await _visit(golem, guard, rest)

        return await asyncio.gather(*map(check, core.access.golems.values()))


async def _visit(golem: Registered, guard: Guard, rest: Rest) -> Finding:
    endpoint = Endpoint.of(golem)
    reply = await rest.get(endpoint, f"{API}/state")
    moved = f"If it has moved, {_set(golem, '--url URL', 'run')}"
    if not isinstance(reply, Answered):
        return _finding(golem, f"{golem.url}: {_sentence(reply.reason)} {moved}")
    if reply.status in TOKEN_REFUSALS:
        return _finding(golem, f"It rejected the token ({reply.status}). {_set(golem, '--token-file FILE')}")
    snapshot = decode_snapshot(reply.body) if reply.ok else Broken(explain_status(reply.status))
    if isinstance(snapshot, Broken):
        return _finding(golem, f"{golem.url}: {_sentence(snapshot.reason)} For more: bardo probe {golem.url}")
    skew = 0.0 if snapshot.time is None else snapshot.time - time.time()
    try:
        (await dial(guard, endpoint, Timing())).transport.abort()
    except DialFailed as failure:
        fix = "A proxy in front of it must pass WebSocket upgrades."
        return _finding(
            golem, f"It answers requests, but not on its socket: {_sentence(failure.reason)} {fix}"
        )
    if golem.changed_id:
        fix = f"If that is right, run: bardo golem confirm {golem.name} --user {golem.owner}"
        return _finding(golem, f"It reports another id than before, so commands are blocked. {fix}")
    if golem.token and _in_the_clear(golem.url):
        return _finding(
            golem, f"Its token travels unencrypted. {_set(golem, '--url https://...')}", grave=False
        )
    if abs(skew) > NOTABLE_SKEW_SECONDS and not golem.simulated:
        off = f"{abs(skew):,.0f} s {'ahead of' if skew > 0 else 'behind'}"
        return _finding(golem, f"Its clock is {off} this machine's. Check NTP on both.", grave=False)
    return Finding(golem.full_name, "ok", f"{golem.url} answers" + " (simulated)" * golem.simulated)


def _finding(golem: Registered, detail: str, *, grave: bool = True) -> Finding:
    return Finding(golem.full_name, "fail" if grave else "warn", detail)


def _set(golem: Registered, flags: str, run: str = "Run") -> str:
    return f"{run}: bardo golem set {golem.name} --user {golem.owner} {flags}"


def _sentence(reason: str) -> str:
    return reason if reason.endswith((".", "?")) else f"{reason}."


def _in_the_clear(url: str) -> bool:
    parts = urlsplit(url)
    with suppress(ValueError):
        return parts.scheme == "http" and not ip_address(parts.hostname or "").is_loopback
    return parts.scheme == "http" and parts.hostname != "localhost"
