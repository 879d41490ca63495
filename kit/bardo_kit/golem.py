"""What an agent calls. Every method is quick, works from any thread, and raises only for a wrong argument."""

import asyncio
import json
import os
import re
import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

from bardo_kit import values
from bardo_kit.agent import Agent
from bardo_kit.callbacks import Callback, Callbacks
from bardo_kit.folder import Folder
from bardo_kit.journal import TICK_EVENT, now_ms
from bardo_kit.orders import Orders
from bardo_kit.routes import Routes
from bardo_kit.server import Server
from bardo_kit.values import Amount, Json, Time, checked

MAX_POSITIONS = 2000
MAX_UNIT_CHARS = 8


class Golem:
    """A trading agent as Bardo sees it.

    `every` is the seconds between ticks. `folder` keeps what outlives a restart: a halt, the sequence and
    the fills. With `folder=None` a restart forgets them. `unit` is that of its money, and `paper` says that
    the money is not real.

    Callbacks are optional, and may be plain or async. A plain one runs in a thread of its own; an async one
    on the loop that called `serve`, if there is one. One that raises fails its order, with its message.

    - `on_halt()` returns once the agent opens nothing more. It is called for every halt, and by `serve`
      after a restart under one.
    - `on_resume()` returns once the agent trades again.
    - `on_message(text)` hears a steer or a follow-up, and may return a reply.
    - `on_close(position_id)` returns once that position is closed, perhaps with a line for the receipt.
    - `candles(asset, limit)`, `logs()` and `locks()` return lists of dicts, when a viewer wants them.

    `bridged=True` is for a bridge to a bot that keeps its own state: only `report_trading` then confirms
    a halt, so `on_halt` need only ask for it, and a restart asks nothing of the bot.
    """

    def __init__(
        self,
        name: str,
        *,
        every: float = 5,
        folder: str | os.PathLike[str] | None,
        unit: str = "USD",
        paper: bool = False,
        on_halt: Callback | None = None,
        on_resume: Callback | None = None,
        on_message: Callback | None = None,
        on_close: Callback | None = None,
        candles: Callback | None = None,
        logs: Callback | None = None,
        locks: Callback | None = None,
        bridged: bool = False,
        software: str = "bardo_kit",
    ) -> None:
        given = {
            "on_halt": on_halt,
            "on_resume": on_resume,
            "on_message": on_message,
            "on_close": on_close,
            "candles": candles,
            "logs": logs,
            "locks": locks,
        }
        functions = {key: function for key, function in given.items() if function is not None}
        for key, function in functions.items():
            if not callable(function):
                raise TypeError(f"{key} must be a function, not {function!r:.60}")
        self._agent = agent = Agent(
            checked("name", _name, name),
            every=checked("every", _interval, every),
            unit=checked("unit", _unit, unit),
            paper=checked("paper", values.flag, paper),
            folder=None if folder is None else Folder(checked("folder", os.fspath, folder)),
        )
        self._bridged = bridged
        if bridged:
            agent.trading = None
        callbacks = Callbacks(functions)
        self._orders = Orders(agent, callbacks, bridged=bridged)
        self._routes = Routes(agent, callbacks, self._orders, software)
        self._server: Server | None = None
        self._numbers = count(1)
        agent.emit("lifecycle.booted")

    @property
    def name(self) -> str:
        return self._agent.name

    @property
    def id(self) -> str:
        """What Bardo knows it by. It lasts as long as its folder."""
        return self._agent.id

    @property
    def halted(self) -> bool:
        """Whether it must open no new position. It may still close and reduce.

        Reading it as true takes the halt, which the next `tick` confirms.
        """
        agent = self._agent
        with agent.lock:
            agent.halt_read = agent.halt_wanted
            return agent.halt_wanted

    def serve(self, address: str = "127.0.0.1:8080", *, token: str | None = None) -> Server:
        """Starts serving in the background. Off loopback it demands a token. Port 0 takes a free one."""
        return _serve({"": self}, address, token)

    def tick(
        self,
        *,
        nav: Amount,
        cash: Amount | None = None,
        positions: Iterable[Mapping[str, Any]] | None = None,
        prices_frozen_since: Time | None = None,
    ) -> None:
        """Says that the loop has run, and what the agent is worth.

        A position is a dict of `asset` and `size`, and any of `id`, `side`, `entry_price`, `price`, `value`,
        `pnl`, `pnl_ratio`, `leverage`, `stop_price`, `liquidation_price`, `opened_at`, `tag` and `venue`.
        `positions=[]` says that it holds none; leaving it out says nothing.
        """
        figures = _figures(nav, cash, positions, prices_frozen_since)
        agent = self._agent
        with agent.lock:
            agent.journal.tick += 1
            agent.figures, agent.ticked_at, agent.changed = figures, now_ms(), True
            agent.journal.emit(TICK_EVENT, {})
            if agent.halt_read and agent.unconfirmed and not self._bridged:
                agent.confirm_halt()

    def trade(self, *, asset: str, side: str, amount: Amount, price: Amount, **details: Any) -> bool:
        """Reports one fill. Returns False, and does nothing, if its `id` has been reported before.

        The details are `id`, `fee`, `reason`, `effect` ("opens" or "reduces"; unsaid, it counts as opening),
        `pnl` (realised, after fees), `at`, `unit`, `venue`, `tx_hash`, `leverage`, `position_id`,
        `position_side`, `position_tag`, `opened_at`, `closes` and `liquidated`.
        """
        fill = values.FILL.read({"asset": asset, "side": side, "amount": amount, "price": price, **details})
        with self._agent.lock:
            return self._agent.journal.record_fill(self._completed(fill), announce=True)

    def transfer(self, amount: Amount, **details: Any) -> None:
        """Reports money paid into its NAV, or with a negative amount out of it, which is no profit or loss.

        The details are `id` (Bardo counts each once), `unit` and `reason`.
        """
        fields = values.TRANSFER.read({"amount": amount, **details})
        self._agent.emit(
            "trading.transfer", **{"transfer_id": self._new_id(), "unit": self._agent.unit} | fields
        )

    def add_past(self, fills: Iterable[Mapping[str, Any]]) -> None:
        """Records fills from before Bardo watched, oldest first. They count in totals, and page nobody.

        Each is a dict of `trade`'s arguments, with `id` and `at`, so it is safe to repeat at every start.
        """
        past = values.FILL.read_all(fills, "fills")
        for index, fill in enumerate(past):
            if "fill_id" not in fill or "filled_at" not in fill:
                raise TypeError(f"fills[{index}] needs both id and at")
        for fill in past:
            with self._agent.lock:
                self._agent.journal.record_fill(self._completed(fill), announce=False)
        with self._agent.lock:
            self._agent.write_out()

    def recorded_fill(self, id: str) -> Json | None:
        """The fill that was reported with that id, as it is on the wire."""
        with self._agent.lock:
            line = self._agent.journal.fills.get(id)
        return None if line is None else dict(json.loads(line))

    def predict(self, *, domain: str, confidence: float, **details: Any) -> str:
        """Reports a prediction for the Oracle, and returns its id.

        The details are `id`, `resolves_at`, and `low` and `high` for a range that should hold the outcome.
        """
        fields = values.PREDICTION.read({"domain": domain, "confidence": confidence, **details})
        agent = self._agent
        with agent.lock:
            prediction_id: str = fields.setdefault("prediction_id", self._new_id())
            if not agent.predicts:
                agent.predicts = agent.unsaved = True
                agent.emit("system.extension_registered", name="predictions")
            agent.journal.emit("prediction.created", fields)
        return prediction_id

    def resolve(self, id: str, *, actual: float | None = None, right: bool | None = None) -> None:
        """Settles a prediction, by whether it was `right`, or by the `actual` value if it gave a range."""
        key = checked("id", values.text, id)
        value = None if actual is None else checked("actual", values.number, actual)
        within = None if right is None else checked("right", values.flag, right)
        if value is None and within is None:
            raise TypeError("actual or right is required")
        with self._agent.lock:
            made = self._agent.journal.open_predictions.get(key, {})
            low, high = made.get("interval_low"), made.get("interval_high")
            predicted = residual = None
            if value is not None and low is not None and high is not None:
                predicted = (low + high) / 2
                residual = value - predicted
                within = low <= value <= high if within is None else within
            elif made and within is None:
                raise TypeError("right is required, since that prediction gave no low and high")
            outcome = {
                "predicted": predicted,
                "actual": value,
                "residual": residual,
                "within_interval": within,
            }
            self._agent.emit("prediction.resolved", prediction_id=key, domain=made.get("domain"), **outcome)

    def report_trading(self, state: str | None, reason: str = "", *, resumed: bool = False) -> None:
        """Says what a bridged bot does: "active", "halted" or "stopped"; None when that is not known.

        Going from halted to active ends the halt: as a resume from elsewhere if `resumed`, else as a lapse.
        """
        if not self._bridged:
            raise TypeError("report_trading needs Golem(..., bridged=True)")
        if state is not None:
            state = checked("state", values.one_of("active", "halted", "stopped"), state)
        reason = checked("reason", values.prose, reason)
        agent = self._agent
        with agent.lock:
            if state is None or (state == agent.trading and not (state == "halted" and agent.unconfirmed)):
                agent.trading = state
                return
            agent.set_trading(state, reason)
            if state == "halted":
                agent.unconfirmed = agent.unconfirmed or [None]
                agent.confirm_halt()
            elif state == "stopped":
                agent.emit("x.trading_stopped", reason=reason)
            elif self._orders.resuming is not None:
                self._orders.announce_resume()
            else:
                agent.halt_wanted = bool(agent.unconfirmed)
                if resumed:
                    agent.emit("x.trading_resumed")
            agent.reason = reason

    def report_figures(
        self,
        *,
        nav: Amount,
        cash: Amount | None = None,
        positions: Iterable[Mapping[str, Any]] | None = None,
        prices_frozen_since: Time | None = None,
        last_tick_at: Time | None = None,
    ) -> None:
        """Gives a bridged bot's figures as `tick` does, but does not say that its loop has run.

        `last_tick_at` is when it last did, which counts only until the first `tick`.
        """
        figures = _figures(nav, cash, positions, prices_frozen_since)
        at = None if last_tick_at is None else checked("last_tick_at", values.moment, last_tick_at)
        agent = self._agent
        with agent.lock:
            agent.changed |= figures != agent.figures
            agent.figures, agent.ticked_at = figures, agent.ticked_at or at

    def report_restart(self) -> None:
        """Says that a bridged bot's process has started again."""
        with self._agent.lock:
            self._agent.boot_id, self._agent.changed = secrets.token_hex(8), True
            self._agent.emit("lifecycle.booted")

    def close(self) -> None:
        """Stops its server, and frees its folder. A program that just ends need not call it."""
        if self._server:
            self._server.close()
        self._agent.close()

    def _completed(self, fill: Json) -> Json:
        if "fill_id" not in fill:
            fill["fill_id"] = self._new_id()
        fill.setdefault("filled_at", now_ms())
        fill.setdefault("unit", self._agent.unit)
        return fill

    def _new_id(self) -> str:
        return f"{self._agent.boot_id}-{next(self._numbers)}"


def serve(golems: Iterable[Golem], address: str, *, token: str | None = None) -> Server:
    """Serves several Golems on one port, each at `/g/NAME`."""
    by_path: dict[str, Golem] = {}
    for golem in golems:
        if by_path.setdefault(f"/g/{golem.name}", golem) is not golem:
            raise ValueError(f"golems must have different names, and two are called {golem.name}")
    return _serve(by_path, address, token)


def _serve(golems: Mapping[str, Golem], address: str, token: str | None) -> Server:
    for golem in golems.values():
        if golem._server:
            raise ValueError(f"{golem.name} is already served, at {golem._server.url}")
        with suppress(RuntimeError):
            golem._routes.callbacks.loop = asyncio.get_running_loop()
    server = Server({path: golem._routes for path, golem in golems.items()}, address, token)
    for golem in golems.values():
        golem._server = server
    return server


def _figures(
    nav: Amount,
    cash: Amount | None,
    positions: Iterable[Mapping[str, Any]] | None,
    prices_frozen_since: Time | None,
) -> Json:
    figures = values.FIGURES.read({"nav": nav, "cash": cash, "prices_frozen_since": prices_frozen_since})
    if positions is not None:
        figures["positions"] = held = values.POSITION.read_all(positions, "positions")
        if len(held) > MAX_POSITIONS:
            raise ValueError(f"positions must be at most {MAX_POSITIONS:,}, not {len(held):,}")
        for position in held:
            position.setdefault("id", position["asset"])
    return figures


def _name(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", value):
        raise ValueError("must be 1 to 64 letters, digits, dots, dashes or underscores")
    return value


def _interval(value: Any) -> float:
    if (seconds := values.number(value)) <= 0:
        raise ValueError("must be the seconds between ticks, above 0")
    return seconds


def _unit(value: Any) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= MAX_UNIT_CHARS:
        raise ValueError(f'must be a currency of up to {MAX_UNIT_CHARS} characters, such as "USDT"')
    return value.upper()
