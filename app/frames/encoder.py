"""Encodes a frame: only what differs from the last frame sent, in as few bytes as is cheap to find."""

from functools import lru_cache
from typing import Final

from app.canvas.cells import BOLD, ITALIC, STRIKE, UNDERLINE
from app.frames.capabilities import Colours
from app.frames.colour import XTERM_INDEX, bytes_of
from app.frames.styled_cell import FAINT, NO_INK, ODD_WIDTH, REVERSE, StyledCell

BEGIN: Final = "\x1b[?2026h"
END: Final = "\x1b[?2026l"
# With wrapping off, a glyph in the bottom right cell cannot scroll the screen.
_RESET: Final = "\x1b[?7l\x1b[0m\x1b[2J"

UNSENT: Final = StyledCell("\0", NO_INK, NO_INK)
_UNKNOWN: Final = -2
_STYLE_CODES: Final = {BOLD: "1", FAINT: "2", ITALIC: "3", UNDERLINE: "4", REVERSE: "7", STRIKE: "9"}

# Style, background, foreground, first cell, the cell after the last, text. They sort by pen.
Run = tuple[int, int, int, int, int, str]


def _colour_code(colours: Colours, layer: int, colour: int) -> str:
    if colours is Colours.TRUE:
        return "{};2;{};{};{}".format(layer, *bytes_of(colour))
    return f"{layer};5;{XTERM_INDEX[colour]}" if colours is Colours.INDEXED else str(colour)


@lru_cache(maxsize=8192)
def _pen_change(depth: str, style: int | None, bg: int | None, fg: int | None) -> str:
    """The escape sequence that changes the pen. None stays as it is, and a new style resets it."""
    colours = Colours(depth)
    codes = [] if style is None else ["0", *(code for bit, code in _STYLE_CODES.items() if style & bit)]
    if colours is not Colours.NONE:
        for layer, colour in ((48, bg), (38, fg)):
            if colour is not None:
                codes.append(_colour_code(colours, layer, colour))
    return f"\x1b[{';'.join(codes)}m" if codes else ""


class Encoder:
    """Encodes frames as terminal output. It knows nothing at first, so its first must hold every cell."""

    def __init__(self, width: int, height: int, colours: Colours) -> None:
        self.sent = [UNSENT] * (width * height)
        self._width = width
        self._depth: str = colours.value
        self._preamble = _RESET
        self._pen = 0, _UNKNOWN, _UNKNOWN

    def encode(self, styled: dict[int, StyledCell]) -> bytes:
        """Encode one whole frame, or nothing if the terminal already shows these cells."""
        runs = self._runs(styled)
        if not runs:
            return b""
        # A colour costs more bytes than a move, so each pen is taken up once.
        runs.sort()
        out, self._preamble = [BEGIN, self._preamble], ""
        width, depth, cursor = self._width, self._depth, _UNKNOWN
        pen_style, pen_bg, pen_fg = self._pen
        for style, bg, fg, start, end, text in runs:
            odd, style = style & ODD_WIDTH, style & ~ODD_WIDTH
            if start != cursor:
                column = start % width
                if cursor >= 0 and 0 < start - cursor <= column:
                    out.append(f"\x1b[{start - cursor}C")
                else:
                    out.append(f"\x1b[{start // width + 1};{column + 1}H")
            if style != pen_style:
                pen_style, pen_bg, pen_fg = style, bg, fg
                out.append(_pen_change(depth, style, bg, None if fg == NO_INK else fg))
            elif fg != pen_fg and fg != NO_INK:
                out.append(_pen_change(depth, None, None if bg == pen_bg else bg, fg))
                pen_bg, pen_fg = bg, fg
            elif bg != pen_bg:
                pen_bg = bg
                out.append(_pen_change(depth, None, bg, None))
            out.append(text)
            cursor = _UNKNOWN if odd or end % width == 0 else end
        self._pen = pen_style, pen_bg, pen_fg
        out.append(END)
        return "".join(out).encode()

    def _runs(self, styled: dict[int, StyledCell]) -> list[Run]:
        sent, width = self.sent, self._width
        runs: list[Run] = []
        start = end = run_style = run_bg = run_fg = _UNKNOWN
        run_text = ""
        for index in sorted(styled):
            cell = styled[index]
            if cell == sent[index]:
                continue
            sent[index] = cell
            text, fg, bg, style = cell
            if not text:
                continue
            if (
                index == end
                and bg == run_bg
                and style == run_style
                and index % width
                and not style & ODD_WIDTH
            ):
                if run_fg == NO_INK:
                    run_fg = fg
                if fg in (run_fg, NO_INK):
                    run_text += text
                    end += 1
                    continue
            if run_text:
                runs.append((run_style, run_bg, run_fg, start, end, run_text))
            run_style, run_bg, run_fg, start, end, run_text = style, bg, fg, index, index + 1, text
        if run_text:
            runs.append((run_style, run_bg, run_fg, start, end, run_text))
        return runs
