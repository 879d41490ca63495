"""The errors that a person is meant to read, and the exit codes that they end in."""

from collections.abc import Iterable
from enum import IntEnum

from golem.text import nearest


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    UNKNOWN = 3  # something may have happened, so a script must not blindly retry


class BardoError(Exception):
    """An error for the user. Its message names the cause and the fix, and never holds a secret."""

    code = "failed"
    exit_code = Exit.FAILED


class UsageError(BardoError):
    code = "usage"
    exit_code = Exit.USAGE


class NotFound(BardoError):
    code = "not_found"


class Forbidden(BardoError):
    code = "forbidden"


class StoreError(BardoError):
    code = "store"


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no name is near."""
    near = nearest(typed, known)
    return f" Did you mean {near}?" if near else ""
