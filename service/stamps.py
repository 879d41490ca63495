"""A moment as verbs and alerts write it."""

from datetime import UTC, datetime


def stamp(at: float | None) -> str | None:
    return None if at is None else f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S}Z"
