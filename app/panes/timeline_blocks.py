"""The dated lines of a Golem's timelines, as blocks of a sheet."""

from collections.abc import Iterator, Sequence
from typing import Final

from app.canvas import inks
from app.panes.pane import Scene
from app.panes.sheets import Block, Fact, Prose, link
from golem.extension.values import Moment

KIND_INKS: Final = {
    "birth": inks.SUCCESS,
    "death": inks.ROSE_BRIGHT,
    "dream": inks.DREAM_BRIGHT,
    "phase": inks.WARNING,
}


def timeline_blocks(
    scene: Scene, moments: Sequence[Moment], empty: str, *, linked: bool = True
) -> Iterator[Block]:
    """Yields dated lines. Links open in the selected Golem, so another's must not be `linked`."""
    if not moments:
        yield Prose(empty, inks.LABEL)
    for moment in moments:
        if linked and moment.ref is not None:
            yield link(scene, scene.time(moment.at), moment.ref.kind, moment.ref.id, moment.text)
        else:
            yield Fact(scene.time(moment.at), moment.text, KIND_INKS.get(moment.kind, inks.BRIGHT))
