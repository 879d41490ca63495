import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from golem.text import fold, inert


@pytest.mark.parametrize("text", ["[b +", "[/]", "[@click=app.quit]x", "<b>&amp;", "€ 日本語 é 👩\u200d🚀"])
def test_harmless_text_stays_as_typed(text):
    assert inert(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2J\x1b[31mUSDC\x1b[0m", "USDC"),
        ("a\x1b]52;c;ZXZpbA==\x07b", "ab"),
        ("a\x1b]8;;http://x\x1b\\b", "ab"),
        ("a\x9b31mb\x00\x7f", "ab"),
        ("\u202eCDSU\u2066", "CDSU"),
        ("one\r\ntwo\tthree", "one two three"),
        ("half \ud83d", "half \ufffd"),
        ("\x1b]never ends", "never ends"),
        ("a" + "\u0301" * 100, "a" + "\u0301" * 4),
    ],
)
def test_what_a_terminal_would_obey_is_removed(text, shown):
    assert inert(text) == shown


def test_prose_keeps_its_lines():
    assert inert("one\r\ntwo\rthree", lines=True) == "one\ntwo\nthree"


def test_a_cut_is_shown():
    assert inert("x" * 10_000_000, 5) == "xxxx…"


@pytest.mark.parametrize("name", ["SoftCap", "SOFT_CAP", "soft-cap", " soft cap"])
def test_an_enum_has_one_spelling(name):
    assert fold(name) == "soft_cap"


@given(
    st.text(st.characters(exclude_categories=()) | st.sampled_from("\x1b[]m\x07\x9b\u202e")),
    st.integers(1, 40),
)
def test_any_text_comes_out_bounded_inert_and_settled(text, limit):
    clean = inert(text, limit)

    assert len(clean) <= limit
    assert not {unicodedata.category(char) for char in clean} & {"Cc", "Cs", "Zl", "Zp"}
    assert not {unicodedata.bidirectional(char) for char in clean} & {"RLO", "LRO", "RLE", "RLI", "PDF"}
    assert inert(clean, limit) == clean
