"""What takes the screen's place, or a row of it, when something must be said first."""

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.frames.crisis import seconds_left
from app.panes.scene import Scene


def too_small(width: int, height: int, canvas: Canvas, scene: Scene) -> None:
    text = f"Window too small. Make it {width}×{height} or more."
    canvas.prose(max(canvas.height // 2 - 2, 0), text if canvas.height > 1 else "too small", align="centre")


def no_golem(canvas: Canvas, scene: Scene) -> None:
    page = canvas.inset(max((canvas.width - 70) // 2, 1))
    y = page.prose(max(canvas.height // 2 - 5, 0), "⌈ NO GOLEM YET ⌋", inks.ROSE_BRIGHT, BOLD, "centre")
    y = page.prose(y + 1, f"Welcome, {scene.host.user}. Add a Golem of your own:", align="centre")
    y = page.prose(y + 1, "ssh HOST golem add NAME URL", inks.BONE, align="centre")
    y = page.prose(y + 1, "or ask an owner to share one:", align="centre")
    y = page.prose(y + 1, f"ssh HOST grant add GOLEM {scene.host.user} viewer", inks.BONE, align="centre")
    page.prose(y + 1, "It appears here by itself.", inks.LABEL, align="centre")


def countdown(canvas: Canvas, scene: Scene) -> None:
    """The Golem's own projection, counted down from when it made it. Off the air, it stands still."""
    left, at = seconds_left(scene.state), scene.state.vitality.at
    if left is not None and at is not None and scene.live:
        scene.every(1)
        left = max(left - (scene.now - at), 0)
    text = "no projection" if left is None else f"{words.duration(left)} left" if left >= 1 else "any moment"
    title = Span(f"⌈ {scene.golem.name} IS FAILING ⌋  ", inks.ALARM, BOLD)
    canvas.line(0, title, Span(text, inks.BONE, BOLD), align="centre")
