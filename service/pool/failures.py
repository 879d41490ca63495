"""Why a Golem could not be reached, in words that name the fix."""

import errno
import socket
import ssl

import aiohttp
from websockets.exceptions import ConnectionClosed, InvalidHandshake

from service.net.address_guard import AddressRefused
from service.pool.endpoint import BadAddress

TOKEN_REFUSALS = frozenset({401, 403})
PAYMENT_REQUIRED = 402


class RouteFault(OSError):
    """A failure that is already in our own words."""

    def __init__(self, reason: str, *, needs_a_person: bool = False) -> None:
        super().__init__(reason)
        self.needs_a_person = needs_a_person


def needs_a_person(error: BaseException) -> bool:
    """Whether trying again is of no use until somebody acts."""
    if isinstance(error, aiohttp.ClientConnectorError) and error.__cause__:
        return needs_a_person(error.__cause__)
    return isinstance(error, AddressRefused) or (isinstance(error, RouteFault) and error.needs_a_person)


def explain(error: BaseException) -> str:
    """The cause, and the fix where we know one."""
    return "; ".join(filter(None, diagnose(error)))


def diagnose(error: BaseException) -> tuple[str, str]:
    """The cause and the advice, in our own words: a library's may quote a header or the peer's bytes."""
    match error:
        case AddressRefused() | BadAddress() | RouteFault():
            return str(error), ""
        case aiohttp.ClientConnectorCertificateError():
            return diagnose(error.certificate_error)
        case aiohttp.ClientConnectorError():
            return diagnose(error.os_error)
        case ssl.SSLCertVerificationError():
            return f"its TLS certificate is not valid ({error.verify_message})", ""
        case ssl.SSLError():
            return "TLS failed", "if it serves plain HTTP, use http://"
        case socket.gaierror() | UnicodeError():
            return "its host name does not resolve", "check the address"
        case TimeoutError():
            return "it did not answer in time", ""
        case OSError(errno=errno.ECONNREFUSED):
            return "nothing listens at its address", "is the Golem running?"
        case OSError(errno=errno.ENETUNREACH | errno.EHOSTUNREACH):
            return "there is no route to its host", ""
        case aiohttp.InvalidURL():
            return "its address is not valid", ""
        case InvalidHandshake():
            return "it did not answer as a WebSocket server", "check the base address"
        case aiohttp.ClientResponseError():
            return "its answer was not HTTP", ""
        case ConnectionClosed() | aiohttp.ClientError() | OSError() | EOFError():
            return "the connection was lost", ""
        case _:
            return f"the connection failed ({type(error).__name__})", ""


def explain_status(status: int) -> str:
    match status:
        case 401:
            return "it rejected the token (401); store a valid one"
        case 403:
            return "the token lacks the right (403); store one that has it"
        case 402:
            return "it asks for payment (402), which Bardo never makes"
        case 404:
            return "it has no such route (404); check the base address"
        case 429:
            return "it asks us to slow down (429)"
        case 503:
            return "it is not ready (503)"
        case _:
            return f"it answered HTTP {status}"
