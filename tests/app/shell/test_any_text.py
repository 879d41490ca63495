"""Any text, typed or pasted into any input while anything happens, arrives whole or not at all."""

import ast
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from msgspec.structs import replace

import app
from app.panes.confirmation import Confirmation
from app.panes.pane import Element, Modal, ModalKind, Pane
from app.screens.command.conversation_modal import SubjectConversation
from app.screens.onboarding.key import KeyPage
from app.screens.onboarding.wizard import Wizard
from app.shell import browser_state
from app.shell.input_guard import Interruption
from app.shell.last_place import LastPlace
from app.shell.shell import Shell
from golem.signin import SignInMethod, SignInRequest
from golem.state import Urgency
from golem.text import fault_in
from golem.view import LinkStatus
from scripts.visit import Visit, WatchedHost
from tests.support.harness import simulated_harness
from tests.support.waiting import until

ROUNDS = 16
SETTINGS = {"cinematics": "on", "portals": "on"}
SIZES = [(80, 24), (120, 40), (50, 20), (20, 6), (170, 45)]
# The first of each would be a shortcut or a choice, were it ever taken for a key.
PIECES = [
    *("never sell ETH", "s", "y", "n", "H", "K", "k", "0", "]", ":", "/", "?", "~", " ", "7,5", "-1e3"),
    *("1\u30002", "\u00a0", "\u202f", "\u200c"),
    *("👩\u200d💻", "€", "é", "e\u0301", "山", "٣", "\ue000", "\U0001fae9"),
]
UNSENDABLE = ["\u200b", "\u202e", "\x9b", "\udce9", "\u0301" * 5]


def key_page(visit):
    scene = visit.shell.workspace.navigator.top.scene(visit.shell.workspace.viewer_state)
    journey = Wizard("Sign in", ("", "", ""), scene, again=True)
    journey.begin(KeyPage(journey, SignInRequest(golem=scene.golem.key, way=SignInMethod.KEY)))


def ask_the_golem(visit):
    visit.shell.workspace.open(
        Modal.of("Ask", lambda: SubjectConversation(Element("it")), ModalKind.CONVERSATION)
    )


def editors_of(thing, depth=5):
    """Every `Editor` that a pane holds, however deep."""
    if type(thing).__name__ == "Editor":
        return [thing]
    if isinstance(thing, dict | list | tuple):
        parts = thing.values() if isinstance(thing, dict) else thing
    elif isinstance(thing, Pane) or type(thing).__module__ == "app.panes.fields":
        parts = vars(thing).values()
    else:
        return []
    return [editor for part in parts if depth for editor in editors_of(part, depth - 1)]


@dataclass(frozen=True)
class Input:
    owner: str  # the class that holds its editor
    screen: str
    way_in: tuple[str | Callable, ...]  # a key's name, `:command`, or a function of the visit
    lead: str = ""  # typed before the text, in the same storm
    arrives: str | None = None  # what the Golem gets, around {}; None if it gets nothing
    life: str = "awake"


INPUTS = {
    "steer": Input("command.conversation.Conversation", "hearth.overview", (), "s", "{}"),
    "follow-up": Input("command.conversation.Conversation", "command.steer", ("ctrl+t",) * 2, "", "{}"),
    "about": Input("command.conversation.Conversation", "soma.trades", (ask_the_golem,), "", "About it:\n{}"),
    ":followup": Input("command_palette.CommandPalette", "hearth.overview", (), ":followup ", "{}"),
    ":steer": Input("command_palette.CommandPalette", "soma.trades", ("enter",), ":steer ", "{}"),
    "amendment": Input("forms.FieldsPane", "hearth.overview", (":strategy",), "", "{}"),
    "topic": Input("chamber.chamber.Chamber", "hearth.overview", ("f4",), " ", "{}", "onset"),
    "name to kill": Input("confirmation.Confirmation", "hearth.overview", (":kill", "y")),
    "search": Input("lists.ListPane", "mind.dreams", ("/",)),
    "palace search": Input("palace.palace.Palace", "hearth.overview", ("f4", "/")),
    "hermes": Input("hermes.conversation.HermesConversation", "hearth.overview", (":ask who is up",)),
    "amount": Input("soma.sanctum.Interaction", "soma.budget", (":execute", "enter", "right")),
    "alert": Input("forms.FieldsPane", "hearth.overview", (":set-alert", "down", "down")),
    "custody": Input("forms.FieldsPane", "hearth.overview", (":custody", "down")),
    "address": Input("onboarding.address.AddressPage", "hearth.overview", (":add",)),
    "api key": Input("onboarding.key.KeyPage", "hearth.overview", (key_page,)),
}


def classes_with_an_input():
    """Those that make an `Editor`, or a column of fields, anywhere in the app."""
    root = Path(app.__file__).parent
    for path in root.rglob("*.py"):
        if "Editor(" not in (source := path.read_text()) and "Fields(" not in source:
            continue
        module = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        for node in ast.parse(source).body:
            calls = (call.func for call in ast.walk(node) if isinstance(call, ast.Call))
            if module != "app.panes.fields" and {"Editor", "Fields"} & {getattr(f, "id", "") for f in calls}:
                yield f"{module}.{getattr(node, 'name', '')}"


def test_every_input_in_the_code_is_typed_into():
    owners = tuple(f".{entry.owner}" for entry in INPUTS.values())
    assert [name for name in classes_with_an_input() if not name.endswith(owners)] == []


class StormHost(WatchedHost):
    """Shows the viewer whichever recorded moment of a Golem's life the storm picks. Orders really leave."""

    shown = None
    removed = None

    def roster(self):
        return tuple(one for one in super().roster() if one.key != self.removed)

    def view(self, key):
        return self.shown if key == super().roster()[0].key else super().view(key)


async def record_a_life():
    async with simulated_harness(past_ticks=3) as (harness, sim):
        life = {"awake": harness.view()}
        for name, happen in {
            "onset": lambda: sim.force_dream("HypnagogicOnset"),
            "nrem": lambda: sim.force_dream("Nrem"),
            "rem": lambda: sim.force_dream("Rem"),
            "woken": sim.finish_dream,
            "dying": sim.force_death,
            "dead": sim.finish_dying,
        }.items():
            happen()
            await until(lambda: harness.view().state.stream.sequence >= sim.sequence)
            life[name] = harness.view()
    link = replace(life["awake"].link, status=LinkStatus.RECONNECTING)
    return life | {"offline": replace(life["awake"], link=link)}


class Storm:
    def __init__(self, visit, life, chance):
        self.visit, self.life, self.chance = visit, life, chance
        self.log = []
        self.cut = False  # the viewer has lost their session, some keys or their Golem

    def blow(self):
        mild = [self.notice, self.resize, self.phase, self.phase, self.pause]
        event = self.chance.choice(mild * 5 + [self.reconnect, self.removal])
        self.log.append((event.__name__, event()))
        self.visit.skip(self.chance.choice([0.1, 1.1]))
        self.visit.shell.paint(self.visit.now)

    def notice(self):
        self.visit.shell.notify(f"notice {len(self.log)}", self.chance.choice([Urgency.CRITICAL, *Urgency]))

    def resize(self):
        self.visit.resize(*self.chance.choice(SIZES))

    def phase(self):
        name = self.chance.choice(list(self.life))
        self.visit.host.shown = self.life[name]
        return name

    def pause(self):
        self.visit.skip(5)

    def removal(self):
        self.visit.host.removed, self.cut = self.visit.host.roster()[0].key, True
        assert self.visit.host.roster()

    def reconnect(self):
        """As a browser's tab does it."""
        visit, was, self.cut = self.visit, browser_state.place(self.visit.shell), True
        place = LastPlace(was["golem"], was["name"], was["owner"], was["locked"])
        golem = place.golem_in(visit.host.roster())
        visit.shell = Shell(visit.host, visit, visit.size, golem=golem, screen=was["screen"], now=visit.now)
        place.restore(visit.shell)
        visit.shell.lose_keys()


def words_in(body):
    texts = (body.get(name) for name in ("message", "text", "topic"))
    return next(filter(None, texts), body)


_LIFE = {}


@pytest.mark.field(case=36)
@pytest.mark.parametrize("name", INPUTS)
async def test_the_golem_gets_exactly_the_text_or_nothing(name):
    entry, life = INPUTS[name], _LIFE or await record_a_life()
    _LIFE.update(life)
    async with simulated_harness(golems=2, past_ticks=3) as (harness, sim):
        whole = 0
        for seed in range(ROUNDS):
            sim[0].commands.clear()
            whole += await type_in_a_storm(harness, sim, entry, life, random.Random(f"{name} {seed}"))
        assert whole >= ROUNDS // 4


async def type_in_a_storm(harness, sim, entry, life, chance):
    """Returns whether the text got through."""
    host = StormHost(harness.runtime, harness.caller())
    host.shown = life[entry.life]
    for note in list(host.remembered()):
        host.remember(note, None)
    host.remember(f"seen.{harness.keys['quill']}", "born")
    visit = Visit(host, (80, 24), golem=harness.keys["quill"], screen=entry.screen, settings=SETTINGS)
    await visit.settle()
    for step in entry.way_in:
        if callable(step):
            step(visit)
        else:
            await (visit.command(step[1:]) if step.startswith(":") else visit.press(step))

    pieces = chance.choices(PIECES, k=chance.randint(2, 5))
    if chance.random() < 0.15:
        pieces.insert(chance.randint(1, len(pieces)), chance.choice(UNSENDABLE))
    text = "".join(["5", *pieces, "x"])
    if entry.owner.endswith("Interaction"):
        text = text.replace(":", "")[:24]  # there it opens the palette
    storm, pasted = Storm(visit, life, chance), chance.random() < 0.3
    for stroke in [*entry.lead, *([text] if pasted else text)]:
        if stroke != entry.lead[:1] or entry.life == "awake":
            while chance.random() < 0.25:
                storm.blow()
        if len(stroke) > 1:
            visit.shell.paste(stroke)
        elif stroke.isascii():
            visit.tap(stroke)
        else:
            visit.shell.press(stroke, stroke)
    storm.blow()

    story = f"{text!r}, {storm.log}\n{visit.text}"
    pane, sound = visit.shell.workspace.navigator.top.focused.pane, not (storm.cut or fault_in(text))
    if storm.cut:
        assert isinstance(pane, Interruption), story
    elif sound:
        held = [editor.text.removeprefix(entry.lead[1:]) for editor in editors_of(pane)]
        assert text in held, story
    if not entry.arrives:
        assert [*sim[0].commands, *sim[1].commands] == [], story
        return sound

    if chance.random() < 0.7:
        host.shown = life["woken"]
    willing = host.shown is life["woken"]
    visit.resize(80, 24)
    await visit.settle()
    await visit.press("enter")
    if isinstance(visit.shell.workspace.navigator.top.focused.pane, Confirmation):
        await visit.press("y")
    got, wanted = [words_in(command.body) for command in sim[0].commands], [entry.arrives.format(text)]
    assert got in ([wanted] if sound and willing else [wanted, []] if sound else [[]]), story
    assert sim[1].commands == [], story
    return bool(got)
