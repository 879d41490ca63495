import asyncio

from service.commands import reply_stream
from tests.support.waiting import until


async def test_a_stop_in_the_middle_of_a_reply_does_not_wait_for_its_end(harness, monkeypatch):
    monkeypatch.setattr(reply_stream, "STALLED_SECONDS", 3600)
    harness.sim.emit("x.reply", reply_id="a", text="I was about to", done=False)
    await until(lambda: harness.view.conversation)

    harness.commands._listeners[harness.key]._wake_writer.set()  # news and the stop, in one turn of the loop
    try:
        async with asyncio.timeout(20):
            await harness.commands.stop()
    finally:
        monkeypatch.undo()

    await harness.restart()
    assert [message.text for message in harness.view.conversation] == ["I was about to"]
