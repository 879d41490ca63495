import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.canvas import inks
from app.canvas.cells import Glyphs
from app.canvas.text import lines_of
from app.screens.chamber.rem import RemView
from app.screens.chamber.strangeness import adrift, imagined_card
from app.screens.chamber.tree import Band, Forest, TreeWalk
from golem.extension.dreams import Branch
from tests.support.dreams import Shown, dream_of

SOLD = Branch(id="sold", real=True, text="SOLD at $2,003", pnl_usd=34)


def imagined(name, parent="sold", distance=0.4, **more):
    return Branch(id=name, parent=parent, real=False, text=f"{name} $21", distance=distance, **more)


def test_the_bands_begin_at_a_half_and_seven_tenths_and_unknown_is_the_mildest():
    assert [Band.of(d) for d in (None, 0.3, 0.49, 0.5, 0.69, 0.7, 2)] == [0, 0, 0, 1, 1, 2, 2]


def test_the_real_is_solid_at_the_left_and_the_imagined_grows_stranger_to_the_right():
    dream = dream_of(branches=(SOLD, imagined("held"), imagined("hedged", "held", 0.6, outcome="it bled")))
    shown = Shown(RemView(), dream, 0, still=True)
    (real, y), (held, row), (hedged, _) = map(shown.place, ("SOLD at $2,003", "held $21", "hedged ¤◊◊"))
    assert real < shown.place("◆")[0] < held < hedged
    assert (shown.lines[y][real - 2], shown.lines[row][held - 2]) == ("│", "┆")
    assert shown.place("it bled")[1] == row - 1
    assert "+$34.00" in shown.text and "slightly improbable (distance 0.40)" in shown.foot


def test_a_wild_node_has_no_frame_and_its_letters_stray_by_two_cells_at_most():
    page = imagined_card(imagined("x"), "abcdefghijklmnop", Band.WILD, (24, 5), Glyphs.BRAILLE, False)
    strays, pens = set(), set()
    for step in range(40):
        cells = adrift(page, step / 3)
        for y, line in enumerate(lines_of(cells)):
            for x, letter in enumerate(line):
                if letter != " ":
                    strays |= {abs(x - "abcdefghijklmnop".index(letter)), abs(y - 1)}
                    pens.add(int(cells[y, x]) >> 32 & 0xFFFF)
    assert strays == {0, 1, 2}
    assert pens == {inks.MAGENTA, inks.ELECTRIC}


def test_a_new_branch_grows_before_its_words_show():
    stage, grown = RemView(), dream_of(branches=(SOLD, imagined("held")))
    Shown(stage, dream_of(branches=(SOLD,)), 0)
    assert ["held" in Shown(stage, grown, at).text for at in (5, 5.5, 6)] == [False, False, True]


def test_the_way_back_changes_only_into_what_the_golem_sent():
    held = imagined("held", variants=("waited",))
    forest, walk, found = (
        Forest([SOLD, imagined("fled"), held, imagined("hedged", "held")]),
        TreeWalk(),
        set(),
    )
    for _ in range(30):
        while walk.at(forest) != "held":
            walk.sideways(forest, 1)
        walk.deeper(forest)
        assert walk.at(forest) == "hedged"
        walk.back(forest)
        found.add(walk.text(forest.nodes[walk.at(forest)]))
    assert found == {"held $21", "waited", "fled $21"}


NAMES = st.sampled_from("abcdef")
BRANCHES = st.builds(
    Branch,
    id=NAMES,
    parent=st.none() | NAMES,
    real=st.booleans(),
    text=st.text(max_size=30),
    distance=st.floats(0, 2),
    from_dead=st.booleans(),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(BRANCHES, min_size=1, max_size=9), st.lists(st.integers(0, 3), max_size=5))
def test_any_tree_however_tangled_can_be_drawn_and_walked(branches, moves):
    stage, dream = RemView(), dream_of(branches=tuple(branches))
    for move in (*moves, 0):
        shown = Shown(stage, dream, 0, size=(74, 16), still=True)
        assert "decision" in shown.foot
        stage.keys(shown.sight)[move].run(None)


def test_a_new_branch_leaves_the_cards_of_the_others_as_they_are(monkeypatch):
    stage, branches = RemView(), (SOLD, imagined("held"), imagined("hedged", "held"), imagined("fled"))
    Shown(stage, dream_of(branches=branches[:3]), 0, still=True)
    monkeypatch.setattr("app.screens.chamber.rem.real_card", lambda *_: pytest.fail("drawn again"))
    assert "SOLD at $2,003" in Shown(stage, dream_of(branches=branches), 0, still=True).text
