"""The least of freqtrade's answers that the bridge reads, for tests that run without it."""

from decimal import Decimal

from bardo_kit.freqtrade.memory import Remembered


def remembered(**changes):
    return Remembered(**{"paper": True, "unit": "USDT", "first_start": "monday"} | changes)


def order(number, side, amount, price):
    figures = {
        "filled": Decimal(amount),
        "safe_price": Decimal(price),
        "order_filled_timestamp": number * 1000,
    }
    return {"order_id": number, "ft_order_side": side, "is_open": False, **figures}


def trade(**changes):
    figures = {"amount": 1, "stake_amount": 100, "open_rate": 100, "current_rate": 110, "profit_abs": 10}
    more = {"profit_ratio": 0, "realized_profit": 0, "fee_open": 0, "fee_close": 0, "open_timestamp": 17e11}
    words = {"trade_id": 1, "pair": "ETH/USDT", "exchange": "binance", "is_short": False, "is_open": True}
    return figures | more | words | changes
