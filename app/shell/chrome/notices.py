"""What takes the screen's place, or a row of it, when something must be said first."""

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, spans_width
from app.canvas.cells import BOLD
from app.frames.crisis import seconds_left
from app.panes.pane import Scene
from app.screens.onboarding.entry_points import sign_in_again
from golem.roles import Role


def too_small(width: int, height: int, canvas: Canvas, scene: Scene) -> None:
    text = f"Window too small. Make it {width}×{height} or more."
    canvas.prose(max(canvas.height // 2 - 2, 0), text if canvas.height > 1 else "too small", align="centre")


def refusal(canvas: Canvas, scene: Scene) -> None:
    """Draw why the link was refused: as a row, since a modal might come while a halt is being typed."""
    golem, row = scene.golem, canvas.inset(1)
    canvas.clear(marks=0)
    if golem.role is Role.OWNER:
        offer = [Span("  :signin", inks.BONE, BOLD), Span(" to sign in again", inks.BRIGHT)]
        scene.hotspot(canvas, sign_in_again)
    else:
        offer = [Span(f"  Tell {golem.owner}", inks.BRIGHT)]
    row.line(0, *offer, align="right")
    reason = Span(scene.link.reason or "", inks.BRIGHT)
    row.part(width=row.width - spans_width(offer)).line(0, Span("REFUSED ", inks.ALARM, BOLD), reason)


def countdown(canvas: Canvas, scene: Scene) -> None:
    """Draw the Golem's projected time left, counted down. While the link is down, it stands still."""
    left, at = seconds_left(scene.state), scene.state.vitality.at
    if left is not None and at is not None and scene.live:
        scene.every(1)
        left = max(left - (scene.now - at), 0)
    text = "no projection" if left is None else f"{words.duration(left)} left" if left >= 1 else "any moment"
    title = Span(f"⌈ {scene.golem.name} IS FAILING ⌋  ", inks.ALARM, BOLD)
    canvas.line(0, title, Span(text, inks.BONE, BOLD), align="centre")
