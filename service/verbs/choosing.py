"""Which Golems and which time a verb is about."""

import re
import time
from datetime import UTC, datetime

from golem.roles import Role
from service.accounts.directory import Registered
from service.errors import NotFound, UsageError, did_you_mean
from service.verbs.call import Call

_UNITS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def chosen(
    call: Call, name: str | None, tag: str | None = None, least: Role = Role.VIEWER
) -> list[Registered]:
    """The named one, or else all on which the caller has the role, or those of them with the tag."""
    access = call.core.access
    if name is not None and tag is not None:
        raise UsageError("Name a Golem or give --tag, but not both.")
    if name is not None:
        return [access.resolve(call.caller, name, least)]
    roster = access.roster(call.caller)
    if tag is not None and not any(tag in listing.tags for listing in roster):
        hint = did_you_mean(tag, {known for listing in roster for known in listing.tags})
        raise NotFound(f"None of your Golems has the tag {tag[:40]}.{hint or ' `golem list` shows tags.'}")
    return [access.golems[one.key] for one in roster if one.role >= least and tag in (None, *one.tags)]


def moment(text: str, flag: str, *, ahead: bool) -> float:
    """A date, or a span that counts `ahead` of now or back from it."""
    try:
        if span := re.fullmatch(r"(\d{1,4})([mhdw])", text):
            return time.time() + int(span[1]) * _UNITS[span[2]] * (1 if ahead else -1)
        given = datetime.fromisoformat(text)
        return given.replace(tzinfo=given.tzinfo or UTC).astimezone(UTC).timestamp()
    except (ValueError, OverflowError):
        raise UsageError(f"{flag} is a span such as 8h or 3d, or a time such as 2030-01-31T18:00.") from None


def deadline(text: str) -> float:
    """The `--until` of something that is being given."""
    if (at := moment(text, "--until", ahead=True)) <= time.time():
        raise UsageError("--until is already past. Give a later time.")
    return at
