"""Small text files as people save them: any common encoding, any line ends."""

import re
from pathlib import Path

from service.base.errors import BardoError

# Among all code pages, a line or two of Windows text is too easily taken for Hebrew or DOS.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# chardet takes a short file for binary if it has a colour code or DOS's end mark, so it is not shown those.
_CONTROLS_AS_SPACES = bytes.maketrans(b"\x1a\x1b", b"  ")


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
    import chardet  # here, since most commands read no file and it is slow to load

    sample = data.translate(_CONTROLS_AS_SPACES)
    encoding = chardet.detect(sample, max_bytes=limit, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None or "\0" in (text := data.decode(encoding, "replace")):
        raise BardoError(f"{source} is not text. Check that it is the right file, and save it as UTF-8.")
    # A mark may also sit in the middle, where one file was appended to another.
    return re.sub(r"\r+\n|\r", "\n", text.replace("\ufeff", "").removesuffix("\x1a"))
