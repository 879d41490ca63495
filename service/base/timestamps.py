"""A moment as verbs and alerts write it."""

from datetime import UTC, datetime, tzinfo


def stamp(at: float | None, zone: tzinfo = UTC) -> str | None:
    """Format a time as ISO 8601 to the second, with Z or the zone's offset."""
    if at is None:
        return None
    return datetime.fromtimestamp(at, zone).isoformat(" ", "seconds").replace("+00:00", "Z")
