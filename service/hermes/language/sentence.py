"""A sentence as tokens, which the grammar takes one by one. Whatever is left over is not understood."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, Final, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from golem.hermes.intent import FIGURES, Condition, Group, Topic
from golem.view import GolemKey
from service.base.errors import did_you_mean
from service.hermes.language.cues import Cue
from service.hermes.language.lexicon import LEXICON, LONGEST, RESPELT, TICKERS, Sense, stem
from service.hermes.language.numbers import number_at, span_at
from service.hermes.language.periods import period_at
from service.hermes.language.refusals import Unfollowed, Unsupported

_WORD: Final = re.compile(
    r"[<>]=|(?:(?<!\w)-)?\$?-?\.?[0-9](?:[\w:/-]|[.,](?=[0-9]))*|[@#]?\w(?:[\w&/-]|[.:](?=\w*[0-9A-Z]))*(?:'\w+)?"
    r"|[^\w\s.,;:!?'\"“”()–—…-]"
)
_ENDINGS: Final = {"re": "are", "ve": "have", "m": "am", "ll": "will", "d": "did"}
_SHORTENED: Final = {
    **{f"{word}s": f"{word} is" for word in ("what", "who", "how", "where", "that", "there")},
    **{f"{word}'s": f"{word} is" for word in ("what", "who", "how", "where", "when", "why", "that", "there")},
    **{
        f"{word}{ending}": f"{word} not"
        for word in ("is", "are", "was", "were", "do", "does", "did", "has", "have", "had", "should")
        for ending in ("nt", "n't")
    },
    "can't": "can not",
    "won't": "will not",
    "let's": "let us",
    "lets": "let us",
    "i'd": "i would",
    "im": "i am",
    "ive": "i have",
    "howd": "how did",
    "whyd": "why did",
    "r": "are",
    "w/": "with",
}
_AUXILIARIES: Final = ("is", "are", "am", "was", "were", "did", "does", "do", "has", "have", "had", "can")
_ASKING: Final = ("what", "who", "whose", "which", "why", "how", "where", "show", "list", "any", "explain")
_OPENER: Final = re.compile(r"^(?:(?:ok|okay|alright|right|well|and|need|want)[, ]+)+(?=\w)", re.IGNORECASE)
_TAKEN: Final = "_"


@dataclass(frozen=True)
class Names:
    """What the asker's data is called, by the name in lower case."""

    golems: Mapping[str, Sequence[tuple[GolemKey, str]]]  # several where owners share a name
    tags: Mapping[str, Sequence[GolemKey]]
    assets: Mapping[str, str] = field(default_factory=dict)
    venues: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)

    def __contains__(self, word: str) -> bool:
        return any(word in names for names in (self.golems, self.tags, self.assets, self.venues, self.units))

    def not_found(self, word: str) -> Unsupported:
        hint = did_you_mean(word, self.golems)
        return Unsupported(f"I can't find a Golem called {word[:40]} among yours.{hint}")


class Token(NamedTuple):
    kind: Cue
    text: str
    value: Any = None
    at: int = 0  # its first word's place in the sentence

    @property
    def plural(self) -> bool:
        return self.text.endswith("s") and not self.text.endswith("ss")


def _letter(kind: Cue) -> str:
    return chr(0x100 + kind.value)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"[A-Z_]{2,}", lambda name: _letter(Cue[name[0]]), pattern).replace(" ", ""))


class Sentence:
    """Tokens without the fillers. A pattern is a regular expression over the names of `Cue`."""

    def __init__(self, text: str, names: Names, now: datetime) -> None:
        self.text, self.names, self.now = text, names, now
        typed = list(_words(_OPENER.sub("", text), names))
        self.words = [word.lower() for word in typed]
        every = list(_tokens(typed, names, now))
        self.tokens = [token for token in every if token.kind not in (Cue.FILLER, Cue.POLITE, Cue.NOW)]
        self.present = any(token.kind is Cue.NOW for token in every)
        said = (one for one in every if one.kind not in (Cue.POLITE, Cue.NOW))
        self.opening = next((self.words[one.at] for one in said), "")
        self._letters = "".join(_letter(token.kind) for token in self.tokens)

    @property
    def yes_or_no(self) -> bool:
        return self.opening in _AUXILIARIES

    @property
    def asks(self) -> bool:
        return self.yes_or_no or self.opening in _ASKING

    @property
    def past(self) -> bool:
        return self.says("was", "were", "did", "got", "been")

    @property
    def ours(self) -> bool:
        """Whether it speaks of the asker's Golems, and so not of a market."""
        named = any(one.kind in (Cue.GOLEM, Cue.TAG, Cue.ALL, Cue.WHO, Cue.ANY) for one in self.tokens)
        golems = any(one.value is Group.GOLEM for one in self.tokens)
        return named or golems or self.says("i", "my", "we", "our", "us")

    @property
    def negates(self) -> bool:
        return self.says("not", "never", "no", "non", "without") and not self.says("or")

    def says(self, *words: str) -> bool:
        return any(word in self.words for word in words)

    def word_before(self, token: Token) -> str:
        return self.words[token.at - 1] if token.at else ""

    def word_after(self, token: Token) -> str:
        return "".join(self.words[token.at + len(token.text.split()) :][:1])

    def find(self, pattern: str, value: object = None) -> list[Token]:
        """Return the first run of untaken tokens that fits, and has `value` in it if one is given."""
        for found in _compiled(pattern).finditer(self._letters):
            tokens = self.tokens[found.start() : found.end()]
            if value is None or any(token.value is value for token in tokens):
                return tokens
        return []

    def take(self, pattern: str, value: object = None) -> list[Token]:
        tokens = self.find(pattern, value)
        self.use(*tokens)
        return tokens

    def take_all(self, pattern: str, value: object = None) -> list[Token]:
        taken = []
        while tokens := self.take(pattern, value):
            taken += tokens
        return taken

    def use(self, *tokens: Token) -> None:
        self._letters = "".join(
            _TAKEN if token in tokens else letter
            for token, letter in zip(self.tokens, self._letters, strict=True)
        )

    def finish(self) -> None:
        """Refuse the sentence if any token has found no place."""
        if left := self.left():
            raise Unfollowed([token.text for token in left])

    def recast(self, token: Token, sense: Sense) -> None:
        """Give a token the sense that its company shows it to have."""
        index = self.tokens.index(token)
        self.tokens[index] = _token(sense, token.text, token.at)
        self._letters = self._letters[:index] + _letter(self.tokens[index].kind) + self._letters[index + 1 :]

    def left(self) -> list[Token]:
        return [one for one, letter in zip(self.tokens, self._letters, strict=True) if letter != _TAKEN]

    def without(self, token: Token, instead: str = "") -> str:
        """Return the sentence with a token's words replaced, to offer as a reading."""
        after = self.words[token.at + len(token.text.split()) :]
        before = self.words[: token.at]
        if not instead and before[-1:] in (["and"], ["or"], ["vs"]):
            before = before[:-1]
        elif not instead and after[:1] in (["and"], ["or"], ["vs"]):
            after = after[1:]
        return " ".join([*before, *instead.split(), *after])


def _words(text: str, names: Names) -> Iterator[str]:
    """Split a text into words, with contractions spelt out and possessives dropped."""
    for typed in _WORD.findall(text.replace("’", "'").replace("−", "-")):
        word = typed.lower()
        bare, _, ending = typed.partition("'")
        if word in _SHORTENED and word not in names:
            yield from _SHORTENED[word].split()
        elif ending.lower() in _ENDINGS:
            yield from (bare, _ENDINGS[ending.lower()])
        elif ending.lower() not in ("", "s"):
            yield typed
        elif bare.lower() in names or bare[0] in "@#-$" or re.fullmatch(r"[\d-]+|[\w-]+-\w*\d\w*", bare):
            yield bare
        elif word[:-1] in names.golems and word.endswith("s") and (stem(word),) not in LEXICON:
            yield word[:-1]
        else:
            yield from (_respelt(part, names) for part in re.split("[-/]", bare) if part)


def _respelt(word: str, names: Names) -> str:
    lower = stem(word.lower())
    if len(lower) < 5 or (lower,) in LEXICON or word.lower() in names:
        return word
    near = process.extractOne(lower, RESPELT, scorer=OSA.distance, score_cutoff=1)
    if not near or near[0][0] != lower[0] or near[0] == lower or lower == "runaway":
        return word
    return near[0] + word[len(lower) :]


def _token(sense: Sense, text: str, at: int) -> Token:
    if isinstance(sense, Cue):
        return Token(sense, text, None, at)
    kinds = {Condition: Cue.STATE, Group: Cue.GROUP, Topic: Cue.MEASURE if sense in FIGURES else Cue.LIST}
    return Token(kinds[type(sense)], text, sense, at)


def _phrase(words: Sequence[str]) -> tuple[tuple[Sense, ...], int]:
    for size in range(min(LONGEST + 1, len(words)), 0, -1):
        if size == 1 or "the" not in (words[0], words[size - 1]):
            key = tuple(stem(word) for word in words[:size] if word != "the" or size == 1)
            if key in LEXICON:
                return LEXICON[key], size
    return (), 0


def _name(typed: str, names: Names, senses: tuple[Sense, ...]) -> tuple[Cue, Any] | None:
    """Look a word up in the data. One that we know otherwise needs @, #, or an asset's capitals."""
    word = typed.lower()
    bare = word.lstrip("@#")
    free = not senses or (senses in ((Cue.FILLER,), (Cue.POLITE,), (Group.GOLEM,)) and len(word) > 2)
    if bare in names.golems and (word[0] == "@" or (free and word == bare)):
        if len(fits := names.golems[bare]) > 1:
            raise Unsupported(f"Several Golems are called {bare}. Write {' or '.join(n for _, n in fits)}.")
        return Cue.GOLEM, fits[0][0]
    if bare in names.tags and (word != bare or free):
        return Cue.TAG, bare
    if not senses or (typed.isupper() and len(word) > 1 and word not in ("nav", "pnl")):
        word = word if word in names else TICKERS.get(word, word.removeprefix("$"))
        for kind, known in ((Cue.UNIT, names.units), (Cue.ASSET, names.assets), (Cue.VENUE, names.venues)):
            if word in known:
                return kind, known[word]
    return None


def _tokens(typed: Sequence[str], names: Names, now: datetime) -> Iterator[Token]:
    words, at = [word.lower() for word in typed], 0
    while at < len(words):
        rest = "".join(f"{word} " for word in words[at : at + 16])
        senses, size = _phrase(words[at : at + LONGEST + 1])
        found = [(size, [_token(sense, " ".join(words[at : at + size]), at) for sense in senses])]
        if (venue := " ".join(words[at : at + 2])) in names.venues and " " in venue:
            found.append((2, [Token(Cue.VENUE, venue, names.venues[venue], at)]))
        elif size <= 1 and not words[at].isdecimal() and (name := _name(typed[at], names, senses)):
            found.insert(0, (1, [Token(name[0], words[at], name[1], at)]))
        if words[at] not in names.golems or words[at].isdecimal():
            for kind, read in (
                (Cue.PERIOD, period_at(rest, now)),
                (Cue.SPAN, span_at(rest)),
                (Cue.NUMBER, number_at(rest)),
            ):
                if read:
                    found.append((len(read[1].split()), [Token(kind, read[1].strip(), read[0], at)]))
        size, tokens = max(found, key=lambda one: one[0])
        an_id = re.fullmatch(r"0x[0-9a-f]+|permit-[\w-]+", words[at])
        yield from tokens or [Token(Cue.ID if an_id else Cue.UNKNOWN, words[at], words[at], at)]
        at += size or 1
