"""How each of one Golem's routes has fared, and so when it may be tried again. Times are arguments."""

from collections.abc import Sequence
from dataclasses import dataclass

from golem.view import RouteState, Transport
from service.accounts.route import Route
from service.net.backoff import backoff
from service.pool.dial import DialFailed
from service.pool.timing import Timing


@dataclass
class _RouteRecord:
    route: Route
    failures: int = 0
    failure: DialFailed | None = None
    soonest: float = 0.0  # even for somebody in a hurry
    due: float = 0.0  # while no route works
    trial_due: float = 0.0  # while another does


class RouteHealth:
    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._all: dict[int, _RouteRecord] = {}

    def follow(self, routes: Sequence[Route]) -> None:
        """Take up the current routes. One that has changed in any way starts with a clean record."""
        self._all = {
            route.number: old
            if (old := self._all.get(route.number)) and old.route == route
            else _RouteRecord(route)
            for route in routes
        }

    def due(self, now: float) -> list[Route]:
        return [one.route for one in self._all.values() if one.due <= now]

    def worth_a_trial(self, now: float, in_use: int, *, stale: bool) -> list[Route]:
        """The routes that rank above the one in use, or any other if that one brings no news."""
        place = list(self._all).index(in_use) if in_use in self._all else 0
        others = [one for number, one in self._all.items() if number != in_use]
        return [one.route for one in (others if stale else others[:place]) if one.trial_due <= now]

    @property
    def soonest(self) -> float:
        return min(one.soonest for one in self._all.values())

    @property
    def next_due(self) -> float:
        return min(one.due for one in self._all.values())

    def hurry(self) -> None:
        for one in self._all.values():
            one.due = one.soonest

    def failed(self, number: int, failure: DialFailed, now: float, chance: float) -> None:
        if one := self._all.get(number):
            timing = self._timing
            one.failures, one.failure = one.failures + 1, failure
            # Asking again and again with a bad token could get the owner locked out.
            failures = 100 if failure.refused else one.failures
            one.soonest = now + max(timing.first_backoff, failure.retry_after)
            one.due = max(one.soonest, now + timing.backoff(failures, chance))
            rest = backoff(failures, timing.route_retry, timing.max_route_retry)
            one.trial_due = max(one.soonest, now + rest * (0.75 + chance / 4))

    def worked(self, number: int, now: float, *, for_long: bool = False) -> None:
        if one := self._all.get(number):
            one.failure, one.due, one.trial_due = None, 0.0, now + self._timing.route_retry
            one.failures = 0 if for_long else one.failures

    def overall_failure(self) -> DialFailed:
        """Why there is no link. It reads as refused only if no route can come back by itself."""
        failed = [(one.route, one.failure) for one in self._all.values() if one.failure]
        if len(self._all) == 1 and failed:
            return failed[0][1]
        reasons = "; ".join(f"{route.address.transport}: {failure.reason}" for route, failure in failed[:3])
        refused = len(failed) == len(self._all) and all(failure.refused for _, failure in failed)
        lead = "no route works" if len(failed) == len(self._all) else "trying another route"
        return DialFailed(f"{lead} ({reasons})", refused=refused)

    def states(self, in_use: int | None, transport: Transport | None) -> tuple[RouteState, ...]:
        return tuple(
            RouteState(
                number=number,
                transport=transport if transport and number == in_use else one.route.address.transport,
                in_use=number == in_use,
                problem=one.failure.reason if one.failure else None,
            )
            for number, one in self._all.items()
        )
