"""model add, list, order, test, remove"""

from pathlib import Path
from typing import Any, Literal

from yarl import URL

from service.accounts.caller import Caller
from service.accounts.users import require_admin
from service.base.errors import Exit, UsageError
from service.hermes.gateway import providers
from service.hermes.gateway.provider_kinds import FREE, Provider, ProviderKind, parse_price
from service.hermes.gateway.providers import ProviderOrder, provider_order_of
from service.hermes.gateway.requests import NONE_YET, NoProvider
from service.hermes.provider_check import try_provider
from service.verbs.addressing import token_in
from service.verbs.call import STANDARD_INPUT, Call

KindName = Literal["ollama", "llama.cpp", "venice", "bankr", "openrouter", "openai"]


async def add(
    call: Call,
    name: str,
    kind: KindName,
    /,
    *,
    model: str = "",
    url: str | None = None,
    key_file: Path | None = None,
    price: str | None = None,
    shared: bool = False,
) -> None:
    """Add a provider of a language model for Hermes, or replace one. Its key is sealed, and never shown.

    The server dials it, not your machine. Add one that runs beside the server on the server's own command
    line: bardo model add local ollama --model llama3.2 --shared

    Parameters
    ----------
    name
        Lower-case letters, digits and hyphens.
    kind
        ollama, llama.cpp, venice, bankr, openrouter, or openai for any compatible address.
    model
        As the provider spells it. Only llama.cpp needs none.
    url
        Its base address, if not the usual one of its kind.
    key_file
        Holds the API key; - is standard input.
    price
        IN/OUT, in dollars for a million tokens, as in 0.25/1.25.
    shared
        For every user (admins).
    """
    caller = _actor(call, shared)
    if key_file == STANDARD_INPUT and call.streams.width is not None:
        await call.warn("Paste the API key. End with Enter and Ctrl+D.")
    key = await token_in(call, key_file, "--key-file")
    cost = None if price is None else parse_price(price)
    await providers.add_provider(
        call.core, caller, name, ProviderKind(kind), url=url, model=model, key=key, price=cost, shared=shared
    )
    provider_order = await _provider_order(call, shared)
    added = provider_order.named(name)
    lines = [
        f"Added {name}{', with its key sealed' * bool(key)}. Test it: model test {name}{' --shared' * shared}"
    ]
    if added.price is None:
        listed = added.kind in (ProviderKind.VENICE, ProviderKind.OPENROUTER)
        fix = "the test reads it" if listed else "give it with --price, as 0/0 if it is free"
        lines.append(f"It is not called until its price is known; {fix}.")
    if key and URL(added.url).scheme == "http":
        lines.append("Its address is http, so the key travels unencrypted.")
    if added in provider_order.unused:
        lines.append("You chose your providers with --only, so it is unused until `model order` names it.")
    await call.answer({"provider": _json(call, provider_order, added)}, "\n".join(lines))


async def show(call: Call, *, shared: bool = False) -> None:
    """List the providers that answer you, in the order in which they are tried.

    Parameters
    ----------
    shared
        Only the shared ones, in the order that users start with (admins).
    """
    provider_order = await _provider_order(call, shared)
    listed = provider_order.used + provider_order.unused
    found = [_json(call, provider_order, one) for one in listed]
    rows = [
        [
            row["rank"] or "unused",
            row["name"],
            one.kind,
            one.model or None,
            "shared" if one.shared else "yours",
            _price(one),
            row["url"],
        ]
        for one, row in zip(listed, found, strict=True)
    ]
    text = call.table(["order", "name", "kind", "model", "whose", "$ per 1M", "address"], rows)
    await call.answer({"providers": found}, text if rows else NONE_YET)


async def order(call: Call, /, *provider: str, only: bool = False, shared: bool = False) -> None:
    """Say which providers to try first. With no names: your own as they were added, then the shared.

    Parameters
    ----------
    provider
        Names, the most preferred first.
    only
        Never fall back to any other. With no names, use no model at all.
    shared
        Set the order that users start with (admins).
    """
    provider_order = await _provider_order(call, shared)
    first = [provider_order.named(name) for name in provider]
    if shared and only:
        raise UsageError("--only is each user's own choice. To withdraw a shared provider, remove it.")
    if shared:
        await providers.order_shared(call.core, call.remote, first)
    else:
        await providers.order_own(call.core, call.caller, first, no_others=only)
    await show(call, shared=shared)


async def test(call: Call, provider: str | None = None, /, *, shared: bool = False) -> Exit:
    """Try a provider on the calls that Hermes makes: a comment, and up to 12 questions to read.

    Only one that misreads none may read yours. The calls count against your budget.

    Parameters
    ----------
    provider
        Its name. Without one, all that you use.
    shared
        Look among the shared ones only (admins).
    """
    caller, provider_order = _actor(call, shared), await _provider_order(call, shared)
    if not (chosen := [provider_order.named(provider)] if provider else provider_order.used):
        raise NoProvider(NONE_YET)
    tests = []
    for one in chosen:
        name, trial = (
            provider_order.label(one),
            await try_provider(call.core, caller.user_id if caller else None, one),
        )
        badge = trial.badge and trial.badge.text
        verdict = trial.grade and trial.grade.words
        tests.append(
            {
                "provider": name,
                "answered": not trial.error,
                "seconds": trial.seconds,
                "badge": badge,
                "error": trial.error,
                "reads_questions": bool(trial.grade and trial.grade.passed),
            }
        )
        if not call.json:
            await call.say(
                f"{name}: {trial.error}"
                if trial.error
                else f"{name} answered in {trial.seconds:.1f} s {badge}\n  {verdict}"
            )
    await call.answer({"tests": tests}, "")
    return Exit.DONE if all(one["answered"] for one in tests) else Exit.FAILED


async def remove(call: Call, provider: str, /, *, shared: bool = False) -> None:
    """Remove a provider, with its key. What it cost stays on record.

    Parameters
    ----------
    provider
        Its name.
    shared
        It is a shared one (admins).
    """
    found = (await _provider_order(call, shared)).named(provider)
    if found.shared and not shared:
        raise UsageError(
            f"{found.name} is shared. An admin removes it for everybody with --shared; "
            "`model order NAME... --only` leaves it out for you."
        )
    await providers.remove_provider(call.core, _actor(call, shared), found)
    await call.answer({"removed": found.name}, f"Removed {found.name}.")


def _actor(call: Call, shared: bool) -> Caller | None:
    """Who is acting. The server's own command line needs no user to manage what is shared."""
    if not shared:
        return call.caller
    require_admin(call.core, call.remote)
    return call.remote


async def _provider_order(call: Call, shared: bool) -> ProviderOrder:
    caller = _actor(call, shared)
    return await provider_order_of(call.core, None if shared or not caller else caller.user_id)


def _price(provider: Provider) -> str:
    if provider.price is None:
        return "as billed" if provider.kind is ProviderKind.OPENROUTER else "unknown"
    return "free" if provider.price == FREE else f"{provider.price.input:g}/{provider.price.output:g}"


def _json(call: Call, provider_order: ProviderOrder, provider: Provider) -> dict[str, Any]:
    # A shared address may map the server's private network.
    may_see = not provider.shared or not call.remote or call.core.access.is_admin(call.remote)
    return {
        "name": provider_order.label(provider),
        "rank": provider_order.used.index(provider) + 1 if provider in provider_order.used else None,
        "kind": provider.kind,
        "model": provider.model or None,
        "shared": provider.shared,
        "url": provider.url if may_see else None,
        "has_key": bool(provider.key),
        "usd_per_million": provider.price and provider.price._asdict(),
    }
