"""An order in words becomes steps that the user may confirm. Nothing here can send one."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Final

from app import words
from golem.breakers import AddBreaker, Limit, Measure
from golem.hermes.intent import Aggregate, Bound, Intent, Topic
from golem.hermes.messages import Proposal, ProposalStep, Response
from golem.oncall import StartMaintenance
from golem.orders import CancelPermit, FollowUp, Halt, Order, Resume, Steer, Wake
from golem.roles import Role
from golem.values import Mode
from golem.view import Trading
from service.hermes.answers.selection import Chosen, standing
from service.hermes.answers.wording import described, during, listed, named
from service.hermes.language.refusals import Unsupported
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


def _whom(names: list[str]) -> str:
    return listed(names) if len(names) <= 3 else words.count(len(names), "Golem")


def _breaker(intent: Intent, line: Bound, steps: list[ProposalStep], zone: str) -> Proposal:
    measure = {Topic.NAV: Measure.NAV, Topic.PNL: Measure.LOSS}.get(line.topic, Measure.DRAWDOWN)
    amount = (line.limit * 100).normalize() + 0 if measure is Measure.DRAWDOWN else abs(line.limit)
    limit, together = Limit(measure, amount, line.unit or None), intent.aggregate is Aggregate.SUM
    if problem := limit.problem():
        raise Unsupported(problem)
    # On one tag or on all, it also covers the Golems that join later.
    standing_order = not intent.golems and len(intent.tags) <= 1
    tag = intent.tags[0] if standing_order and intent.tags else None
    keys = () if standing_order else tuple(step.golem.key for step in steps)
    whom = _whom([step.name for step in steps]) if keys else f"#{tag}" if tag else "all Golems"
    effect = f"It halts {'them all when their sum has' if together else 'each at'} {limit}, and trips once."
    if measure is Measure.LOSS:
        effect += f" A day begins at midnight, {zone}."
    request = AddBreaker(limit=limit, golems=keys, tag=tag, together=together, zone=zone)
    return Proposal(f"Set a breaker on {whom}", effect, tuple(steps), request)


def _arrangement(intent: Intent, chosen: Chosen, zone: str) -> Response:
    """Propose a breaker or a maintenance window, which is one request for all its Golems."""
    able = [golem for golem in chosen.golems if golem.listing.role >= Role.RESPONDER and not golem.dead]
    left = [golem for golem in chosen.golems if golem.listing.role < Role.RESPONDER or golem.dead]
    notes = (f"Left out, {named(left)}: dead, or your role is under responder.",) if left else ()
    steps = [ProposalStep(one.listing, one.name, None, standing(one), one.state.heard_at) for one in able]
    if not steps:
        return Response(text="There is nothing to propose.", notes=notes)
    if intent.line:
        return Response(proposal=_breaker(intent, intent.line, steps, zone), notes=notes)
    seconds = intent.duration or 0
    title = f"Put {_whom([one.name for one in able])} in maintenance for {words.duration(seconds)}"
    effect = "From now, silence and lost links page nobody. Money events still do, and trading goes on."
    request = StartMaintenance(tuple(one.key for one in able), seconds)
    return Response(proposal=Proposal(title, effect, tuple(steps), request), notes=notes)


def propose(intent: Intent, chosen: Chosen, zone: str) -> Response:
    if intent.topic in (Topic.BREAKER, Topic.MAINTENANCE):
        return _arrangement(intent, chosen, zone)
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
                why = order.permit_id if isinstance(order, CancelPermit) else verdict.why or standing(golem)
                why += ", woken first" if isinstance(order, Halt) and order.wake else ""
                steps.append(ProposalStep(golem.listing, golem.name, order, why, verdict.at))
    notes = tuple(f"Left out, {named(golems)}: {why}." for why, golems in left.items())
    if not steps:
        nobody = (
            f"No Golem is {described(intent)}{during(intent.period)}, so there"
            if intent.only and not left
            else "There"
        )
        return Response(text=f"{nobody} is nothing to propose.", notes=notes)
    title, effect = _TITLES[intent.topic]
    title = title.format(_whom(list(dict.fromkeys(step.name for step in steps))))
    return Response(proposal=Proposal(title + " urgently" * intent.urgent, effect, tuple(steps)), notes=notes)
