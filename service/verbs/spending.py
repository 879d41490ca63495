"""model usage, budget"""

import time

from service.accounts.users import require_admin
from service.base.errors import UsageError
from service.hermes.gateway.budget import KEPT_DAYS, NANO, ModelBudget, budgets_of, set_budget, spending
from service.verbs.call import Call


async def usage(call: Call, *, days: int = 7, shared: bool = False) -> None:
    """Show what language models cost you, by UTC day and provider.

    Parameters
    ----------
    days
        How far back, today included.
    shared
        Everybody's use of the shared providers (admins).
    """
    if not 1 <= days <= KEPT_DAYS:
        raise UsageError(f"--days is 1 to {KEPT_DAYS}.")
    if shared:
        require_admin(call.core, call.remote)
    now, user_id = time.time(), None if shared else call.caller.user_id
    rows, users = (
        await spending(call.core, user_id, now - (days - 1) * 86400),
        call.core.access.directory.users,
    )
    found = [
        {
            "day": row.day,
            "user": users[row.user_id].name if row.user_id in users else None,
            "provider": row.provider,
            "shared": row.shared,
            "calls": row.calls,
            "input_tokens": row.input_tokens,
            "cached_tokens": row.cached_tokens,
            "output_tokens": row.output_tokens,
            "cost_usd": None if row.unpriced == row.calls else row.nano_usd / NANO,
            "unpriced_calls": row.unpriced,
        }
        for row in rows
    ]
    lines = [
        [
            *(one[field] for field in ("day", "user", "provider", "calls")),
            *(f"{count:,}" for count in (row.input_tokens, row.cached_tokens, row.output_tokens)),
            "unknown"
            if one["cost_usd"] is None
            else f"{'≥ ' * bool(row.unpriced)}${row.nano_usd / NANO:.4f}",
        ]
        for row, one in zip(rows, found, strict=True)
    ]
    figures = ["calls", "tokens in", "cached", "out", "cost"]
    text = (
        call.table(["day", "user", "provider", *figures], lines, figures) if rows else "No model was asked."
    )
    purses = await budgets_of(call.core, user_id, now) if user_id else []
    await call.answer(
        {"usage": found, "today": [purse._asdict() for purse in purses]},
        "\n".join([text, *map(_standing, purses)]),
    )


async def budget(
    call: Call, usd: str | None = None, /, *, shared: bool = False, user: str | None = None
) -> None:
    """Show or set what language models may cost in a UTC day. Own and shared providers have a budget each.

    Parameters
    ----------
    usd
        Dollars a day, or default for the server's setting.
    shared
        Set the budget for the shared providers (admins).
    user
        Whose budget, if not your own (admins).
    """
    if user and not (call.remote and call.remote.name == user):
        require_admin(call.core, call.remote)
    whose = call.core.access.user(user or call.caller.name)
    if usd is not None:
        try:
            amount = None if usd == "default" else float(usd.strip("$"))
        except ValueError:
            raise UsageError("Write dollars a day, as in 2.50, or default.") from None
        await set_budget(call.core, call.remote, whose, amount, shared=shared)
    purses = await budgets_of(call.core, whose.id, time.time())
    await call.answer(
        {"user": whose.name, "today": [purse._asdict() for purse in purses]},
        "\n".join(map(_standing, purses)),
    )


def _standing(purse: ModelBudget) -> str:
    return (
        f"Today, {'shared' if purse.shared else 'own'} providers: "
        f"${purse.spent_usd:.4f} of ${purse.budget_usd:g}, "
        f"{purse.spent_tokens:,} of {purse.budget_tokens:,} tokens."
    )
