"""Alembic revisions, shipped in the wheel and run at start."""
