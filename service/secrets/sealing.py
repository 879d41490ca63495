"""Secrets at rest: AES-256-GCM, with the place where a secret is stored as associated data."""

import base64
import hashlib
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_KEY_BYTES = 32
_NONCE_BYTES = 12


def new_sealing_key() -> bytes:
    return base64.b64encode(os.urandom(_KEY_BYTES)) + b"\n"


def digest(secret: str) -> str:
    """Hash a secret that is only ever compared, and is too random to guess from its hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Sealer:
    def __init__(self, key_file: bytes) -> None:
        key = base64.b64decode(key_file.strip(), validate=True)
        if len(key) != _KEY_BYTES:
            raise ValueError("wrong key length")
        self._cipher = AESGCM(key)
        self.key_id = hashlib.sha256(b"bardo sealing key\0" + key).hexdigest()[:16]

    def seal(self, secret: str, place: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, secret.encode(), place.encode())

    def unseal(self, sealed: bytes, place: str) -> str | None:
        """Decrypt a value. Return None if it was sealed with another key or place, or has been altered."""
        try:
            return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], place.encode()).decode()
        except (InvalidTag, ValueError):
            return None
