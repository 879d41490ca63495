"""HEARTH Status: our link, the Golem's machine, its errors, sessions and versions."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.pane import Layout, Modal, ModalKind, Scene, Slot, drawing
from app.panes.profile import Profile
from app.panes.sheets import Block, Fact, sheet
from app.panes.specs import ScreenSpec, Window
from app.panes.tables import Column, Table
from app.screens.hearth.connections import draw_connections
from app.screens.hearth.faults import Faults
from app.screens.soma.agent.layouts import LOG
from app.widgets.bars import SERIES_INKS, bar
from app.widgets.traces import Horizon
from golem.extension.agent import Logs
from golem.extension.command import Session, Sessions
from golem.extension.hearth import HostStatus
from golem.state.kinds import is_agent

FULL: Final = 0.9


def _draw_resources(canvas: Canvas, scene: Scene) -> None:
    host = scene.get(HostStatus())
    if host is None or not host.resources:
        disk = scene.state.memory.grimoire_disk_bytes
        why = scene.lacking(scene.read(HostStatus()), "its machine's load") if host is None else None
        why = why or scene.unreported("its machine's load")
        if disk is not None:
            why.detail = f"Its Grimoire takes {words.compact(disk / 1e6)} MB of disk."
        raise why
    rows = max(canvas.height // len(host.resources), 1)
    for index, usage in enumerate(host.resources):
        place = canvas.part(0, index * rows, None, rows - (rows > 3))
        share = usage.used / usage.capacity if usage.capacity else None
        ink = inks.ALARM if (share or 0) >= FULL else SERIES_INKS[index % len(SERIES_INKS)]
        whole = "" if usage.capacity is None or usage.unit == "%" else f"/{words.compact(usage.capacity)}"
        figure = f"{words.compact(usage.used)}{whole} {usage.unit}".replace(" %", "%")
        place.line(0, label(usage.name.upper()))
        place.line(0, Span(figure, inks.BRIGHT), align="right")
        bar(place.part(8, 0, place.width - 8 - max(len(figure) + 1, 16)), share, ink)
        Horizon(usage.readings, inks.fade(ink, 0.25), least_range=0.05 * usage.used).draw(
            place.part(0, 1), scene
        )


def _session(session: Session, scene: Scene) -> Iterator[Block]:
    yield Fact("Session", session.id, copy=True)
    yield Fact("Status", session.status)
    yield Fact("Began", scene.date(session.created_at))
    yield Fact("Last active", scene.date(session.last_active_at))
    yield Fact("Messages", words.number(session.message_count))
    yield Fact("Tool calls", words.number(session.tool_call_count))
    yield Fact("Tokens", words.number(session.inference_tokens))
    yield Fact("Cost", words.money(session.cost_usdc), inks.BONE)


def _status(session: Session, scene: Scene) -> Span:
    return Span(words.word(session.status), inks.SUCCESS if session.status == "active" else inks.LABEL, BOLD)


class SessionList(Table[Session]):
    noun = "session"
    empty = "It has no session."
    columns = (
        Column("Session", 9, lambda session, _: session.id, grow=1),
        Column("Status", 9, _status),
        Column("Active", 12, lambda session, scene: scene.time(session.last_active_at), spare=3),
        Column("Messages", 8, lambda session, _: words.number(session.message_count), align="right", spare=1),
        Column("Tools", 5, lambda session, _: words.compact(session.tool_call_count), align="right", spare=4),
        Column(
            "Tokens", 6, lambda session, _: words.compact(session.inference_tokens), align="right", spare=2
        ),
        Column(
            "Cost", 8, lambda session, _: Span(words.money(session.cost_usdc), inks.BRIGHT), align="right"
        ),
    )

    def items(self, scene: Scene) -> Sequence[Session]:
        return scene.need(Sessions(limit=self.limit), "its sessions").items

    def id_of(self, item: Session) -> Hashable:
        return item.id

    def copy_of(self, item: Session) -> str:
        return item.id

    def opens(self, item: Session, scene: Scene) -> Modal:
        return Modal.of("Session", sheet(lambda later: _session(item, later)), ModalKind.EDITOR, rows=12)


def _versions(scene: Scene) -> Iterator[Block]:
    state, host = scene.state, scene.get(HostStatus())
    if host is not None and host.versions:
        yield from (Fact(fact.name, fact.value) for fact in host.versions)
    else:
        offer, agent = scene.link.offer, is_agent(state)
        if offer and offer.software:
            yield Fact("software", offer.software)
        if state.stream.snapshot_version or not agent:
            yield Fact("protocol", state.stream.snapshot_version)
        yield Fact("extension", {True: "spoken", False: "not spoken", None: None}[scene.extended])
        if not agent:
            yield Fact("playbook", f"revision {words.number(state.cognition.playbook_revisions)}")
        elif interval := state.heartbeat.tick_interval_seconds:
            yield Fact("ticks", f"every {words.compact(interval)} s")
    if (started := (host and host.started_at) or state.lifecycle.booted_at) is not None:
        yield Fact("started", scene.time(started))
    identity = state.identity
    for name, value in (
        ("golem", identity.golem_id),
        ("wallet", identity.wallet_address),
        ("config", identity.config_hash),
    ):
        if value:
            yield Fact(name, value, inks.TEXT, copy=True)


_CONNECTIONS: Final = Slot(
    "Connections",
    drawing(draw_connections),
    share=3,
    least=(40, 9),
    help="Our link and its routes, then the Golem's own to Styx, its providers and its chain.",
)
_RESOURCES: Final = Slot(
    "Resources", drawing(_draw_resources), share=2, least=(32, 6), minor=True, help="Its machine."
)
_ERRORS: Final = Slot(
    "Errors", Faults, share=2, least=(40, 5), help="Failed inferences, and gaps in our link."
)
_SESSIONS: Final = Slot("Sessions", SessionList, least=(40, 4), minor=True, help="Its conversation sessions.")
_VERSIONS: Final = Slot(
    "Versions", sheet(_versions), share=2, least=(32, 6), minor=True, help="What it runs."
)


def _fitted(profile: Profile, _: Breakpoint) -> Layout | None:
    if profile.agent and not profile.serves(HostStatus):
        return _agent_layout(profile.serves(Logs))
    return None


@cache
def _agent_layout(logs: bool) -> Layout:
    top = Columns(replace(_CONNECTIONS, least=(40, 7), help="Our link and its routes."), _VERSIONS, rows=8)
    errors = replace(_ERRORS, title="Link Errors", least=(40, 3), help="Gaps in what we heard.")
    return Rows(top, replace(LOG, share=7), errors) if logs else Rows(top, errors)


SCREEN: Final = ScreenSpec(
    Window.HEARTH,
    4,
    "Status",
    Rows(
        Columns(_CONNECTIONS, _RESOURCES, share=5),
        Columns(Rows(_ERRORS, _SESSIONS, share=3), _VERSIONS, share=4),
    ),
    fitted=_fitted,
    help="Whether the machinery is sound: links, load, errors, sessions and versions.",
)
