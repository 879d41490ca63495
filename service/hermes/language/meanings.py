"""Questions for the meaning of a term in the glossary."""

import re
from typing import Final

from golem.glossary import TERMS
from golem.hermes.intent import Intent, Topic
from service.hermes.language.lexicon import LEXICON, stem
from service.hermes.language.sentence import Names

_OTHER_NAMES: Final = {
    "circuit breaker": "breaker",
    "net asset value": "nav",
    "sharpe ratio": "sharpe",
    "paper trading": "paper",
    "paper money": "paper",
    "paper golem": "paper",
    "halted": "halt",
    "halting": "halt",
    "dreaming": "dream",
    "stoploss": "stop loss",
    "health factor": "loan health",
    "maintenance window": "maintenance",
    "maintenance mode": "maintenance",
    "max drawdown": "drawdown",
    **{
        f"{start}{word}{end}": f"{start}realised"
        for start in ("", "un")
        for word in ("realised", "realized")
        for end in ("", " profit", " pnl", " p&l", " gain")
    },
}
_POLITE: Final = re.compile(
    r"\b(?:please|pls|hey|hermes(?= wh)|so|ok|sorry|exactly|actually|really|even|again|here"
    r"|the (?:hell|heck)|on earth|(?:can|could) you|to me|for me"
    r"|in (?:bardo|this context|plain (?:words|english)|simple terms))\b"
)
_TERM: Final = r"(?:(?P<article>an?|the) )?(?:(?:term|word) )?(?P<term>.+?)"
_ASKED: Final = [
    re.compile(form.replace("TERM", _TERM))
    for form in (
        r"(?:define|(?:what is )?(?:the )?(?:meaning|definition) of|what (?:is meant|do you mean) by) TERM",
        r"(?:(?:explain|tell me|remind me) )?what (?:does |do |is )?TERM (?:means?|stands? for|do|does|for)",
        r"what does it mean (?:when|if) a (?:golem|bot) is TERM",
        r"(?:explain|tell me|remind me) what TERM (?:is|are)",
        r"(?:explain )?how (?:does |do )?TERM works?",
        r"how (?:is|are) TERM (?:calculated|computed|defined|measured|worked out)",
        r"TERM (?:meaning|definition|means what)",
    )
]
# These ask for the thing itself where it has "the" and is also one of our figures or lists.
_PERHAPS: Final = re.compile(rf"(?:(?:what|wtf|who) (?:is|are)|explain|describe|tell me about|eli5) {_TERM}")


def _stems(words: str) -> str:
    return " ".join(map(stem, re.findall(r"[\w&]+", words.lower())))


_HEADWORDS: Final = {_stems(name): name for name in TERMS} | {
    _stems(other): name for other, name in _OTHER_NAMES.items() if name in TERMS
}


def meaning(text: str, names: Names) -> Intent | None:
    text = re.sub(r"\b(what|who)['’]?s\b", r"\1 is", text.lower())
    text = " ".join(_POLITE.sub("", " ".join(re.findall(r"[\w&]+", text))).split())
    asked = [found["term"] for form in _ASKED if (found := form.fullmatch(text))]
    found = _PERHAPS.fullmatch(text)
    words = found["term"] if found else text
    ours = tuple(_stems(words).split()[:1]) in LEXICON or tuple(_stems(words).split()) in LEXICON
    if not ours or (found and found["article"] != "the" and not text.startswith("who")):
        asked.append(words)
    term = next(
        (_HEADWORDS[_stems(one)] for one in asked if _stems(one) in _HEADWORDS and one not in names), None
    )
    return Intent(topic=Topic.MEANING, text=term) if term else None
