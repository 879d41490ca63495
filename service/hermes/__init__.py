"""Hermes: a command interface that speaks English, over all the Golems that one user may see."""
