"""Takes a config's secrets out of freqtrade's text, without keeping them."""

import hashlib
import re
from collections.abc import Iterable

HIDDEN = "[hidden]"

_WORD = re.compile(r"[A-Za-z0-9]{8,}")
_PARAMETER = re.compile(r"(token=|signature=|key=)[^\s&\"']+", re.IGNORECASE)


def _digest(word: str) -> bytes:
    return hashlib.sha256(word.encode()).digest()


class Redactor:
    """Holds only a hash of each long run of letters and digits in a secret."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._digests = {
            _digest(word)
            for secret in secrets
            for word in _WORD.findall(secret)
            # freqtrade's templates hold "your_exchange_key", which must not hide the word "exchange".
            if word == secret or not (word.isalpha() and word.islower())
        }

    def __call__(self, text: str) -> str:
        text = _WORD.sub(lambda word: HIDDEN if _digest(word[0]) in self._digests else word[0], text)
        return _PARAMETER.sub(rf"\1{HIDDEN}", text)
