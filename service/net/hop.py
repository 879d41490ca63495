"""The address of one request, with its token and its trust, and where a redirect may lead it."""

from dataclasses import dataclass, field, replace

from yarl import URL

MAX_REDIRECTS = 3
REDIRECTS = frozenset({301, 302, 303, 307, 308})

_API_KEY_PREFIX = "bardo_"
_AS_HTTP = {"ws": "http", "wss": "https", "http": "http", "https": "https"}


class BadAddress(ValueError):
    """An address or a token that can't be used as written."""


class Connector:
    """A way to reach a server without dialling its address, such as a tunnel."""


@dataclass(frozen=True)
class Hop:
    """One address on the way to an answer. Token and trust belong to the origin that was registered."""

    url: URL
    token: str | None = field(repr=False)
    trusted: bool
    connector: Connector | None = None
    peer: str = ""  # what to call the server, if the user runs it and so can be asked whether it is up

    @property
    def headers(self) -> dict[str, str]:
        if not self.token:
            return {}
        if not (self.token.isascii() and self.token.isprintable()):
            raise BadAddress("the token holds characters that can't be sent; store it again")
        key = {"X-API-Key": self.token} if self.token.startswith(_API_KEY_PREFIX) else {}
        return {"Authorization": f"Bearer {self.token}", **key}

    def redirected(self, location: str) -> "Hop":
        url = as_http(location, self.url)
        if self.url.scheme == "https" and url.scheme != "https":
            raise BadAddress("it redirects from https to an unencrypted address")
        if (url.scheme, url.host, url.port) == (self.url.scheme, self.url.host, self.url.port):
            return replace(self, url=url)
        if self.connector:
            raise BadAddress("it redirects out of its tunnel")
        return replace(self, url=url, token=None, trusted=False)


def as_http(text: str, base: URL | None = None) -> URL:
    try:
        url = base.join(URL(text)) if base else URL(text)
        if url.host and url.port:
            return url.with_scheme(_AS_HTTP[url.scheme]).with_user(None)
    except (ValueError, KeyError):
        pass
    raise BadAddress("the address must look like https://HOST[:PORT][/PATH]")
