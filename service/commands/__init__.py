"""Sends commands to Golems, and confirms them by evidence."""
