"""Writes rulings down. A case and the letters about it commit together, so a crash loses neither alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

import msgspec
from msgspec.structs import asdict, replace
from sqlalchemy import delete, update
from sqlalchemy.ext.asyncio import AsyncSession

from golem.alerts import Alert, Channel, Severity, Topic
from golem.roles import Role
from service.accounts.caller import Caller
from service.store.tables.alerts import AlertRow, LetterRow
from service.watchdog.board import Board, case_of
from service.watchdog.cases import OUT_OF_CONTACT, Case, Cleared, Raised, always_goes_out
from service.watchdog.incidents import alerts_for, sees
from service.watchdog.judge import TOGETHER_SECONDS, is_news
from service.watchdog.letters import Enclosed, Event, letter_about

_UNANSWERED: Final = {"acknowledged_by": None, "acknowledged_at": None, "snoozed_until": None}


class Clerk:
    """For one transaction."""

    def __init__(self, board: Board, session: AsyncSession, revision: int, now: float) -> None:
        self._board, self._session, self._revision, self._now = board, session, revision, now
        self._written: dict[int, Case] = {}
        self._news: defaultdict[Event, list[Case]] = defaultdict(list)

    async def record(self, rulings: Iterable[Raised | Cleared]) -> None:
        together = self._recent_outage()
        for ruling in rulings:
            if isinstance(ruling, Cleared):
                event: Event | None = "recovered" if ruling.ending else None
                await self.amend([ruling.case], event, closed_at=self._now, ending=ruling.ending)
            elif ruling.replaces and is_news(ruling.finding, ruling.replaces):
                fields = asdict(ruling.finding) | _UNANSWERED
                await self.amend([ruling.replaces], "updated", told_at=self._now, **fields)
            elif ruling.replaces:
                await self.amend([ruling.replaces], None, **asdict(ruling.finding))
            elif ruling.finding.topic in OUT_OF_CONTACT:
                together = (await self._add(ruling, "opened", together)).number
            else:
                await self._add(ruling, "opened" if ruling.finding.severity else "news")

    async def refresh(self, details: Iterable[tuple[Case, str]]) -> None:
        for case, detail in details:
            await self.amend([case], None, detail=detail)

    async def amend(self, cases: Sequence[Case], event: Event | None, **fields: object) -> None:
        if not cases:
            return
        chosen = update(AlertRow).where(AlertRow.id.in_([case.id for case in cases]))
        await self._session.execute(
            chosen.values(revision=self._revision, **fields), execution_options={"synchronize_session": False}
        )
        for case in cases:
            self._written[case.id] = replace(self._written.get(case.id, case), **fields)
            if event:
                self._news[event].append(self._written[case.id])

    async def post(self, but_user: int | None = None) -> None:
        """Puts a letter in the outbox for each channel that wants word of what was written."""
        board, access = self._board, self._board.core.access
        members: defaultdict[int, list[Case]] = defaultdict(list)
        for case in (board.cases | self._written).values():
            members[case.number].append(case)
        for user_id, user in access.directory.users.items():
            outlets = {i: one for i, one in board.channels.get(user_id, {}).items() if one.kind.takes_letters}
            if not outlets or user_id == but_user:
                continue
            caller = Caller(user_id=user_id, name=user.name)
            for event, cases in self._news.items():
                numbers = dict.fromkeys(case.number for case in cases if sees(access, caller, case))
                parts = [case for number in numbers for case in members[number]]
                known = {c.alert_id for c in parts if c.id in board.cases and sees(access, caller, c)}
                for alert in alerts_for(access, caller, parts):
                    # A Golem that joins an incident is an update only to those who knew of the incident.
                    told: Event = "updated" if event == "opened" and alert.id in known else event
                    for channel_id, channel in outlets.items():
                        if _is_worth_telling(alert, told) and _takes(channel, alert, told):
                            await self._enclose(channel_id, alert, told, caller)

    async def _enclose(self, channel_id: int, alert: Alert, event: Event, caller: Caller) -> None:
        # A repeat that still waits is out of date, and so is an earlier count of an outage's Golems.
        outdated = ["repeated", *["updated"] * (event == "updated" and len(alert.golems) > 1)]
        if event not in ("opened", "news"):
            waiting = (LetterRow.channel_id == channel_id, LetterRow.alert == alert.id)
            await self._session.execute(delete(LetterRow).where(*waiting, LetterRow.event.in_(outdated)))
        core = self._board.core
        owned = [core.access.role(caller, key) for key in alert.golems] == [Role.OWNER]
        letter = letter_about(alert, event, self._now, core.settings, owned=owned)
        self._session.add(
            LetterRow(
                channel_id=channel_id,
                alert=alert.id,
                event=event,
                urgent=alert.severity > Severity.INFO,
                created_at=self._now,
                letter=msgspec.json.encode(Enclosed(letter, alert.golems)).decode(),
            )
        )

    async def _add(self, raised: Raised, event: Event, incident: int | None = None) -> Case:
        row = AlertRow(
            **asdict(raised.finding),
            **_UNANSWERED,
            golem_id=raised.golem,
            incident=incident,
            revision=self._revision,
            opened_at=self._now,
            told_at=self._now,
            closed_at=None if raised.finding.severity else self._now,
            ending=None,
        )
        self._session.add(row)
        await self._session.flush()
        case = self._written[row.id] = case_of(row)
        self._news[event].append(case)
        return case

    def _recent_outage(self) -> int | None:
        cases = (case for cases in self._board.open.values() for case in cases.values())
        firsts = (case for case in cases if case.topic in OUT_OF_CONTACT and case.incident is None)
        return next((case.id for case in firsts if self._now - case.opened_at <= TOGETHER_SECONDS), None)


_CONTACT: Final = {Topic.SILENCE, Topic.LINK, Topic.TOKEN}
_KIN: Final = dict.fromkeys(_CONTACT, _CONTACT) | {
    Topic.LOW_CREDIT: {Topic.LOW_CREDIT, Topic.CRITICAL_CREDIT}
}


def _takes(channel: Channel, alert: Alert, event: Event) -> bool:
    # An incident may begin under one topic and end under another, or hold Golems under several.
    broad = event == "recovered" or len(alert.golems) > 1
    topics = _KIN.get(alert.topic, {alert.topic}) if broad else {alert.topic}
    return always_goes_out(alert.topic, alert.severity) or bool(topics & channel.topics)


def _is_worth_telling(alert: Alert, event: Event) -> bool:
    if event == "recovered":
        return alert.closed_at is not None  # and not while another of its Golems is still away
    if event == "acknowledged":
        return alert.severity is Severity.CRITICAL and alert.acknowledged_by is not None
    return event != "repeated" or alert.may_answer  # a viewer could not make it stop
