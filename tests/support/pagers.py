"""Stand-ins for PagerDuty, Opsgenie and Splunk On-Call on loopback, made from each service's documents.

Each keeps incidents as the service does, so a test can ask who would have been woken.
"""

from contextlib import asynccontextmanager
from dataclasses import dataclass
from uuid import uuid4

from aiohttp import web
from apprise.plugins import jira, opsgenie, pagerduty, splunk

from tests.support.loopback import http_server

KEY = "right0key"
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
    state: str = "open"
    count: int = 1


class Pagers:
    def __init__(self):
        self.incidents = []

    def find(self, key):
        return next((one for one in self.incidents if one.key == key and one.state != "closed"), None)

    def trigger(self, key, title, urgent):
        """A key that is open is counted, and wakes nobody again."""
        if incident := self.find(key):
            incident.count += 1
        else:
            self.incidents.append(Incident(key or uuid4().hex, title, urgent))

    def mark(self, key, state):
        if incident := self.find(key):
            incident.state = state

    async def handle(self, request):
        service, *path = request.path.strip("/").split("/")
        return getattr(self, service)(request, path, await request.json())

    def pagerduty(self, _request, _path, body):
        """Events API v2."""
        action, payload = body["event_action"], body.get("payload", {})
        whole = payload.get("source") and 0 < len(payload.get("summary", "")) <= 1024
        if body["routing_key"] != KEY or not (whole if action == "trigger" else body.get("dedup_key")):
            return web.json_response({"status": "invalid event"}, status=400)
        if action == "trigger":
            self.trigger(
                body.get("dedup_key"), payload["summary"], payload["severity"] in ("critical", "error")
            )
        else:
            self.mark(body["dedup_key"], {"resolve": "closed", "acknowledge": "acknowledged"}[action])
        return web.json_response({"status": "success"}, status=202)

    def opsgenie(self, request, path, body):
        """Alert API v2. It answers with the id of the request, which is not that of the alert."""
        if request.headers["Authorization"] != f"GenieKey {KEY}":
            return web.json_response({"message": "Could not authenticate"}, status=401)
        if not path:
            self.trigger(body.get("alias"), body["message"], body.get("priority", "P3") in ("P1", "P2"))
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
                    monkeypatch.setitem(table, region, f"{url}/{service}")
        monkeypatch.setattr(splunk.NotifySplunk, "notify_url", f"{url}/splunk/{{apikey}}/{{routing_key}}")
        yield pagers
