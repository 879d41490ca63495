"""Finds trades and permits for a scene."""

from collections.abc import Sequence
from typing import Any

from app.panes.pane import Scene, Unavailable
from app.screens.soma.formatting import dim
from golem import history
from golem.extension.soma import PermitById, TradeById, TradeReport
from golem.ledger.reports import listed_trade, merged_permit
from golem.queries import Answer, Status
from golem.state import Permit, Trade


def listed(scene: Scene, log: history.Trades) -> Sequence[Trade]:
    """One page of the ledger, newest first. The pane's foot says if there are more."""
    answer = scene.read(log)
    if answer.value is None:
        raise scene.lacking(answer, "its trades")
    if answer.value.total > len(answer.value.items):
        scene.footnote = (dim(f"its latest {len(answer.value.items):,} of {answer.value.total:,} trades"),)
    return answer.value.items


def trade_of(scene: Scene, trade_id: str) -> Trade:
    """Finds a trade by our id, the Golem's, or the transaction's hash."""
    stored = scene.read(history.One(history.Trades(id=trade_id)))
    if stored.value is not None:
        return stored.value
    if heard := next((one for one in scene.state.trades if trade_id in (one.id, one.tx_hash)), None):
        return heard
    # A link may name a trade that the Golem no longer lists.
    answer = scene.read(TradeById(id=trade_id))
    if answer.value is not None:
        return listed_trade(answer.value, "", "")
    raise _missing(answer, stored, f"trade {trade_id}")


def commentary_on(scene: Scene, trade: Trade) -> TradeReport | None:
    """What only the Golem can say of a trade: its feelings, its lesson and the knowledge that it used."""
    name = trade.life in ("", scene.state.identity.golem_id) and (trade.report_id or trade.tx_hash)
    return scene.read(TradeById(id=name)).value if name else None


def permit_of(scene: Scene, permit_id: str) -> Permit:
    answer = scene.read(PermitById(id=permit_id))
    stored = scene.read(history.One(history.Permits(id=permit_id)))
    heard = next((permit for permit in scene.state.permits if permit.id == permit_id), stored.value)
    if answer.value is not None:
        return merged_permit(heard, answer.value)
    if heard is None:
        raise _missing(answer, stored, f"permit {permit_id}")
    return heard


def _missing(answer: Answer[Any], recorded: Answer[Any], what: str) -> Unavailable:
    if Status.LOADING in (answer.status, recorded.status):
        return Unavailable(f"Asking for {what}…")
    return Unavailable(f"We hold no record of {what}.", answer.error or "")
