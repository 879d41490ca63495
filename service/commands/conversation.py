"""The stored conversation with a Golem, and the evidence that changes its receipts."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import bindparam, delete, select, union
from sqlalchemy.ext.asyncio import AsyncSession

from golem.receipts import Message
from golem.view import GolemKey
from service.accounts import audit
from service.accounts.core import Core
from service.commands import succession
from service.commands.halts import CLOCK_SLACK_SECONDS
from service.commands.receipt_matcher import Evidence, ReceiptMatcher
from service.commands.reply_stream import MAX_REPLY_CHARS
from service.commands.store import COMMANDS, mirror_in_audit, receipt_of
from service.store.bulk import fetch_all
from service.store.changes import publish
from service.store.engines import BUSY_SECONDS
from service.store.tables.accounts import GolemRow
from service.store.tables.commands import CommandRow, ReplyRow, TradingRow

SHOWN_MESSAGES = 200
KEPT_REPLIES = 2000  # for each Golem; commands are never thinned

# Built once: an order to a fleet runs them several times for each Golem.
_COMMANDS = (
    select(CommandRow)
    .where(CommandRow.golem_id == bindparam("key"), CommandRow.shown)
    .order_by(CommandRow.id.desc())
    .limit(SHOWN_MESSAGES)
)
_LOCKED_COMMANDS = _COMMANDS.with_for_update()
_TRADING = select(TradingRow).where(TradingRow.golem_id == bindparam("key"))
_REPLIES = (
    select(ReplyRow.__table__)
    .where(ReplyRow.golem_id == bindparam("key"))
    .order_by(ReplyRow.at.desc())
    .limit(SHOWN_MESSAGES)
)


def empty_matcher(key: GolemKey) -> ReceiptMatcher:
    flags = {"halted": False, "stopped": False, "belied": False}
    return ReceiptMatcher(
        TradingRow(golem_id=key, since=0.0, weighed_at=0.0, evidence="", halt="{}", **flags)
    )


async def golems_with_commands(session: AsyncSession) -> set[int]:
    everywhere = union(*(select(table.golem_id) for table in (CommandRow, ReplyRow, TradingRow)))
    return set(await session.scalars(everywhere))


async def load_matcher(session: AsyncSession, key: GolemKey, *, lock: bool = False) -> ReceiptMatcher:
    rows = await session.scalars(_LOCKED_COMMANDS if lock else _COMMANDS, {"key": key})
    trading = await session.scalar(_TRADING, {"key": key}) or empty_matcher(key).trading
    return ReceiptMatcher(trading, list(rows)[::-1])


async def load_replies(session: AsyncSession, key: GolemKey) -> list[Message]:
    return [as_message(row) for row in await fetch_all(session, _REPLIES, key=key)][::-1]


def as_message(row: ReplyRow) -> Message:
    mood = None if row.pleasure is None else (row.pleasure, row.arousal or 0.0, row.dominance or 0.0)
    return Message(id=row.id, at=row.at, text=row.text, pad=mood)


async def record(
    core: Core,
    key: GolemKey,
    found: Evidence,
    replies: Sequence[Message] = (),
    lock_seconds: float = BUSY_SECONDS,
) -> None:
    """Applies evidence to the stored commands. It reloads them: another process may have changed one."""
    golem = core.access.golems.get(key)
    async with core.database.write(lock_seconds=lock_seconds) as session:
        if golem is None or await session.get(GolemRow, key) is None:
            return
        matcher = await load_matcher(session, key, lock=True)
        word = matcher.halts.reported
        if not matcher.weigh(found) and not replies:
            return
        for row in matcher.changed:
            if isinstance(row, CommandRow):
                await mirror_in_audit(session, row)
            else:
                session.add(row)
        if matcher.halts.reported is not word:
            action, evidence = f"trading.{matcher.halts.reported}", matcher.trading.evidence
            audit.record(
                session, None, action, golem.full_name, evidence, user_id=golem.owner_id, golem_id=key
            )
        if replies:
            await _add_replies(session, key, replies)
        await publish(session, COMMANDS, key)
    for spawn, result in matcher.births:
        await succession.register_late_successor(core, golem, spawn, result)


def compose(
    matcher: ReceiptMatcher, replies: Sequence[Message], golem: str, now: float
) -> tuple[Message, ...]:
    orders = [
        Message(
            id=f"r-{row.id}" if row.id else row.wire_id,
            at=row.at,
            text=row.text,
            author=row.author,
            receipt=receipt_of(row, golem),
            urgent=row.urgent,
            sending=row.is_sending(now),
        )
        for row in matcher.commands
    ]
    # The Golem's clock is only estimated, and an answer must never stand before its question.
    asked = {row.reply_id: row.at for row in matcher.commands if row.reply_id}
    questions = {row.reply_id: f"r-{row.id}" for row in matcher.commands if row.reply_id}
    latest = orders[-1].at if orders else 0.0
    said = []
    for reply in {reply.id: reply for reply in replies}.values():
        floor = asked.get(reply.id, latest if reply.streaming else 0.0)
        at = floor if floor - CLOCK_SLACK_SECONDS <= reply.at < floor else reply.at
        said.append(replace(reply, at=at, answers=questions.get(reply.id)))
    return tuple(sorted([*orders, *said], key=lambda message: message.at)[-SHOWN_MESSAGES:])


async def _add_replies(session: AsyncSession, key: GolemKey, replies: Sequence[Message]) -> None:
    for reply in replies:
        known = await session.get(ReplyRow, (key, reply.id))
        # After a restart we may hear a reply again, or only the rest of it.
        if known and reply.text not in known.text:
            text = reply.text if reply.text.startswith(known.text) else known.text + reply.text
            known.text = text[:MAX_REPLY_CHARS]
        elif not known and reply.text:
            pleasure, arousal, dominance = reply.pad or (None, None, None)
            mood = {"pleasure": pleasure, "arousal": arousal, "dominance": dominance}
            session.add(ReplyRow(golem_id=key, id=reply.id, at=reply.at, text=reply.text, **mood))
    own = ReplyRow.golem_id == key
    oldest_kept = (
        select(ReplyRow.at).where(own).order_by(ReplyRow.at.desc()).offset(KEPT_REPLIES - 1).limit(1)
    )
    if (cutoff := await session.scalar(oldest_kept)) is not None:
        await session.execute(delete(ReplyRow).where(own, ReplyRow.at < cutoff))
