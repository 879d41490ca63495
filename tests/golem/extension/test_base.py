import json
import math

import pytest

from golem.extension.base import PAGE_ITEMS, Discovery
from golem.extension.catalog import ACTIONS, RESOURCES
from golem.extension.command import ConfigPreview, Sessions, SetConfig
from golem.extension.fate import Dissolve, Kill, SpawnSuccessor
from golem.extension.grimoire import EntryById, Grimoire
from golem.extension.knowledge_edits import AnnotateEntry, SetEntryConfidence
from golem.extension.soma import Budget, Portfolio
from golem.roles import Role
from scripts.protocol import generated


def gather(resource, serve):
    asked = [resource]
    value = resource.decode(json.dumps(serve(resource.params())))
    while following := resource.rest(value):
        asked.append(following)
        value = resource.join(value, following.decode(json.dumps(serve(following.params()))))
    return value, asked


def test_fields_fill_the_route_and_the_rest_are_its_query():
    preview = ConfigPreview(key="risk_cap", value=0.0)
    assert (preview.path(), preview.params()) == ("/api/v1/x/1/config/risk_cap/preview", {"value": "0.0"})
    assert Grimoire(q="gas").params() == {"q": "gas", "limit": "200"}
    assert (Sessions().path(), Discovery().path()) == ("/api/v1/sessions", "/api/v1/x/1")


def test_an_id_cannot_name_another_route():
    assert EntryById(id="../a?b").path() == "/api/v1/x/1/grimoire/entries/%2E%2E%2Fa%3Fb"


def test_equal_questions_are_one_key_and_different_resources_are_not():
    assert len({Budget(), Budget(), Portfolio(), EntryById(id="a"), EntryById(id="a")}) == 3


def test_a_resource_is_outdated_by_its_groups_and_by_any_action():
    tags = ["trading.swap_executed", "x.action_done", "tradingfloor.opened", "dream.start"]
    assert [Portfolio().is_outdated_by(tag) for tag in tags] == [True, True, False, False]


def test_pages_are_followed_up_to_the_limit():
    def serve(params):
        start = int(params.get("cursor", 0))
        stop = start + int(params["limit"])
        return {"items": [{"id": n} for n in range(start, stop)], "cursor": stop, "total": 9000}

    page, asked = gather(Sessions(limit=450), serve)
    assert [session.id for session in page.items] == [str(n) for n in range(450)]
    assert [int(request.params()["limit"]) for request in asked] == [PAGE_ITEMS, PAGE_ITEMS, 50]


def test_a_cursor_that_goes_round_in_circles_ends_the_walk():
    page, asked = gather(Sessions(), lambda params: {"items": [{"id": "same"}], "cursor": "again"})
    assert (len(page.items), len(asked)) == (1, 2)


def test_an_offer_covers_what_it_lists_and_the_documented_routes():
    offer = Discovery().decode('{"version": 1, "resources": ["budget"], "actions": ["life.kill"]}')
    assert [offer.serves(resource) for resource in (Budget(), Portfolio(), Sessions())] == [True, False, True]
    assert (offer.obeys(Kill()), offer.obeys(Dissolve())) == (True, False)


def test_only_an_owner_edits_spends_dissolves_or_kills():
    lesser = {action.kind: action.role for action in ACTIONS if action.role is not Role.OWNER}
    steering = ["dream.force", "dream.incubate", "entry.flag", "hypothesis.flag", "strategy.adjust"]
    assert lesser == dict.fromkeys(steering, Role.STEERER)


def test_an_action_carries_its_request_id_and_can_be_said_in_words():
    action = SetConfig(key="max_gas_usd", value=3.0, expected=2.5)
    assert action.body("r-1") == {"request_id": "r-1", "key": "max_gas_usd", "value": 3.0, "expected": 2.5}
    assert action.as_steer() == "Set your max_gas_usd to 3."
    assert Kill().as_steer() is None


@pytest.mark.parametrize(
    ("action", "named"),
    [
        (SetConfig(key="a", value=math.nan), "finite"),
        (SetEntryConfidence(entry_id="e", confidence=2.0), "confidence"),
        (AnnotateEntry(entry_id="e", note="x" * 4001), "shorten it to 4,000"),
        (AnnotateEntry(entry_id="", note="x"), "entry_id"),
        (SpawnSuccessor(name="Not A Name"), "name"),
    ],
)
def test_an_unsound_action_says_what_is_wrong(action, named):
    assert named in action.problem()


def test_routes_and_kinds_are_unique():
    assert len({resource.template() for resource in RESOURCES}) == len(RESOURCES)
    assert len({action.kind for action in ACTIONS}) == len(ACTIONS)


def test_the_published_schemas_and_tables_are_current():
    stale = [path.name for path, text in generated().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run: python -m scripts.protocol"
