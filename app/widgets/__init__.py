"""Gauges, charts and logs: pure drawing on a canvas, at a moment in time."""
