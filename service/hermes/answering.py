"""One question, from words to answer: rules first, then a model if there is one and the rules gave up."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace as rebuilt
from datetime import datetime
from typing import Final
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from golem.hermes.intent import Intent, Topic
from golem.hermes.messages import MAX_EARLIER, MAX_QUESTION_CHARS, Question, Response
from golem.text import inert
from service.base.errors import BardoError
from service.hermes import model
from service.hermes.answers import queries
from service.hermes.gateway.requests import Delta, GatewayError, ModelReply
from service.hermes.gateway.service import Gateway
from service.hermes.language.cues import Cue
from service.hermes.language.parser import read
from service.hermes.language.refusals import Unfollowed, Unsupported
from service.hermes.language.sentence import Sentence
from service.hermes.language.subjects import recalled
from service.hermes.names import names_of
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

NO_MODEL: Final = "With a model I follow freer wording: `model add` connects one."
NO_READER: Final = "No model of yours has passed `model test` as a reader of questions, so none was asked."
BY_MODEL: Final = "A model read your words, which my rules did not follow. Check the reading."


async def respond(visible: VisibleGolems, gateway: Gateway, question: Question) -> AsyncGenerator[Response]:
    """Yield ever fuller responses to a question. A refusal is a response with no intent."""
    visible = rebuilt(visible, zone=ZoneInfo(question.zone))
    try:
        async with aclosing(_respond(visible, gateway, _bounded(question))) as responses:
            async for response in responses:
                yield response
    except BardoError as error:
        yield Response(text=str(error), suggestions=error.readings if isinstance(error, Unsupported) else ())


def _bounded(question: Question) -> Question:
    text = inert(question.text, MAX_QUESTION_CHARS + 1).strip()
    if len(text) > MAX_QUESTION_CHARS:
        raise Unsupported(f"A question has at most {MAX_QUESTION_CHARS:,} characters. Shorten it.")
    return replace(question, text=text, earlier=question.earlier[-MAX_EARLIER:])


async def _respond(visible: VisibleGolems, gateway: Gateway, question: Question) -> AsyncGenerator[Response]:
    if not (golems := await visible.gather()):
        raise Unsupported(
            "You have no Golem yet. Add one with `golem add NAME URL`, or ask its owner for a grant."
        )
    question = _with_picked_golem(question, golems)
    names, now = await names_of(visible, golems), datetime.fromtimestamp(visible.now, visible.zone)
    intent: Intent | None = None
    badges: tuple[str, ...] = ()
    try:
        intent = read(question, names, now)
    except Unfollowed as refusal:
        sentence, note = Sentence(question.text, names, now), ""
        if not await gateway.configured(visible.caller):
            note = NO_MODEL
        elif question.about:
            intent = Intent(topic=Topic.ELEMENT, golems=recalled(question, several=False))
        elif not await gateway.configured(visible.caller, as_reader=True):
            note = NO_READER
        elif model.may_be_ours(question, sentence):
            yield Response(busy="asking a model what that means")
            try:
                reply = await gateway.complete(visible.caller, model.choosing(question, sentence, golems))
                intent, badges = model.chosen(reply.call, question, sentence), (reply.badge.text,)
            except GatewayError as error:
                note = f"No model could help. {error}"
        if intent is None:
            suggestions = (*_suggestions(question, sentence, golems), "Help")
            yield Response(
                text=str(refusal), notes=(note,) if note else (), suggestions=suggestions, badges=badges
            )
            return
    response = await queries.run(visible, intent, question.about)
    response = replace(response, notes=(*response.notes, *([BY_MODEL] if badges else ())), badges=badges)
    if model.wants_comment(intent, question.text) and await gateway.configured(visible.caller):
        async with aclosing(_commented(visible, gateway, question, response)) as responses:
            async for fuller in responses:
                yield fuller
    else:
        yield response


def _with_picked_golem(question: Question, golems: Sequence[VisibleGolem]) -> Question:
    """On a row of a list of Golems, "this" is that Golem, whichever one the app has selected."""
    about = question.about
    key = next((one.key for one in golems if about and not about.topic and about.name == one.name), None)
    return replace(question, about=replace(about, topic=f"golem:{key}")) if about and key else question


def _suggestions(question: Question, sentence: Sentence, golems: Sequence[VisibleGolem]) -> tuple[str, ...]:
    if question.about:
        return "Explain this", "How is it doing?"
    keys = [token.value for token in sentence.tokens if token.kind is Cue.GOLEM]
    if about := next((golem.name for golem in golems if golem.key in keys), None):
        return f"How is {about} doing?", f"What is {about} holding?", f"Why did {about} trade?"
    return queries.examples(golems)


async def _commented(
    visible: VisibleGolems, gateway: Gateway, question: Question, response: Response
) -> AsyncGenerator[Response]:
    busy, said = "a model is putting it in words", ""
    yield replace(response, busy=busy)
    request = model.commenting(question, response, visible.golems())
    try:
        async with aclosing(gateway.stream(visible.caller, request)) as events:
            async for event in events:
                if isinstance(event, ModelReply):
                    withheld = [
                        f"The model was not shown {one}: it read as an order." for one in event.withheld
                    ]
                    response = replace(
                        response,
                        comment=model.vetted(event.text, response, whole=True)
                        + ("…" if event.cut_short or len(event.text) > model.MAX_COMMENT_CHARS else ""),
                        notes=(*response.notes, *withheld),
                        badges=(*response.badges, event.badge.text),
                    )
                else:
                    said = said + event.text if isinstance(event, Delta) else ""
                    yield replace(response, comment=model.vetted(said, response, whole=False), busy=busy)
    except GatewayError as error:
        response = replace(response, notes=(*response.notes, f"No model could comment. {error}"))
    yield response
