"""This server as `ssh` must be told of it, for messages that give a command to type."""

import socket

from service.base.settings import Settings


def _reached_at(settings: Settings) -> tuple[str, int]:
    host, port = settings.public_address or settings.listen
    return socket.gethostname() if host in ("0.0.0.0", "::") else host, port


def known_hosts_name(settings: Settings) -> str:
    """The server as a client's known_hosts names it, quoted for a shell."""
    host, port = _reached_at(settings)
    return host if port == 22 else f"'[{host}]:{port}'"


def ssh_host(settings: Settings, user: str = "") -> str:
    host, port = _reached_at(settings)
    host = f"{user}@{host}" if user else host
    return host if port == 22 else f"-p {port} {host}"
