"""A stand-in for the public market data of Binance, spot and futures: what a dry run needs."""

import json
import math
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

USUAL_PRICES = {
    ("BTC", "USDT"): 61000,
    ("ETH", "USDT"): 3100,
    ("SOL", "USDT"): 140,
    ("ETH", "BTC"): 0.051,
    ("SOL", "BTC"): 0.0023,
}
MARKETS = {base + quote: (base, quote) for base, quote in USUAL_PRICES}
WAVES = ((5.3, 0.0008), (47, 0.002), (211, 0.003), (1130, 0.006), (5300, 0.01))  # seconds, and share
SPREAD = 0.0001


class Exchange(ThreadingHTTPServer):
    """Prices follow from the clock and from `move`. While `down`, every answer is a 503."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.down = False
        self._moves = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def move(self, factor):
        """Multiplies every price from now on."""
        self._moves.append((time.time(), factor))

    def price(self, symbol, at):
        phase = sum(symbol.encode())
        wobble = sum(share * math.sin(at / seconds + phase * seconds) for seconds, share in WAVES)
        moved = math.prod(factor for since, factor in self._moves if since <= at)
        return USUAL_PRICES[MARKETS[symbol]] * (1 + wobble) * moved

    def answer(self, path, query):
        now = time.time()
        match path.rpartition("/")[2]:
            case "time":
                return {"serverTime": int(now * 1000)}
            case "exchangeInfo":
                futures = path.startswith("/fapi")
                return {"symbols": [_market(s, futures) for s in MARKETS if not futures or "USDT" in s]}
            case "klines" | "markPriceKlines":
                return self._candles(query, now)
            case "depth":
                middle = self.price(query["symbol"], now)
                bid, ask = ([[f"{middle * (1 + side * SPREAD):.8f}", "1000000"]] for side in (-1, 1))
                return {"lastUpdateId": 1, "bids": bid, "asks": ask}
            case "24hr" | "bookTicker":
                tickers = {symbol: self._ticker(symbol, now) for symbol in MARKETS}
                return tickers.get(query.get("symbol")) or list(tickers.values())
            case "fundingRate":
                return []
        return None

    def _ticker(self, symbol, now):
        last = f"{self.price(symbol, now):.8f}"
        prices = {"lastPrice": last, "bidPrice": last, "askPrice": last}
        return {"symbol": symbol, "closeTime": int(now * 1000), **prices}

    def _candles(self, query, now):
        length = int(query["interval"][:-1]) * {"m": 60, "h": 3600, "d": 86400}[query["interval"][-1]]
        count, newest = int(query.get("limit", 500)), int(now // length)
        oldest = (
            -(-int(query["startTime"]) // (length * 1000)) if "startTime" in query else newest - count + 1
        )
        rows = []
        for number in range(oldest, newest + 1)[:count]:
            start = number * length
            path = [self.price(query["symbol"], min(start + length * step / 5, now)) for step in range(6)]
            figures = (path[0], max(path), min(path), path[-1], 50 + number * 37 % 90)
            rows.append([start * 1000, *(f"{f:.8f}" for f in figures), (start + length) * 1000 - 1])
        return rows


def _market(symbol, futures):
    base, quote = MARKETS[symbol]
    tick = {"USDT": "0.01", "BTC": "0.0000001"}[quote]
    market = {
        "symbol": symbol,
        "baseAsset": base,
        "quoteAsset": quote,
        "status": "TRADING",
        "isSpotTradingAllowed": not futures,
        "orderTypes": ["LIMIT", "MARKET"],
        "filters": [
            {"filterType": "PRICE_FILTER", "tickSize": tick, "minPrice": tick, "maxPrice": "9000000"},
            {"filterType": "LOT_SIZE", "stepSize": "0.00001", "minQty": "0.00001", "maxQty": "900000"},
        ],
    }
    if futures:
        market |= {"contractType": "PERPETUAL", "marginAsset": quote, "deliveryDate": 4133404800000}
    return market


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        meant = urlsplit(self.path)
        if self.server.down:
            status, body = 503, {"msg": "The exchange is down."}
        else:
            body = self.server.answer(meant.path, dict(parse_qsl(meant.query)))
            status = 404 if body is None else 200
        data = json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
