"""WORLD: other Golems."""

from app.panes.specs import Suite

SUITE = Suite()
