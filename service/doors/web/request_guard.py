"""What every request passes: who really sent it, from which page, and what its answer may do."""

import re
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from typing import Final, TypeVar

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from service.accounts.web.passes import Browser
from service.base.errors import BardoError, Forbidden, NotFound, StoreError
from service.base.settings import Settings

HEADERS: Final = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
# For a page that holds its own style and script, named by their hashes, and posts forms.
FORM_POLICY: Final = (
    "default-src 'none'; script-src {js}; style-src {css}; img-src data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
FORM: Final = "application/x-www-form-urlencoded"
MAX_FORWARDED_HOPS: Final = 16

H = TypeVar("H", bound=Callable[..., object])

# The first that fits: Edge also says Chrome, Chrome also says Safari, and Android also says Linux.
_PROGRAMS: Final = {"Edg": "Edge", "Firefox|FxiOS": "Firefox", "Chrom|CriOS": "Chrome", "Safari": "Safari"}
_SYSTEMS: Final = ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")

log = structlog.get_logger()


class TooMany(BardoError):
    pass


_STATUS: Final = {Forbidden: 403, NotFound: 410, TooMany: 429, StoreError: 503}
_form_handlers: set[object] = set()


def takes_forms(handler: H) -> H:
    """Let a method's routes be posted a form in place of JSON. The Origin must still be ours."""
    _form_handlers.add(handler)
    return handler


def explain(error: BardoError) -> tuple[int, str]:
    """The status and the words that a browser gets for an error."""
    text = str(error)
    if isinstance(error, StoreError):
        log.warning("web request failed", reason=text)
        text = "The server cannot reach its database. Try again in a moment."
    return _STATUS.get(type(error), 400), text


class RequestGuard:
    def __init__(self, settings: Settings) -> None:
        self._proxies = settings.web_proxy
        self._public = URL(settings.web_url) if settings.web_url else None

    def browser(self, request: web.Request) -> Browser:
        """Describe the asking browser, in our own words, since whoever approves a code goes by them."""
        agent = request.headers.get("User-Agent", "")
        program = next((name for mark, name in _PROGRAMS.items() if re.search(mark, agent)), "A program")
        system = next((f" on {name}" for name in _SYSTEMS if name in agent), "")
        return Browser(self._address(request), program + system)

    def is_secure(self, request: web.Request) -> bool:
        if request.secure or self._forwarded(request, "Proto") == "https":
            return True
        origin = request.headers.get("Origin")
        return (
            origin.startswith("https:") if origin else bool(self._public and self._public.scheme == "https")
        )

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if request.method not in ("GET", "HEAD") or "Upgrade" in request.headers:
                self._require_our_page(request)
            return await handler(request)
        except BardoError as error:
            status, text = explain(error)
            return web.json_response({"error": text}, status=status)

    def _require_our_page(self, request: web.Request) -> None:
        origin, host = request.headers.get("Origin", ""), self._forwarded(request, "Host") or request.host
        # By Host too, and not only by web_url: through `ssh -L` the browser knows us by another name.
        ours = {f"{'https' if self.is_secure(request) else 'http'}://{host}".lower()}
        ours |= {str(self._public.origin())} if self._public else set()
        form = getattr(request.match_info.handler, "__func__", None) in _form_handlers
        if origin.lower() not in ours:
            reason = (
                f"The Origin is {origin[:200] or 'missing'}, not this server's. Behind a proxy, set web_url."
            )
        elif request.method == "POST" and request.content_type != (FORM if form else "application/json"):
            # No form can send JSON, and no other origin without asking.
            reason = f"The body must be {'a form' if form else 'JSON'}."
        else:
            return
        log.warning("web request refused", reason=reason, host=host, address=self._address(request))
        raise Forbidden(reason)

    def _is_proxy(self, address: str | None) -> bool:
        with suppress(ValueError):
            parsed = ip_address(address or "")
            return any((getattr(parsed, "ipv4_mapped", None) or parsed) in net for net in self._proxies)
        return False

    def _forwarded(self, request: web.Request, what: str) -> str | None:
        value = request.headers.get(f"X-Forwarded-{what}") if self._is_proxy(request.remote) else None
        return value and value.split(",")[0].strip()

    def _address(self, request: web.Request) -> str | None:
        """The client's address, read from the right of the forwarded list: the client wrote the left."""
        address = request.remote
        hops = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")[-MAX_FORWARDED_HOPS:]
        with suppress(ValueError):
            while hops and self._is_proxy(address):
                address = str(ip_address(hops.pop().strip().partition("%")[0]))
        return address


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in (HEADERS | {"Cache-Control": "no-store"}).items():
        response.headers.setdefault(name, value)
    response.headers["Server"] = "Bardo"
