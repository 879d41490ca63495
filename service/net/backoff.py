"""How long to wait before trying again."""


def backoff(failures: int, first: float, longest: float) -> float:
    """Return `first` after one failure, and twice as much after each further one, up to `longest`."""
    return min(first * 2.0 ** min(failures - 1, 32), longest)
