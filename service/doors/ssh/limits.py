"""The SSH door's limits and timeouts."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class DoorLimits:
    connections: int = 1000  # signed in; past it a user may still halt, and an admin may do anything
    connections_per_user: int = 256
    admin_reserve: int = 16  # connections beyond both limits
    pending_logins: int = 500  # connections that are not admitted yet
    pending_per_address: int = 250  # an office behind one address may all arrive at once
    channels_per_connection: int = 16
    keys_per_login: int = 32  # an agent offers every key that it holds
    unsent_bytes: int = 8 * 1024 * 1024  # per connection

    login_seconds: float = 20.0
    unadmitted_seconds: float = 60.0  # for a newcomer, and for a user of a full server
    # An address that fails more often than this is slowed, never shut out: a halt may come from it.
    failures_per_address: int = 20
    failure_window_seconds: float = 60.0
    failure_delay_seconds: float = 2.0
    guesses_per_address: int = 10  # wrong invitation codes
    guess_window_seconds: float = 600.0

    keepalive_seconds: float = 15.0
    keepalives_missed: int = 5
    stall_seconds: float = 600.0  # a peer that answers keepalives but takes no output
    stall_check_seconds: float = 1.0  # how often stalled peers are looked for
    finishing_seconds: float = 1.0  # for a running verb, when the server stops
    hang_up_seconds: float = 1.5  # for the last output to reach a viewer who is being disconnected
