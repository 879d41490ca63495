"""A Golem's token as people save it. No error quotes the file."""

import re

from service.base.errors import BardoError

MAX_TOKEN_FILE_BYTES = 16 * 1024

_QUOTES = "\"'“”‘’"
# What comes along when a token is copied from a header, or from a shell's or a service's settings.
_WRAPPING = re.compile(
    r"(?:authorization|x-api-key)\s*:\s*|bearer\s+|(?:export\s+)?\w*(?:token|key|jwt)\s*=\s*(?=[^=])", re.I
)


def parse_token(text: str, source: str) -> str:
    lines = [line.strip() for line in text.replace("\u200b", "").split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")]
    if not lines:
        raise BardoError(f"{source} holds no token. Put the token alone on one line.")
    if "PRIVATE KEY" in lines[0]:
        raise BardoError(f"{source} is a private key, and was not stored. Give the Golem's token instead.")
    if len(lines) > 1:
        raise BardoError(f"{source} has {len(lines)} lines of text. Put the token alone on one line.")
    token = lines[0].strip(_QUOTES)
    while wrapping := _WRAPPING.match(token):
        token = token[wrapping.end() :].strip(_QUOTES)
    if not re.fullmatch(r"[!-~]+", token) or token.startswith("{"):
        raise BardoError(
            f"{source} holds more than a token, which has no spaces and only ASCII characters. "
            "Put the token alone on one line."
        )
    return token
