"""One question, from words to answer: rules first, then a model if there is one and the rules gave up."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Final

from msgspec.structs import replace

from golem.hermes.intent import ORDERS, Intent, Topic
from golem.hermes.messages import MAX_EARLIER, MAX_QUESTION_CHARS, Question, Response
from golem.text import inert
from service.base.errors import BardoError
from service.hermes import model, queries
from service.hermes.gateway.requests import Delta, GatewayError, ModelReply
from service.hermes.gateway.service import Gateway
from service.hermes.lexicon import Cue
from service.hermes.parser import filled, read
from service.hermes.selection import listed
from service.hermes.sentence import Sentence, Unsupported, parse_sentence
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

NO_MODEL: Final = "With a model I follow freer wording: `model add` connects one."


async def respond(visible: VisibleGolems, gateway: Gateway, question: Question) -> AsyncGenerator[Response]:
    """Yield ever fuller responses to a question. A refusal is a response with no intent."""
    try:
        async with aclosing(_respond(visible, gateway, _bounded(question))) as responses:
            async for response in responses:
                yield response
    except BardoError as error:
        yield Response(text=str(error))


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
    sentence = parse_sentence(question.text, golems)
    intent = read(question, sentence, golems)
    notes: list[str] = []
    badges: tuple[str, ...] = ()
    if intent is not None:
        notes += _caveats(intent, sentence)
    elif not await gateway.configured(visible.caller):
        notes.append(NO_MODEL)
    elif question.about:
        intent = filled(Topic.ELEMENT, question, sentence)
    elif model.may_be_ours(question, sentence):
        yield Response(busy="asking a model what that means")
        try:
            reply = await gateway.complete(visible.caller, model.choosing(question, sentence, golems))
            intent, badges = model.chosen(reply.call, question, sentence), (reply.badge.text,)
        except GatewayError as error:
            notes.append(f"No model could help. {error}")
    if intent is None:
        yield replace(_cannot(question, sentence, golems), notes=tuple(notes), badges=badges)
        return
    if badges:
        notes.append("A model chose this reading of your words. Check that it is what you meant.")
    response = await queries.run(visible, intent, question.about)
    response = replace(response, notes=(*response.notes, *notes), badges=badges)
    if model.wants_comment(intent, sentence) and await gateway.configured(visible.caller):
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


def _caveats(intent: Intent, sentence: Sentence) -> list[str]:
    if intent.topic in ORDERS or intent.topic is Topic.MEANING:
        return []
    passed = [*(f"“{word[:24]}”" for word in sentence.strange), *["“not”"] * sentence.has(Cue.NOT)]
    notes = [f"I passed over {listed(passed)}."] if passed else []
    if sentence.has(Cue.WHY) and intent.topic not in (Topic.WHY, Topic.MOOD, Topic.COMMANDS, Topic.ELEMENT):
        notes.append("That is what the record shows. For why, ask the Golem in COMMAND Steer.")
    return notes


def _cannot(question: Question, sentence: Sentence, golems: Sequence[VisibleGolem]) -> Response:
    strange = listed([f"“{word[:24]}”" for word in list(dict.fromkeys(sentence.strange))[:3]])
    text = "I can't answer that" + (f": I don't know {strange}." if strange else ".")
    if orders := [topic for topic in sentence.of_kind(Topic) if topic in ORDERS]:
        text = f"I can't be sure what to {orders[0]}, and I don't guess at an order."
    suggestions = queries.examples(golems)
    if about := next((golem.name for golem in golems if golem.key in sentence.golems), None):
        suggestions = (f"How is {about} doing?", f"What is {about} holding?", f"Why did {about} trade?")
    if question.about:
        suggestions = ("Explain this", "How is it doing?")
    return Response(text=text, suggestions=(*suggestions, "Help"))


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
                        comment=model.vetted(event.text, response, whole=True) + "…" * event.cut_short,
                        notes=(*response.notes, *withheld),
                        badges=(*response.badges, event.badge.text),
                    )
                else:
                    said = said + event.text if isinstance(event, Delta) else ""
                    yield replace(response, comment=model.vetted(said, response, whole=False), busy=busy)
    except GatewayError as error:
        response = replace(response, notes=(*response.notes, f"No model could comment. {error}"))
    yield response
