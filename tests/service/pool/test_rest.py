import asyncio

import pytest
from aiohttp import web

from service.net.address_guard import AddressGuard
from service.net.delivery import NoAnswer, NotSent
from service.pool.endpoint import Endpoint
from service.pool.rest import RestClient
from tests.support.loopback import closed_port, http_server, stub_resolver


@pytest.fixture
async def rest():
    async with RestClient(AddressGuard(resolver=stub_resolver({}))) as rest:
        yield rest


async def test_a_command_carries_its_body_and_token_under_the_base_path(rest):
    async def echo(request):
        return web.json_response([request.path, request.headers["Authorization"], await request.json()])

    async with http_server(echo) as url:
        answer = await rest.send(Endpoint(f"{url}/g/2/", "jwt", True), "/api/v1/steer", {"message": "hi"})

    assert answer.ok
    assert answer.body == b'["/g/2/api/v1/steer", "Bearer jwt", {"message": "hi"}]'


async def test_a_cut_after_the_write_is_no_answer_and_is_not_sent_again(rest):
    posts = []

    async def cut(request):
        if request.method == "POST":
            posts.append(await request.read())
            request.transport.abort()
        return web.json_response({})

    async with http_server(cut) as url:
        endpoint = Endpoint(url, trusted=True)
        await rest.get(endpoint, "/api/v1/state")
        assert isinstance(await rest.send(endpoint, "/api/v1/steer", {}), NoAnswer)

    assert len(posts) == 1


async def test_silence_after_the_write_is_no_answer(rest):
    async def silent(request):
        await asyncio.Event().wait()

    async with http_server(silent) as url:
        delivery = await rest.send(Endpoint(url, trusted=True), "/api/v1/steer", {}, timeout=1)

    assert delivery == NoAnswer("it did not answer in time")


async def test_a_command_never_follows_a_redirect(rest):
    paths = []

    async def moved(request):
        paths.append(request.path)
        return web.Response(status=307, headers={"Location": "/elsewhere"})

    async with http_server(moved) as url:
        answer = await rest.send(Endpoint(url, trusted=True), "/api/v1/steer", {})

    assert (answer.status, paths) == (307, ["/api/v1/steer"])


async def test_what_never_left_is_not_sent_and_says_why(rest):
    async with closed_port() as url:
        for endpoint, reason in [
            (Endpoint(url, trusted=True), "nothing listens"),
            (Endpoint("http://nowhere.test"), "does not resolve"),
            (Endpoint("ftp://nowhere.test"), "must look like"),
            (Endpoint(url, "two\nlines", True), "the token holds characters"),
        ]:
            delivery = await rest.send(endpoint, "/api/v1/steer", {})
            assert isinstance(delivery, NotSent) and reason in delivery.reason
