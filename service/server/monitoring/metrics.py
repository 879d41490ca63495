"""Prometheus metrics, read from the running parts at each scrape. No label names a user or a Golem."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from golem.alerts import Severity
from golem.receipts import Outcome
from golem.view import LinkStatus, Trading
from service.cluster.lease_assignment import LOTS
from service.doors.ssh.door import SshDoor
from service.pool.link_assignment import GUEST
from service.runtime import Runtime

LOGIN_OUTCOMES = ("accepted", "crowded", "failed", "refused")

Family = TypeVar("Family", CounterMetricFamily, GaugeMetricFamily)


def _by(family: Family, values: Iterable[str], counts: Mapping[str, int]) -> Family:
    """Add a sample for every label, even at zero, so that a rate sees its first increase."""
    for value in values:
        family.add_metric([str(value)], counts.get(value, 0))
    return family


class ServerMetrics(Collector):
    def __init__(self, runtime: Runtime, door: SshDoor) -> None:
        self._runtime = runtime
        self._door = door

    def collect(self) -> Iterator[Metric]:
        yield from self._people()
        yield from self._golems()
        yield from self._alerts()
        yield from self._cluster()
        core = self._runtime.core
        works = core.changes.reached and core.database.health.fault is None
        yield GaugeMetricFamily("bardo_store_up", "Whether the database answers and takes writes.", works)
        yield GaugeMetricFamily(
            "bardo_store_longest_write_seconds", "The longest write so far.", core.database.queue.longest_turn
        )

    def _people(self) -> Iterator[Metric]:
        runtime, admission = self._runtime, self._door.admission
        yield GaugeMetricFamily("bardo_users", "Accounts.", len(runtime.core.access.directory.users))
        yield _by(
            GaugeMetricFamily("bardo_sessions", "Signed-in connections and browser tabs.", labels=["door"]),
            ("ssh", "web"),
            Counter[str](visit.door for visit in runtime.presence.visits),
        )
        yield GaugeMetricFamily("bardo_viewers", "Open apps.", runtime.clock.viewers)
        yield GaugeMetricFamily("bardo_ssh_connections", "Signed in or not.", len(self._door.connections))
        yield GaugeMetricFamily(
            "bardo_ssh_connections_limit", "max_connections.", admission.limits.connections
        )
        logins = CounterMetricFamily("bardo_ssh_logins", "Logins by outcome.", labels=["outcome"])
        yield _by(logins, LOGIN_OUTCOMES, admission.logins)

    def _golems(self) -> Iterator[Metric]:
        runtime = self._runtime
        views = [
            (golem.simulated, view)
            for key, golem in runtime.core.access.golems.items()
            if (view := runtime.pool.kept_view(key))
        ]
        links = GaugeMetricFamily("bardo_golems", "Golems by their link.", labels=["link", "simulated"])
        counts = Counter((view.link.status, simulated) for simulated, view in views)
        for status in LinkStatus:
            for simulated in (False, True):
                links.add_metric([status.value, str(simulated).lower()], counts[status, simulated])
        yield links
        yield _by(
            GaugeMetricFamily(
                "bardo_golems_trading", "Real Golems, by whether they trade.", labels=["trading"]
            ),
            Trading,
            Counter[str](view.trading for simulated, view in views if view.trading and not simulated),
        )
        commands = CounterMetricFamily("bardo_commands", "Commands by outcome.", labels=["outcome"])
        yield _by(commands, Outcome, runtime.commands.outcomes)

    def _cluster(self) -> Iterator[Metric]:
        leases, link_roles = self._runtime.pool.leases, self._runtime.pool.link_roles().values()
        yield GaugeMetricFamily("bardo_workers", "Workers that share the database.", leases.workers)
        yield GaugeMetricFamily("bardo_leases", "Leases held.", LOTS if leases.alone else len(leases.held))
        guests = sum(role == GUEST for role in link_roles)
        yield GaugeMetricFamily("bardo_guest_links", "Links to Golems that another worker keeps.", guests)

    def _alerts(self) -> Iterator[Metric]:
        alert_cache, sender = self._runtime.alert_service.alert_cache, self._runtime.alert_service.sender
        yield _by(
            GaugeMetricFamily("bardo_alerts_open", "Open incidents.", labels=["severity"]),
            (Severity.WARNING.label, Severity.CRITICAL.label),
            {severity.label: count for severity, count in alert_cache.open_counts().items()},
        )
        yield GaugeMetricFamily(
            "bardo_outbox_waiting", "Alert messages not yet delivered.", len(alert_cache.outbox)
        )
        deliveries = {"sent": sender.sent, "failed": sender.failed, "dropped": alert_cache.outbox.dropped}
        family = CounterMetricFamily("bardo_alert_deliveries", "Deliveries by outcome.", labels=["outcome"])
        yield _by(family, deliveries, deliveries)
