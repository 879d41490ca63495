from decimal import Decimal

import pytest

from golem.amounts import exact_sum, format_amount, format_price, plain_digits


@pytest.mark.parametrize(
    ("value", "unit", "written"),
    [
        (None, "USD", "—"),
        (float("nan"), "USD", "—"),
        (0, "USD", "$0.00"),
        (1204.5, "USD", "$1,204.50"),
        (-0.0042, "USD", "-$0.0042"),
        (Decimal("0.00000123"), "USD", "$0.00000123"),
        (Decimal("-3.2"), "USDT", "-3.20 USDT"),
        (Decimal("0.00000123"), "BTC", "0.00000123 BTC"),
        (Decimal("1.23456789"), "BTC", "1.23457 BTC"),
        (Decimal("123456789012345678.126"), "PEPE", "123,456,789,012,345,678.13 PEPE"),
        (Decimal("1e-999"), "BTC", "1.00000e-999 BTC"),
        (500.00000000000006, None, "500"),
    ],
)
def test_an_amount_keeps_its_figures(value, unit, written):
    assert format_amount(value, unit) == written


def test_only_a_gain_is_given_a_plus():
    assert [format_amount(n, "USD", signed=True) for n in (1, 0, -1)] == ["+$1.00", "$0.00", "-$1.00"]


def test_a_price_in_a_cash_unit_is_not_cut_to_cents():
    assert format_price(Decimal("0.123456"), "USDT") == "0.123456 USDT"
    assert format_price(3012.5) == "3,012.50"


def test_a_sum_is_not_rounded():
    parts = [Decimal("1000000000000000"), Decimal("0.000000000000000001")]
    assert plain_digits(exact_sum(parts)) == "1000000000000000.000000000000000001"
