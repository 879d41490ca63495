import random
from itertools import pairwise

import pytest

from app.screens.palace import geometry
from app.screens.palace.map_view import walk_seconds
from app.screens.palace.plan import FloorPlan, hall_of
from golem.extension.grimoire import Edge, Entry


def grimoire(seed, size, domains=6):
    chance = random.Random(seed)
    wings = [f"d{chance.randrange(domains)}" for _ in range(size)]
    entries = []
    for number in range(size):
        kin = [other for other in range(number) if wings[other] == wings[number]][-40:]
        edges = [Edge(to=f"e{chance.choice(kin)}")] if kin and chance.random() < 0.7 else []
        edges += [Edge(to=chance.choice([f"e{number}", "missing", "e0"]))] * (chance.random() < 0.1)
        fields = {"kind": "insight", "title": "t", "confidence": 0.5, "domain": wings[number]}
        entries.append(Entry(id=f"e{number}", edges=tuple(edges), **fields))
    return entries[::-1]


def surveyed(entries, plan=None, now=0.0):
    plan = plan or FloorPlan()
    list(plan.update(entries, now))
    return plan


@pytest.mark.parametrize(("seed", "size", "domains"), [(1, 1, 1), (2, 9, 9), (3, 120, 3), (4, 600, 40)])
def test_rooms_never_overlap_and_the_arrows_lead_from_any_room_to_all(seed, size, domains):
    plan = surveyed(grimoire(seed, size, domains))
    cells = [
        (x + dx, y + dy)
        for x, y in map(geometry.corner_of, plan.places.values())
        for dx in range(geometry.ROOM_WIDTH)
        for dy in range(geometry.ROOM_HEIGHT)
    ]
    assert len(set(cells)) == len(cells) == size * 45
    for start in random.Random(seed).choices(list(plan.places), k=3):
        reached, queue = {start}, [start]
        for room in queue:
            fresh = {plan.beside(room, *step) for step in ((1, 0), (-1, 0), (0, 1), (0, -1))} - reached
            reached |= fresh
            queue += fresh
        assert len(reached) == size


def test_known_rooms_stay_put_as_the_curator_adds_and_removes_others():
    entries = grimoire(5, 400)
    plan = surveyed(entries[-100:])
    before = dict(plan.places)

    surveyed(entries[:-10], plan, now=77.0)

    assert before.items() <= plan.places.items()
    assert len(set(plan.places.values())) == 400
    assert plan.gone == {entry.id for entry in entries[-10:]}
    assert plan.found_at == {entry.id: 77.0 for entry in entries[:300]}


def test_a_hall_holds_one_domain_and_linked_rooms_lie_nearer_than_their_wing_mates():
    entries = grimoire(6, 600)
    plan = surveyed(entries)

    def apart(pairs):
        steps = sorted(geometry.steps_between(plan.places[a], plan.places[b]) for a, b in pairs)
        return steps[len(steps) // 2]

    assert all(plan.halls[hall_of(plan.places[entry.id])] == entry.domain for entry in entries)
    linked = [(room, door[0]) for room, doors in plan.doors.items() for door in doors]
    wing = sorted(entry.id for entry in entries if entry.domain == "d0")
    assert apart(linked) * 3 <= apart(pairwise(wing))


def test_a_corridor_is_unbroken_runs_under_no_third_room_and_takes_300_to_500_ms():
    plan, chance = surveyed(grimoire(7, 200)), random.Random(7)
    inside = {
        (x + dx, y + dy): room
        for room, place in plan.places.items()
        for x, y in [geometry.corner_of(place)]
        for dx in range(geometry.ROOM_WIDTH)
        for dy in range(geometry.ROOM_HEIGHT)
    }
    for _ in range(300):
        start, end = chance.sample(list(plan.places), 2)
        way = geometry.route(plan.places[start], plan.places[end])
        assert all(geometry.steps_between(*pair) == 1 for pair in pairwise(way))
        assert list(dict.fromkeys(inside[cell] for cell in way if cell in inside)) == [start, end]
        assert 0.3 <= walk_seconds(plan, start, end) <= 0.5


def test_a_large_grimoire_is_laid_out_in_many_short_steps():
    assert sum(1 for _ in FloorPlan().update(grimoire(8, 1500), 0.0)) >= 6
