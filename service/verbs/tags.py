"""golem tag, untag"""

from collections.abc import Sequence

from golem.roles import Role
from service.accounts import golems
from service.base.errors import NotFound, UsageError
from service.verbs.call import Call
from service.verbs.golems import describe
from service.verbs.selection import chosen_to_change


async def tag(
    call: Call,
    golem: tuple[str, ...],
    tag_names: str | None = None,
    /,
    *,
    all: bool = False,
    tag: str | None = None,
    tags: str | None = None,
) -> None:
    """Tag Golems. Tags group the fleet view, and `--tag` chooses by them. Whoever sees a Golem sees its tags.

    The Golems come first and the tags after them, as in `golem tag quill ember prod base`.

    Parameters
    ----------
    tag_names
        One tag or more: lower-case letters, digits and hyphens.
    all
        Every Golem that you own.
    tags
        The tags, with commas between, for one that is also a Golem's name. All the words are then Golems.
    """
    await _retag(call, _words(golem, tag_names), all, tag, tags, adding=True)


async def untag(
    call: Call,
    golem: tuple[str, ...],
    tag_names: str | None = None,
    /,
    *,
    all: bool = False,
    tag: str | None = None,
    tags: str | None = None,
) -> None:
    """Take tags off Golems. The Golems come first and the tags after them.

    Parameters
    ----------
    tag_names
        One tag or more, as `golem list` shows them.
    all
        Every Golem that you own.
    tags
        The tags, with commas between. All the words are then Golems.
    """
    await _retag(call, _words(golem, tag_names), all, tag, tags, adding=False)


def _words(first: tuple[str, ...], last: str | None) -> tuple[str, ...]:
    return first if last is None else (*first, last)


async def _retag(
    call: Call, words: Sequence[str], everyone: bool, having: str | None, given: str | None, *, adding: bool
) -> None:
    names, tags = words, [one.strip() for one in (given or "").split(",") if one.strip()]
    if given is None:
        count = 0 if everyone or having is not None else _count_golems(call, words, adding=adding)
        names, tags = words[:count], list(words[count:])
    before = chosen_to_change(call, names, having, everyone, Role.OWNER)
    if not tags:
        raise UsageError(
            "Give one or more tags after the Golems' names. For a tag that names a Golem, use --tags."
        )
    if adding and given is None and (named := [one for one in tags if _is_own_golem(call, one)]):
        raise UsageError(f"{named[0]} is a Golem. Put it before the tags or, to use it as one, give --tags.")
    if not adding and (absent := [one for one in tags if not any(one in golem.tags for golem in before)]):
        lacks = f"{before[0].full_name} has no" if len(before) == 1 else "None of them has the"
        raise NotFound(f"{lacks} tag {absent[0][:40]}. `golem list` shows the tags.")
    add, remove = (tags, []) if adding else ([], tags)
    after = await golems.tag_golems(call.core, call.caller, [one.key for one in before], add, remove)
    lines = [
        f"{one.full_name} is tagged {', '.join(one.tags)}." if one.tags else f"{one.name} has no tags now."
        for one in after
    ]
    shared = (one for one in call.core.access.roster(call.caller) if one.name in add and given is None)
    lines += [
        f"{one.name} was taken for a tag. For the Golem, write {one.owner}/{one.name}." for one in shared
    ]
    described = [describe(call, one) for one in after]
    await call.answer({"golem": described[0], "golems": described}, "\n".join(lines))


def _count_golems(call: Call, words: Sequence[str], *, adding: bool) -> int:
    """How many of the first words are Golems. The very first always is."""
    roster = call.core.access.roster(call.caller)
    in_use = {name for one in roster if one.owner == call.caller.name for name in one.tags}
    for place, word in enumerate(words[1:], 1):
        if "/" not in word and not _is_own_golem(call, word):
            return place
        if word in in_use and adding:
            raise UsageError(
                f"{word} is both a Golem and a tag. Write {call.caller.name}/{word} for the Golem, "
                "or give the tags with --tags."
            )
        if word in in_use:
            return place
    return len(words)


def _is_own_golem(call: Call, word: str) -> bool:
    """Only the caller's own count, so that another user's grant never changes what a line means."""
    return any(
        (one.owner, one.name) == (call.caller.name, word) for one in call.core.access.roster(call.caller)
    )
