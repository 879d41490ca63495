"""Panes for an agent that only trades: its NAV, positions, fills, candles, locks and log, in its own unit."""
