"""Watches every Golem with nobody logged in, and gets word to whoever should know."""
