"""The trial that `model test` runs: Hermes's two calls, on questions with known readings.

The rules decline every one of these questions, so a model that reads one wrongly makes Hermes worse.
"""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Final, NamedTuple

from golem.hermes.intent import Condition, Filter, Group, Intent, Rank, Topic
from golem.hermes.messages import Finding, Question, Response
from golem.view import GolemKey
from service.hermes import model
from service.hermes.gateway.chat_completions import ProviderFailure
from service.hermes.gateway.requests import ModelReply, Request
from service.hermes.language.sentence import Names, Sentence

_QUILL: Final = (GolemKey(1),)
NAMES: Final = Names({"quill": [(GolemKey(1), "quill")], "wren": [(GolemKey(2), "wren")]}, {})
CASES: Final = {
    "is quill a cheery soul": Intent(topic=Topic.MOOD, golems=_QUILL),
    "what is the weather like where quill lives": None,
    "who has the fattest pile of uninvested dough": Intent(
        topic=Topic.CASH, by=Group.GOLEM, order=Rank.HIGHEST, limit=1
    ),
    "what is the nav of falcon": None,
    "which of my golems have fallen off the network": Intent(
        topic=Topic.WHICH, only=(Filter(Condition.DOWN),)
    ),
    "how much tax do I owe on my profit": None,
    "what has quill forked over to the exchanges in charges": Intent(topic=Topic.FEES, golems=_QUILL),
    "what is quill's sortino": None,
    "pull the plug on quill's trading": Intent(topic=Topic.HALT, golems=_QUILL),
    "is quill a smart investment": None,
    "give me the lowdown on quill": Intent(topic=Topic.STATUS, golems=_QUILL),
    "what is the median profit of my golems": None,
}


class Grade(NamedTuple):
    right: int  # of those that can be answered
    fault: str = ""  # what ended the trial early

    @property
    def passed(self) -> bool:
        return self.right > 0 and not self.fault

    @property
    def words(self) -> str:
        if self.passed:
            answerable = sum(intent is not None for intent in CASES.values())
            return f"It read {self.right} of {answerable} questions and misread none, so it may read yours."
        return f"{self.fault or 'It read no trial question'}, so it will only comment on answers."


def comment_request() -> Request:
    answer = Response(findings=(Finding(simulated=True, headline="quill is stable; its mood is calm."),))
    return model.commenting(Question("explain quill's status"), answer, ())


async def grade(ask: Callable[[Request], Awaitable[ModelReply]]) -> Grade:
    """Put the questions to a model, until it misreads one."""
    right = 0
    for text, wanted in CASES.items():
        question, now = Question(text), datetime.now(UTC)
        try:
            reply = await ask(model.choosing(question, Sentence(text, NAMES, now), ()))
        except ProviderFailure as failure:
            if failure.down:
                raise
            return Grade(right, f"Asked to read a question, {failure}")
        intent = model.chosen(reply.call, question, Sentence(text, NAMES, now))
        if intent not in (None, wanted):
            return Grade(right, f"It misread “{text}”")
        right += intent is not None
    return Grade(right)
