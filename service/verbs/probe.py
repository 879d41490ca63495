"""`probe`: for a Golem's author, what it speaks and which screens that feeds."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from golem.extension.base import PREFIX
from golem.extension.catalog import ACTIONS, RESOURCES
from golem.wire.snapshot import PARTS
from service.accounts.addresses import base_url
from service.errors import Exit, UsageError
from service.pool.endpoint import Endpoint
from service.pool.guard import Guard
from service.pool.survey import Survey, survey
from service.verbs.addressing import token_in
from service.verbs.call import Console

MAX_SECONDS = 600
NOTABLE_SKEW_SECONDS = 5

# What feeds a screen without the extension: parts of the snapshot, and groups of events (with a dot).
_DOCUMENTED = {
    "hearth.overview": "heartbeat vitality mood heartbeat. vitality. daimon.",
    "hearth.signals": "heartbeat cognition heartbeat.",
    "hearth.operations": "heartbeat cognition heartbeat.",
    "hearth.status": "memory clade inference.",
    "mind.pipeline": "context.",
    "mind.grimoire": "memory grimoire.",
    "mind.playbook": "grimoire.",
    "mind.dreams": "dream dream.",
    "mind.inference": "inference.",
    "soma.portfolio": "performance",
    "soma.trades": "trading.",
    "soma.custody": "custody. permit.",
    "soma.budget": "economic",
    "world.solaris": "coordination.",
    "world.clade": "clade clade. coordination.",
    "world.bloodstains": "coordination.",
    "world.bazaar": "marketplace.",
    "fate.mortality": "vitality vitality.",
    "fate.achievements": "engagement.",
    "command.steer": "heartbeat permit.",
}


async def probe(console: Console, url: str, /, *, token_file: Path | None = None, seconds: float = 3) -> int:
    """Say what a Golem speaks, what is broken, and which screens that feeds. It sends no command.

    Exits with 1 if anything that was tried failed.

    Parameters
    ----------
    url
        Its base address.
    token_file
        A file that holds its token or API key; - is standard input.
    seconds
        For how long to listen to its socket.
    """
    if not 0 < seconds <= MAX_SECONDS:
        raise UsageError(f"--seconds takes a number above 0, up to {MAX_SECONDS}.")
    url = base_url(url)
    token = await token_in(console, token_file)
    found = await survey(Guard(), Endpoint(url, token, trusted=True), seconds)
    problems = _problems(found)
    await console.answer(_json(url, found, problems), _text(console, url, found, problems))
    return Exit.FAILED if problems else Exit.DONE


def _problems(found: Survey) -> list[str]:
    doors = {"GET /api/v1/state": found.state_problem, "WebSocket /ws": found.socket_problem}
    return [
        *(f"{door}: {problem}" for door, problem in doors.items() if problem),
        *(f"Broken frame ({count}x): {reason}" for reason, count in found.broken.most_common()),
        *(f"GET {route.path}: {problem}" for route in found.routes for problem in route.problems),
    ]


def _screens(found: Survey) -> dict[str, str]:
    """Each is fed in `full`, in `part`, or by `nothing`."""
    heard = {*(found.snapshot.parts if found.snapshot else ()), *(f"{_group(tag)}." for tag in found.events)}
    fed = {}
    for screen in dict.fromkeys(name for kind in RESOURCES for name in kind.screens):
        working = [
            route.verdict in ("served", "offered") for route in found.routes if screen in route.screens
        ]
        in_part = any(working) or not heard.isdisjoint(_DOCUMENTED.get(screen, "").split())
        fed[screen] = "full" if working and all(working) else "part" if in_part else "nothing"
    return dict(sorted(fed.items()))


def _json(url: str, found: Survey, problems: list[str]) -> dict[str, Any]:
    return {
        "url": url,
        "ok": not problems,
        "id": found.snapshot.golem_id if found.snapshot else None,
        "clock_skew_seconds": found.clock_skew,
        "snapshot_parts": sorted(found.snapshot.parts) if found.snapshot else [],
        "replayed": found.replayed,
        "events": dict(found.events),
        "unknown_events": dict(found.unknown),
        "broken_frames": dict(found.broken),
        "extension": found.offer.version if found.offer else None,
        "routes": [asdict(route) for route in found.routes],
        "actions": list(found.offer.actions) if found.offer else [],
        "screens": _screens(found),
        "problems": problems,
    }


def _text(console: Console, url: str, found: Survey, problems: list[str]) -> str:
    failures = "\n".join(["Problems:", *(f"  {problem}" for problem in problems)])
    if not found.connected and found.snapshot is None:
        return f"No Golem answers at {url}.\n\n{failures}"
    screens = _screens(found)
    words = {"full": "In full", "part": "In part", "nothing": "Not at all"}
    feeds = [
        (label, ", ".join(names))
        for verdict, label in words.items()
        if (names := [name for name, fed in screens.items() if fed == verdict])
    ]
    return "\n\n".join(
        [
            console.table(("golem", "speaks"), _facts(url, found)),
            console.table(("feeds", "screens"), feeds),
            failures if problems else "No problems found.",
        ]
    )


def _facts(url: str, found: Survey) -> list[tuple[str, str]]:
    snapshot, offer = found.snapshot, found.offer
    facts = [("Address", url), ("Id", (snapshot and snapshot.golem_id) or "not reported")]
    if snapshot:
        missing = ", ".join(sorted(PARTS - snapshot.parts.keys()))
        facts.append(
            ("Snapshot", f"{len(snapshot.parts)} of {len(PARTS)} parts" + (missing and f"; no {missing}"))
        )
    if found.clock_skew and abs(found.clock_skew) >= NOTABLE_SKEW_SECONDS:
        way = "ahead of" if found.clock_skew > 0 else "behind"
        facts.append(("Clock", f"{abs(found.clock_skew):.0f} s {way} ours; Bardo corrects for it"))
    if found.connected:
        form = "greets, then takes `subscribe` and `resync`" if found.greeted else "takes a subscription"
        facts.append(("Socket", form + ("" if found.socket_snapshot else "; sends no snapshot")))
        replay = f"{found.replayed:,} events" if found.replayed else "none came, so an outage leaves a gap"
        groups = Counter(_group(tag) for tag in found.events.elements())
        facts += [("Replay", replay), ("Events", _tally(groups) or "none; try a longer --seconds")]
    if found.unnumbered:
        facts.append(
            ("Unnumbered", f"{found.unnumbered:,} events have no sequence, so they can't be resumed")
        )
    if found.unknown:
        facts.append(("Ignored", _tally(found.unknown)))
    plain = [route for route in found.routes if not route.path.startswith(PREFIX)]
    served = [route.path.rpartition("/")[2] for route in plain if route.verdict == "served"]
    facts.append(("Routes", ", ".join(served) or "none beyond the snapshot"))
    if offer is None:
        return [*facts, ("Extension", f"none at {PREFIX}; docs/protocol.md says how to add it")]
    extended = [route.verdict != "absent" for route in found.routes if route not in plain]
    actions = sum(offer.obeys(action) for action in ACTIONS)
    counts = f"{sum(extended)} of {len(extended)} routes, {actions} of {len(ACTIONS)} actions"
    return [*facts, ("Extension", f"version {offer.version}: {counts}")]


def _group(tag: str) -> str:
    return tag.partition(".")[0]


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
