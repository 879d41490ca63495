"""FATE: lifespan and legacy."""

from app.panes.specs import Suite

SUITE = Suite()
