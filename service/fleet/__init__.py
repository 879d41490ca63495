"""Answers about all of a user's Golems at once."""
