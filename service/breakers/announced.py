"""Transfers that a Golem has announced, kept until its NAV shows them."""

import time
from decimal import Decimal
from typing import Final

from cachetools import TTLCache
from msgspec.structs import replace

from golem.amounts import exact, exact_sum, unit_name
from golem.events.money import SelfFundingReplenish, Transfer
from golem.items import Envelope
from golem.state import GolemState
from golem.state.parts import USDC
from golem.view import GolemKey
from service.breakers.readings import Reading, most_of

KEPT_SECONDS: Final = 600.0  # after which one that no NAV has shown excuses no fall
MAX_KEPT: Final = 100  # of one Golem


class AnnouncedTransfers:
    def __init__(self) -> None:
        self._heard: dict[GolemKey, TTLCache[object, tuple[float, Decimal]]] = {}  # when, and how much

    def hear(self, key: GolemKey, envelope: Envelope, state: GolemState) -> None:
        event = envelope.event
        if not isinstance(event, Transfer | SelfFundingReplenish):
            return
        worth, now = state.performance.worth, time.time()
        if isinstance(event, Transfer):
            name, amount, unit = event.transfer_id, event.amount, event.unit
        else:
            name, amount, unit = None, -exact(event.amount_usd or 0), USDC
        is_recent = now - (envelope.time or now) < KEPT_SECONDS  # a replay brings old ones
        if amount and worth and is_recent and unit_name(unit or worth.unit) == worth.unit:
            heard = self._heard.setdefault(key, TTLCache(MAX_KEPT, KEPT_SECONDS))
            heard.setdefault(name or (envelope.sequence, envelope.time), (now, amount))

    def applied(self, key: GolemKey, old: Reading, new: Reading) -> Reading:
        """Return `new` with the announced transfers as its own, if the NAV has moved by them."""
        heard = [one for one in self._heard.get(key, {}).values() if one[0] > old.settled_at]
        total, latest = exact_sum(amount for _, amount in heard), max((at for at, _ in heard), default=0.0)
        new = replace(new, settled_at=old.settled_at, last_transfer=new.transfer or old.last_transfer)
        if not heard:
            return new
        if new.transfer or abs(total - old.last_transfer) <= abs(total) / 10:
            return replace(new, settled_at=latest, last_transfer=Decimal(0))  # its figures showed them first
        return replace(new, transfer=total, settled_at=latest) if most_of(total, new.nav - old.nav) else new
