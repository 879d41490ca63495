"""Sealing secrets at rest, and the files of the server's own keys."""
