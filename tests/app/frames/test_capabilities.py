import pytest

from app.canvas.cells import Glyphs
from app.frames.capabilities import Capabilities, Colours, detect
from app.preferences import Preferences


@pytest.mark.parametrize(
    ("term", "env", "colours", "glyphs"),
    [
        ("xterm-256color", {}, Colours.TRUE, Glyphs.BRAILLE),
        ("xterm-kitty", {"LANG": "de_DE.UTF-8"}, Colours.TRUE, Glyphs.BRAILLE),
        ("xterm-256color", {"TERM_PROGRAM": "Apple_Terminal"}, Colours.INDEXED, Glyphs.BRAILLE),
        ("screen-256color", {}, Colours.INDEXED, Glyphs.BRAILLE),
        ("screen-256color", {"COLORTERM": "truecolor"}, Colours.TRUE, Glyphs.BRAILLE),
        ("linux", {}, Colours.BASIC, Glyphs.BLOCKS),
        ("ansi", {}, Colours.BASIC, Glyphs.ASCII),
        ("vt100", {}, Colours.NONE, Glyphs.ASCII),
        (None, {}, Colours.NONE, Glyphs.ASCII),
        ("xterm-256color", {"NO_COLOR": "1"}, Colours.NONE, Glyphs.BRAILLE),
        ("xterm-256color", {"LANG": "en_US.ISO-8859-1"}, Colours.TRUE, Glyphs.ASCII),
        ("xterm-256color", {"LANG": "C.UTF-8"}, Colours.TRUE, Glyphs.BRAILLE),
    ],
)
def test_the_client_decides_and_the_servers_environment_does_not(monkeypatch, term, env, colours, glyphs):
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setenv("NO_COLOR", "1")
    assert detect(term, env) == Capabilities(colours, glyphs)


def test_a_setting_overrides_the_guess():
    guess = detect("vt100", {})
    assert guess.under(Preferences(colours="256")) == (Colours.INDEXED, Glyphs.ASCII)
    assert guess.under(Preferences(glyphs="braille")) == (Colours.NONE, Glyphs.BRAILLE)
