"""The real service without its doors, in a scratch home, for pictures and for tests of screens."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import asyncssh

from golem.view import GolemKey, GolemView, LinkStatus
from scripts.visit import TIMEOUT_SECONDS, Visit, WatchedHost
from service.accounts.caller import Caller
from service.accounts.golems import add_golem
from service.accounts.keyfiles import parse_keys
from service.accounts.users import add_user
from service.base.errors import NotFound
from service.base.settings import load_settings
from service.pool.timing import Timing
from service.runtime import Runtime, open_runtime
from simulator.server.station import Station

OWNER = "ops"
BRISK = Timing(
    first_backoff=0.05,
    max_backoff=0.2,
    replay_patience=20,
    snapshot_spacing=0.02,
    sweep_interval=0.1,
    record_interval=0.1,
    read_spacing=0.0,
    archive_interval=0.05,
)


class Harness:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.keys: dict[str, GolemKey] = {}
        self._stations: dict[str, Station] = {}

    def caller(self, user: str = OWNER) -> Caller:
        return Caller(user_id=self.runtime.core.access.user(user).id, name=user)

    async def add_user(self, name: str) -> Caller:
        key = asyncssh.generate_private_key("ssh-ed25519").export_public_key().decode()
        await add_user(self.runtime.core, None, name, parse_keys(key))
        return self.caller(name)

    async def add_golem(self, name: str, url: str, station: Station, *, simulated: bool = True) -> GolemKey:
        added = await add_golem(self.runtime.core, self.caller(), name, url, simulated=simulated)
        self.keys[name], self._stations[name] = added.key, station
        return added.key

    def view(self, name: str = "") -> GolemView:
        """The named Golem's view, or else the first Golem's."""
        view = self.runtime.pool.view(self.keys[name or next(iter(self.keys))])
        assert view is not None
        return view

    async def catch_up(self) -> None:
        """Wait until all that the Golems have said so far is in the state and in the history."""
        async with asyncio.timeout(TIMEOUT_SECONDS):
            for name, station in self._stations.items():
                said = station.golem.fabric.sequence
                while not self._has_heard(name, said):
                    await asyncio.sleep(0.01)
        await self.runtime.pool.settle_trades(list(self.keys.values()))
        for key in self.keys.values():
            self.runtime.pool.refresh(key)

    def _has_heard(self, name: str, sequence: int) -> bool:
        view = self.view(name)
        known = view.link.status is not LinkStatus.CONNECTING and view.link.extended is not None
        return known and (view.state.stream.sequence or 0) >= sequence

    async def visit(
        self,
        screen: str | None = None,
        size: tuple[int, int] = (120, 40),
        *,
        golem: str = "",
        user: str = OWNER,
        **options: Any,
    ) -> Visit:
        """Open a viewer's app. Options: `settings`, `glyphs`."""
        caller = self.caller(user)
        await self.runtime.core.notes.load(caller.user_id)
        key = self.keys.get(golem or next(iter(self.keys), ""))
        # A birth or a death would otherwise play over the screen that was asked for.
        options["settings"] = {"cinematics": "off", **(options.get("settings") or {})}
        visit = Visit(WatchedHost(self.runtime, caller), size, golem=key, screen=screen, **options)
        await visit.settle()
        return visit


@asynccontextmanager
async def open_harness(home: Path | None = None, timing: Timing = BRISK) -> AsyncIterator[Harness]:
    """Start a service in this process. Its callers are local, so the address guard does not apply."""
    with TemporaryDirectory() as scratch:
        settings = load_settings(home or Path(scratch), environ={}, public_address="bardo.example:22")
        async with open_runtime(settings, timing) as runtime:
            harness = Harness(runtime)
            try:
                harness.caller()
            except NotFound:
                await harness.add_user(OWNER)
            yield harness
