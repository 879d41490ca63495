"""The running figures of one Golem or of a sum: NAV, the day's loss and drawdown, net of transfers. Pure."""

from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from golem.amounts import exact, exact_sum
from golem.breakers import Limit, Measure
from golem.view import GolemKey
from service.breakers.readings import ZERO, Reading


class Account(Struct, frozen=True):
    reading: Reading
    opening: Decimal | None  # its NAV as the day began, with transfers since; None until it is next heard


class Gauge(Struct, frozen=True, kw_only=True):
    accounts: dict[GolemKey, Account] = {}
    day: float = 0.0  # when the day began
    counted_from: float = 0.0  # later than that, if its beginning is unknown or the breaker was reset
    departed_loss: Decimal = ZERO  # today's, of Golems that have left the sum
    peak: Decimal = ZERO
    withdrawn: Decimal = ZERO  # since it was armed, less what was paid back in
    withdrawn_today: Decimal = ZERO

    @property
    def nav(self) -> Decimal:
        return exact_sum(account.reading.nav for account in self.accounts.values())

    @property
    def at(self) -> float | None:
        return min((account.reading.at for account in self.accounts.values()), default=None)

    @property
    def good_until(self) -> float:
        return min((account.reading.good_until for account in self.accounts.values()), default=0.0)

    def figure(self, measure: Measure) -> Decimal:
        if measure is Measure.NAV:
            return self.nav + self.withdrawn
        if measure is Measure.LOSS:
            return self.departed_loss + exact_sum(map(_loss, self.accounts.values()))
        return _drawdown(self.nav, self.peak)

    def is_past(self, limit: Limit) -> bool:
        return bool(self.accounts) and limit.room(self.figure(limit.measure)) < 0

    def allowance(self, measure: Measure) -> Decimal:
        """The withdrawals that the figure does not count as a loss."""
        return self.withdrawn_today if measure is Measure.LOSS else self.withdrawn

    def is_spared(self, limit: Limit) -> bool:
        """Whether it would be past the limit if withdrawals counted as losses."""
        gross = replace(
            self,
            withdrawn=ZERO,
            departed_loss=self.departed_loss + self.withdrawn_today,
            peak=self.peak + self.withdrawn,
        )
        return gross.is_past(limit) and not self.is_past(limit)

    def share_left(self, limit: Limit) -> float:
        """The part of the NAV whose loss would reach the limit. It compares breakers of any measure."""
        room = limit.room(self.figure(limit.measure))
        if limit.measure is Measure.DRAWDOWN:
            room *= self.peak / 100
        return float(room / self.nav) if self.nav > 0 else 0.0

    def on_day(self, day: float) -> Self:
        """Begin the day that starts at `day`, from the figures that held at that moment."""
        if day <= self.day:
            return self
        accounts = {
            key: Account(one.reading, one.reading.nav if one.reading.good_until >= day else None)
            for key, one in self.accounts.items()
        }
        return replace(
            self, accounts=accounts, day=day, counted_from=day, departed_loss=ZERO, withdrawn_today=ZERO
        )

    def advanced(self, members: Collection[GolemKey], news: Mapping[GolemKey, Reading], whole: bool) -> Self:
        """Take in new readings. A Golem that joins or leaves is money paid in or out.

        Only a `whole` sum, of which every part is fresh, can make a new peak.
        """
        accounts = {key: one for key, one in self.accounts.items() if key in members}
        gone = [one for key, one in self.accounts.items() if key not in members]
        transfer, counted_from = -exact_sum(one.reading.nav for one in gone), self.counted_from
        for key, reading in news.items():
            old = accounts.get(key)
            transfer += reading.transfer if old else reading.nav
            if old and old.opening is not None:
                accounts[key] = Account(reading, old.opening + reading.transfer)
            else:
                accounts[key] = Account(reading, reading.nav)
                counted_from = max(counted_from, reading.at) if len(members) == 1 else counted_from
        nav = exact_sum(one.reading.nav for one in accounts.values())
        peak = self.peak
        if transfer:  # the drawdown stays what it was
            peak = peak * nav / (nav - transfer) if nav > transfer and peak > 0 else nav
        return replace(
            self,
            accounts=accounts,
            counted_from=counted_from if self.accounts else max((r.at for r in news.values()), default=0.0),
            departed_loss=self.departed_loss + exact_sum(map(_loss, gone)),
            peak=max(peak, nav) if whole else peak,
            withdrawn=max(ZERO, self.withdrawn - transfer),
            withdrawn_today=max(ZERO, self.withdrawn_today - transfer),
        )

    def with_gains(self, gains: Mapping[GolemKey, Decimal]) -> Self:
        """Count the day from its beginning, given what each Golem has gained since."""
        accounts = {
            key: Account(one.reading, one.reading.nav - gains.get(key, ZERO))
            for key, one in self.accounts.items()
        }
        is_whole = accounts.keys() <= gains.keys()
        return replace(self, accounts=accounts, counted_from=self.day if is_whole else self.counted_from)

    def rearmed(self, now: float) -> Self:
        """Count the loss and the drawdown anew: from these readings if they are fresh, or else the next."""
        is_fresh = now <= self.good_until
        accounts = {
            key: Account(one.reading, one.reading.nav if is_fresh else None)
            for key, one in self.accounts.items()
        }
        return replace(
            self,
            accounts=accounts,
            counted_from=now,
            departed_loss=ZERO,
            peak=self.nav if is_fresh else ZERO,
            withdrawn_today=ZERO,
        )


def _loss(account: Account) -> Decimal:
    return ZERO if account.opening is None else account.opening - account.reading.nav


def _drawdown(nav: Decimal, peak: Decimal) -> Decimal:
    return max(ZERO, exact(round(float(100 * (peak - nav) / peak), 8))) if peak > 0 else ZERO
