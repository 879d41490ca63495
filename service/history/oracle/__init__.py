"""Keeps each Golem's predictions, and answers for them."""
