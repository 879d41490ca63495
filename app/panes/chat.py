"""What a conversation with a Golem and one with Hermes share: a draft, under a past that scrolls."""

from app.canvas.canvas import Canvas
from app.panes.editor import Editor
from app.panes.pane import KeyBinding, Pane, Run


class ChatPane(Pane):
    typing = True
    max_draft_rows = 4
    _back = 0  # rows scrolled up from the newest
    _page = 1

    def past_height(self, canvas: Canvas, draft: Editor) -> int:
        """Returns the rows that are left above the draft and its rule."""
        rows = min(len(draft.rows(max(canvas.width - 2, 1))), self.max_draft_rows, max(canvas.height - 2, 1))
        return canvas.height - rows - 1

    def past_keys(self, recall: Run) -> list[KeyBinding]:
        return [
            KeyBinding("ctrl+r", "your last words again", recall, ""),
            KeyBinding("up", "scroll", lambda _: self._scroll(1), "↑↓"),
            KeyBinding("down", "scroll down", lambda _: self._scroll(-1), ""),
            KeyBinding("pageup", "page up", lambda _: self._scroll(self._page), ""),
            KeyBinding("pagedown", "page down", lambda _: self._scroll(-self._page), ""),
        ]

    def _scroll(self, rows: int) -> None:
        self._back = max(self._back + rows, 0)
