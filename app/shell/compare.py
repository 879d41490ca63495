"""F3: two items side by side."""

from dataclasses import replace

from app.panes.comparison import comparison
from app.screens.books.compare import golem_comparison
from app.shell.workspace import Workspace


def compare(workspace: Workspace) -> None:
    element = workspace.element()
    if element is None or not element.facts:
        workspace.toast("There is nothing to compare here. Select an item in a list, then press F3.")
        return
    name = element.name or workspace.navigator.top.focused.slot.title
    if element.golem is None:
        element = replace(element, name=f"{workspace.viewer_state.golem.name}: {name}")
    if workspace.marked is None:
        workspace.marked = element
        workspace.toast(f"Marked {name}. Select another and press F3 again.")
    elif element.golem is not None and element.golem == workspace.marked.golem:
        workspace.toast(f"{name} is marked. Select another Golem, then press F3.")
    else:
        first, workspace.marked = workspace.marked, None
        if first.golem is None or element.golem is None:
            workspace.open(comparison(first, element))
        else:
            workspace.open(golem_comparison(first.golem, element.golem))
