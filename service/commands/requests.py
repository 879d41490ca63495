"""Each order as an HTTP request. The documents give a Golem two routes, so most orders go as words."""

from typing import Any

from golem.extension.base import API_ROOT, PREFIX, Action, Offer
from golem.orders import CancelPermit, FollowUp, Halt, Order, Resume, Steer, Wake


def is_urgent(order: Order) -> bool:
    return order.urgent if isinstance(order, Steer) else isinstance(order, Halt | Wake | CancelPermit)


def request_for(order: Order, wire_id: str, offer: Offer | None = None) -> tuple[str, dict[str, Any]]:
    if isinstance(order, Halt | Resume) and offer and order.action in offer.actions:
        return f"{PREFIX}/actions/{order.action}", {"request_id": wire_id}
    if isinstance(order, Action):
        return order.path(), order.body(wire_id)
    if isinstance(order, FollowUp):
        return f"{API_ROOT}/followup", {"message": order.text, "request_id": wire_id}
    priority = "Urgent" if is_urgent(order) else "Normal"
    return f"{API_ROOT}/steer", {"message": _words(order), "priority": priority, "request_id": wire_id}


def _words(order: Order) -> str:
    match order:
        case Steer(text=text):
            return text
        case Halt():
            return "Stop all trading immediately"
        case Resume():
            return "resume trading"
        case Wake():
            return "wake"
        case CancelPermit(permit_id=permit_id):
            return f"Cancel permit {permit_id}"
    raise TypeError(f"no request is defined for {type(order).__name__}")
