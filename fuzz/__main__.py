"""python -m fuzz wire|terminal|keys|verbs [libFuzzer's flags, or a file to try again]"""

import random
import re
import sys
from pathlib import Path
from tempfile import gettempdir

import atheris

LIMITS = ("-max_total_time=60", "-timeout=5", "-rss_limit_mb=1024", "-max_len=8192")
OURS = ["fuzz", "golem", "app.terminal", "service"]
WORD = re.compile(rb'"[^"]*"|[-\w.+/=]+')
ODD_WORDS = (
    *rb'null true [] {} [[]] [null] {"":{}} "" "\ud800" "\u001b[2J" "\u0000" "1e999" "9999-12-31"'.split(),
    *b"NaN -1 0 -0.0 1e308 -1e308 1e-320 inf nan 9007199254740993 -- - --json --help = ~x AAAA \x00".split(),
    b"9" * 5000,
    b"[" * 2000,
    "²٣".encode(),
)


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Changed bytes seldom leave JSON whole, so half of the time a whole word is changed."""
    dice, words = random.Random(seed), list(WORD.finditer(data))
    if not words or seed % 2:
        return bytes(atheris.Mutate(data, max_size))
    word, other = dice.choice(words), dice.choice([*ODD_WORDS, *(one[0] for one in words[:20])])
    return (data[: word.start()] + other + data[word.end() :])[:max_size]


def main() -> None:
    with atheris.instrument_imports(include=OURS):
        from fuzz import seeds
        from fuzz.targets import TARGETS

    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    name, *flags = sys.argv[1:]
    corpus = Path(gettempdir(), f"bardo-fuzz-{name}")  # kept, so that each run goes on from the last
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(getattr(seeds, name)()):
        TARGETS[name](seed)  # lazy imports must not count against the time limit
        (corpus / f"seed-{number}").write_bytes(seed)
    inputs = [] if any(not flag.startswith("-") for flag in flags) else [str(corpus)]
    argv = [sys.argv[0], *LIMITS, f"-artifact_prefix={corpus}-", *flags, *inputs]
    atheris.Setup(argv, TARGETS[name], custom_mutator=mutate)
    atheris.Fuzz()


main()
