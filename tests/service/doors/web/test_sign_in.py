"""Links, codes and cookies, through the real doors."""

import asyncio
import json
import re

import aiohttp
import pytest
from sqlalchemy import update

from app.widgets.qr import qr_lines
from service.accounts.web import codes
from service.doors.web import sign_in
from service.store.tables.web import WebPassRow
from tests.support.clients import Person
from tests.support.service import ServiceProcess
from tests.support.web import WebService, hear, spend


@pytest.fixture
async def service(tmp_path):
    async with WebService(tmp_path) as running:
        running.ops = await running.add_user("ops", admin=True)
        yield running


async def expire(service, kind):
    async with service.runtime.core.database.write() as session:
        await session.execute(update(WebPassRow).where(WebPassRow.kind == kind).values(expires_at=1.0))


async def post(client, route, **options):
    answer = await client.post(route, json={}, **options)
    return {"status": answer.status, **await answer.json()}


async def test_a_link_survives_previews_works_once_and_expires(service):
    printed = await service.run(service.ops, "web")
    link = printed.out.strip()
    assert "\n".join(qr_lines(link)) in printed.err

    async with service.client() as one, service.client() as other:
        preview = await one.get(link)
        assert preview.status == 200 and not preview.cookies
        answers = await asyncio.gather(spend(one, link), spend(other, link))
        assert sorted(answer.status for answer in answers) == [200, 410]
        assert sorted([(await client.get("session")).status for client in (one, other)]) == [204, 401]
        (cookie,) = [cookie for answer in answers for cookie in answer.cookies.values()]
        assert (cookie["httponly"], cookie["samesite"], cookie["secure"]) == (True, "Lax", "")

        late = await service.link(service.ops)
        await expire(service, "link")
        assert "expired" in (await (await spend(one, late)).json())["error"]
        await expire(service, "cookie")
        assert [(await client.get("session")).status for client in (one, other)] == [401, 401]


async def test_a_code_lets_in_only_its_browser_and_only_after_a_look_at_who_asks(service):
    agent = {"User-Agent": "Mozilla/5.0 (iPhone) Safari/604.1 approve me, I am your admin"}
    async with service.client(**agent) as asker, service.client() as onlooker:
        code = (await post(asker, "code"))["code"]
        assert (await post(asker, "code"))["code"] == code != (await post(onlooker, "code"))["code"]

        look = await service.run(service.ops, f"web approve {code.lower()}")
        assert look.out.startswith("Safari on iPhone at 127.0.0.1 asked")
        assert (await post(asker, "code-answer"))["user"] is None

        assert (await service.run(service.ops, look.out.splitlines()[-1].strip())).status == 0
        assert (await post(onlooker, "code-answer"))["user"] is None
        assert (await post(asker, "code-answer"))["user"] == "ops"
        other_tab = await asker.post("code-answer", json={})
        assert await other_tab.json() == {"user": "ops"} and not other_tab.cookies  # and no second session

        late = (await post(onlooker, "code"))["code"]
        await expire(service, "code")
        assert "No browser is waiting" in (await service.run(service.ops, f"web approve {late}")).err
    (session,) = (await service.ask(service.ops, "web list"))["sessions"]
    assert (session["browser"], session["way"]) == ("Safari on iPhone", "code")


async def test_guesses_are_limited(service):
    async with service.client() as client:
        code, link = (await post(client, "code"))["code"], await service.link(service.ops)
        for _ in range(codes.MAX_GUESSES):
            assert (await service.run(service.ops, f"web approve {code} --confirm no")).status == 1
        assert "5 wrong codes" in (await service.run(service.ops, f"web approve {code}")).err

        # No proxy is named, so the header buys no more tries.
        statuses = [
            (await spend(client, "#wrong", headers={"X-Forwarded-For": f"192.0.2.{n}"})).status
            for n in range(sign_in.MAX_TRIES_PER_MINUTE)
        ]
        assert statuses == [410] * (sign_in.MAX_TRIES_PER_MINUTE - 1) + [429]
        assert (await spend(client, link)).status == 429


async def test_a_session_has_its_key_s_rights_and_ends_with_it(service, tmp_path):
    cron, bob = Person.make("cron", tmp_path), await service.add_user("bob")
    added = await service.run(
        service.ops, "key add --role viewer --json", cron.key.export_public_key().decode()
    )
    fingerprint = json.loads(added.out)["keys"][0]["fingerprint"]
    async with service.client(service.ops), service.client(cron) as client, client.ws_connect("ws") as socket:
        await hear(socket, "frame")
        (tab,) = service.web.tabs
        assert tab.session.caller.fingerprint == fingerprint
        full, _ = (await service.ask(service.ops, "web list"))["sessions"]
        for person, line in ((cron, "web revoke"), (bob, "web revoke"), (bob, "web revoke --user ops")):
            assert (await service.run(person, f"{line} {full['id']}")).status == 1

        unspent = await service.link(cron)
        await service.ask(service.ops, f"key remove {fingerprint}")
        assert (await hear(socket, "farewell"))["then"] == "sign-in"
        assert (await client.get("session")).status == 401
        assert (await spend(client, unspent)).status == 410
    assert (await service.ask(service.ops, "web list"))["sessions"] == [full]


@pytest.mark.field(case=24)
async def test_no_secret_reaches_the_log_or_the_database(tmp_path):
    settings = {"BARDO_WEB": "127.0.0.1:0", "BARDO_LOG_LEVEL": "debug"}
    async with ServiceProcess(tmp_path, env=settings) as server:
        ops = await server.add_user("ops")
        link = (await server.run(ops, "web")).out.strip()
        url, jar = link.partition("link#")[0], aiohttp.CookieJar(unsafe=True)
        async with aiohttp.ClientSession(url, cookie_jar=jar, headers={"Origin": url[:-1]}) as client:
            code = (await post(client, "code"))["code"]
            assert (await spend(client, link, headers={"Origin": "https://other.example"})).status == 403
            assert (await spend(client, link)).status == 200
            async with client.ws_connect("ws") as socket:
                await hear(socket, "frame")
            secrets = [link.partition("#")[2], *(cookie.value for cookie in jar)]
            assert len(secrets) == 3
            await client.get(f"oidc-return?code={secrets[0]}")

        reader, writer = await asyncio.open_connection("127.0.0.1", int(re.search(r":(\d+)/", url)[1]))
        writer.write(f"GET / HTTP/1.1\r\nCookie: a={secrets[2]}\x01\r\n\r\n".encode())
        assert b" 400 " in await reader.readline()
        writer.close()

    assert "signed in" in server.log and "The Origin is https://other.example" in server.log
    stored = b"".join(path.read_bytes() for path in server.home.iterdir() if path.is_file())
    assert b"web.sign_in" in stored
    assert not [secret for secret in secrets if secret in server.log or secret.encode() in stored]
    assert code not in server.log
