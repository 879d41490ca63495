"""This server as `ssh` must be told of it, for messages that give a command to type."""

import socket

from service.base.settings import Settings


def ssh_host(settings: Settings, user: str = "") -> str:
    host, port = settings.public_address or settings.listen
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    host = f"{user}@{host}" if user else host
    return host if port == 22 else f"-p {port} {host}"
