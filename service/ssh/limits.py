"""How much the door takes, and how long it waits."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class DoorLimits:
    connections: int = 1000  # signed in or not
    strangers: int = 500  # connections that have not signed in yet
    strangers_per_address: int = 100  # an office behind one address may all arrive at once
    channels_per_connection: int = 16
    apps_per_user: int = 32  # verbs don't count, so no open screen stands in the way of a halt
    keys_per_login: int = 32  # an agent offers every key that it holds
    unsent_bytes: int = 8 * 1024 * 1024  # per connection

    login_seconds: float = 20.0
    # An address that fails more often than this is slowed, never shut out: a halt may come from it.
    failures_per_address: int = 20
    failure_window_seconds: float = 60.0
    failure_delay_seconds: float = 2.0

    keepalive_seconds: float = 15.0
    keepalives_missed: int = 5
    stall_seconds: float = 600.0  # a peer that answers keepalives but takes no output
    sweep_seconds: float = 1.0  # how often removed keys and stalled peers are looked for
    finishing_seconds: float = 1.0  # for a running verb, when the server stops
    farewell_seconds: float = 1.5  # for the last words to reach a viewer who is being sent away
