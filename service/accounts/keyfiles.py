"""Public keys as people bring them: OpenSSH lines, RFC 4716 blocks and PEM, in any mix."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from service.secrets.key_folder import fingerprint

if TYPE_CHECKING:
    from asyncssh import SSHKey

MAX_KEY_FILE_BYTES = 256 * 1024
MAX_KEYS_PER_FILE = 200
MAX_COMMENT_CHARS = 120
MIN_RSA_BITS = 2048

_KEY = re.compile(r"(?<![\w-])((?:ssh|ecdsa|sk)-[\w@.-]+)\s+(AAAA[A-Za-z0-9+/]+=*)[\"']?\s*(.*)")
# A spreadsheet puts a tab, comma or semicolon between the two.
_NAMED = re.compile(r"\"?([\w.@-]+)\"?[\s,;:]+(\"?(?:ssh|ecdsa|sk)-.*)")
_BARE_OPTION = re.compile(
    r"restrict|@?cert-authority|@revoked|verify-required|no-touch-required"
    r"|(no-)?(pty|user-rc|(agent|port|x11)-forwarding)",
    re.IGNORECASE,
)
_PASTE_DEBRIS = re.compile(r"\u200b|\x1b\[[0-9;]*m")
_BASE64 = re.compile(r"[A-Za-z0-9+/]+=*")
_BEGIN = re.compile(r"-{4,5} ?BEGIN ([A-Z0-9 ]+?) ?-{4,5}")
_PRIVATE = "this is a private key, and was not stored. Keep it secret, and give its .pub file instead"


@dataclass(frozen=True)
class PublicKey:
    text: str  # TYPE BASE64
    comment: str = ""
    line: int = 1
    user: str | None = None  # the name before it, in a list of many people's keys

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.text)

    @property
    def algorithm(self) -> str:
        return self.text.split()[0]


@dataclass(frozen=True)
class BadKey:
    """A line that is no usable key. Its reason never quotes the file, which may hold a secret."""

    reason: str
    line: int


def parse_keys(text: str, limit: int = MAX_KEYS_PER_FILE, *, named: bool = False) -> list[PublicKey | BadKey]:
    """One result for each key and each line that is none, in the file's order; one more past the limit."""
    results: list[PublicKey | BadKey] = []
    text = _PASTE_DEBRIS.sub("", text).replace("\u00a0", " ")
    for result in _scan([line.strip() for line in text.split("\n")], named):
        if len(results) == limit:
            reason = f"a file holds at most {limit:,} entries, and the rest was not read. Split it"
            return [*results, BadKey(reason, result.line)]
        results.append(result)
    return results


def _scan(lines: list[str], named: bool) -> Iterator[PublicKey | BadKey]:
    at = 0
    while at < len(lines):
        line, end = lines[at], at + 1
        if line.startswith("PuTTY-User-Key-File"):
            end = _through(lines, at, "Private-MAC")
            yield BadKey(_PRIVATE.replace("its .pub file", "PuTTYgen's public key"), at + 1)
        elif begin := _BEGIN.match(line):
            end = _through(lines, at, "END ")
            yield _block(begin[1], [part for part in lines[at:end] if part], at + 1)
        elif line and not line.startswith("#"):
            # Mail and chat wrap a long key over several lines.
            while end < len(lines) and end - at < 40 and _is_cut_short(line) and _continues(lines[end]):
                line, end = line + ("" if "AAAA" in line else " ") + lines[end], end + 1
            yield _named_line(line, at + 1) if named else _line(line, at + 1)
        at = end


def _through(lines: list[str], start: int, mark: str) -> int:
    return next((at + 1 for at in range(start, len(lines)) if mark in lines[at]), len(lines))


def _is_cut_short(line: str) -> bool:
    words = line.split()
    return (
        len(words) <= 2 and line.startswith(("ssh-", "ecdsa-", "sk-")) and isinstance(_line(line, 0), BadKey)
    )


def _continues(line: str) -> bool:
    return bool(line and _BASE64.fullmatch(line.split()[0]))


def _named_line(line: str, number: int) -> PublicKey | BadKey:
    found = _NAMED.match(line)
    if found is None or _BARE_OPTION.fullmatch(found[1]):
        return _line(line, number)
    key = _line(found[2], number)
    return replace(key, user=found[1]) if isinstance(key, PublicKey) else key


def _line(line: str, number: int) -> PublicKey | BadKey:
    found = _KEY.search(line)
    if found is None:
        return BadKey("this is not a public key. A key's line looks like: ssh-ed25519 AAAA... name", number)
    if line[: found.start()].strip("\"' \t"):
        return BadKey(
            "options or a host name stand before this key, and Bardo would not enforce them. "
            "Remove them; --role limits what a key may do",
            number,
        )
    if "-cert-" in found[1]:
        return BadKey("this is a certificate. Give the public key that it certifies", number)
    return _checked(f"{found[1]} {found[2]}", found[3].strip("\"'") if found.start() else found[3], number)


def _block(kind: str, lines: list[str], number: int) -> PublicKey | BadKey:
    if "PRIVATE" in kind:
        return BadKey(_PRIVATE, number)
    if "PUBLIC KEY" not in kind or "PGP" in kind:
        return BadKey("this block is not an SSH public key. Give a .pub file", number)
    text = "\n".join(lines).replace("\\\n", "")
    comment = re.search(r'^Comment: *"?(.*?)"?$', text, re.MULTILINE | re.IGNORECASE)
    return _checked(text + "\n", comment[1] if comment else "", number)


def _checked(text: str, comment: str, number: int) -> PublicKey | BadKey:
    import asyncssh  # slow to load, and most verbs never read a key

    try:
        key = asyncssh.import_public_key(text)
    except (ValueError, OverflowError):
        return BadKey(
            "this key is cut short, damaged or of an unknown type. Copy its whole .pub file", number
        )
    return public_key_of(key, comment, number)


def is_weak(key: "SSHKey") -> bool:
    algorithm = key.get_algorithm()
    return algorithm == "ssh-dss" or (algorithm == "ssh-rsa" and key.pyca_key.key_size < MIN_RSA_BITS)  # type: ignore[union-attr]


def public_key_of(key: "SSHKey", comment: str = "", number: int = 1) -> PublicKey | BadKey:
    if is_weak(key):
        return BadKey(
            f"DSA, and RSA under {MIN_RSA_BITS} bits, are too weak. Make a key with ssh-keygen -t ed25519",
            number,
        )
    tidy = " ".join("".join(c if c.isprintable() else " " for c in comment).split())
    return PublicKey(
        f"{key.get_algorithm()} {base64.b64encode(key.public_data).decode()}",
        tidy[:MAX_COMMENT_CHARS],
        number,
    )
