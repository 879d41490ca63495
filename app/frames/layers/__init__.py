"""The effects. Each draws only on cells that are marked open to it."""
