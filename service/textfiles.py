"""Small text files as people save them: any common encoding, any line ends."""

import codecs
import re
from pathlib import Path

from service.errors import BardoError

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path, limit: int) -> str:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BardoError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from None
    return decode_text(data, limit, str(path))


def decode_text(data: bytes, limit: int, source: str) -> str:
    if len(data) > limit:
        raise BardoError(f"{source} is larger than {limit // 1024} KB. Check that it is the right file.")
    text = _decode(data)
    if "\0" in text:
        raise BardoError(f"{source} is not text. Check that it is the right file, and save it as UTF-8.")
    # A mark may also sit in the middle, where one file was appended to another.
    return re.sub(r"\r+\n|\r", "\n", text.replace("\ufeff", "").removesuffix("\x1a"))


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    for half, encoding in ((data[1::2], "utf-16-le"), (data[::2], "utf-16-be")):
        if half.count(0) > len(half) * 0.7:
            return data.decode(encoding, "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
