"""Simulated Golems that users try out. Each lives in a simulator of its own, which this process starts."""

import asyncio
import secrets
import time
from contextlib import AsyncExitStack, suppress
from itertools import count
from tempfile import NamedTemporaryFile

import structlog
from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.signin import TRIALS, Admitted
from golem.state import Mode
from golem.view import GolemKey, LinkStatus
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import ONE_GOLEM, RegisteredGolem
from service.accounts.golems import add_golem, seal_token
from service.base.errors import BardoError
from service.base.simulator_process import simulator_process
from service.base.tasks import Tasks
from service.net.route_address import origin
from service.pool.endpoint import Endpoint
from service.pool.pool import Pool
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.signin.probe import NoGolem, probe_address
from service.store.tables.accounts import GolemRow
from service.store.tables.signin import TrialRow

MAX_TRIALS_PER_USER = 2
SPEED = 10
_UP = (LinkStatus.LIVE, LinkStatus.STALE)

log = structlog.get_logger()


class Trials:
    def __init__(self, core: Core, pool: Pool, rest: RestClient, timing: Timing) -> None:
        self._core, self._pool, self._rest, self._timing = core, pool, rest, timing
        self._tasks = Tasks()
        self._lock = asyncio.Lock()  # simulators start one at a time
        self._simulators: dict[str, AsyncExitStack] = {}  # by origin
        self._scenarios: dict[GolemKey, str] = {}
        self._tried_at: dict[GolemKey, float] = {}
        self._read: object = None

    def start(self) -> None:
        self._tasks.start(self._run())

    async def stop(self) -> None:
        await self._tasks.stop()
        while self._simulators:
            await self._simulators.popitem()[1].aclose()

    def refusal(self, caller: Caller) -> str | None:
        living, limit = self._living(), self._core.settings.max_trial_golems
        if limit == 0 or self._pool.leases.hosts > 1:  # no other host could reach one
            return "This server runs no simulated Golems. `bardo demo` does, on your own machine."
        if sum(golem.owner_id == caller.user_id for golem in living) >= MAX_TRIALS_PER_USER:
            return f"You may try {MAX_TRIALS_PER_USER} at once. Select one, and free it with :remove."
        if len(living) >= limit:
            return f"All {limit} of this server's simulators are in use. An admin can raise max_trial_golems."
        return None

    async def begin(self, caller: Caller, scenario: str) -> Admitted:
        core = self._core

        async def note(session: AsyncSession, row: GolemRow) -> None:
            session.add(TrialRow(golem_id=row.id, scenario=scenario, url=row.url))

        async with self._lock:
            core.access.require_full_key(caller)
            await self._reconcile()
            if why := self.refusal(caller):
                raise BardoError(why)
            taken = {golem.name for golem in core.access.golems.values() if golem.owner_id == caller.user_id}
            names = (TRIALS[scenario] + f"-{number}" * (number > 1) for number in count(1))
            name = next(name for name in names if name not in taken)
            url, token = await self._launch(scenario)
            golem = await add_golem(
                core, caller, name, url, token, simulated=True, guarded=False, beside=note
            )
            self._scenarios[golem.key] = scenario
        return Admitted(key=golem.key, name=name)

    async def _launch(self, scenario: str) -> tuple[str, str]:
        """Start a simulator, and return its address and the token that keeps other local users out."""
        token = f"bardo_write_{secrets.token_urlsafe(24)}"
        try:
            async with AsyncExitStack() as stack:
                with NamedTemporaryFile("w") as file:
                    print(token, file=file, flush=True)
                    flags: tuple[str, ...] = (
                        f"--scenario={scenario}",
                        f"--speed={SPEED}",
                        f"--token-file={file.name}",
                    )
                    # Each life has an id of its own, so that the ledger keeps them apart.
                    flags += (f"--seed={secrets.randbelow(10**9)}",)
                    url = await (await stack.enter_async_context(simulator_process(None, *flags)))()
                self._simulators[origin(url)] = stack.pop_all()
        except OSError as error:
            raise BardoError(f"The simulator did not start: {error.strerror}. Tell an admin.") from None
        return url, token

    def _living(self) -> list[RegisteredGolem]:
        golems = self._core.access.golems
        views = {key: self._pool.view(key) for key in self._scenarios if key in golems}
        return [golems[key] for key, view in views.items() if view and view.state.mode is not Mode.DEAD]

    async def _run(self) -> None:
        while True:
            try:
                async with self._lock:
                    await self._reconcile()
                    for golem in self._living():
                        if self._pool.keeps(golem.key) and await self._is_lost(golem):
                            await self._restart(golem)
            except BardoError as error:
                log.warning("a simulated Golem waits", reason=str(error))
                await asyncio.sleep(self._timing.max_backoff)
            await asyncio.sleep(self._timing.sweep_interval)

    async def _reconcile(self) -> None:
        """Stops the simulators that serve nobody. A successor born in one becomes a trial too."""
        core, directory = self._core, self._core.access.directory
        golems = directory.golems
        if directory is not self._read:
            async with core.database.read() as session:
                rows = {GolemKey(row.golem_id): row for row in await session.scalars(select(TrialRow))}
            moved = {key for key, row in rows.items() if key in golems and golems[key].url != row.url}
            successors = [
                TrialRow(golem_id=key, scenario="newborn", url=golem.url)
                for key, golem in golems.items()
                if key not in rows and golem.parent in rows and origin(golem.url) in self._simulators
            ]
            self._scenarios = {key: row.scenario for key, row in rows.items() if key not in moved}
            self._scenarios |= {GolemKey(successor.golem_id): successor.scenario for successor in successors}
            if moved or successors:
                async with core.database.write() as session:
                    for key in moved:
                        unchanged = TrialRow.golem_id == key, TrialRow.url == rows[key].url
                        await session.execute(delete(TrialRow).where(*unchanged))
                    session.add_all(successors)
            self._read = directory
        used = {origin(golems[key].url) for key in self._scenarios if key in golems}
        for unused in self._simulators.keys() - used:
            await self._simulators.pop(unused).aclose()

    async def _is_lost(self, golem: RegisteredGolem) -> bool:
        """Whether a trial's simulator is gone. One that another process runs still answers."""
        view, now = self._pool.view(golem.key), time.monotonic()
        if view is None or view.link.status in _UP or view.link.reason is None:
            return False
        if golem.key in self._tried_at and now - self._tried_at[golem.key] < self._timing.max_backoff:
            return False
        self._tried_at[golem.key] = now
        with suppress(NoGolem):
            return (await probe_address(self._rest, Endpoint.of(golem))).locked
        return True

    async def _restart(self, golem: RegisteredGolem) -> None:
        """Start a new simulator for a Golem, whose life begins again: a simulator stores nothing."""
        others = {origin(one.url) for one in self._living() if one.key != golem.key}
        if len(others & self._simulators.keys()) >= self._core.settings.max_trial_golems:
            return
        url, token = await self._launch(self._scenarios[golem.key])
        async with self._core.changes.writing(ONE_GOLEM, golem.key) as session:
            row, trial = await session.get(GolemRow, golem.key), await session.get(TrialRow, golem.key)
            if row and trial and row.url == golem.url:
                row.url = trial.url = url
                row.golem_id = row.changed_id = None
                seal_token(self._core, row, token)
        log.info("a simulated Golem begins its life again", golem=golem.full_name)
