"""The page's files, from a fixed list in memory: no request names a path on the server."""

import gzip
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from aiohttp import web

STATIC: Final = Path(__file__).with_name("static")
_TYPES: Final = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".woff2": "font/woff2",
}


@dataclass(frozen=True)
class _Asset:
    body: bytes
    zipped: bytes
    tag: str


class Assets:
    def __init__(self) -> None:
        bodies = {path.name: path.read_bytes() for path in STATIC.iterdir() if path.suffix in _TYPES}
        self._assets = {
            name: _Asset(body, gzip.compress(body, 6), f'W/"{hashlib.sha256(body).hexdigest()[:16]}"')
            for name, body in bodies.items()
        }

    async def serve(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if (asset := self._assets.get(name)) is None:
            raise web.HTTPNotFound
        headers = {"ETag": asset.tag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
        if request.headers.get("If-None-Match") == asset.tag:
            return web.Response(status=304, headers=headers)
        body = asset.body
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            body, headers["Content-Encoding"] = asset.zipped, "gzip"
        return web.Response(body=body, headers=headers, content_type=_TYPES[Path(name).suffix])
