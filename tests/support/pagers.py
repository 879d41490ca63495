"""Stand-ins for PagerDuty, Opsgenie, Splunk On-Call, Pushover and Slack, made from their documents.

Each keeps incidents as the service does, so a test can ask who would have been woken.
"""

from contextlib import asynccontextmanager
from dataclasses import dataclass
from uuid import uuid4

from aiohttp import web
from apprise.plugins import jira, opsgenie, pagerduty, pushover, slack, splunk

from tests.support.loopback import http_server

KEY = "right0key"
KEYS = {
    "pagerduty": "0123456789abcdef" * 2,
    "opsgenie": "01234567-89ab-cdef-0123-456789abcdef",
    "pushover": f"{'u' * 30} {'a' * 30}",
}
URLS = {
    "pagerduty": f"pagerduty://{KEY}@unused",
    "opsgenie": f"opsgenie://{KEY}/#traders",
    "jira": f"jira://{KEY}",
    "splunk": f"splunk://traders@{KEY}",
    "victorops": f"https://alert.victorops.com/integrations/generic/20131114/alert/{KEY}/traders",
}


@dataclass
class Incident:
    key: str
    title: str
    urgent: bool  # it wakes whoever is on call
    link: str | None = None
    state: str = "open"
    count: int = 1


class Pagers:
    def __init__(self):
        self.incidents, self.regions, self.posts = [], [], []
        self.devices = 1

    def find(self, key):
        return next((one for one in self.incidents if one.key == key and one.state != "closed"), None)

    def trigger(self, key, title, urgent, link=None):
        """A key that is open is counted, and wakes nobody again."""
        if incident := self.find(key):
            incident.count += 1
        else:
            self.incidents.append(Incident(key or uuid4().hex, title, urgent, link))

    def mark(self, key, state):
        if incident := self.find(key):
            incident.state = state

    async def handle(self, request):
        service, *path = request.path.strip("/").split("/")
        service, _, region = service.partition("-")
        self.regions.append(region)
        body = await (request.post() if service == "pushover" else request.json())
        return getattr(self, service)(request, path, body)

    def services(self, _request, path, body):
        """Slack's incoming webhooks."""
        if path[-1] != "right":
            return web.Response(text="no_service", status=404)
        self.posts.append(body)
        return web.Response(text="ok")

    def pushover(self, _request, path, body):
        """Only an emergency is an incident: it rings until it is cancelled."""
        user, token = KEYS["pushover"].split()
        if body["token"] == token and path[:2] == ["receipts", "cancel_by_tag"]:
            self.mark(path[2].removesuffix(".json"), "closed")
        elif (body["token"], body["user"]) != (token, user) or not 0 < len(body["message"]) <= 1024:
            return web.json_response({"status": 0, "errors": ["application token is invalid"]}, status=400)
        elif not self.devices:
            return web.json_response({"status": 1, "info": "no active devices to send to"})
        elif body["priority"] == "2" and int(body["retry"]) >= 30 and int(body["expire"]) <= 10_800:
            self.trigger(body["tags"], body["title"], True, body.get("url"))
        return web.json_response({"status": 1, "request": uuid4().hex})

    def pagerduty(self, _request, _path, body):
        """Events API v2."""
        action, payload = body["event_action"], body.get("payload", {})
        whole = payload.get("source") and 0 < len(payload.get("summary", "")) <= 1024
        if body["routing_key"] not in (KEY, KEYS["pagerduty"]) or not (
            whole if action == "trigger" else body.get("dedup_key")
        ):
            return web.json_response({"status": "invalid event"}, status=400)
        if action == "trigger":
            self.trigger(
                body.get("dedup_key"),
                payload["summary"],
                payload["severity"] in ("critical", "error"),
                body.get("links", [{}])[0].get("href"),
            )
        else:
            self.mark(body["dedup_key"], {"resolve": "closed", "acknowledge": "acknowledged"}[action])
        return web.json_response({"status": "success"}, status=202)

    def opsgenie(self, request, path, body):
        """Alert API v2. It answers with the id of the request, which is not that of the alert."""
        if request.headers["Authorization"] not in (f"GenieKey {KEY}", f"GenieKey {KEYS['opsgenie']}"):
            return web.json_response({"message": "Could not authenticate"}, status=401)
        if not path:
            self.trigger(
                body.get("alias"),
                body["message"],
                body.get("priority", "P3") in ("P1", "P2"),
                body["details"].get("link"),
            )
        elif request.query.get("identifierType") == "alias":
            self.mark(path[0], {"close": "closed", "acknowledge": "acknowledged"}[path[1]])
        return web.json_response(
            {"result": "Request will be processed", "requestId": uuid4().hex}, status=202
        )

    def splunk(self, _request, path, body):
        """The REST endpoint. INFO is only an entry in the timeline."""
        kind = body["message_type"]
        if path[0] != KEY:
            return web.json_response({"result": "failure"}, status=401)
        if kind in ("CRITICAL", "WARNING"):
            self.trigger(body["entity_id"], body["entity_display_name"], kind == "CRITICAL")
        elif kind != "INFO":
            self.mark(body["entity_id"], {"RECOVERY": "closed", "ACKNOWLEDGEMENT": "acknowledged"}[kind])
        return web.json_response({"result": "success", "entity_id": body["entity_id"]})


@asynccontextmanager
async def standing_in(monkeypatch):
    """Apprise's own addresses for these services lead to the stand-ins."""
    pagers = Pagers()
    async with http_server(pagers.handle) as url:
        regions = {
            "pagerduty": [pagerduty.PAGERDUTY_API_LOOKUP],
            "opsgenie": [opsgenie.OPSGENIE_API_LOOKUP, jira.JIRA_API_LOOKUP],
        }
        for service, tables in regions.items():
            for table in tables:
                for region in list(table):
                    monkeypatch.setitem(table, region, f"{url}/{service}-{region}")
        monkeypatch.setattr(splunk.NotifySplunk, "notify_url", f"{url}/splunk/{{apikey}}/{{routing_key}}")
        monkeypatch.setattr(pushover.NotifyPushover, "notify_url", f"{url}/pushover/messages.json")
        monkeypatch.setattr(slack.NotifySlack, "webhook_url", f"{url}/services")
        monkeypatch.setattr("service.alerts.pagers.REOPEN_SECONDS", 0)
        pagers.url = url
        yield pagers
