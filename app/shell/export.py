"""`:export`. A viewer has no files on the server, so a browser downloads it and a terminal copies it."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Final

from app import words
from app.canvas.text import lines_of
from app.panes.scene import Unavailable
from app.panes.specs import CommandError
from app.shell.workspace import Workspace
from golem.spreadsheet import as_text
from golem.state import Urgency

FORMATS: Final = ("csv", "json", "text")
Records = Sequence[Mapping[str, object]]


def as_csv(records: Records) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, list(dict.fromkeys(name for record in records for name in record)))
    writer.writeheader()
    writer.writerows({name: as_text(value) for name, value in record.items()} for record in records)
    return out.getvalue()


def export(workspace: Workspace, form: str) -> None:
    layer, golem = workspace.navigator.top, workspace.seat.golem
    tile = layer.focused
    if form not in ("", *FORMATS):
        raise CommandError(f"The formats are {', '.join(FORMATS)}, not '{form}'.")
    try:
        records = tile.pane.records(layer.scene(workspace.seat))
    except Unavailable as why:
        raise CommandError(f"There is nothing to export. {why.headline}") from None

    def hand_over(text: str, what: str, ending: str) -> None:
        name = re.sub(r"[^a-z0-9]+", "-", f"{golem.name} {tile.slot.title}".lower()).strip("-") + ending
        if workspace.outside.save(name, text):
            workspace.toast(f"Downloading {what}: {name}", Urgency.LOW)
        else:
            workspace.copy(text, what)

    if form == "text" or (records is None and not form):
        text = "\n".join(line.rstrip() for line in lines_of(tile.canvas.cells))
        heading = golem.name + " (simulated)" * golem.simulated
        hand_over(f"{heading}\n{text}\n", f"{tile.slot.title} as text", ".txt")
    elif records is None:
        raise CommandError(f"{tile.slot.title} is a picture, not a list. Use :export text.")
    else:
        rows = [{"golem": golem.name, "simulated": golem.simulated, **record} for record in records]
        text = json.dumps(rows, ensure_ascii=False, default=str) if form == "json" else as_csv(rows)
        form = form or "csv"
        hand_over(text, f"{words.count(len(rows), 'row')} as {form.upper()}", f".{form}")
