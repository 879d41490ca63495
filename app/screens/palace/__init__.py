"""The Grimoire Palace: what a Golem knows, as rooms and corridors to walk."""

from app.panes.pane import Modal, ModalKind
from app.panes.specs import Command, ScreenPackage
from app.screens.palace.flagging import flags_modal
from app.screens.palace.palace import Palace

PACKAGE = ScreenPackage(
    commands=[
        Command("flags", "The Grimoire entries that you flagged", lambda s, _: s.actions.open(flags_modal()))
    ],
    links={"palace": lambda _: Modal.of("Grimoire Palace", Palace, ModalKind.FULL)},
)
