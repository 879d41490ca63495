"""Who may sign for a Golem: from the extension, or else what its events have told."""

from typing import Any

from app.panes.pane import Scene
from golem.extension.soma import Custody, Keyring, SessionKey
from golem.queries import Status
from golem.state import Entry


def _text(fields: dict[str, Any], name: str) -> str:
    return value if isinstance(value := fields.get(name), str) else ""


def _number(fields: dict[str, Any], name: str) -> float | None:
    return value if isinstance(value := fields.get(name), int | float) else None


def _keys(events: list[Entry]) -> tuple[SessionKey, ...]:
    """Session keys from rotations, each of which names a key and counts the last one's signatures."""
    keys: list[SessionKey] = []
    successor: Entry | None = None
    for event in events:
        if event.type == "custody.session_key_rotated" and (
            address := _text(event.fields, "new_key_address")
        ):
            signed = _number(successor.fields, "old_key_operations") if successor else None
            keys.append(
                SessionKey(
                    id=address,
                    address=address,
                    state="expired" if successor else "active",
                    expires_at=successor.at if successor else None,
                    operations=None if signed is None else int(signed),
                )
            )
            successor = event
    return tuple(keys)


def _heard(scene: Scene) -> Keyring:
    events = list(reversed(scene.state.custody))
    latest = next((event for event in events if event.type.startswith("custody.delegation_")), None)
    fields = latest.fields if latest else {}
    revoked = latest is not None and latest.type.endswith("revoked")
    limit = next((event.fields for event in events if event.type == "custody.spending_limit_reached"), {})
    identity, caveats = scene.state.identity, fields.get("caveats")
    return Keyring(
        mode="revoked" if revoked else "delegation" if latest else "",
        owner_address=identity.owner_address or _text(fields, "delegator"),
        wallet_address=identity.wallet_address or _text(fields, "delegate"),
        delegation_hash=_text(fields, "delegation_hash"),
        caveats=tuple(map(str, caveats)) if isinstance(caveats, list | tuple) else (),
        expires_at=_number(fields, "expires_at"),
        daily_limit_usd=_number(limit, "limit_usd"),
        keys=_keys(events),
    )


def keyring(scene: Scene) -> Keyring:
    answer = scene.read(Custody())
    if answer.value is not None:
        scene.dated(answer.at)
        return answer.value
    if answer.status is Status.LOADING or scene.state.stream.snapshot_at is None:
        raise scene.lacking(answer, "its custody")
    return _heard(scene)
