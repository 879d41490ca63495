"""Whether a Golem that we can reach is still doing its work, judged by its own pace and mode."""

from golem.state import GolemState, Mode
from golem.times import format_duration

MISSED_TICKS = 3
SLACK_SECONDS = 5.0
SLOWEST_TICK_SECONDS = 120.0  # assumed until it tells us its own
MAX_TICK_SECONDS = 3600.0  # a longer claim must not switch the check off
SILENCE_SECONDS = 120.0  # four snapshot refreshes
LONGEST_DREAM_SECONDS = 20 * 60.0  # dreams last up to 15 minutes


def tick_interval(state: GolemState) -> float:
    reported = state.heartbeat.tick_interval_seconds
    return min(reported, MAX_TICK_SECONDS) if reported and reported > 0 else SLOWEST_TICK_SECONDS


def is_resting(state: GolemState, halted: bool) -> bool:
    """Whether its loop is known not to tick.

    A plain Golem may halt by pausing its heartbeat. One that reports `control` goes on guarding its stops.
    """
    said = state.control.trading
    return said == "stopped" or (halted and said is None)


def staleness(
    state: GolemState,
    now: float,
    halted: bool = False,
    resumed_at: float | None = None,
    missed_ticks: int = MISSED_TICKS,
) -> str | None:
    """Why the state must not be shown as live, or `None` if it may be.

    `resumed_at` is when a halt was lifted: no tick was due before it.
    """
    heard_at = state.heard_at
    if state.mode is Mode.DEAD:
        return None  # nothing more is due
    if heard_at is None:
        return "nothing heard from it yet"
    allowed = missed_ticks * tick_interval(state) + SLACK_SECONDS
    ticked_at = state.stream.ticked_at or heard_at

    resting = is_resting(state, halted)
    if resting or state.mode in (Mode.DREAMING, Mode.DYING):
        # No tick is due, but it must still answer; and a dream must end, or at least go on.
        if now - heard_at > max(allowed, SILENCE_SECONDS):
            return f"nothing heard for {_span(now - heard_at)}"
        stirred_at = max(ticked_at, state.dream.mode_since or 0.0, _last_dream_step(state))
        if not resting and now - stirred_at > max(allowed, LONGEST_DREAM_SECONDS):
            return f"{state.mode} with no progress for {_span(now - stirred_at)}"
        return None

    if now - max(ticked_at, state.dream.mode_since or 0.0, resumed_at or 0.0) > allowed:
        return f"no tick for {_span(now - ticked_at)}; one is due every {_span(tick_interval(state))}"
    return None


def age(at: float | None, now: float) -> float | None:
    """Seconds since `at`: unknown if that is, and never negative, even when our own clock is set back."""
    return None if at is None else max(0.0, now - at)


def _last_dream_step(state: GolemState) -> float:
    dream = state.current_dream
    return max(dream.at, *(at for _, at in dream.phases), 0.0) if dream else 0.0


def _span(seconds: float) -> str:
    return format_duration(seconds, least=3, prose=True)
