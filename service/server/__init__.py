"""Starts, supervises, drains, monitors and checks a server."""
