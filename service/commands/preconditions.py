"""Reasons not to send an order at all."""

import re
from dataclasses import dataclass

from golem.extension.base import Action, Offer
from golem.extension.fate import SpawnSuccessor
from golem.order_rules import Obstacle, obstacle_to
from golem.orders import MAX_TEXT_CHARS, CancelPermit, FollowUp, Halt, NameSuccessor, Order, Steer
from golem.state import GolemState
from golem.values import Mode
from golem.view import Link, LinkStatus
from service.accounts.directory import RegisteredGolem

BY_ADDRESS = "start one yourself, then give its address in Create Successor or `spawn --url`"
_PERMIT_ID = re.compile(r"[\w.:/=+-]{1,100}", re.ASCII)


@dataclass(frozen=True)
class Situation:
    """What we know of the Golem as an order is about to leave."""

    state: GolemState
    fresh: bool = False  # the state is current, not a memory
    link: Link | None = None  # None on the server's own command line, which holds no link
    offer: Offer | None = None

    @property
    def reported_id(self) -> str | None:
        """The id of the Golem that last answered at its address."""
        return self.state.identity.golem_id if self.fresh else self.link.reported_id if self.link else None

    @property
    def dreaming(self) -> bool:
        return self.fresh and self.state.mode is Mode.DREAMING


def validation_error(order: Order) -> str | None:
    """Says what is wrong with the order itself, if anything."""
    match order:
        case Steer(text=text) | FollowUp(text=text) if len(text) > MAX_TEXT_CHARS:
            return f"the text has {len(text):,} characters; shorten it to {MAX_TEXT_CHARS:,}"
        case Steer(text=text) | FollowUp(text=text) if not text.strip():
            return "the text is empty"
        case CancelPermit(permit_id=permit_id) if not _PERMIT_ID.fullmatch(permit_id):
            return "that is not a permit's id"
        case Action():
            return order.problem()
    return None


def identity_mismatch(golem: RegisteredGolem, reported: str | None) -> str | None:
    """The id at its address, if that is not the registered one. `reported` may be ahead of the store."""
    reported = reported or golem.changed_id
    return reported if golem.golem_id not in (None, reported) else None


def reason_to_refuse(
    order: Order, golem: RegisteredGolem, situation: Situation, *, halt: Halt | None = None
) -> str | None:
    """Why not to send it. `halt` is the order itself, or the halt that it clears the way for.

    Only another Golem at the address stops a halt, until it is forced: on all else we may be wrong.
    """
    state, link = situation.state, situation.link
    if isinstance(order, NameSuccessor):
        return None
    # A new id is stored just before the view has it. Only a halt gets the benefit of that doubt.
    stored = golem.changed_id if link and not halt else None
    stranger = identity_mismatch(golem, situation.reported_id) or stored
    if stranger and not (halt and halt.force):
        force = "`halt --force` halts whichever Golem answers; " if halt else ""
        return (
            f"the Golem at this address now reports the id {stranger}, not {golem.golem_id}; "
            f"{force}if that id is right, its owner runs `golem confirm {golem.name}`"
        )
    if isinstance(order, Action) and (
        (link and link.extended is False) or (situation.offer and not situation.offer.obeys(order))
    ):
        return not_offered(order)
    link_down = link is not None and link.status in (LinkStatus.RECONNECTING, LinkStatus.REFUSED)
    match obstacle_to(halt or order, state.mode, link_down=link_down):
        case Obstacle.DEAD:
            return "it is dead"
        case Obstacle.LINK_DOWN:
            why = f" ({link.reason})" if link and link.reason else ""
            return f"its link is down{why}; nothing was sent, and nothing will be sent later"
    if isinstance(order, CancelPermit):
        permit = next((permit for permit in state.permits if permit.id == order.permit_id), None)
        return too_late(permit.status, permit.tx_hash) if permit and permit.status != "open" else None
    if situation.fresh and state.mode is Mode.DYING and not (halt or isinstance(order, Action)):
        asks_status = isinstance(order, Steer) and order.asks_status
        return None if asks_status else "it is dying, and answers only the steer `status`"
    return None


def not_offered(action: Action) -> str:
    if isinstance(action, SpawnSuccessor):
        return f"this Golem cannot make a successor; {BY_ADDRESS}"
    words = action.as_steer()
    other_way = f"ask for it with a steer: {words}" if words else "a steer cannot do it either"
    return f"this Golem has no command to {action.summary()}; {other_way}"


def too_late(status: str, tx_hash: str | None) -> str:
    if status == "committed":
        return "the permit had already committed" + (f", as transaction {tx_hash}" if tx_hash else "")
    return f"the permit was already {status}"
