"""SOMA: holdings and costs."""

from app.panes.specs import Suite

SUITE = Suite()
