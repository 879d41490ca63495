"""What we ask a viewer's terminal about itself, and what its answers mean. Pure."""

import re
from typing import Final

from app.canvas.cells import Glyphs
from app.frames.capabilities import Capabilities, Colours

# A terminal that knows none of these may print them. The first frame clears the screen.
QUESTIONS: Final = (
    "\x1b[2;1H\u2500\x1b[6n"  # how far a glyph of ambiguous width moves the cursor; row 1 would read as F3
    "\x1b[48;2;1;2;3m\x1bP$qm\x1b\\\x1b[0m"  # DECRQSS: which colour it made of that one
    "\x1bP+q524742\x1b\\"  # XTGETTCAP: whether it has RGB
    "\x1b[>0q\x1b[>c"  # its name, and its model
    "\x1b[c"  # its features. Every terminal answers this, so it ends the answers.
)

_ANSWER: Final = re.compile(r"\x1bP.{2,}|\x1b\[[?>][0-9;]*c|\x1b\[2;[0-9]+R", re.DOTALL)
_TRUECOLOUR: Final = re.compile(
    r"""
      \x1bP[01]\$r.*48[:;]2[:;]+(?:[01][:;])?1[:;]2[:;]3
    | \x1bP1\+r524742
    | \x1b\[>0;(?:276|136);0c      # xterm.js and PuTTY, which have it and cannot say so
    """,
    re.VERBOSE,
)
_NAMED: Final = "\x1bP>|"  # a question younger than truecolour
_ROUNDED: Final = re.compile(r"\x1bP[01]\$r.*48[:;]5[:;]")
_WIDE: Final = "\x1b[2;3R"
_FEATURES: Final = "\x1b[?"
_CLIPBOARD: Final = "52"


def is_answer(piece: str) -> bool:
    return _ANSWER.fullmatch(piece) is not None


class Answers:
    """What a terminal has said of itself."""

    def __init__(self) -> None:
        self.complete = False
        self.copies = False  # it promises to honour OSC 52
        self.draws_wide = False  # lines and blocks take two cells, as East Asian terminals may have them
        self._truecolour = self._named = self._rounds = False

    def hear(self, answer: str) -> None:
        self._truecolour |= bool(_TRUECOLOUR.match(answer))
        self._named |= answer.startswith(_NAMED)
        self._rounds |= bool(_ROUNDED.match(answer))
        self.draws_wide |= answer == _WIDE
        if answer.startswith(_FEATURES):
            self.complete = True
            self.copies = _CLIPBOARD in answer[len(_FEATURES) : -1].split(";")[1:]

    def correct(self, guess: Capabilities, *, vague: bool) -> Capabilities:
        """The guess, corrected. If it rests on a `vague` name alone, truecolour needs the terminal's word."""
        colours = guess.colours
        if colours.blends and self._rounds:
            colours = Colours.INDEXED
        elif colours.blends and (self._truecolour or self._named):
            colours = Colours.TRUE
        elif colours is Colours.TRUE and vague:
            colours = Colours.INDEXED
        return Capabilities(colours, Glyphs.ASCII if self.draws_wide else guess.glyphs)
