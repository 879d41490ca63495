"""The one thing that a visitor may bring into a dream: a topic."""

from typing import Final

from app.panes.pane import Scene
from app.panes.send_order import obstacle
from golem.extension.base import Discovery
from golem.extension.dreams import Incubate

MAX_TOPIC_CHARS: Final = 60


def incubate(scene: Scene, topic: str, *, leans: bool) -> None:
    """Sends a topic to dream on. A Golem without the action gets nothing, as a sleeper holds steers.

    `leans` says that the picture has taken the topic up, whatever the Golem does.
    """
    action, offer = Incubate(topic=topic), scene.read(Discovery()).value
    why_not = obstacle(scene, action)
    if why_not is None and not (offer.obeys(action) if offer else scene.extended):
        why_not = f"{scene.golem.name} has no command to incubate a topic."
    if why_not:
        what = f"Only your view leans towards “{topic}”." if leans else f"“{topic}” was not sent."
        scene.actions.toast(f"{what} {why_not}")
    else:
        scene.actions.send(scene.golem, action)
