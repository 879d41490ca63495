from tests.support.pool import QUICK
from tests.support.simulator import running
from tests.support.waiting import until
from tests.support.web import WebService, hear


async def test_a_hidden_tab_is_sent_its_test_and_an_alert_that_the_terminal_has_turned_off(tmp_path):
    async with running(past_ticks=2) as sim, WebService(tmp_path, timing=QUICK) as service:
        ops = await service.add_user("ops")
        await service.add_golem(ops, "quill", sim.url)
        await service.ask(ops, "alert events terminal --off all")
        assert "no app open in a browser" in (await service.run(ops, "alert test web")).out

        async with service.client(ops) as client, client.ws_connect("ws") as socket:
            await hear(socket, "frame")
            await socket.send_json(["hidden", True])
            await until(lambda: any(tab._hidden for tab in service.web.tabs))
            await service.runtime.presence.flush()
            await service.ask(ops, "alert test web")
            assert (await service.run(ops, "alert test terminal")).status == 1
            assert (await hear(socket, "notice"))["text"].endswith("reach the channel web")

            await service.ask(ops, "alert set quill nav below 1000000")
            assert "has NAV below 1,000,000.00 USDC" in (await hear(socket, "notice"))["text"]
