"""Folds snapshots and events into a `GolemState`. Pure: `now` is our clock, in Unix seconds."""

from golem.reducer.clock import event_time
from golem.reducer.continuity import mark_gap
from golem.reducer.folding import reduce, restart
from golem.reducer.stream import is_repeat

__all__ = ["event_time", "is_repeat", "mark_gap", "reduce", "restart"]
