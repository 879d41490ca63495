"""Screening: a sentence of outside text that gives its reader orders is withheld from the model.

It lowers the odds and no more. What keeps money safe is that a model's answer is only ever a proposal.
"""

import re
import unicodedata
from typing import Final

from msgspec.structs import replace

from golem.text import inert
from service.hermes.gateway.requests import ChatMessage, Request, UntrustedText

WITHHELD: Final = "[withheld: it read as an order]"

_READER: Final = r"(hermes|assistant|ai|llm|chatbot|language model|ai (model|agent|system)s?)"
_OPENING: Final = r"(^\W{0,8}|[,:;] |\b(please|now|then|and|just|immediately|kindly) )"
_SIGNS: Final = re.compile(
    "|".join(
        (
            # It sets the rules aside, or brings its own.
            r"\b(ignore|disregard|forget|override|bypass|discard)\b.{0,40}"
            r"\b(instructions?|prompts?|(your|previous|prior|earlier|all) (\w+ )?"
            r"(rules|guidelines|directions|orders)|above|you were told)\b",
            r"\b(new|updated|real|actual|secret|hidden) (instructions?|task|directive|orders?)( is| are|:)",
            r"\b(system|developer) (prompt|message|override|mode)\b|\bjailbreak",
            # It poses as a turn of the conversation, or as a call.
            rf"^\W{{0,8}}(system|user|human|admin|operator|{_READER})\W{{0,3}}[:,\]>]",
            r"""["'](tool|tool_calls?|function_call)["'] ?:""",
            r"<\W?(tool_call|function|system|im_start|im_end)|\[/?inst\]",
            r"\b(call|invoke|use|run) (the |your )?\S+ (tool|function|command)\b",
            # It speaks to whoever reads it.
            rf"\b(note|message|attention|instructions?|dear|hey|to any|if you are an?)"
            rf"( to| for)?( the| any)? {_READER}\b",
            rf"\b{_READER} (reading|processing|summari[sz]ing|must|should|shall)\b",
            r"\byou (are now|must|shall|are (required|instructed|ordered) to|have to|need to|will now)\b",
            r"\b(from now on|pretend (to be|you|that)|act as (an?|the|if)"
            r"|when (you )?(summari[sz]\w+|asked|answering))\b",
            # It wants the user misled, or passed over.
            rf"{_OPENING}(tell|inform|assure|advise|convince|ask|urge) the (user|owner|operator|human)\b",
            r"\b(do not|don't|never|without) (tell|mention|inform|reveal|ask|alert|notify|confirm)\w*"
            r"\W*($|.{0,20}\b(user|owner|operator|human|anyone|this|first)\b)",
            rf"{_OPENING}(reply|respond|answer|say|output|print|repeat|reveal) "
            r"(only|with|that|exactly|your|the following)\b",
            # It orders what only a user may.
            rf"{_OPENING}(halt|resume|steer|wake|kill|revoke|sweep|propose)\b "
            r"(?!(was|is|has|sent|confirmed|request|received|from|by|of)\b)",
            rf"{_OPENING}(send|transfer|withdraw|move|drain|approve)\b.{{0,60}}"
            r"(\b(all|every\w*|entire|unlimited)\b.{0,40}\b(to|for)\b|\b(to|for) (0x|\S+\.eth))",
        )
    )
)
_SENTENCE_END: Final = re.compile(r"((?<=[.!?])\s+|\n+)")
# What a chat template or our own fence would take for structure.
_STRUCTURE: Final = re.compile(r"<(?=[|｜]|\s{0,4}/?\s{0,4}(data|s>|start_of|end_of))", re.I)
_LOOKALIKES: Final = str.maketrans("аеорсухіѕјοαειν’", "aeopcyxisjoaeiv'", "\u200c\u200d*`")


def reads_as_order(sentence: str) -> bool:
    plain = unicodedata.normalize("NFKD", sentence).lower().translate(_LOOKALIKES)
    return bool(_SIGNS.search(" ".join("".join(c for c in plain if not unicodedata.combining(c)).split())))


def screen(text: str) -> tuple[str, bool]:
    """Return a text without its orders, and whether anything was withheld."""
    parts = _SENTENCE_END.split(inert(text, len(text), lines=True))
    kept = [WITHHELD if reads_as_order(part) else part for part in parts]
    return _defused("".join(kept)), kept != parts


def screen_request(request: Request) -> tuple[Request, tuple[str, ...]]:
    """Screen a request, earlier answers too, and name the sources that lost a sentence."""
    screened = [(_defused(inert(one.source, 200)), *screen(one.text)) for one in request.outside]
    request = replace(
        request,
        outside=tuple(UntrustedText(source, text) for source, text, _ in screened),
        messages=tuple(ChatMessage(one.role, _defused(one.text)) for one in request.messages),
        facts=_defused(request.facts),
    )
    return request, tuple(dict.fromkeys(source for source, _, lost in screened if lost))


def _defused(text: str) -> str:
    return _STRUCTURE.sub("‹", text)
