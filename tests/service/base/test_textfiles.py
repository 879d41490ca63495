import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.base.errors import BardoError
from service.base.textfiles import decode_text

LIMIT = 1024 * 1024
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGb+zq0Yv/3kPq"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize(
    "text", ["", "a+b-c~{x~}", 'name = "Zoë’s 5 €"\n', "listen\u00a0=\u00a01", f"\x1b[32m{KEY}\x1b[0m"]
)
def test_a_short_file_is_read_however_it_was_saved(text, encoding):
    assert decode_text(text.encode(encoding), LIMIT, "file") == text


def test_the_end_mark_of_dos_is_dropped():
    assert decode_text(b"token\r\n\x1a", LIMIT, "file") == "token\n"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_be_at_the_end_of_a_long_file(encoding):
    text = f"{KEY}\n" * 6000 + f"{KEY} zoë\n"

    assert decode_text(text.encode(encoding), LIMIT, "file") == text


@given(st.text(st.characters(exclude_categories=["C"])))
def test_utf8_is_never_taken_for_something_else(text):
    assert decode_text(text.encode(), LIMIT, "file") == text


def test_a_picture_is_refused():
    with pytest.raises(BardoError, match="file is not text"):
        decode_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), LIMIT, "file")
