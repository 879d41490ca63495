"""The wait for an approval elsewhere: a link or a device code, and its QR code."""

from collections.abc import Sequence
from typing import Final

from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas, Span
from app.canvas.cells import BOLD, Glyphs
from app.canvas.text import width_of
from app.panes.pane import KeyBinding, Pane, Scene
from app.screens.onboarding.page import draw_note, draw_waiting, heading, open_page, split
from app.screens.onboarding.wizard import Wizard
from app.widgets.qr import draw_qr, qr_size
from golem.signin import Prompt, SignInMethod, SignInRequest

LEAST_COLUMN: Final = 33


class ApprovalPage(Pane):
    def __init__(self, wizard: Wizard, request: SignInRequest) -> None:
        self._wizard, self._request = wizard, request
        self._title = "APPROVE IN A BROWSER" if request.way is SignInMethod.BROWSER else "ENTER THIS CODE"

    def start(self, scene: Scene) -> None:
        self._wizard.send(scene.host.onboarder.enrol(self._request))

    def _copy(self, scene: Scene) -> None:
        if prompt := self._wizard.prompt:
            scene.actions.copy(prompt.direct_url, "the link")

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        first = (
            KeyBinding("c", "copy link", self._copy)
            if self._wizard.busy
            else KeyBinding("enter", "try again", self.start)
        )
        return [first, KeyBinding("q", "cancel", self._wizard.back)]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        wizard = self._wizard
        if prompt := wizard.prompt:
            self._draw_prompt(canvas, scene, prompt)
        elif wizard.failure:
            page = open_page(canvas, scene, wizard.steps, 1, "NOT SIGNED IN")
            y = draw_note(page, wizard.failure)
            page.prose(y + 1, "Enter tries again. Backspace offers the other ways.", inks.LABEL)
        else:
            page = open_page(canvas, scene, wizard.steps, 1, self._title, busy=True)
            draw_waiting(page, scene, "Asking the auth server…")

    def _draw_prompt(self, canvas: Canvas, scene: Scene, prompt: Prompt) -> None:
        width, height = qr_size(prompt.direct_url)
        drawable = canvas.glyphs is not Glyphs.ASCII
        scannable = drawable and height < canvas.height and width + LEAST_COLUMN <= canvas.width
        aside, column = split(canvas, width * scannable)
        # A terminal follows or selects a link only if it is on one row, so it may get the whole foot.
        at_foot = column.width < len(prompt.url) <= canvas.width
        if scannable:
            draw_qr(aside.part(0, (canvas.height - at_foot - height) // 2), prompt.direct_url)
        page = heading(column.part(height=column.height - at_foot), self._wizard.steps, 1, self._title)
        if prompt.code:
            page = _draw_code(page, prompt.code)
        where = "the link below" if at_foot else "this link"
        y = page.prose(0, f"Open {where}{', or scan the square,' * scannable} and approve there.")
        if at_foot:
            canvas.line(canvas.height - 1, Span(prompt.url, inks.COOL), align="centre")
            scene.hyperlink(canvas.part(0, canvas.height - 1), prompt.direct_url)
        else:
            y += page.height > 10
            for start in range(0, len(prompt.url), page.width):
                page.text(0, y, prompt.url[start : start + page.width], inks.COOL)
                scene.hyperlink(page.part(0, y, None, 1), prompt.direct_url)
                y += 1
        self._draw_foot(page.part(0, y + 1), scene, prompt, too_small=drawable and not scannable)

    def _draw_foot(self, canvas: Canvas, scene: Scene, prompt: Prompt, *, too_small: bool) -> None:
        y = draw_waiting(canvas, scene, f"Waiting · {scene.until(prompt.expires_at)} left") + 1
        if prompt.trouble:
            y += draw_note(canvas.part(0, y), f"{prompt.trouble} Still trying.", "⚠", inks.WARNING) + 1
        x = 0
        for key in self.keys(scene):
            spans = Span("[", inks.ROSE_DIM), Span(key.names, inks.BONE, BOLD), Span("] ", inks.ROSE_DIM)
            end = canvas.spans(x, y, [*spans, Span(key.label.capitalize())])
            scene.hotspot(canvas.part(x, y, end - x, 1), key.run)
            x = end + 3
        if too_small:
            canvas.prose(y + 2, "A larger window would show a QR code.", inks.LABEL)


def _draw_code(canvas: Canvas, code: str) -> Canvas:
    """Draws the code to approve, and returns the room below it."""
    if canvas.height < 10:
        canvas.text(0, 0, code, inks.BONE, BOLD)
        return canvas.part(0, 1)
    box = canvas.part(width=width_of(code) + 10, height=3)
    box.clear(inks.RAISED, 0)
    box.box(inks.BONE_DIM, ROUNDED)
    box.line(1, Span(code, inks.BONE, BOLD), align="centre")
    return canvas.part(0, 4)
