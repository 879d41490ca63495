"""How often Hermes reads a question rightly, by its rules alone.

python -m bench.hermes [SET...] [--show]

It prints only counts unless --show is given. Once a set's misses have been shown, it is no longer held out.
"""

import argparse
from collections import Counter

from bench.hermes.scoring import NAMES, NOW, cases, label_of, mark
from golem.hermes.messages import Question
from service.hermes.language.parser import read
from service.hermes.language.refusals import Unsupported


def score(name: str, *, show: bool = False) -> Counter[str]:
    tally: Counter[str] = Counter()
    for case in cases(name):
        try:
            intent = read(Question(case["ask"]), NAMES, NOW)
            said = str({field: value for field, value in label_of(intent).items() if value})
        except Unsupported as refusal:
            intent, said = None, str(refusal)
        tally[verdict := mark(case, intent)] += 1
        tally["answerable"] += case["kind"] != "cannot"
        if show and verdict in ("wrong", "declined"):
            print(f"  {verdict}: {case}\n    {said}")
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.hermes", description=__doc__)
    parser.add_argument("sets", nargs="*", default=["tuning", "held_1"])
    parser.add_argument("--show", action="store_true", help="print the misses")
    options = parser.parse_args()
    for name in options.sets:
        tally = score(name, show=options.show)
        print(
            f"{name}: {tally['right']} of {tally['answerable']} answerable right, "
            f"{tally['declined']} declined; {tally['refused']} unanswerable refused; {tally['wrong']} wrong"
        )
