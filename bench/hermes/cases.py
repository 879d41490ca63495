"""The cases, and the draw that keeps a third of them out of all tuning."""

import random
from pathlib import Path
from typing import NamedTuple

SEED = 3


class Case(NamedTuple):
    text: str
    label: str


def split() -> tuple[list[Case], list[Case]]:
    """Those for tuning, and those held out."""
    lines = Path(__file__).with_name("cases.txt").read_text().splitlines()
    cases = [Case(*map(str.strip, line.split("|"))) for line in lines if not line.startswith("#")]
    held = set(random.Random(SEED).sample(range(len(cases)), len(cases) // 3))
    return [one for at, one in enumerate(cases) if at not in held], [cases[at] for at in sorted(held)]
