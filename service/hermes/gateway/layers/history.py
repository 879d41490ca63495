"""History compression: recent turns stay whole, and older ones shrink to a line each. No model is asked."""

import re
import textwrap
from typing import Final

from service.hermes.gateway.requests import ChatMessage

WHOLE_MESSAGES: Final = 4  # at least, besides the question
STEP: Final = 6  # the boundary moves this far at once, so the prefix holds in between
MAX_WHOLE_CHARS: Final = 2000
MAX_LINE_CHARS: Final = 100
MAX_LINES: Final = 12


def compress(messages: tuple[ChatMessage, ...]) -> tuple[ChatMessage, ...]:
    *history, question = messages
    cut = max(len(history) - WHOLE_MESSAGES, 0) // STEP * STEP
    recent = [ChatMessage(one.role, _shortened(one.text, MAX_WHOLE_CHARS)) for one in history[cut:]]
    if not cut:
        return (*recent, question)
    lines = [
        f"{one.role}: {_shortened(_first_sentence(one.text), MAX_LINE_CHARS)}"
        for one in history[:cut][-MAX_LINES:]
    ]
    digest = "\n".join(["Earlier, in brief (its figures are out of date):", *lines])
    return (ChatMessage("user", digest), *recent, question)


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=[.?!])\s|\n", text.strip(), maxsplit=1)[0]


def _shortened(text: str, most: int) -> str:
    """Cut a text between words: half a figure would be another figure."""
    return text if len(text) <= most else textwrap.shorten(text[: most * 2], most, placeholder=" …")
