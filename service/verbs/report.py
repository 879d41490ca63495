"""`report`: the books for a period, for a person, a script or an accountant."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any, Literal

from golem.amounts import UNKNOWN, format_amount
from golem.books import wording
from golem.books.export import LINE_COLUMNS, as_json, csv_text, line_fields
from golem.books.queries import MAX_DAYS, Book, Books, By, Line, Report
from service.base.errors import UsageError
from service.history.books.reading import read_books
from service.history.books.statement import statement
from service.verbs.call import Call
from service.verbs.selection import chosen_many
from service.verbs.times import CallerTime, caller_time


async def report(
    call: Call,
    *golem: str,
    all: bool = False,
    tag: str | None = None,
    by: Literal["day", "week", "month", "golem", "tag", "asset", "reason", "entry"] | None = None,
    since: str | None = None,
    until: str | None = None,
    zone: str | None = None,
    csv: bool = False,
) -> None:
    """Show what your Golems made, and how that explains the change in their NAV.

    Each unit, owner and kind of money has a book of its own. Money paid in or out is never profit.

    Parameters
    ----------
    golem
        Only these. Default: all, the dead too.
    all
        All of them.
    tag
        Only the Golems with this tag.
    by
        A line for each day, week, month, golem, tag (of Golems), asset, reason (of exits) or entry (the tag
        of a position). Default: day.
    until
        To when, written the same way. A date takes in its whole day.
    zone
        Whose midnight ends a day, such as Europe/Berlin. Default: your own.
    csv
        One file for the accountant, with every trade and payment. With --by, the lines as CSV.
    """
    if csv and call.json:
        raise UsageError("Give --csv or --json, but not both.")
    times = await caller_time(call, zone)
    start, end = times.period(since, until)
    keys = tuple(one.key for one in chosen_many(call, golem, tag, all))
    if call.runtime:
        await call.runtime.pool.settle_trades(keys)
    question = Books(golems=keys, since=start, until=end, zone=times.zone, by=By(by or By.DAY), fine=True)
    if csv and by is None:
        async for part in statement(call.core, call.caller, question, time.time()):
            await call.streams.out(part)
        return
    found = await read_books(call.core, question, call.caller.user_id)
    if csv:
        rows = (line_fields(book, line) for book in found.books for line in book.lines)
        await call.streams.out(
            ",".join(LINE_COLUMNS) + "\n" + await asyncio.to_thread(csv_text, LINE_COLUMNS, rows)
        )
        for note in _notes(call, found, times):
            await call.warn(note)
    elif call.json:
        await call.answer(await asyncio.to_thread(_json, call, question, found), "")
    else:
        await call.say(await asyncio.to_thread(_text, call, By(by or By.DAY), found, times))


def _json(call: Call, question: Books, found: Report) -> dict[str, Any]:
    def row(book: Book, line: Line) -> dict[str, object]:
        return as_json(line_fields(book, line)) | {"doubts": list(line.doubts)}

    return {
        "zone": str(question.zone),
        "by": question.by,
        "since": found.since,
        "until": found.until,
        "rows": [row(book, line) for book in found.books for line in book.lines],
        "totals": [row(book, book.total) | {"more_rows": book.more} for book in found.books],
        "doubles": [call.core.access.name_for(call.caller, key) for key in found.doubles],
        "cut": found.cut,
    }


def _notes(call: Call, found: Report, times: CallerTime) -> list[str]:
    notes = [
        f"{call.core.access.name_for(call.caller, key)} is a second entry for a Golem, which is counted once."
        for key in found.doubles
    ]
    notes += [
        f"{book.title}: {book.more:,} more lines are only in the total." for book in found.books if book.more
    ]
    if found.cut:
        notes.append(
            f"A report covers {MAX_DAYS:,} days at most. For more, give --until {times.stamp(found.since)}."
        )
    return notes


def _text(call: Call, by: By, found: Report, times: CallerTime) -> str:
    if not found.books:
        return "Nothing is on record for that period."
    period = f"From {times.stamp(found.since)} to {times.stamp(found.until)}, by the days of {times.zone}."
    return "\n\n".join(
        [period, *(_book(call, by, book) for book in found.books), *_notes(call, found, times)]
    )


def _book(call: Call, by: By, book: Book) -> str:
    total, unit, count = book.total, book.unit, len(book.total.golems)
    made = (
        "no stated profit"
        if total.profit is None
        else f"profit {format_amount(total.profit, unit, signed=True)}"
    )
    parts = [f"{book.title}: {made}, {count:,} Golem{'' if count == 1 else 's'}"]
    if book.lines:
        parts.append(_table(call, by, book))
    parts.append(
        _figures(
            [*wording.reconciliation(total, unit), *wording.costs(total, unit), *wording.ratios(total, unit)]
        )
    )
    if total.doubts:
        parts.append(f"* Incomplete: {'; '.join(doubt.words for doubt in total.doubts)}.")
    return "\n\n".join(parts)


def _figures(figures: Sequence[wording.Figure]) -> str:
    names, texts = max(len(one.name) for one in figures), max(len(one.text) for one in figures)
    return "\n".join(f"{one.name:<{names}}  {one.text:>{texts}}" for one in figures)


def _table(call: Call, by: By, book: Book) -> str:
    def name(line: Line) -> str:
        life = f" (earlier: {line.life})" if line.life else ""
        return f"{line.key or 'none'}{life}{'' if line.complete else ' *'}"

    cells = wording.table_of(book, by)
    rows = [
        [name(line), *(None if cell == UNKNOWN else cell for cell in row)]
        for line, *row in zip(book.lines, *cells.values(), strict=True)
    ]
    spare = [title for title in wording.SPARE if title in cells]
    return call.table([wording.NOUNS.get(by, by.value), *cells], rows, list(cells), spare)
