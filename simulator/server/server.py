"""Several Golems behind one port."""

import asyncio
import socket
import time
from collections.abc import Awaitable, Callable, Iterable

from aiohttp import web

from bardo_kit.streams import MESSAGE_BYTES, PING_SECONDS
from simulator.bodies import BODIES
from simulator.errors import Refusal
from simulator.extension import succession
from simulator.extension.mount import Extension
from simulator.model.golem import Golem
from simulator.model.life import live_past
from simulator.model.scenarios import Scenario
from simulator.server import relay, rest
from simulator.server.access import Gate, Tier
from simulator.server.auth import AuthRoutes
from simulator.server.issuer import Issuer
from simulator.server.responses import error_response
from simulator.server.station import Station
from simulator.server.streams import serve_events, serve_socket

MAX_GOLEMS = 200
Handler = Callable[[web.Request, Station, Tier], Awaitable[web.StreamResponse]]


class Server:
    def __init__(
        self,
        *,
        seed: int = 0,
        speed: float = 1.0,
        plain: bool = False,
        tokens: Iterable[str] = (),
        issuer: Issuer | None = None,
        ping_seconds: float = PING_SECONDS,
        station: Callable[..., Station] = Station,
    ) -> None:
        self.stations: list[Station] = []
        self.gate = Gate(tokens, issuer)
        self.plain = plain
        self.port = 0
        self._seed = seed
        self._speed = speed
        self._ping_seconds = ping_seconds
        self._station = station
        self._runner: web.AppRunner | None = None

    def add(self, name: str, scenario: Scenario, prepare: Callable[[Golem], None] | None = None) -> Station:
        golem = Golem(name, scenario, f"{self._seed}/{len(self.stations)}", self._speed, now := time.time())
        extension = None if self.plain else Extension(golem, succession.build(golem, self._raise_heir))
        if prepare:
            prepare(golem)
        live_past(golem, now)
        self.stations.append(self._station(golem, extension))
        return self.stations[-1]

    def _raise_heir(
        self, name: str, scenario: Scenario, prepare: Callable[[Golem], None]
    ) -> tuple[Golem, str]:
        if len(self.stations) >= MAX_GOLEMS:
            raise Refusal("STEER_REJECTED", f"This simulator already holds {MAX_GOLEMS} Golems.")
        station = self.add(name, scenario, prepare)
        station.sync()
        return station.golem, self.path_of(station)

    def path_of(self, station: Station) -> str:
        return "" if len(self.stations) == 1 else f"/g/{self.stations.index(station) + 1}"

    async def start(self, host: str | None = None, port: int = 0) -> None:
        """With no host it takes no port, and serves only what `accept` is handed."""
        app = web.Application(client_max_size=MESSAGE_BYTES)
        for method, path, handler in self._routes():
            for prefix in ("", r"/g/{golem:\d{1,6}}"):
                app.router.add_route(method, prefix + path, self._admitting(handler))
            if path == "/ws":
                app.router.add_route(method, relay.SOCKET_PATH, self._admitting(handler))
            elif path.startswith("/api/v1/x/") and not self.plain:
                app.router.add_route(method, relay.PASSAGE_PREFIX + path, self._admitting(handler))
        if not self.plain:
            bodies = f"{relay.PASSAGE_PREFIX}/api/v1/{{name:{'|'.join(BODIES)}}}"
            app.router.add_get(bodies, self._admitting(rest.read))
        app.add_routes(relay.Feeds(self.stations, self.gate).routes())
        if self.gate.issuer:
            app.add_routes(AuthRoutes(self.gate.issuer).routes())
        app.router.add_route("*", "/{rest:.*}", _not_found)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.3, handler_cancellation=True)
        await runner.setup()
        try:
            if host:
                await web.TCPSite(runner, host, port, reuse_address=True).start()
        except OSError:
            await runner.cleanup()
            raise
        self._runner, self.port = runner, runner.addresses[0][1] if host else self.port
        for station in self.stations:
            station.sync()

    async def accept(self, end: socket.socket) -> None:
        if self._runner is None or self._runner.server is None:
            raise ConnectionRefusedError
        await asyncio.get_running_loop().connect_accepted_socket(self._runner.server, end)

    async def stop(self) -> None:
        runner, self._runner = self._runner, None
        for station in self.stations:
            station.close_feeds()
        if runner:
            await runner.cleanup()
        for station in self.stations:
            station.rest()

    async def all_gone(self) -> None:
        # A successor may join the list meanwhile, and is then waited for too.
        for station in self.stations:
            await station.gone.wait()

    def _routes(self) -> list[tuple[str, str, Handler]]:
        ping = self._ping_seconds
        return [
            ("GET", "/ws", lambda request, station, tier: serve_socket(request, station, tier, ping)),
            ("GET", "/events", lambda request, station, _: serve_events(request, station, ping)),
            ("GET", f"/api/v1/{{name:state|{'|'.join(BODIES)}}}", rest.read),
            ("POST", "/api/v1/{name:steer|followup}", rest.command),
            ("GET", "/api/v1/x/1{path:(/.*)?}", rest.read_extension),
            ("POST", "/api/v1/x/1/actions/{kind}", rest.act),
        ]

    def _station_for(self, request: web.Request) -> Station:
        if request.path.startswith("/v1/relay/"):
            self.gate.tier_of(request)  # before it says whom it knows
            wanted = request.match_info.get("relayed", request.query.get("golem", ""))
            station = relay.relayed_station(self.stations, wanted)
            if station.gone.is_set():
                raise Refusal("GOLEM_NOT_READY", "That Golem is not connected to the relay.")
            return station
        number = int(request.match_info.get("golem", 1))
        if not 1 <= number <= len(self.stations):
            raise Refusal("NOT_FOUND", f"The Golems here are /g/1 to /g/{len(self.stations)}.")
        return self.stations[number - 1]

    def _admitting(self, handler: Handler) -> Callable[[web.Request], Awaitable[web.StreamResponse]]:
        async def admit(request: web.Request) -> web.StreamResponse:
            try:
                station = self._station_for(request)
                if station.gone.is_set() and request.match_info.get("kind") != "life.spawn":
                    # Its machine is gone, but the port is shared: hang up without a word.
                    # Only a successor can still be asked for, which is the host's work.
                    raise ConnectionAbortedError
                return await handler(request, station, self.gate.tier_of(request))
            except Refusal as refusal:
                return error_response(refusal)
            except ConnectionAbortedError:
                if request.transport:
                    request.transport.abort()
                return web.Response(status=503)

        return admit


async def _not_found(request: web.Request) -> web.StreamResponse:
    return error_response(Refusal("NOT_FOUND", "There is no such route."))
