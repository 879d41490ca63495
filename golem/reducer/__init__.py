"""Folds snapshots and events into a `GolemState`. Pure: `now` is our clock, in Unix seconds."""

from golem.reducer.folding import mark_gap, reduce, renumber
from golem.reducer.stream import event_time, is_repeat

__all__ = ["event_time", "is_repeat", "mark_gap", "reduce", "renumber"]
