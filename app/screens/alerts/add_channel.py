"""Adds a channel: a choice of its kind, then a form with the fields that this kind needs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.fields import ChoiceField, TextField
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene
from app.panes.sheets import Prose
from app.screens.alerts.requests import request_form
from golem.alerts import AddChannel, ChannelKind


@dataclass
class _SecretField(TextField):
    def draw(self, canvas: Canvas, active: bool) -> None:
        canvas.clear(inks.PHOSPHOR, 0)
        dots = "•" * min(len(self.editor.text), max(canvas.width - 1, 0))
        canvas.line(0, Span(dots, inks.BRIGHT), Span("▏" if active else "", inks.ROSE_BRIGHT))


@dataclass(frozen=True)
class _KindForm:
    title: str
    summary: str
    how: str
    fields: Callable[[], Sequence[TextField | ChoiceField]]  # in the order of what `alert connect` reads


def _key_and_region() -> list[TextField | ChoiceField]:
    return [_SecretField("Key"), ChoiceField("Region", ["US", "EU"])]


_FORMS: Final[Mapping[ChannelKind, _KindForm]] = {
    ChannelKind.NTFY: _KindForm(
        "ntfy",
        "Push to your phone, with no account",
        "Subscribe to a topic in ntfy's app, and give its address, as in ntfy.sh/TOPIC. Choose a name that "
        "nobody could guess. Only a protected topic needs a token.",
        lambda: [_SecretField("Address"), _SecretField("Token", required=False)],
    ),
    ChannelKind.PUSHOVER: _KindForm(
        "Pushover",
        "Rings your phone until you answer",
        "Your user key is on Pushover's dashboard. Create an application there for the token.",
        lambda: [_SecretField("User key"), _SecretField("Token")],
    ),
    ChannelKind.PAGERDUTY: _KindForm(
        "PagerDuty",
        "One incident for each alert",
        "Add an Events API v2 integration to a service, and give its integration key.",
        _key_and_region,
    ),
    ChannelKind.OPSGENIE: _KindForm(
        "Opsgenie",
        "One incident for each alert",
        "Add an API integration to a team, and give its key.",
        _key_and_region,
    ),
    ChannelKind.SLACK: _KindForm(
        "Slack",
        "Posts in a channel",
        "Add an incoming webhook to a Slack app, and give its address.",
        lambda: [_SecretField("Address")],
    ),
    ChannelKind.DISCORD: _KindForm(
        "Discord",
        "Posts in a channel",
        "Give the webhook's address, from the channel's Integrations.",
        lambda: [_SecretField("Address")],
    ),
    ChannelKind.TELEGRAM: _KindForm(
        "Telegram",
        "Messages from a bot of yours",
        "Give the chat's id, and the token that BotFather gave your bot.",
        lambda: [TextField("Chat"), _SecretField("Token")],
    ),
    ChannelKind.EMAIL: _KindForm(
        "E-mail",
        "Through your own mail server",
        "The port is 587, or write NAME:PORT. From may stay empty.",
        lambda: [
            TextField("To"),
            TextField("Server"),
            TextField("User", required=False),
            _SecretField("Password", required=False),
            TextField("From", required=False),
            ChoiceField("Security", ["by port", "starttls", "tls", "none"]),
        ],
    ),
    ChannelKind.WEBHOOK: _KindForm(
        "Webhook",
        "Signed JSON, for a program of yours",
        "Give your URL, and a secret of 16 characters or more, which signs each message.",
        lambda: [_SecretField("Address"), _SecretField("Secret")],
    ),
    ChannelKind.HEARTBEAT: _KindForm(
        "Heartbeat",
        "Notices when Bardo itself is down",
        "Give the address of a dead man's switch. It is pinged each minute while alerts are judged.",
        lambda: [_SecretField("Address")],
    ),
}


def choose_kind(scene: Scene) -> None:
    scene.actions.open(Modal.of("Add a channel", _KindList, ModalKind.EDITOR, rows=len(_FORMS) + 4))


class _KindList(ListPane[ChannelKind]):
    noun = "kind"
    _ALL: Final = tuple(_FORMS)

    def items(self, scene: Scene) -> Sequence[ChannelKind]:
        return self._ALL

    def record_of(self, item: ChannelKind) -> dict[str, object]:
        return {"kind": item.value, "what": _FORMS[item].summary}

    def topic_of(self, item: ChannelKind) -> None:
        return None

    def draw_item(self, canvas: Canvas, item: ChannelKind, scene: Scene) -> None:
        canvas.line(0, Span(f"{_FORMS[item].title:<11}", inks.BONE), Span(_FORMS[item].summary))

    def item_keys(self, item: ChannelKind, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("enter", "choose", partial(_open_form, item))]


def _open_form(kind: ChannelKind, scene: Scene) -> None:
    form, taken = _FORMS[kind], {one.name for one in scene.alert_setup.channels}
    # A name that is taken would replace that channel's secret.
    names = (kind.value, *(f"{kind}-{number}" for number in range(2, len(taken) + 3)))
    fields, name = form.fields(), TextField("Name", next(one for one in names if one not in taken))

    def build() -> AddChannel:
        lines = [one.value for one in fields]
        if kind is ChannelKind.EMAIL:
            lines = [f'{one.name}: "{one.value}"' for one in fields if one.value != "by port"]
        return AddChannel(name.value, kind, "\n".join(lines))

    notes = [Prose(form.how, inks.BRIGHT), Prose("Secrets are sealed, and never shown again.")]
    scene.actions.close()
    scene.actions.open(request_form(f"Add a channel: {form.title}", [*fields, name], build, lambda _: notes))
