"""OpenID Connect: the code flow with PKCE. Authlib writes the requests and checks the ID token's claims."""

import json
from base64 import b64encode
from typing import Any, Final
from urllib.parse import quote

import structlog
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from msgspec import Struct

from golem.text import inert
from service.accounts.web.identities import OidcIdentity
from service.base.errors import BardoError
from service.base.settings import Settings
from service.net.delivery import Answered
from service.net.http import FORM, request_trusted

PROVIDER_SECONDS: Final = 10.0
MAX_ANSWER_BYTES: Final = 256 * 1024
CLOCK_LEEWAY_SECONDS: Final = 120

_ALGORITHMS: Final = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384", "EdDSA"]
_ENDPOINTS: Final = ("authorization_endpoint", "token_endpoint", "jwks_uri")

log = structlog.get_logger()


class OidcAttempt(Struct, frozen=True):
    """What one browser carries, sealed, to the provider and back."""

    state: str
    nonce: str
    verifier: str
    expires_at: float


class OidcProvider:
    """A client of the OpenID provider. Nothing is cached, so a rotated key never fails a sign-in."""

    def __init__(self, settings: Settings, redirect_uri: str) -> None:
        if not (settings.oidc_issuer and settings.oidc_client_id):
            raise BardoError("OpenID Connect needs both oidc_issuer and oidc_client_id. Set the other too.")
        self._issuer, self._client_id = settings.oidc_issuer, settings.oidc_client_id
        self._secret = settings.oidc_client_secret
        self._redirect_uri = redirect_uri

    async def address_for(self, attempt: OidcAttempt) -> str:
        metadata = await self._discover()
        return str(
            prepare_grant_uri(
                metadata["authorization_endpoint"],
                self._client_id,
                "code",
                self._redirect_uri,
                "openid email",
                attempt.state,
                nonce=attempt.nonce,
                code_challenge=create_s256_code_challenge(attempt.verifier),
                code_challenge_method="S256",
            )
        )

    async def identify(self, attempt: OidcAttempt, code: str) -> OidcIdentity:
        metadata = await self._discover()
        tokens = await self._exchange(metadata, attempt, code)
        keys: Any = await _fetch("GET", metadata["jwks_uri"])
        try:
            registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
            token = jwt.decode(tokens["id_token"], KeySet.import_key_set(keys), registry=registry)
            claims = CodeIDToken(
                token.claims,
                token.header,
                {"iss": {"values": [metadata["issuer"]]}, "aud": {"value": self._client_id}},
                {
                    "nonce": attempt.nonce,
                    "client_id": self._client_id,
                    "access_token": tokens.get("access_token"),
                },
            )
            claims.validate(leeway=CLOCK_LEEWAY_SECONDS)
        except (JoseError, KeyError, TypeError, ValueError) as error:
            raise BardoError(f"The provider's ID token did not pass ({type(error).__name__}).") from None
        said = dict(claims)
        if not _verified_email(said):
            info = await self._user_info(metadata, tokens.get("access_token"), said["sub"])
            said = info if info.get("email") else said
        email = _verified_email(said)
        unverified = inert(str(said["email"]), 254) if said.get("email") and not email else None
        return OidcIdentity(
            issuer=self._issuer, subject=str(claims["sub"]), email=email, unverified=unverified
        )

    async def _user_info(self, metadata: dict[str, Any], token: object, subject: object) -> dict[str, Any]:
        """The claims at the userinfo endpoint, where alone Okta marks an address as verified."""
        url = str(metadata.get("userinfo_endpoint"))
        if not token or not url.startswith("https:" if self._issuer.startswith("https:") else "http"):
            return {}
        try:
            info = await _fetch("GET", url, headers={"Authorization": f"Bearer {token}"})
        except BardoError as error:  # the subject alone may still sign in
            log.warning("oidc userinfo failed", reason=str(error))
            return {}
        return info if info.get("sub") == subject else {}

    async def _discover(self) -> dict[str, Any]:
        metadata = await _fetch("GET", f"{self._issuer}/.well-known/openid-configuration")
        if str(metadata.get("issuer")).rstrip("/") != self._issuer:
            raise BardoError(f"The provider calls itself {metadata.get('issuer')}. Set oidc_issuer to that.")
        scheme = "https" if self._issuer.startswith("https:") else "http"
        for name in _ENDPOINTS:
            if not str(metadata.get(name)).startswith(scheme):
                raise BardoError(f"The provider gives no {scheme} address for {name}. Check oidc_issuer.")
        return metadata

    async def _exchange(self, metadata: dict[str, Any], attempt: OidcAttempt, code: str) -> dict[str, Any]:
        headers, fields = dict(FORM), {"client_id": self._client_id}
        methods = metadata.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
        if self._secret and "client_secret_basic" in methods:
            pair = f"{quote(self._client_id, safe='')}:{quote(self._secret, safe='')}"
            headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
        elif self._secret:
            fields["client_secret"] = self._secret
        body = prepare_token_request(
            "authorization_code",
            redirect_uri=self._redirect_uri,
            code=code,
            code_verifier=attempt.verifier,
            **fields,
        )
        return await _fetch("POST", metadata["token_endpoint"], body=body.encode(), headers=headers)


def _verified_email(claims: dict[str, Any]) -> str | None:
    """The address, if the provider vouches for it. Entra ID does so by `xms_edov`, and Cognito in text."""
    mark = claims.get("email_verified", claims.get("xms_edov"))
    return str(claims["email"]) if claims.get("email") and (mark is True or mark == "true") else None


async def _fetch(
    method: str, url: str, body: bytes | None = None, headers: dict[str, str] | None = None
) -> dict[str, Any]:
    response = await request_trusted(method, url, body, headers or {}, PROVIDER_SECONDS, MAX_ANSWER_BYTES)
    if not isinstance(response, Answered):
        if response.too_large:
            raise BardoError(f"The provider's answer is over {MAX_ANSWER_BYTES // 1024} KB.")
        raise BardoError(
            f"The provider could not be reached ({response.cause or response.reason}). Try again."
        )
    try:
        answer = dict(json.loads(response.body))
    except (TypeError, ValueError, RecursionError):
        answer = {"error": "not JSON"}
    if response.status != 200 or "error" in answer:
        why = inert(str(answer.get("error", "no reason given")), 80)
        raise BardoError(
            f"The provider answered {response.status}, {why}. An admin should check its settings."
        )
    return answer
