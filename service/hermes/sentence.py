"""A sentence taken apart: the Golems, periods, limits and senses in it, and the words that we don't know."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple, TypeVar

from rapidfuzz import process
from rapidfuzz.distance import OSA

from app.words import DAY, HOUR, MINUTE
from golem.hermes.intent import Condition, Filter
from golem.view import GolemKey
from service.base.errors import BardoError, did_you_mean
from service.hermes.lexicon import LEXICON, LONGEST, VOCABULARY, Cue, Sense, stem
from service.hermes.visible_golems import VisibleGolem

MAX_SPAN: Final = 400 * DAY  # as far as our history reaches

S = TypeVar("S", bound=Sense)

_WORD: Final = re.compile(r"-?\$?-?\d[\d,]*(?:\.\d+)?[k%]?(?![\w/-])|[<>]|[@#]?\w[\w&/'-]*")
_NUMBER: Final = re.compile(r"(-?)\$?(-?)(\d[\d,]{0,15}(?:\.\d{1,9})?)(k|%|[mhdw])?")
_SMALL: Final = dict(
    zip(["a", "an", "one", "two", "three", "six", "twelve"], (1, 1, 1, 2, 3, 6, 12), strict=True)
)
_UNITS: Final = {
    "minute": MINUTE,
    "min": MINUTE,
    "hour": HOUR,
    "day": DAY,
    "week": 7 * DAY,
    "month": 30 * DAY,
}
_LETTERS: Final = {"m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_PERIODS: Final = {"today": DAY, "overnight": 12 * HOUR, "night": 12 * HOUR, "yesterday": 2 * DAY}
_BEFORE_NAME: Final = ("is", "did", "does", "has", "was", "how's")


class Unsupported(BardoError):
    """Hermes won't do this, whatever a model might make of it."""


class Limit(NamedTuple):
    above: bool
    number: float
    unit: str  # hours, share, or nothing


@dataclass
class Sentence:
    senses: list[Sense] = field(default_factory=list)  # in order, without fillers
    golems: list[GolemKey] = field(default_factory=list)
    spared: list[GolemKey] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)
    limits: list[Limit] = field(default_factory=list)
    span: float | None = None
    strange: list[str] = field(default_factory=list)
    respelled: bool = False
    stranger: str = ""  # a strange word that stands where a name would

    def has(self, *senses: Sense) -> bool:
        return any(sense in self.senses for sense in senses)

    def of_kind(self, kind: type[S]) -> list[S]:
        return [sense for sense in self.senses if isinstance(sense, kind)]


def words_of(text: str) -> list[str]:
    return [word.rstrip("'-,") for word in _WORD.findall(text.lower().replace("’", "'"))]


def golems_called(word: str, golems: Sequence[VisibleGolem]) -> list[GolemKey]:
    """Find Golems by exact name or tag. One that is also a word of ours needs @ or #."""
    word = word.removesuffix("'s")
    bare = word.lstrip("@#")
    if word == bare and (stem(word) in VOCABULARY or word in _PERIODS or _NUMBER.fullmatch(word)):
        return []
    fits = [one for one in golems if bare in (one.name, f"{one.listing.owner}/{one.listing.name}")]
    fits = fits or [one for one in golems if one.listing.name == bare]
    if len(fits) > 1 and word[0] != "#":
        raise Unsupported(f"Several Golems are called {bare}. Write {' or '.join(one.name for one in fits)}.")
    if not fits or word[0] == "#":
        fits = [one for one in golems if bare in one.listing.tags]
    return [one.key for one in fits]


def not_found(word: str, golems: Sequence[VisibleGolem]) -> Unsupported:
    hint = did_you_mean(word, (golem.name for golem in golems))
    return Unsupported(f"I can't find a Golem called {word[:40]} among yours.{hint}")


def _quantity(words: Sequence[str]) -> tuple[float, str, int] | None:
    """The number that these words begin with, its unit, and how many words that took."""
    unit = _UNITS.get(stem(words[1])) if len(words) > 1 else None
    if words and words[0] in _SMALL and unit:
        return _SMALL[words[0]] * unit / HOUR, "hours", 2
    if not (match := _NUMBER.fullmatch(words[0]) if words else None):
        return None
    number = float(match[3].replace(",", "")) * (-1 if match[1] or match[2] else 1)
    if unit or match[4] in _LETTERS:
        return number * (unit or _LETTERS[match[4]]) / HOUR, "hours", 1 + bool(unit)
    if match[4] == "%" or list(words[1:2]) == ["percent"]:
        return number / 100, "share", 1 + (not match[4])
    return number * (1000 if match[4] else 1), "", 1


def _period(words: Sequence[str]) -> tuple[float, int] | None:
    if words[0].removesuffix("'s") in _PERIODS:
        return _PERIODS[words[0].removesuffix("'s")], 1
    if words[0] in ("this", "last", "past") and len(words) > 1 and words[1].removesuffix("'s") in _UNITS:
        return _UNITS[words[1].removesuffix("'s")], 2
    quantity = _quantity(words)
    if quantity and quantity[1] == "hours" and quantity[0] > 0 and words[0] != "an":
        return min(quantity[0] * HOUR, MAX_SPAN), quantity[2]
    return None


def _phrase(words: Sequence[str]) -> tuple[tuple[Sense, ...], int] | None:
    for size in range(min(LONGEST, len(words)), 0, -1):
        if senses := LEXICON.get(tuple(map(stem, words[:size]))):
            return senses, size
    bare = LEXICON.get((stem(words[0].removesuffix("'s")),))
    return (bare, 1) if bare else None


def _respelled(word: str) -> tuple[Sense, ...] | None:
    """Correct one slip in a long word. Short ones are too near each other."""
    near = process.extractOne(stem(word), sorted(VOCABULARY), scorer=OSA.distance, score_cutoff=1)
    return LEXICON[near[0],] if near and len(word) > 5 else None


def parse_sentence(text: str, golems: Sequence[VisibleGolem]) -> Sentence:
    sentence, words, at = Sentence(), words_of(text), 0
    while at < len(words):
        word, rest = words[at], words[at:]
        if keys := golems_called(word, golems):
            (sentence.spared if sentence.has(Cue.EXCEPT) else sentence.golems).extend(keys)
            at += 1
        elif period := _period(rest):
            sentence.span, at = period[0], at + period[1]
        elif phrase := _phrase(rest):
            at += phrase[1] + _note(sentence, phrase[0], rest[phrase[1] :])
        else:
            _note_strange(sentence, word, words[:at], golems)
            at += 1
    return sentence


def _note(sentence: Sentence, senses: tuple[Sense, ...], after: Sequence[str]) -> int:
    """Add a meaning to the sentence, and return how many of the words `after` it took as well."""
    first = senses[0]
    if first in (Cue.BELOW, Cue.ABOVE):
        if quantity := _quantity(after):
            sentence.limits.append(Limit(first is Cue.ABOVE, *quantity[:2]))
        return quantity[2] if quantity else 0
    if isinstance(first, Condition):
        negated = sentence.senses[-1:] == [Cue.NOT]
        if negated:
            sentence.senses.pop()
        sentence.filters.append(Filter(first, negated is sentence.has(Cue.EXCEPT)))
    sentence.senses += [sense for sense in senses if sense is not Cue.FILLER]
    return 0


def _expects_a_name(sentence: Sentence, before: Sequence[str], golems: Sequence[VisibleGolem]) -> bool:
    if len(before) > 1 and before[-1] == "and":
        return bool(golems_called(before[-2], golems))
    has_subject = sentence.golems or sentence.has(Cue.WHO, Cue.ALL, Cue.IT)
    return bool(before) and before[-1] in _BEFORE_NAME and not has_subject


def _note_strange(
    sentence: Sentence, word: str, before: Sequence[str], golems: Sequence[VisibleGolem]
) -> None:
    bare = word.removesuffix("'s").lstrip("@#")
    names = [golem.listing.name for golem in golems]
    if bare != word or "/" in word or process.extractOne(bare, names, scorer=OSA.distance, score_cutoff=1):
        sentence.stranger = bare
    elif senses := _respelled(word):
        sentence.respelled = True
        _note(sentence, senses, ())
        return
    elif _expects_a_name(sentence, before, golems):
        sentence.stranger = bare
    sentence.strange.append(bare)
