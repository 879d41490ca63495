"""JSON in and out of a request."""

import msgspec
from aiohttp import web

from simulator.errors import STATUSES, Refusal
from simulator.model.records import Json


def json_response(body: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), status=status, content_type="application/json")


def error_response(refusal: Refusal) -> web.Response:
    body = {"ok": False, "error": {"code": refusal.code, "message": str(refusal)}, "meta": {}}
    return json_response(body, STATUSES[refusal.code])


def json_object(raw: bytes | str) -> Json:
    try:
        return msgspec.json.decode(raw, type=Json)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise Refusal("BAD_REQUEST", f"Send one JSON object ({error}).") from None
