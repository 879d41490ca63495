"""Numbers and lengths of time, as people write them."""

import re
from decimal import Decimal
from typing import Final, NamedTuple

from app.words import DAY, HOUR, MINUTE
from service.hermes.language.refusals import Unsupported

_ONES: Final = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS: Final = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT: Final = {word: n for n, word in enumerate(_ONES.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_SCALES: Final = {"hundred": 100, "k": 1000, "thousand": 1000, "grand": 1000, "million": 10**6}
_SECONDS: Final = {
    **dict.fromkeys(("m", "min", "minute"), MINUTE),
    **dict.fromkeys(("h", "hr", "hour"), HOUR),
    **dict.fromkeys(("d", "day"), DAY),
    **dict.fromkeys(("w", "wk", "week"), 7 * DAY),
    "month": 30 * DAY,
}
_DIGITS: Final = r"[0-9]{1,3}(?: [0-9]{3})+\b|[0-9][0-9.,]{0,24}|\.[0-9]{1,9}"
_WORDS: Final = rf"(?:{_TENS.replace(' ', '|')}) (?:{'|'.join(_ONES.split()[1:10])})|{'|'.join(_SPELT)}"
_UNIT: Final = "|".join(_SECONDS)
_NUMBER: Final = re.compile(
    rf"(?P<minus>-|minus |negative )?(?P<dollar>\$ ?)?(?P<also_minus>-)?"
    rf"(?P<body>{_DIGITS}|{_WORDS}|a(?= (?:hundred|thousand|grand|million)))"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)}))?"
    r"(?: ?(?P<share>%|percent|per cent|pct)| ?(?P<dollars>\$|dollars?|bucks)|x)? "
)
_SPAN: Final = re.compile(
    rf"(?P<body>{_DIGITS}|{_WORDS}|half an?|an? half|half|an?|(?:a )?couple(?: of)?) ?(?P<unit>{_UNIT})s?"
    r"(?: ?(?P<minutes>[0-9]{1,2}) ?m(?:in|inute)?s?| (?P<half>and a half))? "
)


class Number(NamedTuple):
    value: Decimal
    unit: str = ""  # %, $, a currency, or nothing


def decimal_of(digits: str) -> Decimal:
    """Read digits with either decimal mark. Raise where the marks leave two readings, or none."""
    digits = digits.replace(" ", "")
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits):
        raise Unsupported(
            f"I can't tell whether {digits} is {digits.replace('.', '')} or a fraction. "
            "Write it without the mark, or with another number of decimals."
        )
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?|\d*\.?\d+", digits):
        return Decimal(digits.replace(",", ""))
    if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?|\d+,\d{1,2}|0,\d+", digits):
        return Decimal(digits.replace(".", "").replace(",", "."))
    raise Unsupported(f"I can't read the number {digits}. Write it as 1200.50.")


def _value(body: str) -> Decimal:
    if not body[0].isalpha():
        return decimal_of(body)
    if "half" in body or "couple" in body:
        return Decimal("0.5") if "half" in body else Decimal(2)
    return Decimal(sum(_SPELT.get(word, 1) for word in body.split()))


def number_at(text: str) -> tuple[Number, str] | None:
    """Return the number that `text` opens with, and its words. Each word of `text` ends with a space."""
    if not (found := _NUMBER.match(text)) or found[0] == "one ":
        return None
    if found["share"] and re.fullmatch(r"[1-9]\d?,\d{3}", found["body"]):
        raise Unsupported(f"I can't read {found['body']}% with certainty. Write it as 7.5%.")
    value = _value(found["body"]) * _SCALES.get(found["scale"], 1)
    unit = "%" if found["share"] else "$" if found["dollar"] or found["dollars"] else ""
    return Number(-value if found["minus"] or found["also_minus"] else value, unit), found[0]


def span_at(text: str) -> tuple[float, str] | None:
    """Return the length of time that `text` opens with, in seconds, and its words."""
    found = _SPAN.match(text)
    if not found or (found["body"][0].isalpha() and (len(found["unit"]) == 1 or " " not in found[0][:-1])):
        return None  # "am" and "ad" are no spans
    count = float(_value(found["body"])) + (0.5 if found["half"] else 0)
    return count * _SECONDS[found["unit"]] + int(found["minutes"] or 0) * MINUTE, found[0]
