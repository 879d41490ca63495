"""The table in docs/reference/limits.md and the tests that try it stay in step."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MARK = re.compile(r'mark\.limit\(\s*"(.+?)",\s*"(.+?)",?\s*\)')
LINES = (ROOT / "docs/reference/limits.md").read_text().splitlines()
ROWS = [[cell.strip() for cell in line.split("|")[1:-1]] for line in LINES if line.startswith("| ")][1:]


def test_a_row_holds_one_limit():
    assert [row for row in ROWS if len(row) != 4 or ";" in row[1] + row[2]] == []


def test_every_row_is_tried_and_every_mark_names_one_row():
    rows = {(area, what) for area, what, *_ in ROWS if area}  # a row with no area goes with the one above
    marks = {mark for path in (ROOT / "tests").rglob("*.py") for mark in MARK.findall(path.read_text())}
    named = {
        (area, start): [row for row in rows if row[0] == area and row[1].startswith(start)]
        for area, start in marks
    }
    assert {mark: found for mark, found in named.items() if len(found) != 1} == {}
    assert rows and rows - {found[0] for found in named.values()} == set()
