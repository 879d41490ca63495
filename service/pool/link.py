"""Keeps one Golem's link up, on the best route that works. The dead are dialled too: they may come back."""

import asyncio
import random
import time
from contextlib import suppress

import structlog

from golem.view import LinkStatus, Transport
from service.accounts.core import Core
from service.accounts.golems import note_identity
from service.accounts.route import Route
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.base.waiting import within
from service.pool.connection import GolemConnection
from service.pool.dial import DialFailed
from service.pool.endpoint import Endpoint
from service.pool.link_scheduler import LinkScheduler
from service.pool.live_golem import LiveGolem
from service.pool.rest import RestClient
from service.pool.route_choice import first_to_work, identity_mismatch, try_route
from service.pool.route_health import RouteHealth
from service.pool.splice import Splice
from service.pool.timing import Timing
from service.pool.transports.opening import open_stream
from service.pool.transports.stream import GolemStream, StreamEnded

_OUR_FAULT = "the link failed in Bardo; the server's log says why"

log = structlog.get_logger()


class Reconnector:
    def __init__(
        self,
        live: LiveGolem,
        core: Core,
        rest: RestClient,
        timing: Timing,
        scheduler: LinkScheduler,
        tasks: Tasks,
    ) -> None:
        self.hurry = asyncio.Event()  # set it to cut the wait short
        self._live = live
        self._core = core
        self._rest = rest
        self._timing = timing
        self._scheduler = scheduler
        self._tasks = tasks
        self._route_health = RouteHealth(timing)
        self._replay = True
        self._connections = 0
        self._readdressed = False
        self._identity_task: asyncio.Task[None] | None = None  # stores the id that it reports
        self._connection: GolemConnection | None = None
        self._transport: Transport | None = None  # of the session
        self._route_watcher: asyncio.Task[None] | None = None
        self._better: int | None = None  # the route for which the session was ended
        # The address whose numbers our events have. After a restart, only a single route tells.
        self._numbered_by = None if live.golem.others else live.golem.url

    async def run(self, *, readdressed: bool = False) -> None:
        """Dial and redial for ever. If its owner has `readdressed` a dead Golem, accept whoever answers."""
        self._readdressed = readdressed
        self._route_health = RouteHealth(self._timing)
        self.reconsider()
        while True:
            await self._scheduler.wait_to_dial(lambda: self._live.is_watched)
            due = sorted(
                self._route_health.due(time.monotonic()), key=lambda route: route.number != self._better
            )
            self._better = None
            if found := await first_to_work(
                due, self._dial, self._timing.head_start, lambda late: late.abort()
            ):
                await self._run_connection(*found)
            self._readdressed = False
            if self._better is None:
                await self._wait()

    def reconsider(self) -> None:
        """Takes up a change among the routes that are not in use."""
        self._route_health.follow(self._live.golem.routes)
        self._show_routes()
        if self._connection and self._live.golem.others and self._route_watcher is None:
            self._route_watcher = asyncio.create_task(self._watch_for_better_route(self._connection))

    async def _dial(self, route: Route) -> GolemStream:
        try:
            self._check_sign_in(route)
            return await open_stream(self._rest, Endpoint.on(route), self._timing)
        except DialFailed as failure:
            self._fail(route, failure)
            raise
        except Exception:
            log.exception("a dial failed", golem=self._live.golem.full_name)
            raise self._fail(route, DialFailed(_OUR_FAULT)) from None

    def _check_sign_in(self, route: Route) -> None:
        if route.borrows_token and (sign_in := self._live.golem.sign_in):
            if sign_in.lapsed:
                raise DialFailed(sign_in.lapsed, refused=True)
            if sign_in.expires_at <= time.time():
                raise DialFailed("its sign-in is being renewed")

    async def _run_connection(self, route: Route, stream: GolemStream) -> None:
        live, began = self._live, time.monotonic()
        splice = Splice(live, rerouted=self._numbered_by != route.address.text)
        if splice.rerouted:
            live.route_lead = 0
        live.route, self._transport = route.number, stream.transport
        self._connection = GolemConnection(
            stream,
            live,
            self._rest,
            self._timing,
            self._scheduler,
            self._identify,
            splice,
            replay=self._replay,
        )
        self._route_health.worked(route.number, began)
        self.reconsider()
        live.amend_link(reconnects=self._connections, latency_seconds=None)
        self._connections += 1
        ending = DialFailed(_OUR_FAULT)
        try:
            await self._connection.run()
        except StreamEnded as ended:
            ending = self._explain(ended, route)
        except Exception:
            log.exception("a link failed", golem=live.golem.full_name)
        finally:
            if self._route_watcher:
                self._route_watcher.cancel()
            self._connection = self._route_watcher = None
            self._rest.linked.pop(live.golem.key, None)
            live.connected = False
            stream.abort()
            if splice.has_met:
                self._numbered_by = None if splice.rerouted and splice.in_doubt else route.address.text
        if time.monotonic() - began >= self._timing.stable_after:
            self._route_health.worked(route.number, time.monotonic(), for_long=True)
        if self._better is None:
            self._fail(route, ending)

    def _explain(self, ended: StreamEnded, route: Route) -> DialFailed:
        # The replay would bring that message back for ever, so the next connection goes without.
        self._replay = not ended.too_big
        if ended.too_big:
            self._live.count_broken(ended.reason)
        if route.token != self._live.golem.route(route.number).token:
            # A Golem may close a socket when the token that opened it ends. We hold a newer one.
            return DialFailed("its token was renewed")
        return DialFailed(ended.reason, refused=ended.refused)

    async def _watch_for_better_route(self, connection: GolemConnection) -> None:
        """End the connection once another route has shown that it would do better."""
        live = self._live
        while True:
            await asyncio.sleep(self._timing.sweep_interval)
            stale = live.view.link.status is LinkStatus.STALE and not live.dead
            for route in self._route_health.worth_a_trial(time.monotonic(), live.route, stale=stale):
                if connection.is_settled and await self._would_do_better(route):
                    self._better = route.number
                    if stale:
                        self._fail(live.golem.route(live.route), DialFailed("it brought no news"))
                    connection.end(StreamEnded("a better route works"))
                    return

    async def _would_do_better(self, route: Route) -> bool:
        live, ours = self._live, self._live.state.tick or 0
        try:
            self._check_sign_in(route)
            theirs = (await try_route(self._rest, live.golem, route, self._timing)).snapshot.tick or 0
            if theirs < ours:
                raise DialFailed("its news is old")
        except DialFailed as failure:
            self._fail(route, failure)
            return False
        self._route_health.worked(route.number, time.monotonic())
        self._show_routes()
        ranked = [one.number for one in live.golem.routes if one.number in (route.number, live.route)]
        return ranked[0] == route.number or theirs > (live.state.tick or 0)

    def _fail(self, route: Route, failure: DialFailed) -> DialFailed:
        self._route_health.failed(route.number, failure, time.monotonic(), random.random())
        self._show_routes()
        return failure

    def _show_routes(self) -> None:
        in_use = self._live.route if self._connection else None
        self._live.amend_link(routes=self._route_health.states(in_use, self._transport))

    async def _wait(self) -> None:
        """Show why the link is down, and wait until a route is due."""
        live, route_health = self._live, self._route_health
        seconds, verdict = route_health.next_due - time.monotonic(), route_health.overall_failure()
        status = LinkStatus.RECONNECTING
        if verdict.refused:
            status = LinkStatus.REFUSED
        elif live.state.heard_at is None:
            status = LinkStatus.CONNECTING
        if not live.dead:
            live.set_status(status, verdict.reason, time.time() + max(seconds, 0))
        live.amend_link(latency_seconds=None, state_error=None, state_error_since=None)
        self.hurry.clear()
        await asyncio.sleep(route_health.soonest - time.monotonic())
        while not route_health.due(now := time.monotonic()):
            if await within(route_health.next_due - now, self.hurry.wait()):
                self.hurry.clear()
                route_health.hurry()

    async def _identify(self, reported: str) -> None:
        live = self._live
        if reason := identity_mismatch(live.golem, live.golem.route(live.route), reported):
            raise StreamEnded(reason, refused=True)
        self._rest.linked[live.golem.key] = live.route
        is_new = reported != live.latest.link.reported_id
        live.amend_link(reported_id=reported)
        golem = live.golem
        if reported != (golem.changed_id or golem.golem_id) and (
            self._identity_task is None or self._identity_task.done()
        ):
            # News must not wait for a store that is locked; `reported_id` tells of the change meanwhile.
            self._identity_task = self._tasks.start(self._note_identity(reported))
            if is_new:
                await asyncio.wait([self._identity_task], timeout=self._timing.identity_patience)
        known = live.state.identity.golem_id
        if live.dead and reported not in (known or reported, golem.golem_id) and not self._readdressed:
            # A successor often takes over the address, and must not wipe out what the dead one left.
            raise StreamEnded(f"another Golem, {reported}, answers at its address", refused=True)

    async def _note_identity(self, reported: str) -> None:
        # While the store is down no command but a halt goes out, and the next snapshot tries again.
        with suppress(StoreError):
            await note_identity(self._core, self._live.golem.key, reported)
