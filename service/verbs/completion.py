"""`completion`: the Tab key. A shell's script only asks `bardo`, so it is never out of date."""

import shlex
from collections.abc import Iterable
from typing import Literal

from service.verbs.call import Console
from service.verbs.grammar import SHARED, Grammar, grammar_of
from service.verbs.registry import VERBS

# Where `bardo` offers nothing, each falls back on the names of files.
_SCRIPTS = {
    "bash": """\
_bardo() {
    local IFS=$'\\n'
    COMPREPLY=($("$1" completion bash --line="${COMP_LINE:0:COMP_POINT}" 2>/dev/null))
}
complete -o default -F _bardo bardo""",
    "zsh": """\
_bardo() {
    local -a found
    found=(${(f)"$(bardo completion zsh --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
    if (( $#found )); then _describe bardo found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -U compinit && compinit; }
compdef _bardo bardo""",
    "fish": """\
function __bardo_offers
    set -g __bardo_found (bardo completion fish --line=(commandline -cp | string join ' ') 2>/dev/null)
    set -q __bardo_found[1]
end
complete -c bardo -f -n __bardo_offers -a '$__bardo_found'""",
}
_FORMS = {"bash": "{word}", "zsh": "{word}:{about}", "fish": "{word}\t{about}"}


async def completion(
    console: Console, shell: Literal["bash", "zsh", "fish"], /, *, line: str | None = None
) -> None:
    """Print a script with which Tab completes verbs, flags and their choices. Load it as the shell starts.

    Parameters
    ----------
    shell
        bash, zsh or fish.
    line
        Print what may end this command line instead. The script calls this.
    """
    if line is None:
        await console.answer({"script": _SCRIPTS[shell]}, _SCRIPTS[shell])
    elif console.json:
        await console.answer({"words": list(endings(line))}, "")
    else:  # not through `say`, which would take out fish's tab
        for word, about in endings(line).items():
            await console.streams.out(_FORMS[shell].format(word=word, about=about) + "\n")


def endings(line: str) -> dict[str, str]:
    """The words that the last one of `line` may become, each with what it does."""
    try:
        _, *before, last = shlex.split(line + "\0")  # the mark keeps a last word that is still empty
    except ValueError:  # inside quotes, or still at the program's name
        return {}
    begun = last.removesuffix("\0")
    return {word: about for word, about in _offers(before, begun).items() if word.startswith(begun)}


def _offers(before: list[str], begun: str) -> dict[str, str]:
    valued = {flag.name for flag in SHARED if flag.value}
    bare = _bare(before, valued)
    offers = {} if bare else {"help": "Describe a verb"}
    bare = bare[1:] if bare[:1] == ["help"] else bare
    verbs = {verb.name: verb for verb in VERBS if verb.local}
    for name, one in verbs.items():
        words = name.split()
        if len(words) > len(bare) and words[: len(bare)] == bare:
            offers.setdefault(words[len(bare)], one.summary if len(words) == len(bare) + 1 else "...")
    if before and before[-1] in valued:
        return {}
    verb = verbs.get(" ".join(bare[:2])) or verbs.get(" ".join(bare[:1]))
    if verb and before[0] != "help":
        return offers | _arguments(grammar_of(verb), before, begun)
    return offers


def _arguments(grammar: Grammar, before: list[str], begun: str) -> dict[str, str]:
    valued = {name for name, flag in grammar.flags.items() if flag.value}
    if before[-1] in valued:
        return dict.fromkeys(grammar.flags[before[-1]].choices, "")
    if begun.startswith("-"):
        return {name: flag.help.partition(". ")[0] for name, flag in grammar.flags.items()}
    place = len(_bare(before, valued)) - len(grammar.verb.name.split())
    return {choice: "" for one in grammar.positionals[place : place + 1] for choice in one.choices}


def _bare(words: list[str], valued: Iterable[str]) -> list[str]:
    """The words that are neither flags nor their values."""
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if before not in valued and not word.startswith("-")]
