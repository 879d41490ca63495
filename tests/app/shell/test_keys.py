"""No notice, film, phase or change of Golem takes, drops or redirects a key."""

import pytest

from app.shell.last_place import LastPlace
from golem.orders import MAX_TEXT_CHARS
from golem.state import Urgency
from golem.view import GolemKey
from service.accounts.golems import remove_golem
from tests.support.harness import simulated_harness

ALARM = "quill (simulated): a position was liquidated on Aave, for a loss of $1,204.50"


@pytest.fixture
async def stage():
    async with simulated_harness(golems=2, past_ticks=4) as stage:
        yield stage


def heard(golem):
    return [(one.name, one.body.get("message") or one.body.get("topic")) for one in golem.commands]


async def alarmed(harness, screen=None, size=(80, 24)):
    visit = await harness.visit(screen, size)
    visit.shell.notify(ALARM, Urgency.CRITICAL)
    assert "CRITICAL" in visit.text
    return visit


def spot(visit, text):
    return next((line.index(text), y) for y, line in enumerate(visit.lines) if text in line)


async def test_a_follow_up_typed_under_a_critical_notice_arrives_whole(stage):
    harness, sim = stage
    visit = await alarmed(harness)

    assert "CRITICAL" in await visit.command("followup never sell ETH")
    assert heard(sim) == [("followup", "never sell ETH")]


@pytest.mark.parametrize("keys", [("s", "escape", "H"), (*":halt", "enter")], ids=["H", ":halt"])
async def test_a_halt_works_under_a_critical_notice(stage, keys):
    harness, sim = stage
    visit = await alarmed(harness)

    assert "y do it" in await visit.press(*keys)
    assert "CRITICAL" in await visit.press("y")
    assert sim.golem.halted


async def test_escape_closes_the_dialog_and_not_the_notice_over_it(stage):
    visit = await alarmed(stage[0])
    text = await visit.press("f1", "escape")

    assert "[MODAL]" not in text and "CRITICAL" in text
    assert "CRITICAL" not in await visit.press("escape")


async def test_a_click_dismisses_only_the_notice_under_it(stage):
    visit = await alarmed(stage[0])

    visit.shell.click(*spot(visit, "SOMA"))
    assert "⌈ SOMA ⌋" in await visit.settle() and "CRITICAL" in visit.text
    visit.shell.click(*spot(visit, "CRITICAL"))
    assert "CRITICAL" not in await visit.settle()


@pytest.mark.parametrize("size", [(40, 12), (80, 24), (120, 40), (200, 60)], ids=str)
async def test_notices_cover_no_cell_of_a_dialog(stage, size):
    for keys in (["f1"], [":"], [*":halt", "enter"], [*":strategy", "enter"], [*":add", "enter"]):
        visit = await stage[0].visit(size=size, settings={"reduced-motion": "on"})
        await visit.press(*keys)
        [dialog], before = visit.shell._composition._in_use(), visit.lines
        for number, urgency in enumerate([Urgency.CRITICAL] * 4 + [Urgency.HIGH]):
            visit.shell.notify(f"n{number} {ALARM}", urgency)

        after = visit.lines
        for y in dialog.line_range:
            assert after[y][dialog.x : dialog.right] == before[y][dialog.x : dialog.right], visit.text
        assert "CRITICAL" in visit.text and "n4" in visit.text and "+" in visit.text


@pytest.mark.field(case=36)
@pytest.mark.parametrize("between", ["\u3000", "\u00a0", "\u200c"], ids=ascii)
async def test_a_space_or_joiner_that_is_not_printable_arrives(stage, between):
    harness, sim = stage
    visit = await harness.visit("command.steer")
    await visit.type(f"ETH 1{between}2 BTC")
    await visit.press("enter")

    assert heard(sim) == [("steer", f"ETH 1{between}2 BTC")]


async def test_an_invisible_character_is_refused_by_name_and_so_is_the_enter_after_it(stage):
    harness, sim = stage
    visit = await harness.visit("command.steer", (200, 40))

    assert "invisible character U+200B" in await visit.type("ETH 1\u200b2")
    assert "Not sent" in await visit.press("enter") and heard(sim) == []
    await visit.press("enter")
    assert heard(sim) == [("steer", "ETH 12")]


async def test_a_line_cut_at_its_limit_is_not_sent_until_it_is_mended(stage):
    harness, sim = stage
    visit = await harness.visit("command.steer")
    visit.shell.paste("x" * (MAX_TEXT_CHARS - 1))

    assert "holds 4,000 characters" in await visit.type("yz")
    await visit.press("backspace", "enter")
    assert heard(sim) == [("steer", "x" * (MAX_TEXT_CHARS - 1))]


async def test_text_that_nothing_takes_is_refused_in_words(stage):
    visit = await stage[0].visit()
    visit.shell.paste("sell")
    assert "nothing here takes text" in await visit.settle()
    await visit.command("set-alert")
    assert "this field takes no text" in await visit.type("5")


async def test_an_escape_that_arrived_joined_to_the_next_key_sends_no_steer(stage):
    harness, sim = stage
    visit = await harness.visit("command.steer")
    await visit.press("alt+colon", *"halt", "enter")

    assert heard(sim) == [] and "Not sent" in visit.text


async def test_the_words_of_a_refused_steer_are_not_joined_to_the_next(stage):
    harness, sim = stage
    visit = await harness.visit("command.steer")
    settings = harness.runtime.core.settings
    object.__setattr__(settings, "max_commands_per_minute", 0)
    await visit.type("sell")
    assert "❯ sell" in await visit.press("enter")
    object.__setattr__(settings, "max_commands_per_minute", 30)

    await visit.type("hold")
    await visit.press("enter")
    assert heard(sim) == [("steer", "hold")]


async def test_a_comma_in_an_amount_does_not_make_it_ten_times_larger(stage):
    visit = await stage[0].visit("soma.sanctum")
    await visit.press("enter", "right")

    text = await visit.type("1,5")
    assert "1,5" in text and "with a point for decimals" in text


async def test_a_half_typed_topic_outlives_its_phase_and_the_dream(stage):
    harness, sim = stage
    sim.force_dream("HypnagogicOnset")
    await harness.catch_up()
    visit = await harness.visit(settings={"reduced-motion": "on"})
    await visit.press("f4", "space")
    for letters, happen in (("liqui", lambda: sim.force_dream("Rem")), ("dity", sim.finish_dream)):
        await visit.type(letters)
        happen()
        await harness.catch_up()
        assert letters in await visit.settle()

    await visit.press("enter")
    assert [topic for _, topic in heard(sim)] == ["liquidity"]


async def test_a_film_that_opens_just_before_a_key_gives_way_to_it(stage):
    harness, sim = stage
    visit = await harness.visit("command.steer", settings={"portals": "on"})
    visit.tap("escape")
    visit.skip(1)  # watchers look once a second, and must first see it awake
    await visit.settle()
    sim.force_dream()
    await visit.wait_for("[MODAL]")
    [film] = visit.shell.workspace.navigator.modals
    film.unasked_at = visit.shell.workspace.viewer_state.now

    await visit.press("enter")
    assert "❯ never sell" in await visit.type("never sell")


async def test_a_removed_golem_holds_the_keys_until_the_viewer_has_seen_it(stage):
    harness, sim = stage
    visit = await harness.visit("command.steer")
    await visit.type("never ")
    await remove_golem(harness.runtime.core, harness.caller(), harness.keys["quill"])
    await visit.settle()
    visit.skip(3600)

    await visit.type("sell ETH")
    text = await visit.press("enter")
    assert "quill is no longer yours" in text and "You are on wren" in text and "9 keys not taken" in text
    assert heard(sim[0]) == heard(sim[1]) == []
    assert visit.lines[-1].strip() == "Esc go on"
    assert "no longer yours" not in await visit.press("escape")


@pytest.mark.parametrize(
    ("name", "shown", "said"),
    [("wren", "wren", "wren was removed and added anew"), ("moth", "quill", "moth is no longer yours")],
)
async def test_a_tab_whose_golem_went_while_it_was_away_is_told(stage, name, shown, said):
    harness, _ = stage
    was = LastPlace(GolemKey(999), name, "ops", locked=True)
    roster = harness.runtime.core.access.roster(harness.caller())
    assert was.golem_in(roster) == harness.keys.get(name)
    visit = await harness.visit("command.steer", golem=shown)

    was.restore(visit.shell)
    assert said in await visit.settle()


async def test_a_halt_is_still_asked_for_and_sent_to_a_dead_golem(stage):
    harness, sim = stage
    sim.force_death()
    sim.finish_dying()
    await harness.catch_up()
    visit = await harness.visit(settings={"cinematics": "off"})
    await visit.press("escape")

    assert "A halt is tried" in await visit.command("halt")
    assert "quill: halt" in await visit.press("y")
