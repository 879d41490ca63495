"""The table in docs/limits.md and the tests that try it stay in step."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MARK = re.compile(r'mark\.limit\(\s*"(.+?)",\s*"(.+?)",?\s*\)')


def test_every_row_is_tried_and_every_mark_names_one_row():
    table = [line for line in (ROOT / "docs/limits.md").read_text().splitlines() if line.startswith("| ")]
    rows = {tuple(cell.strip() for cell in line.split("|")[1:3]) for line in table[1:]}
    marks = {mark for path in (ROOT / "tests").rglob("*.py") for mark in MARK.findall(path.read_text())}
    named = {
        (area, start): [row for row in rows if row[0] == area and row[1].startswith(start)]
        for area, start in marks
    }
    assert {mark: found for mark, found in named.items() if len(found) != 1} == {}
    assert rows and rows - {found[0] for found in named.values()} == set()
