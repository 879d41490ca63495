"""The page that a notification links to: one alert, its figures, and forms that answer it.

It is one small response, with no other file to fetch and no need of scripts. A GET changes nothing.
"""

import asyncio
import base64
import hashlib
import secrets
import time
from contextlib import suppress
from typing import Annotated, Final, Literal

import aiohttp_jinja2
import msgspec
from aiohttp import web

from app import preferences, words
from golem.alerts import Alert
from golem.oncall import MAX_NOTE_CHARS
from golem.orders import Halt
from golem.receipts import Outcome, Receipt
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.alerts import acknowledging
from service.alerts.incidents import alerts_for
from service.base.errors import BardoError, NotFound, StoreError, UsageError
from service.doors.web.alert_figures import GolemFigures, figures_of
from service.doors.web.assets import STATIC
from service.doors.web.cookies import Cookies
from service.doors.web.request_guard import FORM_POLICY, explain, takes_forms
from service.doors.web.sign_in import ALERT_ID, BODY_SECONDS, SignIn
from service.runtime import Runtime
from service.verbs.receipts import what_became_of

SNOOZES: Final = (1800, 3600, 8 * 3600)
MAX_GOLEMS_SHOWN: Final = 12
STORE_SECONDS: Final = 0.5  # the page does not wait longer for what other workers know
EVIDENCE_SECONDS: Final = 5.0
HALT_SECONDS: Final = 20.0  # less than a proxy's patience; the halt itself goes on


class _Answer(msgspec.Struct):
    do: Literal["acknowledge", "snooze", "halt"]
    shown: str  # what the alert was when the page was made
    once: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{16}$")]  # the same in a form that is sent twice
    seconds: float = 3600
    golems: str = ""  # the keys of those that the halt's button named
    wake: bool = False
    note: str = ""


class AlertPage:
    def __init__(self, runtime: Runtime, cookies: Cookies, sign_in: SignIn) -> None:
        self._runtime, self._core, self._cookies, self._sign_in = runtime, runtime.core, cookies, sign_in
        self._cache = runtime.alert_service.alert_cache
        self._inline = {kind: (STATIC / f"alert.{kind}").read_text("utf-8") for kind in ("css", "js")}
        self._policy = FORM_POLICY.format(**{kind: _hash(text) for kind, text in self._inline.items()})

    def routes(self) -> list[web.RouteDef]:
        path = f"/{{alert:{ALERT_ID}}}"
        return [web.get(path, self._handle), web.post(path, self._handle)]

    @takes_forms
    async def _handle(self, request: web.Request) -> web.Response:
        alert_id, posted = request.match_info["alert"], request.method == "POST"
        try:
            if (session := await self._cookies.session(request)) is None:
                return self._sign_in.page_before(request, alert_id, refused=posted)
            caller = session.caller
            alert = await self._find(caller, alert_id)
        except BardoError as error:
            status, problem = explain(error)
            return self._render(request, {"problem": problem}, status)
        receipts: list[Receipt] = []
        status, problem, unsent = 200, "", None
        if posted:
            try:
                receipts = await self._answer(caller, alert, unsent := await _read(request))
                unsent = None
            except BardoError as error:
                status, problem = explain(error)
            if not (receipts or problem):
                return web.Response(status=303, headers={"Location": alert_id})
        context = await self._context(caller, self._known(caller, alert_id) or alert)
        said = [(one.golem, what_became_of(one), one.confirmed) for one in receipts]
        return self._render(
            request, context | {"problem": problem, "receipts": said, "unsent": unsent}, status
        )

    def _known(self, caller: Caller, alert_id: str) -> Alert | None:
        cases = (case for case in self._cache.cases.values() if case.alert_id == alert_id)
        return next(iter(alerts_for(self._core.access, caller, cases)), None)

    async def _find(self, caller: Caller, alert_id: str) -> Alert:
        if self._known(caller, alert_id) is None:  # another worker may have raised it this moment
            with suppress(StoreError, TimeoutError):
                async with asyncio.timeout(STORE_SECONDS):
                    await self._cache.load_cases()
        if alert := self._known(caller, alert_id):
            return alert
        raise NotFound(
            f"{caller.name} has no alert {alert_id}. It ended long ago, or its Golem is not shared with you."
        )

    async def _answer(self, caller: Caller, alert: Alert, answer: _Answer) -> list[Receipt]:
        """Do what a button asks. Only a halt has receipts, and it is tried whatever the alert has become."""
        acknowledging.check_note(answer.note)
        if answer.do == "halt":
            named = answer.golems.split()
            keys = [one.key for one in self._core.access.roster(caller) if str(one.key) in named]
            if not keys:
                raise NotFound("Nothing was sent: that Golem was removed, or your access to it ended.")
            return await asyncio.gather(*(self._halt(caller, key, answer) for key in keys))
        if alert.closed_at is not None:
            return []
        if answer.shown != _gist(alert):
            raise BardoError("Nothing was done: the alert changed after the page was loaded. Read it again.")
        if answer.do == "snooze":
            await acknowledging.snooze(self._cache, caller, [alert.id], answer.seconds)
        elif not await acknowledging.acknowledge(self._cache, caller, [alert.id], answer.note):
            raise BardoError("Until the database is back this holds only here, and a restart forgets it.")
        return []

    async def _halt(self, caller: Caller, key: GolemKey, answer: _Answer) -> Receipt:
        commands, name = self._runtime.commands, self._core.access.name_for(caller, key)
        receipt = Receipt(
            id="", golem=name, kind=Halt.kind, outcome=Outcome.UNKNOWN, reason="it is still on its way"
        )
        with suppress(TimeoutError):
            async with asyncio.timeout(HALT_SECONDS):
                order = Halt(wake=answer.wake, note=answer.note)
                receipt = await commands.send(caller, key, order, f"page-{answer.once}")
                receipt = await commands.confirmation(caller, receipt, EVIDENCE_SECONDS)
        return receipt

    async def _context(self, caller: Caller, alert: Alert) -> dict[str, object]:
        core = self._core
        if not core.database.health.fault:
            with suppress(StoreError, TimeoutError):
                async with asyncio.timeout(STORE_SECONDS):
                    await core.notes.load(caller.user_id)
        zone = preferences.load(core.notes.remembered(caller.user_id), {})[0].timezone
        summaries, now = await self._runtime.pool.status_summaries(alert.golems, STORE_SECONDS), time.time()
        golems: list[GolemFigures] = [
            figures_of(listing, core.access.name_for(caller, listing.key), summaries[listing.key], now)
            for listing in core.access.roster(caller)
            if listing.key in summaries
        ]

        def when(at: float) -> str:
            today = words.moment(at, zone, "%F") == words.moment(now, zone, "%F")
            return words.moment(at, zone, "%H:%M %Z" if today else "%a %d %b, %H:%M %Z")

        return {
            "user": caller.name,
            "alert": alert,
            "now": now,
            "when": when,
            "words": words,
            "golems": golems[:MAX_GOLEMS_SHOWN],
            "unshown": len(golems[MAX_GOLEMS_SHOWN:]),
            "to_halt": [one for one in golems if one.can_be_halted],
            "max_note": MAX_NOTE_CHARS,
            "snoozes": SNOOZES,
            "shown": _gist(alert),
            "once": secrets.token_hex(8),
            "others": [one for one in self._cache.alerts_of(caller).open if one.id != alert.id],
        }

    def _render(self, request: web.Request, context: dict[str, object], status: int) -> web.Response:
        context = context | self._inline | {"id": request.match_info["alert"]}
        response = aiohttp_jinja2.render_template("alert.html", request, context, status=status)
        response.headers["Content-Security-Policy"] = self._policy
        response.enable_compression()
        self._sign_in.arrived(request, response)
        return response


async def _read(request: web.Request) -> _Answer:
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return msgspec.convert(dict(await request.post()), _Answer, strict=False)
    except (msgspec.ValidationError, ValueError, LookupError, TimeoutError, web.HTTPRequestEntityTooLarge):
        raise UsageError("Nothing was done: the form did not arrive as it was sent. Try again.") from None


def _gist(alert: Alert) -> str:
    """What an answer is to. One given to a warning must not quiet the critical alert that it became."""
    return " ".join(map(str, (alert.topic, alert.severity.label, len(alert.golems))))


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
