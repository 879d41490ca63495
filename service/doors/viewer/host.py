"""The app's `Host` for one caller. Rights are asked for on every call, so a lost grant shows at once."""

from collections.abc import AsyncGenerator, Mapping
from typing import Any, TypeVar, cast

from golem.absence import Since
from golem.alerts import AlertOrder, ChannelKind, MyAlerts, MySetup
from golem.extension.soma import ExitPosition
from golem.flags import Flag, MyFlags
from golem.fleet import MyFleet
from golem.hermes.messages import Question, Response
from golem.history import Trades
from golem.ledger.export import Exported, Trader
from golem.orders import Order
from golem.queries import Answer, Query, Status
from golem.receipts import Outcome, Receipt
from golem.view import GolemKey, GolemView, Listing
from golem.wallet import MyCustody, WalletOrder
from service.accounts.caller import Caller
from service.alerts.app_requests import handle_request
from service.base.errors import StoreError
from service.history.trades.export import export_trades
from service.runtime import Runtime
from service.signin.service import ViewerOnboarding

T = TypeVar("T")

_NOT_FOUND: Answer[Any] = Answer(Status.FAILED, error="That Golem was not found.")

EXIT_SECONDS = 10.0  # the viewer is told that a position is closed, not just that it was asked for


class ViewerHost:
    def __init__(self, runtime: Runtime, caller: Caller, door: str = "terminal") -> None:
        self._door = ChannelKind(door)
        self._own: dict[Query[Any], Answer[Any]] = {}
        self._runtime = runtime
        self._caller = caller
        self._access = runtime.core.access

    @property
    def user(self) -> str:
        return self._caller.name

    @property
    def onboarder(self) -> ViewerOnboarding:
        return ViewerOnboarding(self._runtime.sign_ins, self._caller)

    def roster(self) -> tuple[Listing, ...]:
        return self._access.roster(self._caller)

    def view(self, key: GolemKey) -> GolemView | None:
        if not self._sees(key):
            return None
        self._runtime.pool.want(key)
        return self._runtime.pool.view(key)

    def read(self, key: GolemKey, query: Query[T]) -> Answer[T]:
        if isinstance(query, MyAlerts):
            return self._steady(
                query, self._runtime.alert_service.alert_cache.alerts_of(self._caller, self._door)
            )
        if isinstance(query, MySetup):
            return self._steady(query, self._runtime.alert_service.alert_cache.setup_of(self._caller))
        if isinstance(query, MyFleet):
            return cast(Answer[T], self._runtime.overview.fleet(self._caller))
        if isinstance(query, Since):
            return cast(Answer[T], self._runtime.overview.digest(self._caller, query.at))
        if not self._sees(key):
            return _NOT_FOUND
        if isinstance(query, MyCustody):
            return cast(Answer[T], self._runtime.wallets.read(key))
        if isinstance(query, MyFlags):
            return cast(Answer[T], self._runtime.flags.read(self._caller, key))
        return self._runtime.pool.read(key, query)

    def refresh(self, key: GolemKey) -> None:
        if self._sees(key):
            self._runtime.pool.refresh(key)
            self._runtime.wallets.outdate(key)

    async def command(self, key: GolemKey, order: Order) -> Receipt:
        if isinstance(order, AlertOrder):
            return await handle_request(self._runtime.alert_service.alert_cache, self._caller, key, order)
        if isinstance(order, WalletOrder):
            return await self._runtime.wallets.send(self._caller, key, order)
        if isinstance(order, Flag):
            return await self._runtime.flags.send(self._caller, key, order)
        receipt = await self._runtime.commands.send(self._caller, key, order)
        if isinstance(order, ExitPosition) and receipt.outcome is Outcome.ACCEPTED:
            return await self._runtime.commands.confirmation(self._caller, receipt, EXIT_SECONDS)
        return receipt

    async def export_trades(self, key: GolemKey, log: Trades, form: str) -> Answer[Exported]:
        golem, view = self._access.golems.get(key), self.view(key)
        if golem is None or view is None:
            return _NOT_FOUND
        trader = Trader(golem.name, golem.owner, golem.simulated, view.state.paper)
        try:
            await self._runtime.pool.flush([key])
            exported = await export_trades(self._runtime.core.database, key, trader, log, form)
        except StoreError as error:
            return Answer(Status.FAILED, error=str(error))
        return Answer(Status.READY, exported) if self._sees(key) else _NOT_FOUND

    def ask(self, question: Question) -> AsyncGenerator[Response]:
        from service.hermes.answering import respond  # not before someone asks
        from service.hermes.visible_golems import visible_live

        runtime = self._runtime
        visible = visible_live(runtime.core, self._caller, runtime.pool, runtime.alert_service.alert_cache)
        return respond(visible, runtime.gateway, question)

    def remembered(self) -> Mapping[str, str]:
        return self._runtime.core.notes.remembered(self._caller.user_id)

    def remember(self, name: str, value: str | None) -> None:
        if self._access.admitted(self._caller):
            self._runtime.core.notes.remember(self._caller.user_id, name, value)

    def _steady(self, query: Query[Any], value: object) -> Answer[Any]:
        if query not in self._own or self._own[query].value is not value:
            self._own[query] = Answer(Status.READY, value)
        return self._own[query]

    def _sees(self, key: GolemKey) -> bool:
        return self._access.role(self._caller, key) is not None
