"""Moved to `golem.decoding`."""

from golem.decoding import BodyError, Reading, convert, load, parse

__all__ = ["BodyError", "Reading", "convert", "load", "parse"]
