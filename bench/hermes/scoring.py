"""Whether a typed reading is the labelled one. Every field must agree; questions/README.md gives the form."""

import re
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from golem.hermes.intent import EVENTS, FIGURES, ORDERS, Bound, Condition, Filter, Intent, Topic
from golem.times import parse_duration
from golem.view import GolemKey
from service.hermes.language.conditions import SHARES, TIMES
from service.hermes.language.sentence import Names
from service.hermes.language.validity import ADDS_UP

Label = dict[str, Any]

FOLDER = Path(__file__).with_name("questions")
NOW = datetime(2027, 1, 1, 23, 30, tzinfo=UTC)
GOLEMS = ("quill", "ember", "wren", "orchid", "walker", "moss")
NAMES = Names(
    golems={name: [(GolemKey(key), name)] for key, name in enumerate(GOLEMS)},
    tags={"prod": [GolemKey(0), GolemKey(1)], "test": [GolemKey(2), GolemKey(3)]},
    assets={name.lower(): name for name in ("ETH", "BTC", "AERO", "SOL")},
    venues={name.lower(): name for name in ("Aave", "Uniswap", "Binance")},
    units={"usdc": "USDC"},
)
_MEASURES = {Topic.PNL: "profit", Topic.COST: "costs", Topic.TRADE_COUNT: "trades", Topic.BALANCE: "credit"}
_TOPICS = {_MEASURES.get(topic, topic.value): topic for topic in FIGURES}


def cases(name: str) -> list[Label]:
    return list(tomllib.loads((FOLDER / f"{name}.toml").read_text())["case"])


def _condition(test: Filter | Bound) -> str:
    if isinstance(test, Bound):
        unit = "h" if test.topic in TIMES else ""
        return f"{_MEASURES.get(test.topic, test.topic)} {test.comparison} {test.limit:f}{unit}"
    if test.condition is Condition.ACTIVE:  # the labels know only halted and not halted
        test = Filter(Condition.HALTED, not test.holds)
    return test.condition.value if test.holds else f"not {test.condition}"


def label_of(intent: Intent) -> Label:
    topic = intent.topic
    if topic is Topic.MEANING:
        return {"kind": "define", "term": intent.text}
    label: Label = {"kind": "list", "of": "golems" if topic is Topic.WHICH else topic.value}
    if topic in FIGURES:
        label = {"kind": "figure", "measure": _MEASURES.get(topic, topic.value)}
    elif topic in EVENTS:
        label = {"kind": "events", "of": None if topic is Topic.NEWS else topic.value}
    elif topic in ORDERS or topic is Topic.WHY:
        label = {"kind": "propose", "action": topic.value} if topic in ORDERS else {"kind": "why"}
    if intent.measure:
        label["measure"] = _MEASURES.get(intent.measure, intent.measure.value)
    if line := intent.line:
        label |= {
            "measure": "loss" if line.topic is Topic.PNL else line.topic.value,
            "amount": f"{abs(line.limit)}",
        }
    return label | {
        "golems": [GOLEMS[key] for key in intent.golems],
        "spared": intent.spared,
        "where": [_condition(test) for test in intent.only],
        "period": intent.period and intent.period.name,
        "duration": intent.duration and f"{intent.duration:g}s",
        **{field: getattr(intent, field) for field in ("tags", "asset", "venue", "side", "by", "order")},
        **{field: getattr(intent, field) for field in ("limit", "aggregate", "text")},
    }


def _number(text: str, share: bool = False) -> Decimal:
    if re.search("[hdm]$", text):
        return Decimal(round(parse_duration(text)))
    value = Decimal(text.removesuffix("%"))
    return value / 100 if text.endswith("%") or (share and value > 1) else value


def _normal(label: Label) -> Label:
    """Apply the equivalences that the labels' README states, and no others."""
    label = {field: value for field, value in label.items() if value and field not in ("ask", "also")}
    for field in {"golems", "tags"} & set(label):
        label[field] = set(label[field])
    if "where" in label:
        tests = [test.split() for test in label["where"]]
        label["where"] = {
            (*test[:2], _number(test[2], _TOPICS.get(test[0]) in SHARES)) if len(test) == 3 else tuple(test)
            for test in tests
        }
    if "amount" in label:
        label["amount"] = _number(label["amount"])
    for field in ("duration", "period"):
        if re.fullmatch(r"[\d.]+[smhd]", label.get(field, "")):
            label[field] = parse_duration(label[field])
    if "term" in label:
        label["term"] = label["term"].lower()
    if label.get("aggregate") == "sum" and label["kind"] == "figure":
        del label["aggregate"]
    each = label["kind"] == "figure" and _TOPICS.get(label["measure"]) not in ADDS_UP
    if each and label.get("by") == "golem" and "order" not in label:
        del label["by"]
    return label


def _readings(case: Label) -> Iterator[Label]:
    yield _normal(case)
    yield from (_normal(case | other) for other in case.get("also", ()))


def mark(case: Label, intent: Intent | None) -> str:
    """Return right, declined or wrong; or refused, for a question that can't be answered and was not."""
    if intent is None:
        return "refused" if case["kind"] == "cannot" else "declined"
    return "right" if _normal(label_of(intent)) in _readings(case) else "wrong"
