import io
import logging

import pytest
import structlog
from sqlalchemy import select

from golem.roles import Role
from golem.signin import NewGolem, SignInMethod, SignInRequest
from golem.view import LinkStatus
from scripts.harness import open_harness
from service.accounts.directory import ACCOUNTS
from service.accounts.golems import remove_golem
from service.accounts.grants import set_grant
from service.base.logs import configure_logging
from service.signin import issuer
from service.signin.enrolment import enrol
from service.store.tables.signin import SignInRow
from simulator.server.issuer import Issuer
from tests.support.signin import decide, guarded_golem
from tests.support.waiting import until


@pytest.fixture
def log():
    root, stream = logging.getLogger(), io.StringIO()
    before = root.handlers[:], root.level, structlog.get_config()
    configure_logging("debug", stream=stream)
    yield stream
    root.handlers, root.level = before[:2]
    structlog.configure(**before[2])


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(issuer, "HANDOFF_INTERVAL_SECONDS", 0.02)


async def signed_in(harness, sim):
    application = SignInRequest(golem=NewGolem(name="quill", url=sim.url), way=SignInMethod.BROWSER)
    runtime = harness.runtime
    done = await enrol(runtime.core, runtime.rest, harness.caller(), application, lambda p: decide(p.url))
    harness.keys["quill"] = done.key
    await reads(harness, LinkStatus.LIVE)
    return done.key


def reads(harness, status):
    return until(lambda: harness.view().link.status is status)


async def age(core, **times):
    async with core.changes.writing(ACCOUNTS) as session:
        for row in await session.scalars(select(SignInRow)):
            for name, at in times.items():
                setattr(row, name, at)


async def sign_ins(core):
    async with core.database.read() as session:
        return list(await session.scalars(select(SignInRow)))


async def test_a_token_is_renewed_once_for_all_viewers_and_servers_until_that_is_refused(tmp_path, log):
    async with guarded_golem() as sim:
        (tmp_path / "bardo.toml").write_text(f'auth_server = "{sim.url}"')
        async with open_harness(tmp_path) as harness:
            core, key = harness.runtime.core, await signed_in(harness, sim)
            visits = [await harness.visit(size=(80, 24)) for _ in range(3)]
            first, secrets = core.access.golems[key].token, {*sim.issuer.refresh_tokens}
            assert (await sign_ins(core))[0].renew_at == pytest.approx(sim.issuer.tokens[first] - 720, abs=30)

            async with open_harness(tmp_path) as second:
                await age(core, renew_at=0)
                await until(lambda: second.runtime.core.access.golems[key].token != first)
                await until(lambda: core.access.golems[key].token != first)
            assert sim.issuer.renewals == 1
            assert harness.view().link.reconnects == 0
            secrets |= {*sim.issuer.tokens, *sim.issuer.refresh_tokens}

            # Rejected before its time, it is renewed at once.
            sim.issuer.tokens.clear()
            sim.drop_sockets()
            await until(lambda: sim.issuer.renewals == 2 and harness.view().link.reconnects)
            await reads(harness, LinkStatus.LIVE)
            secrets |= {*sim.issuer.tokens, *sim.issuer.refresh_tokens}

            sim.issuer.refresh_tokens.clear()
            await age(core, renew_at=0)
            await reads(harness, LinkStatus.REFUSED)
            assert "sign-in has ended" in harness.view().link.reason
            shown = [await visit.wait_for(":signin to sign in again") for visit in visits]

            stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
            assert len(secrets) == 6
            assert "a sign-in was renewed" in log.getvalue()
            for secret in secrets:
                assert secret.encode() not in stored
                assert secret not in log.getvalue() + "".join(shown)

            await remove_golem(core, harness.caller(), key)

            async def sign_in_is_gone():
                return not await sign_ins(core)

            await until(sign_in_is_gone)


async def test_the_sign_in_of_an_owner_by_grant_is_renewed_too(tmp_path):
    async with guarded_golem() as sim:
        (tmp_path / "bardo.toml").write_text(f'auth_server = "{sim.url}"')
        async with open_harness(tmp_path) as harness:
            core, key = harness.runtime.core, await signed_in(harness, sim)
            ana = await harness.add_user("ana")
            await set_grant(core, harness.caller(), key, core.access.user("ana"), Role.OWNER)

            again = SignInRequest(golem=key, way=SignInMethod.BROWSER)
            await enrol(core, harness.runtime.rest, ana, again, lambda prompt: decide(prompt.url))

            hers = core.access.golems[key]
            assert hers.sign_in
            await age(core, renew_at=0)
            await until(lambda: core.access.golems[key].token != hers.token)


async def test_an_outage_of_the_auth_server_refuses_only_once_the_token_has_run_out_and_heals(tmp_path):
    books = Issuer()
    async with guarded_golem(books) as sim, guarded_golem(books) as auth:
        (tmp_path / "bardo.toml").write_text(f'auth_server = "{auth.url}"')
        async with open_harness(tmp_path) as harness:
            core, key = harness.runtime.core, await signed_in(harness, sim)
            await auth.stop()
            await age(core, renew_at=0)
            await until(lambda: core.access.golems[key].sign_in.renew_at > 0)
            assert harness.view().link.status is LinkStatus.LIVE

            await age(core, expires_at=0)
            await reads(harness, LinkStatus.REFUSED)
            assert "keeps trying" in harness.view().link.reason

            await auth.start()
            await reads(harness, LinkStatus.LIVE)
            assert books.renewals == 1
