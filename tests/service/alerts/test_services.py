"""The channels that any user may add: ntfy and e-mail against real servers, the rest against stand-ins."""

import pytest
from aiohttp import web
from msgspec.structs import replace

from golem.alerts import NEWS, ChannelKind, Topic
from service.alerts import channels, senders
from service.alerts.channel_cache import CachedChannel
from service.alerts.notifications import Notification
from service.alerts.target_parsing import parse_target
from service.alerts.targets import Mailbox, Target
from service.base.errors import BardoError
from service.net.address_guard import AddressGuard
from service.net.http import HttpClient
from tests.support import ntfy
from tests.support.alerts import SIGNING_SECRET, pass_time, receiving, watched
from tests.support.loopback import stub_resolver
from tests.support.mail import PASSWORD, mail_server
from tests.support.pagers import KEYS, standing_in
from tests.support.verbs import ssh
from tests.support.waiting import until
from tests.support.web import self_signed

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

BROKE, POOR, RICH = ({"economic": {"projected_ttl_hours": hours}} for hours in (2, 20, 200))
SITE = "https://127.0.0.1:8443"
PAGE = Notification(
    id="msg_1",
    event="opened",
    at=0,
    title="quill has gone silent",
    severity="critical",
    incident="bardo-1",
    link=f"{SITE}/a-1",
    acknowledge="ssh HOST alert ack a-1",
)


@pytest.fixture(autouse=True)
def no_spacing(monkeypatch):
    monkeypatch.setattr(senders, "SPACING_SECONDS", {})
    monkeypatch.setattr(channels, "TEST_SPACING_SECONDS", 0)


@pytest.fixture
async def services(monkeypatch):
    async with standing_in(monkeypatch) as services:
        yield services


@pytest.fixture
async def bardo(tmp_path, services):
    async with watched(tmp_path, web_url=SITE) as bardo:
        yield bardo


@pytest.fixture
def trusted_pair(tmp_path, monkeypatch):
    pair = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(pair[0]))
    return pair


async def connect(bardo, kind, pasted):
    """As a user over SSH, so that the channel is guarded."""
    ran = await ssh(bardo.runtime, bardo.ops, f"alert connect phone {kind}", pasted)
    assert ran.code == 0, ran.stderr


async def tell(bardo, *steps):
    for step in steps:
        await (bardo.run(step) if isinstance(step, str) else bardo.report(**step))
        await until(lambda: not bardo.alert_service.alert_cache.outbox)


async def send(kind, pasted, page=PAGE, allowed=("127.0.0.1/32",), names=None):
    """Sends to a remote user's channel, and returns the error."""
    target, _ = parse_target(ChannelKind(kind), pasted)
    rest = {"id": 1, "user_id": 1, "name": "phone", "sealed": b"", "not_before": 0, "salt": ""}
    channel = CachedChannel(kind=ChannelKind(kind), guarded=True, target=target, **rest)
    async with HttpClient(AddressGuard(allowed, stub_resolver(names or {}))) as http:
        return (await senders.send(None, http, channel, [page])).error


async def test_real_ntfy_gets_the_title_the_priority_the_link_and_the_recovery(bardo, tmp_path):
    async with ntfy.ntfy_server(tmp_path) as server:
        await connect(bardo, "ntfy", f"{server.url}/open")
        await bardo.emit("clade.alert", alert_kind="gossip")
        await tell(bardo, POOR, BROKE, RICH)
        warning, critical, recovery = await server.messages("open")

    assert [one.get("priority", 3) for one in (warning, critical, recovery)] == [4, 5, 3]
    assert critical["title"] == "CRITICAL: quill is almost out of credit"
    assert (
        critical["click"].startswith(f"{SITE}/a-") and f"\n{critical['click']}\nssh " in critical["message"]
    )
    assert recovery["title"].startswith("RECOVERED: quill")


async def test_real_ntfy_takes_a_token_a_password_and_a_long_text_in_any_script(tmp_path):
    async with ntfy.ntfy_server(tmp_path) as server:
        login = server.url.replace("//", "//ops:open%20sesame@")
        assert "protected" in await send("ntfy", f"{server.url}/closed")
        assert await send("ntfy", f"{login}/closed") is None
        long = replace(PAGE, title="😀" * 300, detail="😀" * 3000)
        assert await send("ntfy", f"{server.url}/closed/\n{ntfy.TOKEN}", long) is None
        _, cut = await server.messages("closed")

    assert "attachment" not in cut and "😀…\n" in cut["message"]
    assert cut["message"].endswith(f"{PAGE.link}\n{PAGE.acknowledge}")


async def test_an_alerts_mails_are_one_thread_and_the_critical_one_is_urgent(bardo, trusted_pair):
    async with mail_server(trusted_pair) as server:
        await connect(bardo, "email", server.settings())
        await tell(bardo, BROKE, RICH)

    page, recovery = server.messages
    assert (page["Subject"], page["X-Priority"]) == ("CRITICAL: quill is almost out of credit", "1")
    assert (page["From"], page["To"]) == ("Bardo <bot@example.com>", "ops@example.com")
    assert f"{SITE}/a-" in page.get_content()
    assert (recovery["References"], recovery["X-Priority"]) == (page["References"].strip(), None)
    assert PASSWORD not in (await bardo.run("alert channels --json")).stdout


async def test_mail_goes_over_implicit_tls_and_to_a_plain_relay(trusted_pair):
    async with mail_server(trusted_pair, "tls") as wrapped, mail_server() as relay:
        assert await send("email", wrapped.settings() + "security: tls") is None
        assert (
            await send("email", f"server: 127.0.0.1:{relay.port}\nto: a@example.com\nsecurity: none") is None
        )

    assert (len(wrapped.messages), len(relay.messages)) == (1, 1)


async def test_a_mail_password_goes_only_to_an_encrypted_server_with_the_right_name(trusted_pair):
    async with mail_server() as plain, mail_server(trusted_pair) as other:
        assert "offers no encryption" in await send("email", plain.settings())
        names = {"mail.test": ["127.0.0.1"]}
        assert "certificate is not valid" in await send("email", other.settings("mail.test"), names=names)

    assert plain.passwords == other.passwords == []


async def test_a_mail_servers_refusal_names_its_cause(trusted_pair):
    async with mail_server(trusted_pair) as server:
        assert "refuses the user or password" in await send("email", server.settings(password="wrong"))
        assert "587 `security: starttls`" in await send("email", server.settings() + "security: tls")
        server.answer = f"451 later, {PASSWORD}"
        assert await send("email", server.settings()) == "it asks us to try later (SMTP 451)"


async def test_slack_gets_a_title_and_no_word_of_a_golems_rings_the_channel(services):
    page = replace(PAGE, title="<!here> quill", detail="<!channel> & co")
    assert await send("slack", f"{services.url}/services/T0/B0/right", page) is None
    assert "make a new one" in await send("slack", f"{services.url}/services/T0/B0/wrong")

    [[message]] = [one["attachments"] for one in services.posts]
    assert message["title"] == message["fallback"] == "CRITICAL: &lt;!here&gt; quill"
    assert message["text"].startswith("&lt;!channel&gt; &amp; co\n") and PAGE.link in message["text"]


@pytest.mark.parametrize("kind", ["pagerduty", "opsgenie", "pushover"])
async def test_a_pager_rings_once_hears_the_acknowledgement_and_is_closed(bardo, services, kind):
    await connect(bardo, kind, KEYS[kind])
    await bardo.emit("clade.alert", alert_kind="gossip")
    await tell(bardo, BROKE)
    [incident] = services.incidents
    assert (incident.urgent, incident.title) == (True, "CRITICAL: quill is almost out of credit")
    assert incident.link.startswith(f"{SITE}/a-")

    await tell(bardo, "alert ack quill")
    assert incident.state == ("closed" if kind == "pushover" else "acknowledged")
    await tell(bardo, RICH)
    assert [one.state for one in services.incidents] == ["closed"]


@pytest.mark.parametrize("kind", ["pagerduty", "opsgenie", "pushover"])
async def test_a_critical_alert_that_worsens_rings_again(services, kind):
    for event in ("opened", "acknowledged", "updated"):
        assert await send(kind, KEYS[kind], replace(PAGE, event=event, title=event)) is None

    assert [(one.title, one.state) for one in services.incidents] == [
        ("CRITICAL: opened", "closed"),
        ("CRITICAL: updated", "open"),
    ]


@pytest.mark.parametrize("kind", ["pagerduty", "pushover"])
async def test_a_snooze_quiets_a_pager_and_its_end_rings_again(bardo, services, kind):
    await connect(bardo, kind, KEYS[kind])
    await tell(bardo, BROKE, "alert snooze quill 30s")
    assert [one.state for one in services.incidents] == ["closed"]

    await pass_time(bardo.alert_service, 40, step=20)
    await until(lambda: [one.state for one in services.incidents] == ["closed", "open"])


async def test_golems_that_join_an_outage_as_it_begins_do_not_ring_again(services):
    for event in ("opened", "updated"):
        await send(
            "pagerduty", KEYS["pagerduty"], replace(PAGE, event=event, golems=("a", "b"), opened_at=-5)
        )

    assert [one.count for one in services.incidents] == [2]


@pytest.mark.parametrize("kind", ["pagerduty", "opsgenie"])
async def test_an_account_in_europe_is_paged_there(services, kind):
    await send(kind, f"{KEYS[kind]} EU")
    assert services.regions == ["eu"]


async def test_a_test_fails_if_a_200_woke_nobody(services):
    services.devices = 0
    assert "no device" in await send("pushover", KEYS["pushover"])
    assert "user key first" in await send("pushover", " ".join(reversed(KEYS["pushover"].split())))
    async with receiving() as other:
        assert "as ntfy does" in await send("ntfy", f"{other.url}/topic")
        assert "as Slack does" in await send("slack", f"{other.url}/services/T/B/x")


async def test_no_dial_passes_the_guard_whatever_a_name_resolves_to_by_then(services):
    async with receiving() as inner, mail_server() as mail:
        named = inner.url.replace("127.0.0.1", "moved.test")
        pasted = KEYS | {
            "ntfy": f"{named}/topic",
            "slack": f"{named}/services/T/B/x",
            "email": mail.settings("moved.test"),
        }
        for kind, text in pasted.items():
            error = await send(kind, text, allowed=(), names={"moved.test": ["127.0.0.1"]})
            assert "not a public address" in error, kind

    assert (inner.requests, mail.connections, services.regions) == ([], 0, [])


@pytest.mark.parametrize("kind", ["ntfy", "slack"])
async def test_a_redirect_is_not_followed(services, kind):
    async with receiving() as outer, receiving() as inner:
        outer.refusals.append(web.Response(status=307, headers={"Location": inner.url}))
        assert "it redirects" in await send(kind, f"{outer.url}/services/topic")

    assert inner.requests == []


async def test_a_private_mail_server_is_refused_as_it_is_added(bardo):
    async with mail_server(host="127.0.0.2") as mail:
        added = await ssh(bardo.runtime, bardo.ops, "alert connect mail email", mail.settings("127.0.0.2"))

    assert (added.code, "not a public address" in added.stderr) == (1, True)


@pytest.mark.parametrize("kind", ["webhook", "discord", "ntfy", "slack", "heartbeat"])
async def test_a_400_gives_no_other_services_advice(services, kind):
    async with receiving() as other:
        other.refusals.append(web.Response(status=400))
        secret = SIGNING_SECRET if kind == "webhook" else ""
        error = await send(kind, f"{other.url}/webhooks/services/topic {secret}")

    assert "HTTP 400" in error and "Telegram" not in error and "chat" not in error


async def test_a_new_channel_takes_trouble_and_a_pager_can_be_given_no_news(bardo, services):
    await connect(bardo, "pagerduty", KEYS["pagerduty"])
    await bardo.run("alert connect room slack", f"{services.url}/services/T/B/x")

    assert "nothing closes" in (await bardo.run("alert events phone --on trade")).stderr
    found = bardo.alert_service.alert_cache.channels_of(bardo.ops.user_id)
    assert found["phone"].topics == found["room"].topics == set(Topic) - NEWS - {Topic.PHASE}


@pytest.mark.parametrize(
    "text",
    [
        "server: mail.test\nuser: a@example.com\npassword: p #1\nto: b@example.com",
        '# mine\r\nHost = mail.test\r\nPort = 587\r\nUsername="a@example.com"\r\n'
        "Password = “p #1”\r\n\r\nTo: Bea <b@example.com>\r\nFrom:\r\n",
    ],
)
def test_mail_settings_read_however_they_were_written(text):
    mailbox = Mailbox("b@example.com", "a@example.com", "a@example.com", "starttls")
    assert parse_target(ChannelKind.EMAIL, text)[0] == Target("smtp://mail.test:587", "p #1", mailbox=mailbox)


@pytest.mark.parametrize(
    ("kind", "text", "said"),
    [
        ("ntfy", "hunter2", "topic's address"),
        ("ntfy", "https://ntfy.test/hunter2?attach=x", "topic's address"),
        ("slack", "https://slack.test/triggers/hunter2", "incoming webhook"),
        ("pagerduty", "hunter2", "32 characters"),
        ("opsgenie", KEYS["opsgenie"] + " hunter2", "then eu"),
        ("pushover", "hunter2", "user key"),
        ("email", "hunter2: x", "the names are"),
        ("email", "password: hunter2\nto: a@example.com", "`server:` is missing"),
        ("email", "server: a:hunter2@mail.test\nto: a@example.com", "HOST:PORT"),
        ("email", "server: mail.test\nto: a@example.com, hunter2@example.com", "one e-mail address"),
        ("email", "server: m.test\nto: a@b.test\nuser: a\npassword: hunter2\nsecurity: none", "never sent"),
    ],
)
def test_a_bad_target_is_refused_with_its_cause_and_is_not_quoted(kind, text, said):
    with pytest.raises(BardoError, match=said) as refusal:
        parse_target(ChannelKind(kind), text)
    assert "hunter2" not in str(refusal.value)
