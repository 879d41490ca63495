"""Tools for people who work on Bardo."""
