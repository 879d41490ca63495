"""A released home gets its books from the trades and charts that it holds."""

import gzip
import json
import sqlite3
from contextlib import closing
from decimal import Decimal
from unittest.mock import patch

import pytest

from tests.support.releases import RELEASES, unpack
from tests.support.verbs import bardo

RELEASE = RELEASES / "0.1.0"
SIX_HOURS = 21_600


async def test_its_books_hold_its_trades_and_the_navs_and_costs_of_its_charts(tmp_path):
    home = unpack(RELEASE, tmp_path)
    now = json.loads(gzip.decompress((RELEASE / "read.json.gz").read_bytes()))["at"]
    month_ago = int(now - 30 * 86_400) // SIX_HOURS * SIX_HOURS
    with closing(sqlite3.connect(home / "bardo.db")) as database, database:
        [(key,)] = database.execute("SELECT id FROM golems WHERE name = 'quill'")
        old = {"holds": 60, "numbers": {"nav": [4, 4000, 990, 1010], "cost": [4, 0.5, 0, 1]}, "words": {}}
        database.execute(
            "INSERT INTO buckets (golem_id, step, start, body) VALUES (?, ?, ?, ?)",
            (key, SIX_HOURS, month_ago, json.dumps(old)),
        )

        def bodies(query):
            return [json.loads(body) for (body,) in database.execute(query, (key,))]

        trades = bodies("SELECT body FROM records WHERE golem_id = ? AND log = 'trades'")
        charts = bodies(f"SELECT body FROM buckets WHERE golem_id = ? AND step = {SIX_HOURS}")
        [standing] = bodies("SELECT standing FROM golem_states WHERE golem_id = ?")

    with patch("time.time", lambda: now):
        report = (await bardo(home, "report quill --user ops --json")).json

    [total], first = report["totals"], report["rows"][0]
    assert (total["unit"], total["trades"]) == ("USDC", len(trades)) and trades
    results = sum(trade.get("pnl_usd") or trade.get("fees_collected_usd") or 0 for trade in trades)
    costs = sum(chart["numbers"].get("cost", [0, 0])[1] for chart in charts)
    assert (float(total["realised"]), float(total["running_costs"])) == pytest.approx((results, costs))
    assert float(total["nav_close"]) == pytest.approx(standing["nav_usdc"], rel=0.01)
    assert (Decimal(first["nav_close"]), first["complete"]) == (1000, False) and "rough_nav" in first[
        "doubts"
    ]
