"""Whom and what a sentence is about: Golems, tags, an asset, a venue, a side and a period."""

from msgspec.structs import replace

from golem.hermes.intent import Group, Intent, Period, Topic
from golem.hermes.messages import Question
from golem.view import GolemKey
from service.hermes.language.cues import Cue
from service.hermes.language.periods import rolling
from service.hermes.language.refusals import Unfollowed, Unsupported, ambiguous
from service.hermes.language.sentence import Sentence, Token


def picked(question: Question, kind: str) -> str | None:
    """The id of what is selected, if it is of this kind."""
    its_kind, _, item = (question.about.topic or "" if question.about else "").partition(":")
    return item if its_kind.lower() == kind else None


def recalled(question: Question, *, several: bool) -> tuple[GolemKey, ...]:
    """Whom "it" or "them" means: those of the last answer, or else the Golem on the screen."""
    if (key := picked(question, "golem") or "").isdecimal() and not several:
        return (GolemKey(int(key)),)
    last = question.earlier[-1].subjects if question.earlier else ()
    if last and (several or (len(last) == 1 and not question.about)):
        return last
    return () if several or question.selected is None else (question.selected,)


def only_one(sentence: Sentence, pattern: str) -> Token | None:
    """Take the one token of a kind. Two that differ are two questions, and both are offered."""
    tokens = sentence.take_all(pattern)
    if len({token.value or token.kind for token in tokens}) > 1:
        readings = [sentence.without(one) for one in reversed(tokens)] if len(tokens) == 2 else []
        said = " and ".join(f"“{one.text}”" for one in tokens[:2])
        raise Unsupported(f"I can't take {said} in one question. Ask for one at a time.", *readings)
    return tokens[0] if tokens else None


def whom(sentence: Sentence, question: Question) -> Intent:
    """Take the Golems and tags, as a query that has yet to get its topic."""
    for token in sentence.tokens:
        if token.kind is Cue.TAG and (label := sentence.find("TAG GROUP | GROUP TAG", Group.TAG)):
            sentence.use(*(one for one in label if one.kind is Cue.GROUP))
    for token in sentence.find("BY (GOLEM|TAG)")[:1]:
        sentence.use(token)
    spared: list[GolemKey] = []
    for token in sentence.take(
        "(EXCEPT|NOT) (GOLEM|TAG)+" if sentence.find("ALL|EACH|EXCEPT") else "EXCEPT GOLEM"
    )[1:]:
        spared += [token.value] if token.kind is Cue.GOLEM else sentence.names.tags[token.value]
    named = sentence.take_all("GOLEM|TAG")
    golems = tuple(dict.fromkeys(one.value for one in named if one.kind is Cue.GOLEM))
    tags = tuple(dict.fromkeys(one.value for one in named if one.kind is Cue.TAG))
    if (
        len(named) > 1
        and tags
        and not sentence.says("and", "or", "&", "vs", "versus", "compare")
        and "," not in sentence.text
    ):
        raise Unfollowed([one.text for one in named])  # "quill in prod" is not the two together
    pronouns = sentence.take_all("IT|THEM")
    widely = any(one.kind in (Cue.ALL, Cue.WHO, Cue.ANY, Cue.EACH) for one in sentence.tokens)
    widely = widely or any(one.value is Group.GOLEM for one in sentence.tokens)
    if (pronouns or question.about) and not named and not widely:
        golems = recalled(question, several=any(one.kind is Cue.THEM for one in pronouns))
        if pronouns and not golems:
            raise Unsupported(f"Which Golems? I can't tell whom “{pronouns[0].text}” means. Name them.")
    return Intent(topic=Topic.STATUS, golems=golems, tags=tags, spared=tuple(spared))


def period_of(sentence: Sentence) -> Period | None:
    for token in sentence.find("ABOVE SPAN")[:1]:
        if token.text in ("over", "past"):
            sentence.use(token)
    return _period(sentence, only_one(sentence, "PERIOD|SPAN"))


def _period(sentence: Sentence, token: Token | None) -> Period | None:
    if token is None:
        return None
    if token.kind is Cue.SPAN and token.text.startswith(("a ", "an ")):
        raise Unfollowed([token.text])  # a rate, as in "a day"
    period: Period = (
        token.value if token.kind is Cue.PERIOD else rolling(token.value, sentence.now.timestamp())
    )
    if sentence.present and (period.until or period.moment):
        raise ambiguous(sentence.without(token))
    return period


def _of_a_market(sentence: Sentence, name: Token) -> bool:
    """Whether it asks about an asset or a venue itself, as "how much did ETH gain" and "Aave's fees" do."""
    possessive = f"{name.text}'s" in sentence.text.lower().replace("’", "'")
    leads = sentence.word_before(name) in ("did", "is", "has", "was", "does")
    subject = leads and not sentence.find("MEASURE|SELL|BUY")
    public = any(sentence.find("MEASURE", topic) for topic in (Topic.VOLUME, Topic.DRAWDOWN))
    timeless = sentence.opening == "what" and sentence.says("are", "is") and not sentence.find("PERIOD|SPAN")
    tariff = timeless and bool(sentence.find("MEASURE", Topic.FEES))
    moves = sentence.says("perform", "gain", "performing")
    return not sentence.ours and (possessive or subject or public or tariff or moves)


def narrowed(sentence: Sentence, intent: Intent) -> Intent:
    """Take the asset, the venue and the period."""
    for token in sentence.find("UNIT"):
        if sentence.word_before(token) == "in" and len(sentence.names.units) == 1:
            sentence.use(token)
    asset, venue = only_one(sentence, "ASSET"), only_one(sentence, "VENUE")
    for token in filter(None, (asset, venue)):
        if _of_a_market(sentence, token):
            raise Unsupported(
                f"I know no market in {token.value}, only what your Golems did. For that, say “our”."
            )
    return replace(
        intent,
        asset=asset.value if asset else "",
        venue=venue.value if venue else "",
        period=period_of(sentence),
    )


def side_of(sentence: Sentence, pattern: str = "BUY|SELL|LONG|SHORT") -> str:
    token = only_one(sentence, pattern)
    return token.kind.name.lower() if token else ""
