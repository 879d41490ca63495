"""Every interval of the pool, in seconds, and the backoff between dials."""

from dataclasses import dataclass

from service.net.backoff import backoff


@dataclass(frozen=True, kw_only=True)
class Timing:
    first_backoff: float = 1.0
    max_backoff: float = 30.0
    stable_after: float = 30.0  # a link that held this long starts its backoff anew
    dial_timeout: float = 10.0
    ping_interval: float = 20.0
    ping_timeout: float = 20.0
    stream_silence: float = 75.0  # two of a Golem's pings, for an event stream, which we can't ping
    head_start: float = 2.0  # that a route gets before the next is dialled too
    route_retry: float = 60.0  # before a better route is tried again; it doubles with each failure
    max_route_retry: float = 900.0
    replay_patience: float = 5.0  # for a first snapshot, and between the events of a replay
    hold_limit: float = 0.25  # that live events wait for a replay's next event, to be told in order
    route_hold_limit: float = 2.0  # the same on a new route, whose numbers mean nothing until it has replayed
    identity_patience: float = 0.5  # that a snapshot waits for its id to be stored
    death_patience: float = 1.0  # that the news of a death waits for the store
    snapshot_interval: float = 30.0
    snapshot_spacing: float = 1.0  # between fetches, however many trades ask for one
    sweep_interval: float = 1.0  # how often silence is judged
    record_interval: float = 1.0
    state_save_interval: float = 30.0
    read_spacing: float = 1.0  # between fetches of one query
    read_retry: float = 5.0
    archive_interval: float = 1.0  # between copies of a dying Golem's remains
    legacy_interval: float = 3600.0  # between copies of a living one's, since a death can come unannounced

    def backoff(self, failures: int, chance: float) -> float:
        """The wait after `failures` in a row; `chance`, from 0 to 1, spreads a fleet's redials."""
        nominal = backoff(failures, self.first_backoff, self.max_backoff)
        low = max(self.first_backoff, nominal * 0.75)
        high = min(self.max_backoff, nominal * 1.25)
        return low + (high - low) * chance
