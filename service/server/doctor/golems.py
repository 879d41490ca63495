"""Each Golem, reached as the server would reach it. No command is sent."""

import asyncio
import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from sqlalchemy import select

from golem.values import Mode
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.accounts.route import MAIN, Route
from service.history.stored import stored_summaries
from service.net.address_guard import AddressGuard
from service.net.failures import as_sentence
from service.pool.dial import DialFailed
from service.pool.failures import TOKEN_REFUSALS
from service.pool.rest import RestClient
from service.pool.route_choice import RouteAttempt, read_state, try_route
from service.pool.timing import Timing
from service.server.doctor.findings import CheckResult
from service.store.tables.accounts import GolemRow

GOLEMS_AT_ONCE = 64
NOTABLE_SKEW_SECONDS = 60


async def check_golems(core: Core) -> list[CheckResult]:
    async with core.database.read() as session:
        sealed = set(await session.scalars(select(GolemRow.id).where(GolemRow.sealed_token.is_not(None))))
    summaries = await stored_summaries(core.database, list(core.access.golems), time.time())
    is_shared = len(core.access.directory.users) > 1
    guard, turn = AddressGuard(core.settings.allow_golem_net), asyncio.Semaphore(GOLEMS_AT_ONCE)
    async with RestClient(guard) as rest:

        async def check(golem: RegisteredGolem) -> CheckResult:
            if summaries[golem.key].mode is Mode.DEAD:
                return CheckResult(golem.full_name, "ok", "It has died, so it need not answer")
            named = f"{golem.name} --user {golem.owner}" if is_shared else golem.name
            if golem.key in sealed and golem.token is None:
                return _finding(
                    golem, f"Its stored token does not open. {_set_command(named, '--token-file FILE')}"
                )
            async with turn:
                return await _check_golem(golem, named, rest)

        return await asyncio.gather(*map(check, core.access.golems.values()))


async def _check_golem(golem: RegisteredGolem, named: str, rest: RestClient) -> CheckResult:
    """Try every route. `named` is the Golem as a local verb must be told of it."""
    tried = await asyncio.gather(*(_try(golem, named, route, rest) for route in golem.routes))
    trials = [one for one in tried if isinstance(one, RouteAttempt)]
    if problems := [one for one in tried if isinstance(one, str)]:
        return _finding(golem, " ".join(problems), grave=not trials)
    snapshot = trials[0].snapshot
    skew = 0.0 if snapshot.time is None else snapshot.time - time.time()
    if golem.changed_id:
        fix = f"If that is right, run: bardo golem confirm {named}"
        return _finding(golem, f"It reports another id than before, so commands are blocked. {fix}")
    if golem.token and _in_the_clear(golem.url):
        return _finding(
            golem, f"Its token travels unencrypted. {_set_command(named, '--url https://...')}", grave=False
        )
    if bare := next((one for one in golem.routes if one.token and _in_the_clear(one.address.text)), None):
        return _finding(
            golem, f"The token of route {bare.number} travels unencrypted. Use https.", grave=False
        )
    if abs(skew) > NOTABLE_SKEW_SECONDS and not golem.simulated:
        off = f"{abs(skew):,.0f} s {'ahead of' if skew > 0 else 'behind'}"
        return _finding(golem, f"Its clock is {off} this machine's. Check NTP on both.", grave=False)
    return CheckResult(
        golem.full_name, "ok", f"{golem.url} answers" + (" (simulated)" if golem.simulated else "")
    )


async def _try(golem: RegisteredGolem, named: str, route: Route, rest: RestClient) -> RouteAttempt | str:
    try:
        await read_state(rest, golem, route, Timing().dial_timeout)
    except DialFailed as failure:
        if route.number != MAIN:
            return f"Route {route.number}, {route.address.text}: {as_sentence(failure.reason)}"
        if failure.status in TOKEN_REFUSALS:
            return f"It rejected the token ({failure.status}). {_set_command(named, '--token-file FILE')}"
        moved = f"If it has moved, {_set_command(named, '--url URL', 'run')}"
        advice = f"For more: bardo probe {golem.url}" if failure.status else moved
        return f"{golem.url}: {as_sentence(failure.reason)} {advice}"
    try:
        return await try_route(rest, golem, route, Timing())
    except DialFailed as failure:
        fix = "A proxy in front of it must pass WebSocket upgrades or server-sent events."
        return (
            f"{route.address.text} answers requests, but gives no events: {as_sentence(failure.reason)} {fix}"
        )


def _finding(golem: RegisteredGolem, detail: str, *, grave: bool = True) -> CheckResult:
    return CheckResult(golem.full_name, "fail" if grave else "warn", detail)


def _set_command(named: str, flags: str, run: str = "Run") -> str:
    return f"{run}: bardo golem set {named} {flags}"


def _in_the_clear(url: str) -> bool:
    parts = urlsplit(url.removeprefix("sse+").removeprefix("styx+"))
    with suppress(ValueError):
        return parts.scheme == "http" and not ip_address(parts.hostname or "").is_loopback
    return parts.scheme == "http" and parts.hostname != "localhost"
