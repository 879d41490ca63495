"""Candles, log lines and locks, fetched when a viewer wants them, and once for all viewers."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

from bardo_kit.freqtrade.api import Api
from bardo_kit.freqtrade.errors import BridgeError
from bardo_kit.freqtrade.fills import seconds
from bardo_kit.freqtrade.redaction import Redactor
from bardo_kit.routes import MAX_CANDLES
from bardo_kit.values import Json

FRESH_SECONDS = 3.0
CANDLES_FRESH_SECONDS = 10.0
RECENT_LINES = 100  # searched for the errors of one pass


class Reads:
    def __init__(self, api: Api, redact: Redactor) -> None:
        self._api, self._redact = api, redact
        self._cache: dict[tuple[str, ...], tuple[float, asyncio.Future[Any]]] = {}
        self._last_lines: list[Json] = []

    async def candles(self, pair: str, timeframe: str) -> list[Json]:
        """freqtrade has them only for the pairs that it watches or holds."""
        wanted = {"pair": pair, "timeframe": timeframe, "limit": MAX_CANDLES, "columns": []}
        table = await self._shared(
            ("candles", pair), CANDLES_FRESH_SECONDS, lambda: self._api.ask("pair_candles", "POST", wanted)
        )
        rows = (dict(zip(table["columns"], row, strict=True)) for row in table["data"])
        return [
            {"at": seconds(row["__date_ts"])}
            | {key: row[key] for key in ("open", "high", "low", "close", "volume")}
            for row in rows
            if row["close"] is not None
        ]

    async def locks(self) -> list[Json]:
        answer = await self._shared(("locks",), FRESH_SECONDS, lambda: self._api.ask("locks"))
        return [
            {
                "asset": lock["pair"],
                "until": seconds(lock["lock_end_timestamp"]),
                "side": None if lock["side"] == "*" else lock["side"],
                "reason": lock.get("reason"),
            }
            for lock in answer["locks"]
            if lock["active"]
        ]

    async def logs(self) -> list[Json]:
        """While freqtrade is away, the last lines that were read."""
        try:
            return list(await self._shared(("logs",), FRESH_SECONDS, self._fetch_logs))
        except BridgeError:
            return self._last_lines

    async def had_exchange_errors(self, since: float) -> bool:
        """Judged by each line's logger and level, never by its words."""
        lines = (await self._api.ask(f"logs?limit={RECENT_LINES}"))["logs"]
        return any(
            at / 1000 > since and logger.startswith("freqtrade.exchange") and level in ("WARNING", "ERROR")
            for _, at, logger, level, _ in lines
        )

    async def _fetch_logs(self) -> list[Json]:
        self._last_lines = [
            {"at": seconds(at), "source": logger, "level": level.lower(), "text": self._redact(text)}
            for _, at, logger, level, text in (await self._api.ask("logs"))["logs"]
            # Its web server logs our own requests, and with them the socket's token.
            if not logger.startswith("uvicorn") or level != "INFO"
        ]
        return self._last_lines

    async def _shared(self, key: tuple[str, ...], fresh: float, fetch: Callable[[], Awaitable[Any]]) -> Any:
        now = time.monotonic()
        self._cache = {k: kept for k, kept in self._cache.items() if kept[0] > now or not kept[1].done()}
        if key not in self._cache:
            self._cache[key] = (now + fresh, asyncio.ensure_future(fetch()))
        return await asyncio.shield(self._cache[key][1])
