"""OpenSSH user certificates. asyncssh shows a server only the authority, so this reaches past it."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from ipaddress import ip_address

from asyncssh import SSHKey, SSHServerConnection
from asyncssh.public_key import CERT_TYPE_USER, SSHOpenSSHCertificate

from service.accounts.caller import Caller, Certificate
from service.accounts.directory import Directory
from service.accounts.keyfiles import is_weak


class BadCertificate(Exception):
    """Says why, for the log and for its holder."""


def holder_of(
    certificate: SSHOpenSSHCertificate, directory: Directory, login_name: str, address: str, now: float
) -> Caller:
    """The user whom a principal names. The login name only chooses among several."""
    authority, fingerprint = certificate.signing_key.get_fingerprint(), certificate.key.get_fingerprint()
    if authority not in directory.authorities:
        raise BadCertificate(f"certificate from an authority that is not trusted ({authority})")
    if flaw := _flaw(certificate, address, now):
        raise BadCertificate(f"certificate {flaw}")
    if fingerprint in directory.revoked:
        raise BadCertificate("certificate for a key that was revoked")
    named = [user for user in directory.users.values() if user.name in certificate.principals]
    named = [user for user in named if user.name == login_name] or named
    if not named:
        principals = ", ".join(certificate.principals[:5]) or "none"
        raise BadCertificate(f"certificate names no user (principals: {principals})")
    if len(named) > 1:
        raise BadCertificate("certificate names several users; give one of them as the login name")
    return Caller(
        user_id=named[0].id,
        name=named[0].name,
        fingerprint=fingerprint,
        address=address,
        certificate=Certificate(authority=authority, expires_at=float(certificate._valid_before)),
    )


def _flaw(certificate: SSHOpenSSHCertificate, address: str, now: float) -> str | None:
    sources = certificate.options.get("source-address")
    if certificate._cert_type != CERT_TYPE_USER:
        return "is for a host, not a user"
    if now >= certificate._valid_before:
        return f"expired at {datetime.fromtimestamp(certificate._valid_before, UTC):%Y-%m-%d %H:%M:%S}Z"
    if now < certificate._valid_after:
        return "is not valid yet"
    if isinstance(sources, list) and not any(ip_address(address) in network for network in sources):
        return "is not valid from this address"
    return "is for a key that is too weak" if is_weak(certificate.key) else None


def check_certificates(
    connection: SSHServerConnection, judge: Callable[[SSHOpenSSHCertificate, str], Awaitable[str | None]]
) -> None:
    """`judge` gives the principal to let in. asyncssh then makes its own checks, and enforces the options."""
    validate = connection._validate_openssh_certificate

    async def judged(username: str, cert: SSHOpenSSHCertificate) -> SSHKey | None:
        principal = await judge(cert, username)
        return None if principal is None else await validate(principal, cert)

    connection._validate_openssh_certificate = judged  # type: ignore[method-assign]
