"""A command line cut into words that remember where they stood, so that free text stays as typed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from service.base.errors import UsageError

MAX_LINE_CHARS = 32_000

_FLAG = re.compile(r"--[A-Za-z][\w-]*(=.*)?", re.DOTALL)


class Word(NamedTuple):
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class CommandLine:
    raw: str
    words: tuple[Word, ...]

    @classmethod
    def from_ssh(cls, raw: str) -> Self:
        """Split an SSH command into words. Quotes that still stand around a whole word are dropped."""
        if len(raw) > MAX_LINE_CHARS:
            raise UsageError(f"A command line has at most {MAX_LINE_CHARS:,} characters. Shorten it.")
        found = re.finditer(r"""(['"])((?:(?!\1).){0,500})\1(?!\S)|\S+""", raw)
        return cls(raw, tuple(Word(word[2] if word[1] else word[0], *word.span()) for word in found))

    @classmethod
    def from_argv(cls, argv: Sequence[str]) -> Self:
        words, at = [], 0
        for text in argv:
            words.append(Word(text, at, at + len(text)))
            at += len(text) + 1
        return cls(" ".join(argv), tuple(words))

    def flag_name(self, word: Word) -> str | None:
        typed = self.raw[word.start : word.end]
        if typed == "-h":
            return "--help"
        return typed.partition("=")[0] if _FLAG.fullmatch(typed) else None


@dataclass
class SortedWords:
    flags: list[tuple[str, str | None]] = field(default_factory=list)
    positionals: list[str] = field(default_factory=list)


def sort_words(
    line: CommandLine, words: Sequence[Word], takes_value: Mapping[str, bool], text_at: int | None
) -> SortedWords:
    """Split words into flags and positionals. The one at `text_at` is the raw rest, less trailing flags."""
    result = SortedWords()
    rest = list(words)
    literal = False
    while rest:
        if not literal and rest[0].text == "--":
            literal, rest = True, rest[1:]
        elif not literal and line.flag_name(rest[0]):
            rest = _take_flag(line, rest, takes_value, result)
        elif len(result.positionals) == text_at:
            count = len(rest) if literal else _words_of_text(line, rest, takes_value)
            result.positionals.append(line.raw[rest[0].start : rest[count - 1].end])
            rest = rest[count:]
        else:
            result.positionals.append(rest.pop(0).text)
    return result


def _take_flag(
    line: CommandLine, words: list[Word], takes_value: Mapping[str, bool], into: SortedWords
) -> list[Word]:
    name = line.flag_name(words[0]) or ""
    _, equals, value = words[0].text.partition("=")
    if equals or not takes_value.get(name):
        into.flags.append((name, value if equals else None))
        return words[1:]
    if len(words) == 1 or line.flag_name(words[1]):
        raise UsageError(f"{name} needs a value.")
    into.flags.append((name, words[1].text))
    return words[2:]


def _words_of_text(line: CommandLine, words: list[Word], takes_value: Mapping[str, bool]) -> int:
    """Count the words before the trailing flags. A mistyped flag is one: an error beats sending it."""
    count = len(words)
    while count > 1:
        if line.flag_name(words[count - 1]):
            count -= 1
        elif count > 2 and takes_value.get(line.raw[words[count - 2].start : words[count - 2].end]):
            count -= 2
        else:
            break
    return count
