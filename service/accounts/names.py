"""The form of a user's or a Golem's name."""

import re

from service.base.errors import UsageError


def check_name(name: str, what: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,31}", name):
        tidy = re.sub(r"[^a-z0-9]+", "-", name.lower())[:32].strip("-")
        raise UsageError(
            f"A {what}'s name is 1 to 32 lower-case letters, digits and hyphens, and starts with no hyphen."
            + (f" Try {tidy}." if tidy else "")
        )
    return name


def listed(names: list[str]) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
