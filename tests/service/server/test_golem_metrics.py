import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from bardo_kit import Golem
from service.base.settings import Address
from service.server.monitoring.server import open_monitor
from tests.support.service import Service
from tests.support.waiting import until


async def test_the_option_adds_each_golems_nav_profit_and_halt_state(tmp_path):
    golem = Golem("walker", every=600, folder=None, unit="USDT", paper=True)
    try:
        sale = {"asset": "ETH", "side": "sell", "amount": 1, "price": 9, "pnl": "2.5"}
        golem.add_past([sale | {"id": "1", "at": 1_700_000_000}])
        golem.tick(nav=1204.5, positions=[{"asset": "SOL", "size": 1, "pnl": -3}])
        async with (
            Service(tmp_path, metrics_golems=True) as service,
            open_monitor(Address("127.0.0.1", 0)) as monitor,
            aiohttp.ClientSession() as http,
        ):
            await service.add_golem(await service.add_user("ops"), "walker", golem.serve("127.0.0.1:0").url)

            async def scraped():
                async with http.get(f"http://{monitor.address}/metrics") as response:
                    families = text_string_to_metric_families(await response.text())
                own = (
                    one
                    for family in families
                    for one in family.samples
                    if one.labels.get("golem") == "walker"
                )
                found = {
                    (one.name, one.labels.get("unit") or one.labels.get("trading")): one.value for one in own
                }
                return found if ("bardo_golem_realised_profit", "USDT") in found else None

            with monitor.ready(service.runtime, service.door):
                found = await until(scraped)
    finally:
        golem.close()
    amounts = [
        found[f"bardo_golem_{name}", "USDT"] for name in ("nav", "realised_profit", "unrealised_profit")
    ]
    assert amounts == [1204.5, 2.5, -3]
    assert (found["bardo_golem_trading", "active"], found["bardo_golem_trading", "halted"]) == (1, 0)
