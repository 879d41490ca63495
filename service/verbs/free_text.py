"""The words of a steer or a question, from the command line or standard input: as written, or refused."""

from golem.text import fault_in
from service.base.errors import BardoError
from service.verbs.call import Console

_BYTES_PER_CHARACTER = 4


async def free_text(console: Console, text: str, max_chars: int) -> str:
    """`text`, or standard input if it is `-`. Only UTF-8 is taken, since a guess would change the words."""
    source = "The text"
    if text == "-":
        source, limit = "Standard input", 2 * _BYTES_PER_CHARACTER * max_chars  # with room for blank lines
        if len(data := await console.streams.read(limit + 1)) > limit:
            raise BardoError(
                f"Nothing was sent: the text holds at most {max_chars:,} characters. Shorten it."
            )
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise BardoError(
                f"Nothing was sent: standard input is not UTF-8 (byte {error.start + 1} is "
                f"0x{error.object[error.start]:02X}). Save or convert it as UTF-8."
            ) from None
    if fault := fault_in(text):
        raise BardoError(f"Nothing was sent. {source} has {fault}. Take that out, and send it as UTF-8.")
    return text.strip()
