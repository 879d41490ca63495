"""The choices that a phone is offered, taps on the cells themselves, and drags."""

import pytest

from app.panes.fields import ChoiceField, NumberField, TextField
from app.panes.forms import form
from app.panes.pane import Modal, ModalKind, slots_of
from app.panes.sheets import Fact, sheet
from app.screens import registry
from app.shell.touch import GONE
from golem.extension.soma import ExitPosition
from tests.support.harness import simulated_harness
from tests.support.waiting import until

PHONE = (65, 46)


@pytest.fixture
async def stage():
    async with simulated_harness(past_ticks=60) as (harness, sim):
        yield harness, sim, await harness.visit("hearth.overview", PHONE)


def offered(visit):
    assert visit.text
    return {one["label"]: one["id"] for one in visit.shell.touch_targets()["choices"]}


async def choose(visit, label):
    visit.shell.choose(offered(visit)[label])
    return await visit.settle()


def cell_of(visit, text):
    return next((line.index(text), y) for y, line in enumerate(visit.lines) if text in line)


def raises_keyboard(visit, text):
    x, y = cell_of(visit, text)
    areas = visit.shell.touch_targets()["areas"]
    hits = [field for left, top, w, h, field in areas if left <= x < left + w and top <= y < top + h]
    return bool(hits) and hits[-1]


async def test_the_halt_dialog_offers_both_answers_and_a_late_tap_does_nothing(stage):
    harness, sim, visit = stage
    await visit.command("halt")
    first = offered(visit)
    assert list(first) == ["do it", "leave it", "type a note"]
    await choose(visit, "leave it")
    await visit.command("halt")
    visit.shell.choose(first["do it"])
    assert GONE[:16] in await visit.settle() and not sim.commands
    await choose(visit, "do it")
    await until(lambda: harness.view().trading == "halted")


async def test_its_words_take_a_click_but_not_the_second_of_a_double(stage):
    harness, sim, visit = stage
    await visit.command("halt")
    visit.shell.click(*cell_of(visit, "leave it"))
    assert "do it" not in await visit.settle()
    await visit.type(":halt")
    visit.tap("enter")
    visit.shell.click(*cell_of(visit, "do it"))
    assert "do it" in await visit.settle() and not sim.commands
    visit.skip(1)
    visit.shell.click(*cell_of(visit, "do it"))
    await until(lambda: harness.view().trading == "halted")


async def test_every_field_and_option_of_a_form_takes_a_tap(stage):
    *_, visit = stage
    side, size, why = ChoiceField("Side", ["buy", "sell"]), NumberField("Size", 5), TextField("Why")
    visit.shell.workspace.open(form("Test", [side, size, why], lambda: ExitPosition(position_id="p")))
    for label in ("Side: sell", "Size +", "Size +", "Size −", "Why"):
        await choose(visit, label)
    await visit.type("late")
    assert (side.value, size.value, why.value) == ("sell", 6, "late")
    visit.shell.click(*cell_of(visit, "○ buy"))
    assert side.value == "buy"
    assert raises_keyboard(visit, "late") and not raises_keyboard(visit, "sell")
    assert "Side" not in await choose(visit, "close")


async def test_a_dialogs_tabs_and_the_palettes_rows_are_choices(stage):
    *_, visit = stage
    await visit.press("f1")
    layer = visit.shell.workspace.navigator.top
    await choose(visit, last := list(layer.modal.tabs)[-1])
    assert layer.tab == last
    await choose(visit, "close")
    await visit.type(":graveyard")
    await choose(visit, next(label for label in offered(visit) if "Graveyard" in label))
    assert visit.shell.workspace.navigator.screen.spec.name == "fate.graveyard"


async def test_the_first_row_of_a_drag_moves_a_list_and_a_sheet(stage):
    harness, _, visit = stage
    facts = [Fact("row", f"number {n}.", copy=True) for n in range(99)]
    visit.shell.workspace.open(Modal.of("Long", sheet(lambda _: facts), ModalKind.DETAIL))
    x, y = cell_of(visit, "number 5.")
    visit.shell.drag(x, y, 1)
    assert cell_of(visit, "number 5.") == (x, y - 1)

    log = await harness.visit("hearth.overview", PHONE)
    layer = log.shell.workspace.navigator.screen
    title = next(title for title in layer.regions if "Log" in title or "log" in title)
    layer.focus = title
    log.resize(*PHONE)
    await log.settle()
    pane, region = layer.tile(title).pane, layer.regions[title]
    top = pane._top
    log.shell.drag(region.x + 3, region.y + 2, -1)
    await log.settle()
    assert top > 0 and pane._top == top - 1


@pytest.mark.slow
async def test_whatever_a_pane_opens_has_a_way_out_by_tap(stage):
    *_, visit = stage
    navigator, dialogs = visit.shell.workspace.navigator, 0
    for spec in registry.SCREENS.values():
        navigator.show(spec)
        for slot in slots_of(navigator.screen.layout):
            navigator.screen.lock(slot.title)
            await visit.press("enter")
            if navigator.modals:
                dialogs += 1
                assert {"close", "leave it"} & offered(visit).keys(), (spec.name, slot.title)
            visit.tap("escape")
            visit.shell.workspace.return_to_now()  # Enter on a chart rewinds
            navigator.show(spec)
    assert dialogs > 40


async def test_a_placeholder_is_no_link(stage):
    *_, visit = stage
    assert "https://golem.example" in await visit.command("add")
    assert visit.shell.links() == [] and raises_keyboard(visit, "https://golem.example")
