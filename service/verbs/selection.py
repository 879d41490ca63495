"""Which Golems a verb is about."""

from collections.abc import Sequence

from golem.roles import Role
from service.accounts.directory import RegisteredGolem
from service.base.errors import NotFound, UsageError, did_you_mean
from service.verbs.call import Call


def chosen(
    call: Call, name: str | None, tag: str | None = None, least: Role = Role.VIEWER
) -> list[RegisteredGolem]:
    """The named Golem, or else all on which the caller has the role, or those of them with the tag."""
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


def chosen_many(
    call: Call,
    names: Sequence[str],
    tag: str | None = None,
    everyone: bool = False,
    least: Role = Role.VIEWER,
) -> list[RegisteredGolem]:
    """The Golems of `GOLEM...`, `--tag` or `--all`, each once. With none of these, all of them."""
    if bool(names) + (tag is not None) + everyone > 1:
        raise UsageError("Name the Golems, or give --tag or --all, but only one of these.")
    named = [call.core.access.resolve(call.caller, name, least) for name in names]
    return list({one.key: one for one in named}.values()) or chosen(call, None, tag, least)


def chosen_to_change(
    call: Call, names: Sequence[str], tag: str | None, everyone: bool, least: Role = Role.VIEWER
) -> list[RegisteredGolem]:
    """As `chosen_many`, for a verb that changes something: it must say which, and find one."""
    if bool(names) == (everyone or tag is not None):
        raise UsageError("Name the Golems, or say --all or --tag, but not both.")
    if not (found := chosen_many(call, names, tag, everyone, least)):
        raise NotFound(f"You have no such Golem with the {least.label} role. `golem list` shows your roles.")
    return found
