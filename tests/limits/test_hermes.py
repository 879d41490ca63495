"""How much one question to Hermes reads, and how much its answer holds."""

import time
from dataclasses import replace
from decimal import Decimal
from types import SimpleNamespace

import pytest

from golem.hermes.intent import Intent, Topic
from golem.hermes.messages import Exchange, Question
from golem.history import Trades
from golem.state import Knowledge, Trade
from service.accounts.golems import add_golem
from service.base.errors import BardoError
from service.hermes.answering import respond
from service.hermes.answers import slices, states
from service.hermes.gateway.provider_kinds import ProviderKind
from service.hermes.visible_golems import visible_stored
from service.history.journal import Batch
from service.history.recorder import Recorder
from tests.support.accounts import at_console
from tests.support.gateway import harness, settings
from tests.support.limits import FAR, memory_capped
from tests.support.loopback import closed_port
from tests.support.providers import Raw, event, says
from tests.support.slow_peer import OVER, UNDER, Slow

__all__ = ["harness", "settings"]

pytestmark = pytest.mark.timeout(120)


@pytest.fixture
async def hermes(harness):
    """As on the server's own command line, where no Golem is dialled."""

    async def add(*names):
        return [(await add_golem(harness.core, at_console(harness.ops), name, nowhere)).key for name in names]

    async def ask(text, visible=None, **more):
        visible = visible or await visible_stored(harness.core, harness.ops)
        return [one async for one in respond(visible, harness.gateway, Question(text, **more))][-1]

    async def trade(numbers):
        now = time.time() - 10_000
        rows = {("trades", str(n)): Trade(str(n), now + n, unit="USD", pnl=Decimal(-n)) for n in numbers}
        await Recorder(harness.core.database).write({quill: Batch(rows=rows)}, now)

    async with closed_port() as nowhere:
        [quill] = await add("quill")
        yield SimpleNamespace(add=add, ask=ask, trade=trade, quill=quill)


@pytest.mark.limit("Hermes", "Golems whose history")
@pytest.mark.limit("Hermes", "Rows of an answer")
async def test_an_answer_about_a_fleet(hermes, harness):
    had = 1
    for size in (12, 50, 51):
        await hermes.add(*(f"unit-{n}" for n in range(had, size)))
        had = size
        [status] = (await hermes.ask("status of all")).findings
        assert (len(status.rows), status.more) == (12, size - 12)
        past = await hermes.ask("lessons of all")
        assert ("at most 50 Golems" in past.text, bool(past.findings)) == (size > 50, size <= 50)

    visible = await visible_stored(harness.core, harness.ops)
    crowd = visible.golems() * FAR
    with memory_capped(0):
        [status] = (await states.status(visible, Intent(topic=Topic.STATUS), crowd)).findings
        with pytest.raises(BardoError, match="at most 50 Golems"):
            await visible.history(crowd, Trades())
    assert (len(status.rows), status.more) == (12, len(crowd) - 12)


@pytest.mark.limit("Hermes", "Golems whose history")
@pytest.mark.limit("Hermes", "Rows of an answer")
async def test_an_answer_about_many_trades(hermes):
    had = 0
    for made in (8, 500, 501, 2000):
        await hermes.trade(range(had, made))
        had = made
        listed, best = (
            await hermes.ask("quill's trades"),
            await hermes.ask("why did quill make its best trade"),
        )
        [finding] = listed.findings
        assert len(finding.rows) == 8 and f"{made:,} trades" in finding.headline
        assert f"Realised: -${sum(range(made)):,}.00" in finding.headline
        assert best.findings[0].rows[0].value == 0


@pytest.mark.limit("Hermes", "Trades read singly")
@pytest.mark.limit("Hermes", "Rows of an answer")
async def test_too_many_trades_or_rows_are_refused(hermes, monkeypatch):
    assert slices.MAX_TRADES == 200_000
    monkeypatch.setattr(slices, "MAX_TRADES", 60)
    await hermes.trade(range(60))
    assert (await hermes.ask("quill's profit by venue")).findings[0].value == -sum(range(60))
    assert len((await hermes.ask("last 50 trades")).findings[0].rows) == 50
    assert "at most 50 rows" in (await hermes.ask("last 51 trades")).text
    await hermes.trade([60])
    assert "at most 60 trades" in (await hermes.ask("quill's profit by venue")).text


@pytest.mark.limit("Hermes", "Golems whose history")
@pytest.mark.parametrize(("made", "said"), [(200, ": 200 lessons"), (201, ": at least 200 lessons")])
async def test_a_count_of_lessons_says_when_there_are_more(hermes, harness, made, said):
    now = time.time() - 1000
    lessons = (Knowledge(str(n), now + n, summary="It is well.") for n in range(made))
    batch = Batch(rows={("knowledge", one.id): one for one in lessons})
    await Recorder(harness.core.database).write({hermes.quill: batch}, now)

    assert said in (await hermes.ask("what has quill learned")).findings[0].headline


@pytest.mark.limit("Hermes", "A question")
@pytest.mark.limit("Hermes", "Rows of an answer")
async def test_a_model_hears_of_eight_turns_and_its_comment_is_cut(hermes, harness):
    ran_out = event(choices=[{"delta": {}, "finish_reason": "length"}])
    model = await harness.provide("m", Raw(says("It is well " * 2000), ran_out), kind=ProviderKind.LLAMA_CPP)
    earlier = tuple(
        Exchange(f"turn {n}.", Intent(topic=Topic.STATUS), reading="status") for n in range(8 * FAR)
    )
    with memory_capped(0):
        answer = await hermes.ask("explain quill's status", earlier=earlier)

    [body] = model.bodies
    assert [n for n in range(8 * FAR) if f"turn {n}." in str(body)] == list(range(8 * FAR))[-8:]
    assert body["max_tokens"] == 2048 and answer.comment.endswith("…") and len(answer.comment) <= 1501


@pytest.mark.limit("Hermes", "A proposal's life")
async def test_a_read_may_take_ten_seconds(hermes, harness):
    async def source(key, query):
        await slow.think()
        return await visible.source(key, query)

    visible, slow = await visible_stored(harness.core, harness.ops), Slow()
    slowed = replace(visible, source=source)
    assert (await slow.taking(10 + UNDER, hermes.ask("quill's lessons", slowed))).findings
    late = await slow.taking(10 + OVER, hermes.ask("quill's lessons", slowed))
    assert late.text == "I could not read the past of quill: no answer came in 10 s. Ask again."
