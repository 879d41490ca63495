import asyncio

from service.commands import reply_stream
from tests.support.pool import until


async def test_a_stop_in_the_middle_of_a_reply_does_not_wait_for_its_end(helm, monkeypatch):
    monkeypatch.setattr(reply_stream, "STALLED_SECONDS", 3600)
    helm.sim.emit("x.reply", reply_id="a", text="I was about to", done=False)
    await until(lambda: helm.view.conversation)

    helm.commands._witnesses[helm.key]._nudge.set()  # news and the stop, in one turn of the loop
    try:
        async with asyncio.timeout(20):
            await helm.commands.stop()
    finally:
        monkeypatch.undo()

    await helm.restart()
    assert [message.text for message in helm.view.conversation] == ["I was about to"]
