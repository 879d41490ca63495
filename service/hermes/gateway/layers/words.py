"""A text's words as the layers compare them."""

import re
from collections.abc import Callable
from typing import Final

import numpy as np
from numpy.typing import NDArray

Embed = Callable[[str], NDArray[np.float32]]  # to a vector of length one

_FILLER: Final = frozenset(
    re.findall(
        r"\w+",
        "a about all an and any are as at be been by can could did do does for from give golem golems "
        "has have how i in is it its me my of on one or our please s show tell that the their them there "
        "they this to us was we were what when where which who why will with would you your",
    )
)


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower().replace("’", "'").replace("n't", " not"))


def stems(text: str) -> set[str]:
    """Return crude stems of the words that carry meaning: trade, trades and trading are all trad."""
    return {
        re.sub(r"(?<=\w{3})(ing|ed|es|e|s)$", "", word)[:6] for word in words(text) if word not in _FILLER
    }
