"""The documented error codes, and the body that carries them."""

import msgspec
from aiohttp import web

from simulator.model.records import Json

STATUSES = {
    "BAD_REQUEST": 400,
    "UNAUTHORIZED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "STEER_REJECTED": 409,
    "RATE_LIMITED": 429,
    "GOLEM_NOT_READY": 503,
    "GOLEM_DYING": 503,
}


def json_response(body: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), status=status, content_type="application/json")


class Refusal(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message

    def response(self) -> web.Response:
        body = {"ok": False, "error": {"code": self.code, "message": self.message}, "meta": {}}
        return json_response(body, STATUSES[self.code])


def json_object(raw: bytes | str) -> Json:
    try:
        return msgspec.json.decode(raw, type=Json)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise Refusal("BAD_REQUEST", f"Send one JSON object ({error}).") from None
