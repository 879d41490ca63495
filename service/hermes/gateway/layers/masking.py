"""Masking: addresses and personal data leave as ADDRESS_1 or EMAIL_2, and are put back in the reply."""

import re
import string
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Final

from msgspec.structs import replace

from service.hermes.gateway.requests import ChatMessage, Request, UntrustedText

_OCTET: Final = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
# The first that fits at a place wins. Every repeat is bounded, so the work is linear.
_PATTERNS: Final = {
    "SECRET": r"\b(?:sk|pk|bk|ghp|xox[bp]|bardo|whsec)[-_][\w-]{16,300}"
    r"|\beyJ[\w-]{8,500}\.[\w-]{8,4000}\.[\w-]{0,1000}"
    r"|(?<=://)[^\s/:@]{1,100}:[^\s/@]{1,200}(?=@)",
    "HASH": r"(?<![^\W_])(?:0[xX])?[0-9a-fA-F]{64,4096}",  # or a private key, which looks the same
    "EMAIL": r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}\.[^\W\d_]{2,24}",
    "ADDRESS": r"0[xX][0-9a-fA-F]{40,4096}|\b0x[0-9a-fA-F]{2,12}(?:…|\.{2,3})[0-9a-fA-F]{2,12}\b"
    r"|\bbc1[a-z0-9]{25,87}\b|\b(?=\w{0,43}[a-z])(?=\w{0,43}[A-Z])(?=\w{0,43}\d)[1-9A-HJ-NP-Za-km-z]{32,44}\b"
    r"|(?<![\w.-])(?:[\w-]{1,63}\.){1,4}(?:eth|sol)\b",
    "ACCOUNT": r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?\b|\b\d{4}(?:[ -]\d{4}){3}\b",
    "HOST": rf"(?<![\w.])(?:{_OCTET}\.){{3}}{_OCTET}(?!\.?\d)|\b(?:[0-9a-f]{{1,4}}:){{7}}[0-9a-f]{{1,4}}\b"
    r"|\b[0-9a-f]{4}(?::[0-9a-f]{1,4}){0,5}::(?:[0-9a-f]{1,4}:){0,5}[0-9a-f]{1,4}\b",
    # A sign and digits alone could be a gain, so a number needs its groups, or ten digits.
    "PHONE": r"(?<![\w+])\+\d{1,3}(?:[ -]\(?\d{1,5}\)?){1,4}[ -]\d{2,8}\b(?![.,]\d)"
    r"|(?<![\w+])\+\d{10,15}\b(?![.,]\d)"
    r"|(?:\(\d{3}\) ?|\b\d{3}[-.])\d{3}[-.]\d{4}\b",
}
# Models escape the underscore for Markdown now and then.
_MASK: Final = re.compile(rf"(?:{'|'.join(_PATTERNS)}|PERSON)\\?_\d{{1,6}}")
_MASK_LETTERS: Final = string.ascii_uppercase + string.digits + "_\\"


class Masks:
    """One request's masks. They are numbered as they first appear, so the earlier turns keep theirs."""

    def __init__(self, people: Iterable[str] = ()) -> None:
        patterns = dict(_PATTERNS)
        if names := sorted(filter(None, people), key=len, reverse=True):
            patterns["PERSON"] = rf"(?<![\w-])(?i:{'|'.join(map(re.escape, names))})(?![\w-])"
        # Text that already looks like a mask gets one too, or it could come back as somebody's address.
        patterns["SECRET"] += f"|{_MASK.pattern}"
        self._private = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in patterns.items()))
        self._masks: dict[str, str] = {}
        self._originals: dict[str, str] = {}
        self._counts: Counter[str | None] = Counter()

    def hide(self, text: str) -> str:
        return self._private.sub(self._mask, text)

    def hide_request(self, request: Request) -> Request:
        return replace(
            request,
            messages=tuple(ChatMessage(one.role, self.hide(one.text)) for one in request.messages),
            facts=self.hide(request.facts),
            outside=tuple(
                UntrustedText(self.hide(one.source), self.hide(one.text)) for one in request.outside
            ),
            tools=tuple(replace(one, parameters=self._hide_choices(one.parameters)) for one in request.tools),
            schema=self._hide_choices(request.schema),
        )

    def restore(self, text: str) -> str:
        """Put the hidden values back. A mask that the model made up stays as it is."""
        return _MASK.sub(lambda found: self._originals.get(found[0].replace("\\", ""), found[0]), text)

    def restore_within(self, value: Any) -> Any:
        return _each_string(value, self.restore)

    def settled(self, text: str) -> int:
        """How much of a growing text can be restored already: its end may be half a mask."""
        return len(text.rstrip(_MASK_LETTERS)) if self._masks else len(text)

    def _mask(self, found: re.Match[str]) -> str:
        if found[0] not in self._masks:
            self._counts[found.lastgroup] += 1
            mask = self._masks[found[0]] = f"{found.lastgroup}_{self._counts[found.lastgroup]}"
            self._originals[mask] = found[0]
        return self._masks[found[0]]

    def _hide_choices(self, schema: Any) -> Any:
        """Mask the values that a schema offers. Its other words are its grammar."""
        if isinstance(schema, Mapping):
            return {
                key: _each_string(value, self.hide) if key in ("enum", "const") else self._hide_choices(value)
                for key, value in schema.items()
            }
        return [self._hide_choices(one) for one in schema] if isinstance(schema, list | tuple) else schema


def _each_string(value: Any, change: Callable[[str], str]) -> Any:
    match value:
        case str():
            return change(value)
        case list() | tuple():
            return [_each_string(one, change) for one in value]
        case dict():
            return {key: _each_string(one, change) for key, one in value.items()}
    return value
