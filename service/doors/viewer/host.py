"""The app's `Host` for one caller. Rights are asked for on every call, so a lost grant shows at once."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any, TypeVar

from app.host import RequestResult
from golem.alerts import AlertRequest, Alerts, ChannelKind, Setup
from golem.breakers import AddBreaker, Breaker, BreakerRequest, Preview
from golem.flags import Flag, Flagged
from golem.fleet import Fleet
from golem.hermes.messages import Question, Response
from golem.history import Trades
from golem.ledger.export import Exported, Trader
from golem.oncall import OnCall
from golem.orders import Order
from golem.past import Past
from golem.queries import Answer, Query, Status
from golem.receipts import Receipt
from golem.roles import Role
from golem.timeline import Timeline, TimelineQuery
from golem.view import GolemKey, GolemView, Listing
from golem.wallet import WalletHoldings, WalletRequest
from service.accounts.caller import Caller
from service.accounts.golems import remove_golem
from service.alerts.app_requests import handle_request
from service.base.errors import BardoError, StoreError
from service.base.ssh_address import ssh_host
from service.fleet.past import event_near, past_of
from service.history.trades.export import export_trades
from service.runtime import Runtime
from service.signin.service import ViewerOnboarding
from service.wallet.stranded_funds import check_stranded_funds

T = TypeVar("T")

_NOT_FOUND: Answer[Any] = Answer(Status.FAILED, error="That Golem was not found.")


class ViewerHost:
    def __init__(self, runtime: Runtime, caller: Caller, door: str = "terminal") -> None:
        self._door = ChannelKind(door)
        self._runtime = runtime
        self._caller = caller
        self._access = runtime.core.access

    @property
    def user(self) -> str:
        return self._caller.name

    @property
    def ssh_host(self) -> str:
        return ssh_host(self._runtime.core.settings)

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
        return self._runtime.pool.read(key, query) if self._sees(key) else _NOT_FOUND

    def fleet(self) -> Answer[Fleet]:
        return self._runtime.overview.fleet(self._caller)

    def timeline(self, query: TimelineQuery) -> Answer[Timeline]:
        return self._runtime.overview.timeline(self._caller, query)

    async def past(self, at: float) -> Answer[Past]:
        try:
            return Answer(
                Status.READY, await past_of(self._runtime.core, self._runtime.pool, self._caller, at)
            )
        except StoreError as error:
            return Answer(Status.FAILED, error=str(error))

    async def event_near(self, keys: Sequence[GolemKey], at: float, *, back: bool) -> Answer[float]:
        try:
            return Answer(
                Status.READY, await event_near(self._runtime.core, self._caller, keys, at, back=back)
            )
        except StoreError as error:
            return Answer(Status.FAILED, error=str(error))

    def books(self, question: Query[T]) -> Answer[T]:
        return self._runtime.bookkeeper.read(self._caller, question)

    def alerts(self) -> Alerts:
        return self._runtime.alert_service.alert_cache.alerts_of(self._caller, self._door)

    def alert_setup(self) -> Setup:
        return self._runtime.alert_service.alert_cache.setup_of(self._caller)

    def on_call(self) -> OnCall:
        return self._runtime.alert_service.alert_cache.on_call_of(self._caller)

    def breakers(self) -> tuple[Breaker, ...]:
        return self._runtime.breakers.lists.of(self._caller)

    async def preview_breaker(self, request: AddBreaker) -> Answer[Preview]:
        try:
            return Answer(Status.READY, await self._runtime.breakers.requests.preview(self._caller, request))
        except BardoError as error:
            return Answer(Status.FAILED, error=str(error))

    def wallet(self, key: GolemKey) -> Answer[WalletHoldings]:
        return self._runtime.wallets.read(key) if self._sees(key) else _NOT_FOUND

    def flags(self, key: GolemKey) -> Answer[tuple[Flagged, ...]]:
        return self._runtime.flags.read(self._caller, key) if self._sees(key) else _NOT_FOUND

    def refresh(self, key: GolemKey) -> None:
        if self._sees(key):
            self._runtime.pool.refresh(key)
            self._runtime.wallets.outdate(key)

    async def command(self, key: GolemKey, order: Order) -> Receipt:
        return await self._runtime.commands.send_from_screen(self._caller, key, order)

    async def flag(self, key: GolemKey, flag: Flag) -> Receipt:
        return await self._runtime.flags.send(self._caller, key, flag)

    async def change_alerts(self, key: GolemKey, request: AlertRequest) -> RequestResult:
        alert_cache = self._runtime.alert_service.alert_cache
        try:
            if isinstance(request, BreakerRequest):
                return RequestResult(await self._runtime.breakers.requests.handle(self._caller, request))
            return RequestResult(
                await handle_request(alert_cache, self._caller, key, request, self._runtime.pool)
            )
        except BardoError as error:
            return RequestResult(str(error), refused=True)

    async def change_wallet(self, key: GolemKey, request: WalletRequest) -> RequestResult:
        try:
            reply = await self._runtime.wallets.actions.do(self._caller, key, request)
        except BardoError as error:
            return RequestResult(str(error), refused=True)
        signing_id = reply.signing.id if reply.signing else ""
        return RequestResult(reply.text, signing_id=signing_id, signing_link=reply.link)

    async def remove_golem(self, key: GolemKey, *, force: bool) -> RequestResult:
        core = self._runtime.core
        try:
            golem = self._access.check(self._caller, key, Role.OWNER)
            stranded = await check_stranded_funds(core, [golem], force=force)
            await remove_golem(core, self._caller, key)
        except BardoError as error:
            return RequestResult(str(error), refused=True)
        return RequestResult(" ".join([f"Removed {golem.full_name}.", *stranded]))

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
        alerts, breakers = runtime.alert_service.alert_cache, runtime.breakers.registry
        visible = visible_live(runtime.core, self._caller, runtime.pool, runtime.sources, alerts, breakers)
        return respond(visible, runtime.gateway, question)

    def remembered(self) -> Mapping[str, str]:
        return self._runtime.core.notes.remembered(self._caller.user_id)

    def remember(self, name: str, value: str | None) -> None:
        if self._access.admitted(self._caller):
            self._runtime.core.notes.remember(self._caller.user_id, name, value)

    def _sees(self, key: GolemKey) -> bool:
        return self._access.role(self._caller, key) is not None
