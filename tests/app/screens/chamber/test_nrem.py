import colorsys
import math

import pytest

from app.canvas import inks
from app.frames.colour import between, bytes_of
from app.screens.chamber import nrem
from app.screens.chamber.nrem import NremView
from golem.extension.dreams import Remembered, Vignette
from golem.extension.values import Feeling
from tests.support.dreams import Shown, dream_of, token

VALUES = (
    Remembered(name="price", original="$2,003.41", mutated="$2,008.12"),
    Remembered(name="fee", original="0.30%"),
)


def memory(name, salience, emotion="sadness"):
    return Vignette(id=name, title=name, salience=salience, values=VALUES, feeling=Feeling(emotion=emotion))


def corner_and_side(emotion, seconds, **how):
    shown = Shown(NremView(), dream_of(vignettes=(memory("only", 1, emotion),)), seconds, **how)
    x, y, *_ = nrem.centre_of(110, 32)
    return shown.lines[y + 1][x], token(int(shown.cells[y + 1, x]) >> 32 & 0xFFFF)


@pytest.mark.parametrize("size", [(74, 16), (110, 32), (180, 52), (400, 100)])
def test_the_vignette_is_40_to_60_by_8_to_14_and_nothing_overlaps_it(size):
    centre = nrem.centre_of(*size)
    assert 40 <= centre.width <= 60 and 8 <= centre.height <= 14
    seats = [centre, *(seat for _, seat in nrem.ring_places(*size))]
    assert len(seats) > 6
    assert not any(one.overlaps(other) for n, one in enumerate(seats) for other in seats[:n])


def test_salience_and_not_order_sets_the_ring():
    dream = dream_of(vignettes=tuple(memory(f"m{n:02}", n / 12) for n in range(12)))
    shown = Shown(NremView(), dream, 0)

    def reach(n):
        x, y = shown.place(f"m{n:02}")
        return math.hypot((x + 8) / 55 - 1, y / 16 - 1)

    assert nrem.centre_of(110, 32).contains(*shown.place("m11"))
    assert max(map(reach, (10, 9, 8, 7))) < min(map(reach, (2, 1, 0)))


def test_only_a_mutated_value_has_a_tilde_and_the_dream_tone():
    shown = Shown(NremView(), dream_of(vignettes=(memory("only", 1),)), 0)
    assert token(shown.ink("~$2,008.12")) == inks.DREAM_BRIGHT
    assert token(shown.ink(" 0.30%", 1)) == inks.BONE
    assert "2,003" not in shown.text


def test_the_emotion_at_encoding_dresses_the_frame():
    assert {corner_and_side("fear", at) for at in (0, 0.2)} == {("│", inks.COOL), ("┊", inks.COOL)}
    assert len({corner_and_side("anxiety", at, gentle=True) for at in (0, 0.2)}) == 1
    assert {corner_and_side("joy", at) for at in (0, 0.2)} == {("║", inks.GOLD)}
    assert [corner_and_side("surprise", at)[1] for at in (0.1, 1)] == [inks.BONE, inks.MAGENTA]
    assert corner_and_side("surprise", 0.1, gentle=True)[1] == inks.MAGENTA


def test_a_memory_stays_three_to_eight_seconds_then_dissolves_and_holds_for_200_ms():
    assert [nrem.stay_seconds(memory("m", salience)) for salience in (0, 1)] == [3, 8]
    assert sum(nrem.decayed_share((ms + 0.5) / 1000) == 1 for ms in range(2000)) == 200
    stage, dream = NremView(), dream_of(vignettes=(memory("lesser", 0), memory("greater", 1)))
    centre = nrem.centre_of(110, 32)
    assert centre.contains(*Shown(stage, dream, 7.9).place("greater"))
    Shown(stage, dream, 8)
    held = Shown(stage, dream, 8.5).lines[centre.y : centre.bottom]
    assert set("".join(line[centre.x : centre.right] for line in held)) == {"░", " "}
    assert centre.contains(*Shown(stage, dream, 9.1).place("lesser"))


def test_the_blues_stay_within_twenty_degrees_of_240():
    def hue(ink):
        first, second, step = inks.parts(ink)
        colour = between(inks.BASE_COLOURS[first], inks.BASE_COLOURS[second], step / 16)
        return 360 * colorsys.rgb_to_hls(*bytes_of(colour))[0]

    hues = [hue(ink) for ink in nrem.BLUES]
    assert 220 <= min(hues) < 232 and 250 < max(hues) <= 260
