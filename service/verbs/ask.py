"""`ask`: Hermes, without the screen."""

import shlex
import time
from collections.abc import Iterator
from contextlib import aclosing
from typing import Any

from app import words
from golem.breakers import AddBreaker
from golem.freshness import age
from golem.hermes.messages import (
    MAX_QUESTION_CHARS,
    Finding,
    FindingRow,
    Pointer,
    Proposal,
    Question,
    Response,
)
from golem.oncall import StartMaintenance
from golem.orders import CancelPermit, FollowUp, Halt, Order, Resume, Steer
from service.base.errors import Exit, UsageError
from service.base.ssh_address import ssh_host
from service.hermes.answering import respond
from service.hermes.gateway.service import Gateway
from service.hermes.visible_golems import visible_live, visible_stored
from service.verbs.call import Call
from service.verbs.free_text import free_text
from service.verbs.output import plain, table
from service.verbs.times import caller_time

_LONGEST_LABEL = 60
_MODEL = "A model's words: "


async def ask(call: Call, text: str, /) -> int:
    """Ask Hermes about your Golems, in English. It exits with 1 if it can't answer.

    An order is never sent from here: Hermes prints the command that would send it.

    Parameters
    ----------
    text
        The rest of the line; - is standard input.
    """
    text = await free_text(call, text, MAX_QUESTION_CHARS)
    if text[:1] in ("'", '"') and text.endswith(text[0]):
        text = text[1:-1]
    if not text.strip():
        raise UsageError("Ask something, as in: ask who runs out of credit first")
    if runtime := call.runtime:
        alerts, breakers = runtime.alert_service.alert_cache, runtime.breakers.registry
        visible = visible_live(call.core, call.caller, runtime.pool, runtime.sources, alerts, breakers)
    else:
        visible = await visible_stored(call.core, call.caller)
    gateway = runtime.gateway if runtime else Gateway(call.core)

    last, printed, question = Response(), "", Question(text, zone=str((await caller_time(call)).zone))
    async with aclosing(respond(visible, gateway, question)) as responses:
        async for last in responses:
            if not call.json and (last.intent or not last.busy):
                printed = await _print_more(call, printed, last)
    await call.answer(_json(last, time.time()), "")
    return Exit.DONE if last.intent else Exit.FAILED


async def _print_more(call: Call, printed: str, response: Response) -> str:
    """Print what is new: the findings at once, a model's words as they come. Returns the words printed."""
    more = "" if printed else "\n".join(_body(call, response, time.time())) + "\n"
    # Indented, so that nothing in them can pass for a finding or a command.
    said = "\n" + (_MODEL + response.comment.replace("\n", "\n  ") if response.comment else "")
    printed = printed or "\n"
    if said != printed and (response.comment or not response.busy):
        more += said[len(printed) :] if said.startswith(printed) else said
        printed = said
    if not response.busy:
        more += "\n" * (printed != "\n") + "".join(f"{line}\n" for line in _foot(response))
    await call.streams.out(plain(more))
    return printed


def _body(call: Call, response: Response, now: float) -> Iterator[str]:
    if response.text:
        yield response.text
    for finding in response.findings:
        yield "Simulated: " * finding.simulated + finding.headline
        yield from _table(finding, now)
    for quote in response.quotes:
        yield f"{quote.source}:"
        yield from (f"  | {line}" for line in quote.text.splitlines())
    if proposal := response.proposal:
        yield f"Proposed: {proposal.title}. {proposal.effect}"
        for step in proposal.steps:
            name = step.name + " (simulated)" * step.golem.simulated
            yield f"  {name}: {step.why}, {words.ago(step.at, now)}"
        yield "Nothing was sent. To confirm, run:"
        yield from (f"  {_host(call)} {shlex.join(command)}" for command in commands_for(proposal))
    for pointer in response.pointers[:1]:
        yield f"See it: ssh -t {ssh_host(call.core.settings)} {_opening(pointer)}"


def _host(call: Call) -> str:
    return f"ssh {ssh_host(call.core.settings)}" if call.remote else "bardo"


def _opening(pointer: Pointer) -> str:
    return f"open {pointer.name} {pointer.screen}"


def _age(row: FindingRow, now: float) -> str:
    age = "" if row.at is None and not row.golem else words.ago(row.at, now)
    return f"{age}, not live" if row.stale else age


def _table(finding: Finding, now: float) -> Iterator[str]:
    rows = [
        {"golem": row.golem, "figure": row.text, "age": _age(row, now)} | {"what": row.label}
        for row in finding.rows
    ]
    is_prose = any(len(row["what"]) > _LONGEST_LABEL for row in rows)  # it goes last, so as to pad no other
    order = ("golem", "figure", "age", "what") if is_prose else ("golem", "what", "figure", "age")
    if columns := [name for name in order if any(row[name] for row in rows)]:
        lines = table(columns, [[row[name] for name in columns] for row in rows], ("figure",))
        yield from (f"  {line}".rstrip() for line in lines.splitlines()[1:])
    if finding.more:
        yield f"  and {finding.more} more"


def _foot(response: Response) -> Iterator[str]:
    yield from response.notes
    yield from (f"Try: ask {suggestion.rstrip('?')}" for suggestion in response.suggestions)
    if read_as := " ".join(
        filter(None, (response.reading and f"Read as: {response.reading}", *response.badges))
    ):
        yield read_as


def commands_for(proposal: Proposal) -> list[list[str]]:
    """The command lines for a proposal. They name each Golem, so a later run can't reach another."""
    names = [step.name for step in proposal.steps]
    match proposal.request:
        case StartMaintenance(seconds=seconds):
            return [["maintenance", *names, f"{seconds / 60:g}m"]]
        case AddBreaker(limit=limit) as request:
            which = names if request.golems else ["--tag", request.tag] if request.tag else ["--all"]
            more = [
                *(["--unit", limit.unit] if limit.unit else ()),
                *(["--together"] if request.together else ()),
            ]
            return [["breaker", "add", *which, limit.measure.value, f"{limit.amount:f}", *more]]
    together: dict[tuple[str, ...], list[str]] = {}
    commands = []
    for step in proposal.steps:
        match order := step.order:
            case Halt() | Resume():
                flags = ("--wake",) * (isinstance(order, Halt) and order.wake)
                together.setdefault((order.kind, *flags), []).append(step.name)
            case Steer() | FollowUp():
                flags = ("--urgent",) * (isinstance(order, Steer) and order.urgent)
                commands.append([order.kind, *flags, "--", step.name, order.text])
            case CancelPermit():
                commands.append([order.kind, step.name, order.permit_id])
            case Order():
                commands.append([order.kind, step.name])
    return [[verb, *names, *flags] for (verb, *flags), names in together.items()] + commands


def _json(response: Response, now: float) -> dict[str, Any]:
    def seconds(at: float | None) -> float | None:
        return None if at is None else round(age(at, now) or 0, 1)

    def finding(one: Finding) -> dict[str, Any]:
        rows = [
            {"golem": row.golem, "label": row.label, "text": row.text, "value": row.value}
            | {"age_seconds": seconds(row.at), "live": not row.stale}
            for row in one.rows
        ]
        return {
            "simulated": one.simulated,
            "text": one.headline,
            "value": one.value,
            "rows": rows,
            "more": one.more,
        }

    proposal, query = response.proposal, response.intent and response.intent.topic
    return {
        "answered": response.intent is not None,
        "query": query,
        "read_as": response.reading or None,
        "text": response.text or None,
        "findings": [finding(one) for one in response.findings],
        "quotes": response.quotes,
        "notes": response.notes,
        "links": [{"golem": one.name, "screen": one.screen} for one in response.pointers],
        "proposal": proposal
        and {
            "title": proposal.title,
            "steps": [
                {
                    "golem": step.name,
                    "simulated": step.golem.simulated,
                    "kind": step.order.kind if step.order else query,
                }
                | {"why": step.why, "age_seconds": seconds(step.at)}
                for step in proposal.steps
            ],
            "commands": commands_for(proposal),
        },
        "suggestions": response.suggestions,
        "comment": response.comment or None,
        "badges": response.badges,
    }
