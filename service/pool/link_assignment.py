"""Which Golems a worker links to: those that it keeps, and as a guest those that someone here looks at."""

import asyncio
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Final, NamedTuple

import structlog

from golem.view import GolemKey
from service.accounts.access import Access
from service.base.errors import StoreError
from service.base.waiting import within
from service.cluster.leases import Leases
from service.history.recorder import Recorder, StoredState
from service.store.bulk import chunks

LINGER_SECONDS: Final = 15.0  # a guest's link outlasts its last viewer by this much
ROUND_SECONDS: Final = 1.0
RESTORE_SECONDS: Final = 2.0  # after which a guest does without the stored state
RESTORED_AT_ONCE: Final = 50

log = structlog.get_logger()


class LinkRole(NamedTuple):
    linked: bool
    fence: int | None = None  # only the keeper has one


AWAY: Final = LinkRole(linked=False)
GUEST: Final = LinkRole(linked=True)


class LinkAssignment:
    def __init__(
        self,
        access: Access,
        leases: Leases,
        recorder: Recorder,
        link_roles: Callable[[], Mapping[GolemKey, LinkRole]],
        set_link_role: Callable[[GolemKey, LinkRole, StoredState], None],
    ) -> None:
        self._access, self._leases, self._recorder = access, leases, recorder
        self._link_roles, self._set_link_role = link_roles, set_link_role
        self._wanted_at: dict[GolemKey, float] = {}
        self._changed = asyncio.Event()

    def wake(self) -> None:
        self._changed.set()

    def want(self, key: GolemKey) -> None:
        if key not in self._wanted_at:
            self.wake()
        self._wanted_at[key] = time.monotonic()

    async def run(self) -> None:
        while True:
            await within(ROUND_SECONDS, self._changed.wait())
            self._changed.clear()
            try:
                await self.assign()
            except Exception:
                log.exception("links could not be arranged")

    async def assign(self) -> None:
        since = time.monotonic() - LINGER_SECONDS
        self._wanted_at = {key: at for key, at in self._wanted_at.items() if at > since}
        arriving = {}
        for key, role in self._link_roles().items():
            if (due := self._due(key)) == role:
                continue
            if due == AWAY or (due == GUEST and role.linked):
                self._set_link_role(key, due, StoredState())
            else:
                arriving[key] = due
        for keys in chunks(sorted(arriving, key=lambda key: key not in self._wanted_at), RESTORED_AT_ONCE):
            stored = await self._restore(keys, patient=any(arriving[key] != GUEST for key in keys))
            link_roles = self._link_roles()
            for key in keys:
                if self._due(key) != arriving[key] or key not in link_roles:
                    continue
                if stored is not None:
                    self._set_link_role(key, arriving[key], stored.get(key, StoredState()))
                elif key in self._wanted_at and link_roles[key] == AWAY:
                    # A keeper must begin where the last one's records end. A viewer need not wait for that.
                    self._set_link_role(key, GUEST, StoredState())

    async def _restore(
        self, keys: Collection[GolemKey], *, patient: bool
    ) -> dict[GolemKey, StoredState] | None:
        with suppress(StoreError, TimeoutError):
            async with asyncio.timeout(None if patient else RESTORE_SECONDS):
                return await self._recorder.restore(keys)
        return None

    def _due(self, key: GolemKey) -> LinkRole:
        golem = self._access.golems.get(key)
        fence = self._leases.fence_of(golem.owner_id) if golem else None
        return LinkRole(fence is not None or key in self._wanted_at, fence)
