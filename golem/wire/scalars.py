"""Moved to `golem.decoding`."""

from golem.decoding import MAX_PROSE_CHARS, weight

__all__ = ["MAX_PROSE_CHARS", "weight"]
