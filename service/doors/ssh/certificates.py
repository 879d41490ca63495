"""Checks an OpenSSH user certificate, and finds the user whom it names."""

from datetime import UTC, datetime
from ipaddress import ip_address

from asyncssh.public_key import SSHOpenSSHCertificate
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey

from service.accounts.caller import Caller, Certificate
from service.accounts.directory import Directory
from service.accounts.keyfiles import is_weak
from service.doors.ssh.asyncssh_hooks import is_for_user, validity


class BadCertificate(Exception):
    """A certificate was refused. The text says why, for the log and for its holder."""


def holder_of(
    certificate: SSHOpenSSHCertificate, directory: Directory, login_name: str, address: str, now: float
) -> Caller:
    """The user whom a principal names. The login name only chooses among several."""
    authority, fingerprint = certificate.signing_key.get_fingerprint(), certificate.key.get_fingerprint()
    if authority not in directory.authorities:
        raise BadCertificate(f"certificate from an authority that is not trusted ({authority})")
    if defect := _defect(certificate, address, now):
        raise BadCertificate(f"certificate {defect}")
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
        certificate=Certificate(authority=authority, expires_at=float(validity(certificate)[1])),
    )


def _defect(certificate: SSHOpenSSHCertificate, address: str, now: float) -> str | None:
    sources = certificate.options.get("source-address")
    begins, ends = validity(certificate)
    if not is_for_user(certificate):
        return "is for a host, not a user"
    if now >= ends:
        return f"expired at {datetime.fromtimestamp(ends, UTC):%Y-%m-%d %H:%M:%S}Z"
    if now < begins:
        return "is not valid yet"
    if isinstance(sources, list) and not any(ip_address(address) in network for network in sources):
        return "is not valid from this address"
    if _signed_with_sha1(certificate):
        return "signed with SHA-1; have it signed again, with ssh-keygen -t rsa-sha2-512"
    return "is for a key that is too weak" if is_weak(certificate.key) else None


def _signed_with_sha1(certificate: SSHOpenSSHCertificate) -> bool:
    """asyncssh forgets the algorithm. A certificate ends with its name, a length, and the signature."""
    authority = certificate.signing_key.pyca_key
    if not isinstance(authority, RSAPublicKey):
        return False
    before_signature = certificate.public_data[: -4 - (authority.key_size + 7) // 8]
    return not before_signature.endswith((b"rsa-sha2-256", b"rsa-sha2-512"))
