"""Single sign-on against a real provider on loopback."""

from operator import attrgetter

import aiohttp
import pytest
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from joserfc.jwk import KeySet, RSAKey
from oidc_provider_mock import run_server_in_thread
from oidc_provider_mock._app import OpenIDCode
from yarl import URL

from service.doors.web import oidc
from tests.support.loopback import free_port
from tests.support.web import WebService

pytestmark = pytest.mark.filterwarnings(
    "ignore::authlib.deprecate.AuthlibDeprecationWarning"
)  # the provider's

CLAIMS = {
    "ann": {"email": "Ann@example.com", "email_verified": True},
    "eve": {"email": "ann@example.com", "email_verified": False},
}


def adapt_old_provider(patch):
    """Its last release for Python 3.11 uses names that Authlib's server half has since dropped."""
    for name in ("redirect_uri", "data"):
        patch.setattr(FlaskOAuth2Request, name, property(attrgetter(f"payload.{name}")), raising=False)
    config = OpenIDCode.get_jwt_config
    patch.setattr(OpenIDCode, "resolve_client_private_key", lambda self, _: config(self, None)["key"])
    patch.setattr(OpenIDCode, "get_client_algorithm", lambda self, _: config(self, None)["alg"])
    patch.setattr(OpenIDCode, "get_client_claims", lambda self, _: {"iss": config(self, None)["iss"]})


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # for the provider's half
        if hasattr(OpenIDCode, "get_jwt_config"):
            adapt_old_provider(patch)
        with run_server_in_thread(require_nonce=True, require_client_registration=True) as provider:
            yield f"http://localhost:{provider.server_port}"


@pytest.fixture
async def service(tmp_path, issuer):
    port = free_port()
    async with aiohttp.ClientSession(issuer, raise_for_status=True) as admin:
        for subject, claims in CLAIMS.items():
            await admin.put(f"/users/{subject}", json=claims)
        wanted = {"redirect_uris": [f"http://127.0.0.1:{port}/oidc-return"]}
        client = await (await admin.post("/oauth2/clients", json=wanted)).json()
    settings = {f"oidc_{name}": client[name] for name in ("client_id", "client_secret")}
    service = WebService(tmp_path, oidc_issuer=issuer, oidc_name="Example ID", **settings)
    service.web_port = port
    async with service:
        service.ops = await service.add_user("ops", admin=True)
        yield service


async def way_back(client, form, **changes):
    """Goes to the provider and fills in its form. Gives the address that it sends the browser back to."""
    asking = URL((await client.get("oidc", allow_redirects=False)).headers["Location"])
    assert asking.query["code_challenge_method"] == "S256"
    answer = await client.post(asking.update_query(changes), data=form, allow_redirects=False)
    return answer.headers["Location"]


async def signed_in(client):
    return (await client.get("session")).status == 204


async def test_an_identity_gets_in_once_its_code_is_approved_and_until_it_is_removed(service, issuer):
    await service.add_user("bob")
    async with service.client() as first, service.client() as later:
        assert "Continue with Example ID" in await (await first.get("")).text()
        page = await first.get(await way_back(first, {"sub": "b-17"}))
        assert page.ok, await page.text()
        assert not await signed_in(first)
        asked = await (await first.post("code", json={})).json()
        assert asked["identity"] == f"b-17 at {issuer}"
        await service.approve(service.ops, asked["code"], "--user bob --role viewer")
        assert await (await first.post("code-answer", json={})).json() == {"user": "bob"}

        page = await later.get(await way_back(later, {"sub": "b-17"}))
        assert '"who">bob<' in await page.text()

        keys = (await service.ask(service.ops, "key list --user bob"))["keys"]
        (key,) = [key for key in keys if key["role"] == "viewer"]
        await service.ask(service.ops, f"key remove {key['fingerprint']} --user bob")
        assert not await signed_in(first) and not await signed_in(later)


async def test_only_a_verified_address_and_a_true_token_in_the_same_browser_get_in(service, monkeypatch):
    await service.ask(service.ops, "web allow ann@example.com")
    async with service.client() as client, service.client() as other:

        async def problem(browser, address):
            text = await (await browser.get(address)).text()
            assert not await signed_in(browser)
            return text

        assert "SIGN IN" in await problem(client, await way_back(client, {"sub": "eve"}))
        assert "did not sign you in" in await problem(client, await way_back(client, {"action": "deny"}))
        assert "did not begin in this" in await problem(other, await way_back(client, {"sub": "ann"}))
        assert "did not pass" in await problem(client, await way_back(client, {"sub": "ann"}, nonce="old"))

        fetch = oidc._fetch

        async def with_other_keys(method, url, **options):
            answer = await fetch(method, url, **options)
            if "keys" not in answer:
                return answer
            return KeySet([RSAKey.generate_key(2048, {"kid": answer["keys"][0]["kid"]})]).as_dict()

        with monkeypatch.context() as patch:
            patch.setattr(oidc, "_fetch", with_other_keys)
            assert "BadSignature" in await problem(client, await way_back(client, {"sub": "ann"}))

        back = await way_back(client, {"sub": "ann"})
        await client.get(back)
        assert await signed_in(client)
        assert (await client.get(back)).status == 400


@pytest.mark.parametrize(
    ("in_token", "in_userinfo", "admitted"),
    [
        ({}, {"email_verified": True}, True),  # Okta
        ({"xms_edov": True}, {}, True),  # Entra ID, with the optional claim
        ({}, {}, False),  # and without
        ({"email_verified": False}, {"email_verified": False}, False),  # Authentik
        ({}, {"email_verified": True, "sub": "another"}, False),
    ],
)
async def test_an_address_is_verified_where_its_provider_says_so(
    service, monkeypatch, in_token, in_userinfo, admitted
):
    decode, fetch = oidc.jwt.decode, oidc._fetch

    def decoded(*arguments, **options):
        token = decode(*arguments, **options)
        del token.claims["email_verified"]
        token.claims.update(in_token)
        return token

    async def fetched(method, url, **options):
        answer = await fetch(method, url, **options)
        if url.endswith("userinfo"):
            del answer["email_verified"]
            answer.update(in_userinfo)
        return answer

    monkeypatch.setattr(oidc.jwt, "decode", decoded)
    monkeypatch.setattr(oidc, "_fetch", fetched)
    await service.ask(service.ops, "web allow ann@example.com")
    async with service.client() as client:
        await client.get(await way_back(client, {"sub": "ann"}))
        assert await signed_in(client) == admitted
        if not admitted:
            asked = await (await client.post("code", json={})).json()
            assert "does not mark Ann@example.com as verified" in asked["caveat"]
