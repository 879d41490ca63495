from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from golem.extension.soma import PermitReport
from golem.ledger.merging import merge
from golem.ledger.reports import merged_permit
from golem.ledger.tally import TradeTally
from golem.state import Permit, Trade


def recorded(*batches):
    record = {}
    for batch in batches:
        for old, new in merge(list(record.values()), batch):
            record.pop(old and (old.id, old.life), None)
            record[new.id, new.life] = new
    return list(record.values())


def heard(name, pnl, at=100.0, **fields):
    return Trade(name, at, pnl=Decimal(pnl), **{"epoch": 0, "stamp": at} | fields)


def listed(name, pnl, at=100.0, **fields):
    return Trade(name, at, pnl=Decimal(pnl), report_id=name, **fields)


def test_two_fills_of_one_transaction_each_meet_their_own_account():
    events = [heard("0-1", 1, tx_hash="0xa"), heard("0-2", 2, tx_hash="0xa")]
    items = [listed("t-2", 2, tx_hash="0xa"), listed("t-1", 1, tx_hash="0xa")]
    assert [(one.id, one.report_id) for one in recorded(events, items)] == [("0-1", "t-1"), ("0-2", "t-2")]


def test_a_rounded_list_and_a_replay_change_no_amount():
    exact = heard("0-1", "1.23456789", fill_id="0-1", tx_hash="0xa")
    [trade] = recorded([exact], [listed("t-1", "1.2346", tx_hash="0xa")], [replace(exact, pnl=Decimal(9))])
    assert trade.pnl == exact.pnl


def test_a_renamed_agent_takes_its_fills_into_its_new_life():
    fill = listed("f", 1, fill_id="f", life="old")
    assert [one.life for one in recorded([fill], [replace(fill, life="new")])] == ["new"]
    assert len(recorded([fill], [replace(fill, life="new", at=200.0)])) == 2


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([None, "0xa", "0xb"]), min_size=1, max_size=6), st.data())
def test_each_fill_counts_once_in_whatever_order_and_batches_we_learn_of_it(hashes, data):
    accounts = []
    for n, tx_hash in enumerate(hashes):
        event = heard(f"0-{n}", 2**n, 100.0 + 5 * n, tx_hash=tx_hash)
        item = listed(f"t-{n}", 2**n, event.at + 0.2, tx_hash=tx_hash)
        resent = replace(event, id=f"1-{n}", epoch=1)
        accounts += [item, *data.draw(st.lists(st.sampled_from([event, item, resent]), max_size=3))]
    accounts, size = data.draw(st.permutations(accounts)), data.draw(st.integers(1, 8))

    record = recorded(*(accounts[at : at + size] for at in range(0, len(accounts), size)))

    assert sorted(trade.pnl for trade in record) == [2**n for n in range(len(hashes))]


def test_ratios_follow_from_the_results_alone():
    trades = [heard("a", 6, opened_at=40.0), heard("b", -2), heard("c", -1), Trade("entry", 1.0)]
    tally = TradeTally.sum([TradeTally.of(trade) for trade in trades])
    assert (tally.trades, tally.realised, tally.expectancy, tally.profit_factor) == (4, 3, 1, 2)
    assert (tally.win_rate, tally.mean_held_seconds, tally.fees) == (1 / 3, 60, None)


def test_a_permit_that_we_heard_end_is_not_reopened_by_an_older_report():
    report = PermitReport(id="p", kind="swap", state="open", summary="buy ETH")
    permit = merged_permit(Permit("p", 5.0, status="committed", tx_hash="0xa"), report)
    assert (permit.status, permit.summary, permit.tx_hash) == ("committed", "buy ETH", "0xa")
