"""How often a Golem's list of trades is read, when it announces none."""

import pytest

from golem.history import Ticks, Trades
from service.pool import trade_backfill
from tests.support.ledger import listing, scripted_ledger


@pytest.mark.parametrize(("shown", "is_read"), [(Trades(), True), (Ticks(), False)])
async def test_the_list_is_read_quickly_only_while_a_screen_shows_trades(monkeypatch, shown, is_read):
    monkeypatch.setattr(trade_backfill, "AFTER_TRADE_SECONDS", 3600)
    monkeypatch.setattr(trade_backfill, "LONGEST_SECONDS", 3600)
    async with scripted_ledger(listing([])) as (books, _):
        backfill = books.pool._members[books.key].backfill
        await backfill.catch_up()
        await backfill.catch_up()
        started = []
        monkeypatch.setattr(trade_backfill, "SHOWN_SECONDS", 0)
        monkeypatch.setattr(backfill, "_start", lambda queued: started.append(queued))
        books.pool.read(books.key, shown)
        backfill.read_if_due()
        assert bool(started) is is_read
