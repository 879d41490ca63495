"""F1 and the palette show the glossary."""

import pytest

from app.screens import registry
from golem.glossary import TERMS
from tests.support.harness import simulated_harness


@pytest.fixture
async def visit():
    async with simulated_harness(golems=1, past_ticks=4) as (harness, _):
        yield await harness.visit(None, (120, 40))


def test_each_term_is_at_home_on_a_real_screen_or_none():
    assert {term.screen for term in TERMS.values()} - {""} <= registry.SCREENS.keys()


async def test_f1_has_a_tab_for_the_glossary(visit):
    assert TERMS["golem"].meaning[:40] in await visit.press("f1", "4")


async def test_the_palette_explains_a_word(visit):
    assert TERMS["ece"].meaning[:20] in await visit.press(*":ece")


async def test_enter_on_a_word_shows_its_whole_meaning(visit):
    text = await visit.command("runway")

    assert "clock." in text and "F1 has the whole glossary" in text


async def test_a_word_never_takes_the_place_of_a_screen(visit):
    await visit.command("sanctum")

    assert "⌈ SOMA ⌋" in visit.text
