"""Predictions joined to their outcomes, the Oracle's own figures, and cortical signals."""

from typing import TypeVar

from golem.events import oracle as e
from golem.reducer.draft import Draft, keep_in, on, pick
from golem.state import Accuracy, Signal
from golem.state.activity import Loop
from golem.text import MAX_WORD_CHARS, inert

MAX_NAMED = 64  # domains, signals or loops
T = TypeVar("T", Accuracy, Signal, Loop)
K = TypeVar("K", str, int)


@on(e.PredictionCreated)
def _created(draft: Draft, event: e.PredictionCreated) -> None:
    claim = pick(event, "domain confidence interval_low interval_high")
    draft.put("predictions", event.prediction_id, resolves_at=draft.our_time(event.resolves_at), **claim)


@on(e.PredictionResolved)
def _resolved(draft: Draft, event: e.PredictionResolved) -> None:
    outcome = pick(event, "domain predicted actual residual within_interval")
    draft.put("predictions", event.prediction_id, status="resolved", closed_at=draft.at, **outcome)


@on(e.PredictionExpired)
def _expired(draft: Draft, event: e.PredictionExpired) -> None:
    why = pick(event, "domain reason")
    draft.put("predictions", event.prediction_id, status="expired", closed_at=draft.at, **why)


def _with_row(draft: Draft, rows: dict[K, T], key: K, row: T) -> dict[K, T]:
    """Add or update a row. Each has its own age, and when there are too many the oldest goes."""
    if draft.late and key in rows and rows[key].at > row.at:
        return rows
    rows = {**rows, key: row}
    if len(rows) > MAX_NAMED:
        del rows[min(rows, key=lambda name: rows[name].at)]
    return rows


@on(e.AccuracyUpdated)
def _accuracy(draft: Draft, event: e.AccuracyUpdated) -> None:
    row = Accuracy(draft.at, **pick(event, "accuracy_7d accuracy_30d calibration_ece total_resolved"))
    domain = inert(event.domain or "all", MAX_WORD_CHARS)
    draft.set_rows("oracle", domains=_with_row(draft, draft.state.oracle.domains or {}, domain, row))


def _signal(draft: Draft, name: str | None, value: float | None, source: str | None = None) -> None:
    if name and value is not None:
        cortical = draft.state.cortical
        row = Signal(draft.at, value, cortical.value(name), source and inert(source, MAX_WORD_CHARS))
        draft.set_rows("cortical", signals=_with_row(draft, cortical.signals or {}, name, row))


@on(e.SignalUpdated)
def _signal_updated(draft: Draft, event: e.SignalUpdated) -> None:
    _signal(draft, event.signal_name, event.new_value, event.source)


@on(e.ThresholdCrossed, log="journal")
def _threshold_crossed(draft: Draft, event: e.ThresholdCrossed) -> None:
    _signal(draft, event.signal_name, event.value)


@on(e.Coherence)
def _coherence(draft: Draft, event: e.Coherence) -> None:
    draft.set("oracle", coherence=event.score, coherence_delta=event.delta)


keep_in("corrections", e.Correction)


keep_in("learning", e.Promotion)


@on(e.LoopState, log="learning")
def _loop_state(draft: Draft, event: e.LoopState) -> None:
    if event.loop_id is not None:
        known = {loop.loop_id: loop for loop in draft.state.oracle.loops or ()}
        rows = _with_row(
            draft, known, event.loop_id, Loop(draft.at, event.loop_id, event.active, event.last_result)
        )
        draft.set_rows("oracle", loops=tuple(rows[number] for number in sorted(rows)))
