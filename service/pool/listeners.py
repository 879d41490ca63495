"""Who is told of what the links hear."""

from collections.abc import Callable

import structlog

from golem.items import Envelope
from golem.state import Entry, Gap, GolemState
from golem.view import GolemKey, GolemView
from service.base.waiting import Signal
from service.pool.follow import Followers
from service.pool.golem_tasks import GolemTasks
from service.pool.live_golem import LiveGolem

EventListener = Callable[[GolemKey, Envelope, GolemState], None]
ViewListener = Callable[[GolemKey, GolemView], None]

log = structlog.get_logger()


class Listeners:
    """Passes on what each `LiveGolem` hears. A listener that fails does not end the link."""

    def __init__(self, members: dict[GolemKey, GolemTasks], on_death: Callable[[LiveGolem], object]) -> None:
        self._on_death = on_death
        self.event_listeners: list[EventListener] = []
        self.view_listeners: list[ViewListener] = []
        self.reset_listeners: list[Callable[[GolemKey], None]] = []
        self.followers = Followers()
        self.any_change = Signal()
        self._members = members

    def heard(self, live: LiveGolem, envelope: Envelope) -> None:
        if (member := self._members.get(live.golem.key)) and member.live is live:
            member.heard(envelope)
            for listener in self.event_listeners:
                _notify(listener, live.golem.key, envelope, live.view.state)

    def logged(self, live: LiveGolem, news: Entry | Gap) -> None:
        self.followers.offer(live.golem.key, news)

    def changed(self, live: LiveGolem, before: GolemView) -> None:
        if (member := self._members.get(live.golem.key)) and member.live is live:
            member.changed(before)
            self.any_change.notify()
            if live.view.link.status is not before.link.status:
                self.followers.stir(live.golem.key)
            for listener in self.view_listeners:
                _notify(listener, live.golem.key, live.view)

    def died(self, live: LiveGolem) -> None:
        self._on_death(live)

    def was_reset(self, key: GolemKey) -> None:
        for listener in self.reset_listeners:
            _notify(listener, key)


def _notify(listener: Callable[..., None], *news: object) -> None:
    try:
        listener(*news)
    except Exception:
        log.exception("a pool listener failed")
