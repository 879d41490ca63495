"""MIND Grimoire: what a Golem knows."""
