"""Limits that a viewer meets by keys, on the real service."""

import re
from dataclasses import replace

import pytest

from app.panes.pane import Scene
from app.screens.hermes.conversation import HermesConversation
from golem.extension.base import Resource
from golem.hermes.messages import Response
from scripts.harness import BRISK, open_harness
from service.accounts.golems import add_golem
from tests.support.harness import simulated_harness
from tests.support.limits import FAR, MIB, memory_capped
from tests.support.loopback import closed_port
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(120)


@pytest.mark.limit("Screens", "Golems that Solaris")
@pytest.mark.limit("Fleet", "Things of one kind")
async def test_a_growing_fleet_is_asked_named_and_drawn_only_so_far(monkeypatch):
    def read(key, query):
        if isinstance(query, Resource):
            asked.add(key)
        return truly_read(key, query)

    unhurried = replace(BRISK, first_backoff=600, max_backoff=600)
    async with open_harness(timing=unhurried) as harness, closed_port() as nowhere:
        pool, keys, asked = harness.runtime.pool, [], set()
        truly_read = pool.read
        monkeypatch.setattr(pool, "read", read)
        for size in (12, 24, 60):
            for number in range(len(keys), size):
                keys.append(
                    (await add_golem(harness.runtime.core, harness.caller(), f"u{number:02}", nowhere)).key
                )
            await until(lambda: all(map(pool.view, keys)))
            harness.keys["last"] = keys[-1]
            for screen in ("world.solaris", "world.clade", "world.bazaar") if size > 12 else ():
                asked.clear()
                await harness.visit(screen, (80, 24), golem="last")
                assert asked == {*keys[:23], keys[-1]}, screen

            visit = await harness.visit("fleet", (200, 50))
            assert max(len(re.findall(r"\bu\d\d ", line)) for line in visit.lines) == 12
            confirmation = await visit.press("A")
            assert len(re.findall(r"\bu\d\d,", confirmation)) + 1 == min(size, 24)
            assert ("36 more" in confirmation) == (size == 60)


@pytest.mark.limit("App", "Text copied")
async def test_the_clipboard_takes_seventy_kilobytes():
    async with open_harness() as harness:
        visit = await harness.visit()
        for size, said in ((70_000, "Copied"), (70_002, "71 KB"), (4 * MIB, "4,195 KB")):
            with memory_capped(size):
                visit.shell.workspace.copy("é" * (size // 2), "it")
            assert said in await visit.settle()
        assert "filter" in visit.text and visit.clipboard == ["é" * 35_000]


@pytest.mark.limit("Dreams", "A topic")
async def test_a_topic_takes_no_more_than_sixty_characters():
    async with simulated_harness(past_ticks=3) as (harness, sim):
        sim.force_dream("HypnagogicOnset")
        await harness.catch_up()
        visit = await harness.visit(settings={"reduced-motion": "on"})
        await visit.press("f4", "space")
        visit.shell.paste("y" * 60 * FAR)
        assert "Not pasted: a topic holds 60 characters" in await visit.settle()
        visit.shell.paste("x" * 59)
        await visit.type("xyyy")
        assert "Not sent" in await visit.press("enter") and sim.golem.dream.topic is None
        await visit.press("enter")
        assert sim.golem.dream.topic == "x" * 60


@pytest.mark.limit("Hermes", "A question")
async def test_a_long_talk_keeps_its_latest_turns(monkeypatch):
    def ask(question, heard):
        questions.append(question)
        heard(Response(text="Noted."), 0)

    async with open_harness() as harness:
        visit, talk, questions = await harness.visit(), HermesConversation(), []
        monkeypatch.setattr(visit.shell.workspace, "ask", ask)
        scene = Scene(visit.shell.workspace.viewer_state)
        for number in range(1, 50 * FAR):
            talk.ask(str(number), scene)
            assert [int(turn.text) for turn in talk._turns] == list(range(1, number + 1))[-50:]
            assert [int(one.text) for one in questions[-1].earlier] == list(range(1, number))[-8:]
