"""Outside text is data: whatever a Golem or a stranger wrote passes through here first."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

MAX_LINE_CHARS = 500
MAX_WORD_CHARS = 48
MAX_STACKED_MARKS = 4

# Whole sequences go, so that their parameters don't linger as noise. One that never ends loses only its
# introducer, since it must not swallow the words after it.
_SEQUENCE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]"
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f]{0,2048}(?:\x07|\x1b\\|\x9c)"
    r"|\x1b[ -/]{0,4}[0-~]"
)
_BREAK = re.compile(r"\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
# Controls, direction marks, and invisible characters that let two names look alike. The joiners stay:
# emoji and Persian need them.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f"
    r"\ufeff\ufff9-\ufffb\ufffe\uffff\U000e0000-\U000e007f]"
)
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_MARK = r"[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f]"
_TOWER = re.compile(f"({_MARK}{{{MAX_STACKED_MARKS}}}){_MARK}+")
_WORD_EDGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\s-]+")


def inert(text: str, limit: int = MAX_LINE_CHARS, *, lines: bool = False) -> str:
    """`text` with nothing that a terminal or a log would obey, in at most `limit` characters.

    What only looks like markup stays as typed. Line breaks become spaces unless `lines` is set.
    """
    if len(text) <= limit and text.isprintable() and text.isascii():
        return text
    # Cut first, so that the work is bounded; the slack is for what the cleaning removes.
    head = text[: limit * 4 + 4096]
    clean = _BREAK.sub("\n", _SEQUENCE.sub("", head)).replace("\t", " ")
    clean = _TOWER.sub(r"\1", _SURROGATE.sub("\ufffd", _UNSEEN.sub("", clean)))
    if not lines:
        clean = clean.replace("\n", " ")
    if len(clean) > limit or len(head) < len(text):
        return clean[: limit - 1] + "…" if limit > 0 else ""
    return clean


def fault_in(text: str) -> str | None:
    """Name the first thing that `inert` would take out of `text`, for refusing what a person typed."""
    if _SURROGATE.search(text):
        return "bytes that are not UTF-8"
    if found := _UNSEEN.search(_BREAK.sub("\n", text)):
        name = unicodedata.name(found[0], "a control code").lower()
        return f"the invisible character U+{ord(found[0]):04X} ({name})"
    return f"more than {MAX_STACKED_MARKS} accents on one letter" if _TOWER.search(text) else None


def fold(name: str) -> str:
    """One spelling for an enum's value: `SoftCap`, `SOFT_CAP` and `soft-cap` are all `soft_cap`."""
    return _fold(inert(name, MAX_WORD_CHARS))


@lru_cache(maxsize=1024)
def _fold(name: str) -> str:
    return _WORD_EDGE.sub("_", name.strip()).lower()


def nearest(typed: str, known: Iterable[str]) -> str | None:
    """The name of which `typed` is a slip or the beginning. Sharing a few letters is not enough."""
    names = {name.lower().lstrip("-"): name for name in sorted(known)}
    typed = typed[:100].lower().lstrip("-")
    begun = [name for name in names if len(typed) > 2 and name.startswith(typed)]
    near = get_close_matches(typed, names, n=1, cutoff=0.72) or begun
    return names[near[0]] if near else None
