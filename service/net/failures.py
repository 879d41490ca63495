"""Why a server could not be reached, in words that name the fix."""

import errno
import socket
import ssl

import aiohttp
from websockets.exceptions import ConnectionClosed, InvalidHandshake

from service.net.address_guard import AddressRefused
from service.net.hop import BadAddress

HTTP_ERRORS = (aiohttp.ClientError, OSError, ValueError)  # all that a request, or reading its answer, raises
_UNKNOWN_ISSUER = range(18, 22)  # OpenSSL's codes for a chain that ends in nobody whom we trust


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


def explain(error: BaseException, peer: str = "") -> str:
    """Describe an error, with the fix where we know one. `peer` is as in `Hop`."""
    return "; ".join(filter(None, diagnose(error, peer)))


def diagnose(error: BaseException, peer: str = "") -> tuple[str, str]:
    """Return the cause and the advice in our own words: a library's may quote a header or a body."""
    match error:
        case AddressRefused() | BadAddress() | RouteFault():
            return str(error), ""
        case aiohttp.ClientConnectorCertificateError():
            return diagnose(error.certificate_error)
        case aiohttp.ClientConnectorError():
            return diagnose(error.os_error, peer)
        case ssl.SSLCertVerificationError():
            advice = "for a private CA, the server needs SSL_CERT_FILE"
            return (
                f"its TLS certificate is not valid ({error.verify_message})",
                advice if error.verify_code in _UNKNOWN_ISSUER else "",
            )
        case ssl.SSLError():
            return "TLS failed", "if it serves plain HTTP, use http://"
        case socket.gaierror() | UnicodeError():
            return "its host name does not resolve", "check the address"
        case TimeoutError():
            return "it did not answer in time", ""
        case OSError(errno=errno.ECONNREFUSED):
            return "nothing listens at its address", f"is {peer} running?" if peer else ""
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


def as_sentence(reason: str) -> str:
    return reason if reason.endswith((".", "?")) else f"{reason}."
