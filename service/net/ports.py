"""Binds an address to listen on, or says why that failed and how to fix it."""

import errno
import socket

from service.base.errors import BardoError
from service.base.settings import Address

BACKLOG = 500


def bind(address: Address, flag: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as error:
        raise BardoError(f"Cannot listen on {address}: {explain_listening(error, flag)}") from None


def refuse_if_taken(address: Address, flag: str) -> None:
    """Raise if the port is in use. Other faults are left to the real listener, which may differ."""
    try:
        bind(address, flag).close()
    except BardoError as error:
        if getattr(error.__context__, "errno", None) == errno.EADDRINUSE:
            raise


def explain_listening(error: OSError, flag: str) -> str:
    if error.errno == errno.EADDRINUSE:
        return f"the port is in use. Stop what holds it, or choose another with {flag} HOST:PORT."
    if error.errno == errno.EACCES:
        return f"a port below 1024 needs privileges. Choose a higher one with {flag} HOST:PORT."
    if isinstance(error, socket.gaierror) or error.errno in (errno.EADDRNOTAVAIL, None):
        return "that is not an address of this machine. Use one of its own, or 0.0.0.0 for all."
    return f"{error.strerror}. Choose another address with {flag} HOST:PORT."
