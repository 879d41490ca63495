"""`:export`. A viewer has no files on the server, so it goes to their clipboard."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Final

from app import words
from app.canvas.text import lines_of
from app.panes.scene import Unavailable
from app.panes.specs import CommandError
from app.shell.workspace import Workspace
from golem.spreadsheet import as_text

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
    if form == "text" or (records is None and not form):
        text = "\n".join(line.rstrip() for line in lines_of(tile.canvas.cells))
        workspace.copy(
            f"{golem.name}{' (simulated)' * golem.simulated}\n{text}\n", f"{tile.slot.title} as text"
        )
    elif records is None:
        raise CommandError(f"{tile.slot.title} is a picture, not a list. Use :export text.")
    else:
        rows = [{"golem": golem.name, "simulated": golem.simulated, **record} for record in records]
        text = json.dumps(rows, ensure_ascii=False, default=str) if form == "json" else as_csv(rows)
        workspace.copy(text, f"{words.count(len(rows), 'row')} as {(form or 'csv').upper()}")
