"""A strict client for the extension: each body must fit its published schema and decode whole."""

import json

from yarl import URL

from golem.decoding import DecodeRun
from tests.support.schemas import validator


class Client:
    def __init__(self, session, url):
        self.session, self.url, self.sent = session, url, 0

    async def get(self, resource):
        address = URL(self.url + resource.path(), encoded=True).with_query(resource.params())
        async with self.session.get(address) as response:
            return response.status, await response.read()

    async def read(self, resource):
        status, raw = await self.get(resource)
        assert status == 200, raw
        validator("resources", resource.route or "discovery").validate(json.loads(raw))
        reading = DecodeRun()
        value = resource.decode(raw, reading)
        assert not reading.notes
        return value

    async def post(self, action, request_id=None):
        self.sent += 1
        body = action.body(request_id or f"r-{self.sent}")
        async with self.session.post(self.url + action.path(), json=body) as response:
            return response.status, await response.read()

    async def act(self, action, request_id=None):
        _, raw = await self.post(action, request_id)
        validator("actions", action.kind).validate(action.body("r"))
        validator("actions", "reply").validate(json.loads(raw))
        return action.decode_reply(raw)
