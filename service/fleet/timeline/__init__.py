"""Reads a `Timeline` from the record."""

from service.fleet.timeline.reading import read_timeline

__all__ = ["read_timeline"]
