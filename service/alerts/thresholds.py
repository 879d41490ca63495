"""Whether a user's threshold is crossed, and whether we can tell. Pure: time is an argument.

A figure that is missing, unreadable or old may raise an alert. It never clears one.
"""

from collections.abc import Container, Iterator

from msgspec.structs import replace

from app import words
from golem import left_out
from golem.alerts import Rule, Severity, Threshold, Topic
from golem.extension.soma import Holdings
from golem.fleet import nav_lifetime
from golem.queries import Answer, Status
from golem.state import GolemState
from golem.values import Mode
from golem.view import GolemView, LinkStatus
from service.alerts.conditions import MOOT, Verdict
from service.alerts.records import UNKNOWN, Finding, Recovery

MARGIN = 0.02  # of its limit: how far a figure must come back before it has recovered


def threshold_verdicts(
    threshold: Threshold,
    view: GolemView,
    portfolio: Answer[Holdings] | None,
    cases: Container[str],
    now: float,
) -> Iterator[tuple[str, Verdict | None]]:
    """Yield a threshold's verdicts. `portfolio` is None if the snapshot has the positions."""
    state, key = view.state, threshold.id
    if state.mode is Mode.DEAD:
        yield from ((key, MOOT), (key + UNKNOWN, MOOT))
        return
    rule, live = threshold.rule.in_unit_of(state), view.link.status is LinkStatus.LIVE
    doubt = _doubt(rule, state, portfolio, now)
    watched = rule.wording(rule.position_in(state, portfolio.value if portfolio else None))
    verdict = _crossing(threshold, rule, state, portfolio, key in cases)
    if isinstance(verdict, Finding) and (doubt or not live):
        verdict = replace(verdict, detail=f"{verdict.detail}, as last heard")
    yield key, None if doubt and isinstance(verdict, Recovery) else verdict
    if not live:
        yield key + UNKNOWN, None  # its silence is the alert
    elif doubt:
        yield key + UNKNOWN, _finding(threshold, key + UNKNOWN, f"can't be checked for {watched}", doubt)
    else:
        yield key + UNKNOWN, Recovery(f"can be checked for {watched} again")


def _crossing(
    threshold: Threshold, rule: Rule, state: GolemState, portfolio: Answer[Holdings] | None, is_open: bool
) -> Verdict | None:
    held = portfolio.value if portfolio else None
    if portfolio and held is None:
        return None
    position, value = rule.position_in(state, held), rule.reading(state, held)
    if rule.position and position is None:
        return Recovery(f"no longer holds the position whose {rule.metric.label} was watched")
    if value is None:
        return None
    if not rule.is_crossed(value, abs(rule.limit) * MARGIN if is_open else 0.0):
        return Recovery(f"no longer has {rule.wording(position)}: it is {rule.show(value)}")
    detail = f"it is at {rule.show(value)}"
    return _finding(threshold, threshold.id, f"has {rule.wording(position)}", detail)


def _doubt(rule: Rule, state: GolemState, portfolio: Answer[Holdings] | None, now: float) -> str | None:
    """Why the rule can't be evaluated now, if it can't."""
    label, performance = rule.metric.label, state.performance
    held = portfolio.value if portfolio else None
    if portfolio and held is None:
        return f"its portfolio can't be read: {portfolio.error or 'it has not come'}"
    if (unit := rule.metric.unit_in(state)) and rule.unit not in (None, unit):
        return f"it now counts in {unit}; set the threshold again"
    if portfolio:
        at, lost = portfolio.at, left_out.under(portfolio.left_out, "positions")
    elif rule.position:
        at, lost = performance.time_of("positions"), left_out.under(state.left_out, "performance.positions")
    else:
        at, lost = rule.metric.time_in(state), ()
    if any(_loses_every_position(one) for one in lost):  # those that we know of are from an earlier list
        return f"its positions can't be read: {left_out.describe(lost)}"
    if rule.position and rule.position_in(state, held) is None:
        if lost:
            return f"{rule.position} may be among what was not read: {left_out.describe(lost)}"
        if not portfolio and performance.positions is None:
            return "it does not say what it holds"
    elif rule.reading(state, held) is None:
        return f"its {label} is missing or unreadable"
    elif rule.metric.rests_on_prices and performance.prices_frozen_since is not None:
        return f"its prices have been frozen for {words.duration(now - performance.prices_frozen_since)}"
    if at is not None and now - at > nav_lifetime(state):
        why = f": {portfolio.error}" if portfolio and portfolio.status is Status.FAILED else ""
        return f"its {label} is {words.duration(now - at)} old{why}"
    return None


def _loses_every_position(omission: left_out.Omission) -> bool:
    of_the_list = omission.path.removeprefix("performance.") in ("performance", "positions")
    return of_the_list and omission.unreadable >= (omission.sent or 1)


def _finding(threshold: Threshold, key: str, text: str, detail: str) -> Finding:
    severity = Severity.CRITICAL if threshold.rule.critical else Severity.WARNING
    return Finding(
        key=key, topic=Topic.THRESHOLD, severity=severity, text=text, detail=detail, user_id=threshold.user_id
    )
