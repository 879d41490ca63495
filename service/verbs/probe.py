"""`probe`: for a Golem's author, what it speaks and which screens that feeds."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from golem.extension import agent
from golem.extension.base import PREFIX
from golem.extension.catalog import ACTIONS, RESOURCES
from golem.extension.events import EVENTS
from golem.orders import Halt
from golem.view import Transport
from golem.wire.snapshot import PARTS
from service.accounts.route import MAIN, Route, TunnelKeys
from service.base.errors import BardoError, Exit, UsageError
from service.net.address_guard import AddressGuard
from service.net.route_address import RouteAddress, read_address
from service.pool.endpoint import Endpoint
from service.pool.probe import ProbeResult, probe_golem
from service.pool.typo_hints import typo_hints
from service.verbs.addressing import host_key_of, token_in
from service.verbs.call import Console

MAX_SECONDS = 600
NOTABLE_SKEW_SECONDS = 5
MAX_KEY_BYTES = 64 * 1024

BRIDGE_COMMAND = "bardo bridge freqtrade config.json --listen 127.0.0.1:8081"
_BRIDGE_ADVICE = f"""\
Bardo reaches freqtrade through a bridge. Beside the bot, with the bot's own config files:

  {BRIDGE_COMMAND}
  bardo golem add NAME http://127.0.0.1:8081

Or, to look at it with no server:

  bardo open --freqtrade config.json"""
_AGENT_ROUTES = frozenset(kind.template() for kind in RESOURCES if kind.__module__ == agent.__name__)

# What feeds a screen without the extension: parts of the snapshot, and groups of events (with a dot).
_DOCUMENTED = {
    "hearth.overview": "heartbeat vitality mood heartbeat. vitality. daimon.",
    "hearth.signals": "cognition vitality mood economic",
    "hearth.operations": "cognition vitality mood economic",
    "hearth.status": "heartbeat memory clade inference.",
    "mind.pipeline": "context.",
    "mind.grimoire": "memory grimoire.",
    "mind.playbook": "grimoire.",
    "mind.dreams": "dream dream.",
    "mind.inference": "inference.",
    "mind.oracle": "prediction. oracle.",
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


async def probe(
    console: Console,
    url: str,
    /,
    *,
    token_file: Path | None = None,
    seconds: float = 3,
    host_key: str | None = None,
    ssh_key: Path | None = None,
) -> int:
    """Say what a Golem speaks, what is broken, and which screens that feeds. It sends no command.

    Exits with 1 if anything that was tried failed.

    Parameters
    ----------
    url
        Its base address, or any other that `route add` takes.
    seconds
        For how long to listen to its events.
    host_key
        For an ssh:// address: the fingerprint of the host's key.
    ssh_key
        For an ssh:// address: a private key, with no passphrase, that the host lets in.
    """
    if not 0 < seconds <= MAX_SECONDS:
        raise UsageError(f"--seconds takes a number above 0, up to {MAX_SECONDS}.")
    address = read_address(url)
    route = Route(
        number=MAIN,
        address=address,
        token=await token_in(console, token_file),
        keys=await _tunnel_keys(console, address, host_key, ssh_key),
    )
    found = await probe_golem(AddressGuard(), Endpoint.on(route), seconds)
    problems = _problems(found, address.transport)
    url = address.text
    await console.answer(_json(url, found, problems), _text(console, url, found, problems))
    return Exit.FAILED if problems else Exit.DONE


async def _tunnel_keys(
    console: Console, address: RouteAddress, fingerprint: str | None, key_file: Path | None
) -> TunnelKeys | None:
    if (address.login is None) != (key_file is None):
        raise UsageError(
            "An ssh:// address, and no other, needs --ssh-key FILE: a key that the host lets in."
        )
    host_key = await host_key_of(address, fingerprint, AddressGuard(), trusted=True)
    if host_key is None or key_file is None:
        return None
    import asyncssh  # a probe of any other address is spared it

    try:
        key = asyncssh.import_private_key(await console.read(key_file, MAX_KEY_BYTES))
    except ValueError:
        raise BardoError(f"{key_file} is not a private SSH key, or it has a passphrase.") from None
    return TunnelKeys(host_key, key.export_private_key().decode())


def _problems(found: ProbeResult, asked: Transport) -> list[str]:
    if found.freqtrade:
        return [f"This is freqtrade, which needs a bridge: {BRIDGE_COMMAND}"]
    events = {Transport.SSE: "GET /events", Transport.RELAY: "The relay's socket"}
    doors = {
        "GET /api/v1/state": found.state_problem,
        events.get(found.transport or asked, "WebSocket /ws"): found.socket_problem,
    }
    return [
        *(f"{door}: {problem}" for door, problem in doors.items() if problem),
        *(f"Broken frame ({count}x): {reason}" for reason, count in found.broken.most_common()),
        *(f"GET {route.path}: {problem}" for route in found.routes for problem in route.problems),
    ]


def _advice(found: ProbeResult) -> list[str]:
    """Advice on what breaks no rule, but will not show as its author hopes."""
    unknown = [*found.unknown, *(tag for tag in found.events if tag.startswith("x.") and tag not in EVENTS)]
    advice = typo_hints(found.hints, unknown)
    if snapshot := found.snapshot:
        performance, heartbeat = (snapshot.parts.get(name, {}) for name in ("performance", "heartbeat"))
        if snapshot.golem_id is None:
            advice.append(
                "The snapshot has no `golem_id`, so another Golem at this address would go unnoticed."
            )
        if "nav_amount" in performance and performance.keys().isdisjoint({"nav_unit", "nav_usdc"}):
            advice.append("performance: `nav_amount` is not shown without `nav_unit`.")
        if "tick_interval_seconds" not in heartbeat:
            advice.append("heartbeat: without `tick_interval_seconds`, Bardo must guess when it is silent.")
    advice += (
        f"trading.fill: {count:,} came without a readable `{name}`."
        for name, count in found.fills_without.items()
    )
    return advice


def _screens(found: ProbeResult) -> dict[str, str]:
    """Say of each screen whether the Golem feeds it in `full`, in `part`, or by `nothing`."""
    heard = {*(found.snapshot.parts if found.snapshot else ()), *(f"{_group(tag)}." for tag in found.events)}
    fed = {}
    for screen in dict.fromkeys(name for kind in RESOURCES for name in kind.screens):
        routes = [route for route in found.routes if screen in route.screens]
        working = {route.path for route in routes if route.verdict in ("served", "offered")}
        # A Golem's own resources fill a screen, and so do those of any trading agent.
        paths = {route.path for route in routes}
        full = any(needed and needed <= working for needed in (paths - _AGENT_ROUTES, paths & _AGENT_ROUTES))
        in_part = working or not heard.isdisjoint(_DOCUMENTED.get(screen, "").split())
        fed[screen] = "full" if full else "part" if in_part else "nothing"
    return dict(sorted(fed.items()))


def _json(url: str, found: ProbeResult, problems: list[str]) -> dict[str, Any]:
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
        "advice": _advice(found),
        "transport": found.transport,
        "freqtrade": found.freqtrade,
    }


def _text(console: Console, url: str, found: ProbeResult, problems: list[str]) -> str:
    if found.freqtrade:
        return f"{url} is a freqtrade bot, not a Golem.\n\n{_BRIDGE_ADVICE}"
    findings = [
        "\n  ".join([title, *lines])
        for title, lines in (("Problems:", problems), ("Worth a look:", _advice(found)))
        if lines
    ]
    if found.transport is None and found.snapshot is None:
        return "\n\n".join([f"No Golem answers at {url}.", *findings])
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
            *(findings or ["No problems found."]),
        ]
    )


def _facts(url: str, found: ProbeResult) -> list[tuple[str, str]]:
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
    if found.transport:
        form = "greets, then takes `subscribe` and `resync`" if found.greeted else "takes a subscription"
        form = "server-sent events" if found.transport is Transport.SSE else f"{found.transport}; {form}"
        facts.append(("Stream", form + ("" if found.socket_snapshot else "; sends no snapshot")))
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
    facts.append(("Base routes", ", ".join(served) or "none beyond the snapshot"))
    typed = offer is not None and Halt.action in offer.actions
    facts.append(
        ("Halt", f"by `{Halt.action}`" if typed else f"in words, on /steer; it offers no `{Halt.action}`")
    )
    if offer is None:
        return [*facts, ("Extension", f"none at {PREFIX}; docs/reference/protocol.md says how to add it")]
    extended = [route.verdict != "absent" for route in found.routes if route not in plain]
    actions = sum(offer.obeys(action) for action in ACTIONS)
    counts = f"{sum(extended)} of {len(extended)} routes, {actions} of {len(ACTIONS)} actions"
    return [*facts, ("Extension", f"version {offer.version}: {counts}")]


def _group(tag: str) -> str:
    return tag.partition(".")[0]


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
