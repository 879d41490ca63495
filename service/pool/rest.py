"""Requests to a Golem, by any transport. A read may follow a redirect; a command goes out once."""

import socket

import msgspec

from golem.view import GolemKey, Transport
from service.net.address_guard import AddressGuard
from service.net.delivery import Delivery, NotSent
from service.net.failures import explain
from service.net.hop import Connector, Hop
from service.net.http import JSON, TIMEOUT_SECONDS, HttpClient
from service.pool.endpoint import Endpoint
from service.pool.transports import relay
from service.pool.transports.connectors import Connectors


class RestClient(HttpClient):
    """The HTTP client, with the relays, tunnels and in-process routes by which a Golem is also reached."""

    def __init__(self, guard: AddressGuard) -> None:
        super().__init__(guard)
        self.connectors = Connectors(guard)
        self.linked: dict[GolemKey, int] = {}  # the route that each Golem's link has, for its commands

    async def close(self) -> None:
        await super().close()
        await self.connectors.close()

    async def send(
        self, endpoint: Endpoint, path: str, body: object, *, timeout: float = TIMEOUT_SECONDS
    ) -> Delivery:
        """POST `body` as JSON, once. A redirect is handed back as the answer, never followed."""
        if endpoint.transport is Transport.RELAY and path in relay.COMMANDS and isinstance(body, dict):
            return await relay.ask(self.guard, endpoint, relay.command_frame(path, body), timeout)
        try:
            payload = body if isinstance(body, bytes) else msgspec.json.encode(body)
            hop = _hop(endpoint, path)
        except ValueError as error:
            return NotSent(explain(error))
        return await self.request("POST", hop, payload, JSON, timeout)

    async def get(self, endpoint: Endpoint, path: str, *, timeout: float = TIMEOUT_SECONDS) -> Delivery:
        if endpoint.transport is Transport.RELAY and path == relay.STATE:
            return await relay.ask(self.guard, endpoint, None, timeout)
        try:
            return await self.get_following(_hop(endpoint, path), timeout)
        except ValueError as error:
            return NotSent(explain(error))

    async def _open_connector(self, connector: Connector | None) -> socket.socket:
        assert connector
        return await self.connectors.open(connector)


def _hop(endpoint: Endpoint, path: str) -> Hop:
    return endpoint.at(
        relay.passed_through(endpoint, path) if endpoint.transport is Transport.RELAY else path
    )
