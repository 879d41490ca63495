"""An order in words becomes steps that the user may confirm. Nothing here can send one."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Final

from app import words
from golem.hermes.intent import Intent, Topic
from golem.hermes.messages import Proposal, ProposalStep, Response
from golem.orders import CancelPermit, FollowUp, Halt, Order, Resume, Steer, Wake
from golem.values import Mode
from golem.view import Trading
from service.hermes.selection import Chosen, described, listed, named
from service.hermes.visible_golems import VisibleGolem

_TITLES: Final = {
    Topic.HALT: (
        "Halt {}",
        "No new position is opened until a resume. Open ones stay, and may still be closed.",
    ),
    Topic.RESUME: ("Resume {}", "Trading starts again."),
    Topic.WAKE: ("Wake {}", "A dreamer first finishes the phase that it is in."),
    Topic.CANCEL: ("Cancel the open permits of {}", "A permit that has already committed stays done."),
    Topic.STEER: ("Steer {}", "Your words go exactly as shown, and can move money."),
    Topic.FOLLOWUP: ("Follow up with {}", "Your words wait for the next decision, and can move money."),
}


def _orders(intent: Intent, golem: VisibleGolem) -> Iterator[Order | str]:
    """Return the orders to propose, or why none. Even the halted get a halt: our view may be old."""
    asleep = golem.state.mode is Mode.DREAMING
    match intent.topic:
        case _ if golem.dead:
            yield "dead"
        case Topic.HALT:
            yield Halt(wake=asleep)
        case Topic.RESUME:
            yield "not halted" if golem.view.trading is Trading.ACTIVE and golem.live else Resume()
        case Topic.WAKE:
            yield Wake() if asleep else "not dreaming"
        case Topic.CANCEL:
            ids = [one.id for one in golem.state.open_permits if intent.text in ("", one.id.lower())]
            yield from map(CancelPermit, ids)
            if not ids:
                yield f"no open {intent.text or 'permit'}"
        case _ if asleep:
            yield "dreaming, and would not hear it; wake it first"
        case Topic.STEER:
            yield Steer(intent.text, intent.urgent)
        case _:
            yield FollowUp(intent.text)


def propose(intent: Intent, chosen: Chosen) -> Response:
    steps: list[ProposalStep] = []
    left: defaultdict[str, list[VisibleGolem]] = defaultdict(list)
    for golem in sorted(chosen.golems, key=lambda golem: golem.listing.simulated):
        verdict = chosen.verdicts[golem.key]
        for order in _orders(intent, golem):
            if isinstance(order, str):
                left[order].append(golem)
            elif golem.listing.role < order.role:
                left[f"that needs the {order.role.label} role, and yours is lower"].append(golem)
            else:
                why = order.permit_id if isinstance(order, CancelPermit) else verdict.why
                why += ", woken first" * (isinstance(order, Halt) and order.wake)
                steps.append(ProposalStep(golem.listing, golem.name, order, why, verdict.at))
    notes = tuple(f"Left out, {named(golems)}: {why}." for why, golems in left.items())
    if not steps:
        nobody = f"No Golem is {described(intent)}, so there" if intent.only and not left else "There"
        return Response(text=f"{nobody} is nothing to propose.", notes=notes)
    title, effect = _TITLES[intent.topic]
    names = list(dict.fromkeys(step.name for step in steps))
    title = title.format(listed(names) if len(names) <= 3 else words.count(len(names), "Golem"))
    return Response(proposal=Proposal(title + " urgently" * intent.urgent, effect, tuple(steps)), notes=notes)
