"""`:export`. A viewer has no files on the server, so a browser downloads it and a terminal copies it."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC
from decimal import Decimal
from typing import Final

from msgspec.structs import replace

from app import words
from app.canvas.text import lines_of
from app.panes.lists import ListPane
from app.panes.pane import Unavailable
from app.panes.record_fields import TIME_FIELD
from app.panes.specs import CommandError, Window
from app.screens.soma.trade_log import TradeLog
from app.shell.layer import ScreenLayer
from app.shell.workspace import MAX_COPY_BYTES, Workspace
from golem.amounts import exact, plain_digits
from golem.history import Trades
from golem.spreadsheet import as_text
from golem.state import Urgency
from golem.state.kinds import Money
from golem.view import Listing

FORMATS: Final = ("csv", "json", "text")
Records = Sequence[Mapping[str, object]]


def _cell(value: object) -> object:
    """One CSV cell. A number is written without an exponent, which a spreadsheet would round."""
    return plain_digits(exact(value)) if isinstance(value, Decimal | float) else as_text(value)


def as_csv(records: Records) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, list(dict.fromkeys(name for record in records for name in record)))
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in record.items()} for record in records)
    return out.getvalue()


def export(workspace: Workspace, form: str) -> None:
    layer, golem = workspace.navigator.top, workspace.viewer_state.golem
    tile, scene = layer.focused, layer.scene(workspace.viewer_state)
    if form not in ("", *FORMATS):
        raise CommandError(f"The formats are {', '.join(FORMATS)}, not '{form}'.")
    try:
        records = tile.pane.records(scene)
    except Unavailable as why:
        raise CommandError(f"There is nothing to export. {why.headline}") from None
    of_fleet = isinstance(layer, ScreenLayer) and layer.spec.window is Window.FLEET
    money = Money.of(golem.simulated, workspace.viewer_state.view.state.paper)
    name = re.sub(r"[^a-z0-9]+", "-", f"{'fleet' if of_fleet else golem.name} {tile.slot.title}".lower())
    name = name.strip("-") + (words.moment(scene.now, UTC, "-at-%Y%m%dT%H%M%SZ") if scene.in_past else "")
    if form == "text" or (records is None and not form):
        text = "\n".join(line.rstrip() for line in lines_of(tile.canvas.cells))
        heading = "Fleet" if of_fleet else money.after(golem.name)
        heading += f", as at {scene.date(scene.now)}" if scene.in_past else ""
        _hand_over(workspace, f"{name}.txt", f"{heading}\n{text}\n", f"{tile.slot.title} as text")
        return
    if records is None:
        raise CommandError(f"{tile.slot.title} is a picture, not a list. Use :export text.")
    form = form or "csv"
    if isinstance(tile.pane, TradeLog):
        log = tile.pane.selection()
        if scene.in_past:
            log = replace(log, until=min(log.until or scene.now, scene.now))
        workspace.terminal.spawn(_export_trades(workspace, golem, log, name, form))
        return
    source = {
        "golem": golem.name,
        "simulated": golem.simulated,
        "paper": workspace.viewer_state.view.state.paper,
    }
    # A row of the fleet is about its own Golem, whichever is selected.
    when = _with_dates({"as_at": scene.now}) if scene.in_past else {}
    rows = [when | ({"golem": row.get("name")} if of_fleet else source) | _with_dates(row) for row in records]
    text = json.dumps(rows, ensure_ascii=False, default=_exact_text) if form == "json" else as_csv(rows)
    what = f"{words.count(len(rows), 'row')} as {form.upper()}"
    if isinstance(tile.pane, ListPane) and len(tile.pane.items(scene)) == tile.pane.limit:
        what += ", all that is loaded; scroll to the list's end for more"
    _hand_over(workspace, f"{name}.{form}", text, what)


async def _export_trades(workspace: Workspace, golem: Listing, log: Trades, name: str, form: str) -> None:
    """Export the whole selection, not just what the list has loaded."""
    answer = await workspace.viewer_state.host.export_trades(golem.key, log, form)
    workspace.changed = True
    if answer.value is None:
        workspace.toast(f"Not exported: {answer.error}", bad=True)
        return
    text, count, gaps = answer.value
    what = f"{words.count(count, 'row')} as {form.upper()}" + (", and some may be missing" if gaps else "")
    if text is not None and workspace.terminal.save(f"{name}.{form}", text):
        workspace.toast(f"Downloading {what}: {name}.{form}", Urgency.LOW)
    elif text is not None and len(text) <= MAX_COPY_BYTES:
        workspace.copy(text, what)
    else:
        way = f"Narrow the log, or run: ssh {workspace.viewer_state.host.ssh_host} trades {golem.name} --csv"
        workspace.toast(f"Not exported: {count:,} trades are too many to hand over here. {way}", bad=True)


def _hand_over(workspace: Workspace, name: str, text: str, what: str) -> None:
    if workspace.terminal.save(name, text):
        workspace.toast(f"Downloading {what}: {name}", Urgency.LOW)
    else:
        workspace.copy(text, what)


def _with_dates(record: Mapping[str, object]) -> dict[str, object]:
    """Turn Unix times into UTC dates, as in every verb's CSV."""
    times = {name: at for name, at in record.items() if isinstance(at, float) and TIME_FIELD.fullmatch(name)}
    return {**record, **{name: words.moment(at, UTC, "%Y-%m-%d %H:%M:%SZ") for name, at in times.items()}}


def _exact_text(value: object) -> str:
    return plain_digits(value) if isinstance(value, Decimal) else str(value)
