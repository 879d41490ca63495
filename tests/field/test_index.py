import re
from pathlib import Path

CASES = list(range(1, 37))
FOLDER = Path(__file__).parent


def test_every_case_has_a_test_and_a_line_in_the_readme():
    sources = "".join(path.read_text() for path in FOLDER.parent.rglob("test_*.py"))
    marked = re.findall(r"pytest\.mark\.field\(case=(\d+)\)", sources)
    listed = re.findall(r"\| (\d+) \| \w", (FOLDER / "README.md").read_text())

    assert sorted(set(map(int, marked))) == CASES
    assert sorted(map(int, listed)) == CASES
