"""MIND Pipeline: what the Golem has in mind, and the modules that put it there."""
