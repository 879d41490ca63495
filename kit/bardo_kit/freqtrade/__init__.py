"""Serves unmodified freqtrade bots as Golems, through their own REST API and socket."""
