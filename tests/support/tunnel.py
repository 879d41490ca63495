"""An SSH server on loopback that forwards to one port, for the keys that a test lets in."""

from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import asyncssh


@dataclass
class Bastion:
    target_port: int
    host_key: asyncssh.SSHKey = field(default_factory=lambda: asyncssh.generate_private_key("ssh-ed25519"))
    server: object = None
    port: int = 0
    authorized: list = field(default_factory=list)
    connections: list = field(default_factory=list)
    offered_keys: int = 0
    logins: int = 0

    @property
    def address(self):
        return f"ssh://golem@127.0.0.1:{self.port}/127.0.0.1:{self.target_port}"

    @property
    def pin(self):
        return self.host_key.export_public_key().decode().strip()

    def change_host_key(self, key):
        self.host_key = key
        self.server.update(server_host_keys=[key])

    def authorize(self, line):
        self.authorized.append(asyncssh.import_public_key(line[line.index("ssh-ed25519") :]))


class _Server(asyncssh.SSHServer):
    def __init__(self, bastion):
        self._bastion = bastion

    def connection_made(self, conn):
        self._bastion.connections.append(conn)

    def public_key_auth_supported(self):
        return True

    def validate_public_key(self, username, key):
        self._bastion.offered_keys += 1
        return username == "golem" and key in self._bastion.authorized

    def auth_completed(self):
        self._bastion.logins += 1

    def connection_requested(self, dest_host, dest_port, orig_host, orig_port):
        return (dest_host, dest_port) == ("127.0.0.1", self._bastion.target_port)


@asynccontextmanager
async def bastion(target_port):
    host = Bastion(target_port)
    server = await asyncssh.listen(
        "127.0.0.1", 0, server_factory=lambda: _Server(host), server_host_keys=[host.host_key], gss_host=None
    )
    host.server, host.port = server, server.get_port()
    try:
        yield host
    finally:
        server.close()
        for connection in host.connections:
            connection.abort()
