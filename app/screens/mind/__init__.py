"""MIND: knowledge and thought."""

from app.panes.specs import Suite

SUITE = Suite()
