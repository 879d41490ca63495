"""freqtrade's REST API and socket. Numbers arrive as decimals, and NaN as None."""

import asyncio
import base64
import json
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import aiohttp

from bardo_kit.freqtrade.config import BotConfig
from bardo_kit.freqtrade.errors import BridgeError, Refused, Unreachable
from bardo_kit.values import Json

ANSWER_SECONDS = 10.0
MAX_ANSWER_BYTES = 64 * 1024 * 1024
REDIAL_SECONDS = 2.0
# One topic that freqtrade does not know voids the whole subscription, so these are its oldest.
TOPICS = ("status", "entry", "entry_fill", "entry_cancel", "exit_fill")

_FAILURES = (aiohttp.ClientError, asyncio.TimeoutError, OSError)


class Api:
    def __init__(self, session: aiohttp.ClientSession, config: BotConfig) -> None:
        self._session, self._config = session, config
        self._base = f"http://{config.address}/api/v1"
        login = base64.b64encode(f"{config.username}:{config.password}".encode(errors="replace")).decode()
        self._headers = {"Authorization": f"Basic {login}"}

    async def ask(
        self, path: str, method: str = "GET", body: Json | None = None, seconds: float = ANSWER_SECONDS
    ) -> Any:
        """The parsed answer. Raises `Unreachable` or `Refused`."""
        address = self._config.address
        raw = bytearray()
        try:
            async with self._session.request(
                method,
                f"{self._base}/{path}",
                json=body,
                headers=self._headers,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=seconds),
            ) as response:
                async for chunk in response.content.iter_any():
                    raw += chunk
                    if len(raw) > MAX_ANSWER_BYTES:
                        raise Refused(f"freqtrade's /{path} is over {MAX_ANSWER_BYTES >> 20} MB.", 413)
        except _FAILURES:
            raise Unreachable(
                f"freqtrade does not answer at {address}. Check that it runs, with its API at that address."
            ) from None
        try:
            answer = json.loads(raw, parse_float=Decimal, parse_constant=lambda _: None)
        except (ValueError, RecursionError):
            answer = None
        if response.status == 401:
            raise Refused(
                f"freqtrade at {address} refuses the username and password in its config. "
                "Give the files and FREQTRADE__ variables that it was started with.",
                401,
            )
        if response.status == 200 and answer is not None:
            return answer
        said = (answer.get("error") or answer.get("detail")) if isinstance(answer, dict) else None
        why = self._config.redact(str(said))[:300] if said else f"status {response.status}, and no JSON"
        raise Refused(
            f"freqtrade at {address} answered /{path.partition('?')[0]} with: {why}", response.status
        )

    async def listen(self, wake: Callable[[], None]) -> None:
        """Calls `wake` at each message, for ever. The socket has no ids and no replay, so it is a hint."""
        while True:
            with suppress(BridgeError, KeyError, TypeError, *_FAILURES):
                token = (await self.ask("token/login", "POST"))["access_token"]
                url = f"{self._base}/message/ws"
                async with self._session.ws_connect(url, params={"token": token}, heartbeat=20) as socket:
                    await socket.send_json({"type": "subscribe", "data": TOPICS})
                    wake()
                    async for _ in socket:
                        wake()
            await asyncio.sleep(REDIAL_SECONDS)
