"""The auth server's routes, and the pages on which a person approves. It asks nobody for a password."""

from html import escape

from aiohttp import web

from simulator.server.issuer import Denial, Issuer
from simulator.server.responses import json_response

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
MAX_SESSION_CHARS = 128

_STYLE = (
    "body{background:#060608;color:#988090;font:17px/1.6 monospace;max-width:32em;margin:16vh auto;"
    "padding:0 1em}h1{color:#cc90a8;font-size:1.3em}small{color:#6c94a8}code{color:#c8b890}"
    "input,button{font:inherit;color:#c8b890;background:#181420;border:1px solid #7a5060;padding:.5em 1em}"
)
_CHOICE = (
    '<p><button name="decision" value="approve">Approve</button> '
    '<button name="decision" value="deny">Deny</button></form>'
)


def _page(title: str, body: str, status: int = 200) -> web.Response:
    text = (
        '<!doctype html><meta name="viewport" content="width=device-width">'
        f"<title>{title}</title><style>{_STYLE}</style><small>SIMULATED SIGN-IN</small><h1>{title}</h1>{body}"
    )
    return web.Response(text=text, status=status, content_type="text/html")


async def _form(request: web.Request) -> dict[str, str]:
    return {name: str(value) for name, value in (await request.post()).items()}


def _session(request: web.Request) -> str:
    if not 0 < len(name := request.query.get("session", "")) <= MAX_SESSION_CHARS:
        raise web.HTTPBadRequest(text="Open the whole link, with its ?session=.")
    return name


class AuthRoutes:
    def __init__(self, issuer: Issuer) -> None:
        self._issuer = issuer

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/auth", self._ask),
            web.post("/auth", self._decide),
            web.get("/auth/status", self._status),
            web.post("/auth/device", self._open_device),
            web.post("/auth/token", self._token),
            web.get("/device", self._ask_code),
            web.post("/device", self._decide),
            web.get("/settings/api-keys", self._keys),
            web.post("/settings/api-keys", self._change_keys),
        ]

    async def _ask(self, request: web.Request) -> web.Response:
        _session(request)
        return _page(
            "Let Bardo in?", f'<p>A terminal asks to reach your Golems.<form method="post">{_CHOICE}'
        )

    async def _ask_code(self, request: web.Request) -> web.Response:
        code = escape(request.query.get("code", "")[:32])
        field = f'<input name="code" value="{code}" placeholder="BARD-0000" aria-label="Code" autofocus>'
        return _page("Enter the code that your terminal shows", f'<form method="post">{field}{_CHOICE}')

    async def _decide(self, request: web.Request) -> web.Response:
        form, issuer = await _form(request), self._issuer
        by_code = request.path == "/device"
        asked = issuer.device(form.get("code", "")) if by_code else issuer.session(_session(request))
        approved = form.get("decision") == "approve"
        if not issuer.decide(asked, approved):
            return _page("Nothing waits for that", "<p>It is mistyped, used or too old.", 404)
        return _page("Approved" if approved else "Denied", "<p>Go back to your terminal.")

    async def _status(self, request: web.Request) -> web.Response:
        return json_response(self._issuer.status(_session(request)))

    async def _open_device(self, request: web.Request) -> web.Response:
        if not (await _form(request)).get("client_id"):
            return json_response({"error": "invalid_client"}, 400)
        return json_response(self._issuer.open_device(str(request.url.origin())))

    async def _token(self, request: web.Request) -> web.Response:
        form = await _form(request)
        try:
            if form.get("grant_type") == DEVICE_GRANT:
                return json_response(self._issuer.redeem(form.get("device_code", "")))
            if form.get("grant_type") == "refresh_token":
                return json_response(self._issuer.renew(form.get("refresh_token", "")))
            raise Denial("unsupported_grant_type")
        except Denial as denial:
            return json_response({"error": str(denial)}, 400)

    async def _keys(self, _: web.Request) -> web.Response:
        buttons = '<button>Make a key</button> <button name="revoke" value="all">Revoke everything</button>'
        return _page("API keys", f'<form method="post">{buttons}</form>')

    async def _change_keys(self, request: web.Request) -> web.Response:
        if "revoke" in await _form(request):
            self._issuer.revoke()
            return _page("Revoked", "<p>No key or token made here works any more.")
        return _page("Your new key", f"<p><code>{self._issuer.make_key()}</code>")
