"""A strategy that does what plan.json, in its user folder, says. Only freqtrade imports this file."""

import json
import time
from pathlib import Path

from freqtrade.strategy import IStrategy


class Planned(IStrategy):
    """See `Bot.plan` for the plan."""

    INTERFACE_VERSION = 3
    timeframe = "1m"
    stoploss = -0.1
    position_adjustment_enable = True

    def bot_start(self, **_):
        self._added_to = set()

    def bot_loop_start(self, current_time, **_):
        file = Path(self.config["user_data_dir"]) / "plan.json"
        while (plan := json.loads(file.read_text()))["frozen"]:
            file.with_name("hanging").touch()
            time.sleep(0.1)
        self.plan = plan
        if not plan["locks"]:
            self.unlock_reason("Auto lock")  # or it waits for the next candle after each exit

    def populate_indicators(self, dataframe, metadata):
        return dataframe

    def populate_entry_trend(self, dataframe, metadata):
        short = self.can_short and metadata["pair"].startswith("ETH")
        dataframe["enter_short" if short else "enter_long"] = 1
        dataframe["enter_tag"] = "fade" if short else "dip" if "BTC/" in metadata["pair"] else "breakout"
        return dataframe

    def populate_exit_trend(self, dataframe, metadata):
        return dataframe

    def confirm_trade_entry(self, **_):
        return self.plan["enter"]

    def custom_entry_price(self, proposed_rate, side, **_):
        return self._priced(proposed_rate, buying=side == "long", resting=self.plan["rest_entries"])

    def custom_exit_price(self, trade, proposed_rate, **_):
        return self._priced(proposed_rate, buying=trade.is_short, resting=self.plan["rest_exits"])

    def _priced(self, rate, buying, resting):
        """Far from the book, or so far across it that a dry run fills it as a market order."""
        return rate * (0.95 if buying == resting else 1.05)

    def adjust_trade_position(self, trade, **_):
        if self.plan["scale"] and not trade.has_open_orders:
            # Once only: a paused bot adds nothing, and the trade must still go on to its exit.
            if trade.nr_of_successful_entries == 1 and trade.id not in self._added_to:
                self._added_to.add(trade.id)
                return trade.stake_amount / 2, "add"
            if trade.nr_of_successful_exits == 0:
                return -trade.stake_amount / 3, "trim"
        return None

    def custom_exit(self, trade, current_time, **_):
        held, limit = (current_time - trade.open_date_utc).total_seconds(), self.plan["hold_seconds"]
        if limit is not None and held > limit and (trade.nr_of_successful_exits or not self.plan["scale"]):
            return "time_up"
        return None


class PlannedFutures(Planned):
    can_short = True

    def leverage(self, **_):
        return 3.0
