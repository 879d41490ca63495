"""The simulator's writing: tables with a header line and `|` between columns."""

import csv
from functools import cache
from importlib.resources import files


@cache
def table(name: str) -> tuple[dict[str, str], ...]:
    lines = files(__name__).joinpath(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return tuple(csv.DictReader(lines, delimiter="|", quoting=csv.QUOTE_NONE))
