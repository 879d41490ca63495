"""Writes the manual's pages of verbs, settings, screens and terms from the source.

Run it as `python -m scripts.reference`. A test fails while a page is out of date.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from app.preferences import OPTIONS, Preferences
from app.screens import registry
from app.shell.help import key_name
from golem.glossary import SECTIONS
from service.base.settings import Settings
from service.verbs.grammar import Argument, grammar_of
from service.verbs.registry import SECTIONS as VERB_SECTIONS
from service.verbs.registry import Verb

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "reference"
NOTICE = "<!-- Written by `python -m scripts.reference`. Change the source, not this page. -->\n"

# A new setting needs its line here.
SETTING_MEANINGS = {
    "listen": "The address for SSH",
    "workers": "Processes that share the ports",
    "proxy_from": "Proxies that send a PROXY header",
    "metrics": "The address for metrics, health and readiness",
    "metrics_golems": "Whether `/metrics` has each Golem's NAV, profit and halt state, with its name",
    "database": "A database URL; otherwise SQLite in the home",
    "allow_golem_net": "Private ranges that users may give the server to dial",
    "public_address": "Where users reach SSH, for invitations and alerts; otherwise `listen`",
    "telegram_api": "Where Telegram alerts go",
    "summary_hour": "The hour (UTC) of the daily summary",
    "keys": "The folder of the server's keys; otherwise `keys` in the home",
    "auth_server": "Signs users in to Golems. Without it, only API keys work",
    "dream_model": "A folder with the sentence encoder, in place of its download",
    "web": "The address for browsers",
    "web_url": "The address that browsers use, with any subpath. Links are made from it",
    "web_proxy": "Proxies whose `X-Forwarded-For`, `-Host` and `-Proto` are believed",
    "web_cert": "A PEM certificate, to serve TLS directly",
    "web_key": "Its PEM key",
    "web_session_hours": "How long a browser stays signed in",
    "oidc_issuer": "The OpenID Connect provider",
    "oidc_client_id": "Bardo's id there",
    "oidc_client_secret": "Its secret. Leave it out for a public client",
    "oidc_name": "The provider's name on the button",
    "model_budget_usd": "What a user may spend on language models in a UTC day",
    "model_budget_tokens": "The same in tokens",
    "model_timeout": "Seconds that a model may be silent",
    "drain_seconds": "How long users are warned before a stop",
    "outage_access_seconds": "How long known keys let people in while the database is away",
    "chain_rpc": "A node's JSON-RPC address. It is never shown or logged",
    "chain_id": "Checked against the node; 8453 is Base. The coin is taken to be ETH",
    "chain_tokens": "ERC-20 tokens to show and sweep; grants are in the first. Otherwise USDC, on Base, "
    "Ethereum and their Sepolias",
    "chain_confirmations": "Blocks before Bardo believes the chain. Raise it on one that reorganises",
    "privy_api": "Where Privy is",
    "privy_app_id": "For Embedded custody",
    "privy_app_secret": "Its secret, which can move every Embedded wallet",
    "log_level": "`debug`, `info`, `warning` or `error`",
    "log_format": "`text` or `json`",
    "max_connections": "Signed-in SSH connections, and tabs",
    "max_connections_per_user": "Signed-in SSH connections of one user",
    "max_failed_logins_per_minute": "From one address, before its logins are slowed",
    "max_sessions_per_user": "Open apps; verbs don't count",
    "max_golems_per_user": "Registered Golems",
    "max_trial_golems": "Simulated Golems that users try, each a process. 0 forbids them",
    "max_keys_per_user": "Public keys",
    "max_commands_per_minute": "Orders from one user. A halt is never limited",
}

VERBS_PREFACE = """# Verbs

Run a verb as `ssh HOST VERB`, or on the server as `bardo VERB`. A verb or flag marked ° is not served over
SSH. `help VERB` describes each argument, with an example. No verb prompts, and each takes `--json`. Locally
there is also `--home DIR` and, for a verb that acts as someone, `--user NAME` and `--database URL`. A
home with one user needs no `--user`. [Tab completes](../how-to/complete-with-tab.md) the local verbs.

| Exit code | Means |
|---|---|
| 0 | Done |
| 1 | Refused, held or failed: it did not happen |
| 2 | Wrong usage |
| 3 | Some outcome is unknown, or some halt or exit is unconfirmed. Look before you retry. |

[`check`](alerts.md#check) has a monitor's codes instead. [Scripts](scripts.md) has the forms of times and
output.
"""

SETTINGS_PREFACE = """# Settings

## The server's

A flag wins over a variable (`BARDO_LOG_LEVEL`), which wins over `bardo.toml` in the home (`log_level =
"debug"`, under no heading). They are read at the start, which a misspelt name or a bad value stops.
`bardo settings` prints each with its source, and hides the secrets. It cannot see a running server's flags.

The home is `--home DIR`, else `BARDO_HOME`, else the platform's data folder (`~/.local/share/bardo` on
Linux). It holds `bardo.db`, `bardo.toml` and [`keys/`](../../keys/README.md).
"""

PREFERENCES_PREFACE = """## Your own

`:set NAME VALUE`, or COMMAND Effects, changes one at once and for your account. For one login, use `ssh -t
HOST open quill --set reduced-motion=on`.
"""

SCREENS_PREFACE = """# Screens

Open one with `ssh -t HOST open GOLEM NAME`, or in the app with its keys. A name links to a picture of a
simulated Golem. An agent that only trades has [fewer screens, of its own](app.md#an-agents-screens).
"""


def _table(head: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in (head, *rows)]
    return "".join([lines[0], "|---" * len(head) + "|\n", *lines[1:]])


def _in_usage(argument: Argument) -> str:
    spelling = argument.name + ("..." if argument.many else "")
    return spelling if argument.required else f"[{spelling}]"


def _verb_row(verb: Verb) -> tuple[str, ...]:
    grammar = grammar_of(verb)
    usage = " ".join([verb.name, *map(_in_usage, grammar.positionals)])
    local_flags = grammar.own_flags.keys() - set(verb.remote) if verb.remote is not None else set()
    flags = (f"`{flag.spelling}`" + "°" * (name in local_flags) for name, flag in grammar.own_flags.items())
    return f"`{usage}`" + "°" * (verb.remote is None), verb.summary, " ".join(flags)


def verbs_page() -> Iterator[str]:
    yield VERBS_PREFACE
    for title, verbs in VERB_SECTIONS.items():
        yield f"## {title}\n"
        yield _table(("Verb", "Does", "Flags"), map(_verb_row, verbs))


def _default(value: object) -> str:
    if value in (None, ()):
        return ""
    return f"`{value:g}`" if isinstance(value, float) else f"`{value}`"


def settings_page() -> Iterator[str]:
    yield SETTINGS_PREFACE
    fields = {name: field for name, field in Settings.model_fields.items() if name != "home"}
    rows = [(f"`{name}`", _default(field.default), SETTING_MEANINGS[name]) for name, field in fields.items()]
    yield _table(("Setting", "Default", "Means"), rows)
    yield PREFERENCES_PREFACE
    own = []
    for name, option in OPTIONS.items():
        span = f"{option.span[0]:g} to {option.span[1]:g}{option.unit}" if option.span else ""
        own.append(
            (
                f"`{name}`",
                _default(option.text(Preferences())),
                span or ", ".join(option.choices),
                option.help,
            )
        )
    yield _table(("Setting", "Default", "Takes", "Means"), own)


def screens_page() -> Iterator[str]:
    yield SCREENS_PREFACE
    rows = []
    for window, tabs in registry.TABS.items():
        for spec in tabs:
            keys = f"`:{window.letter}{spec.number}`" + (f" `{key_name(spec.jump)}`" if spec.jump else "")
            rows.append((f"[`{spec.name}`](../pictures/{spec.name}.png)", keys, spec.help))
    yield _table(("Name", "Keys", "Shows"), rows)


def glossary_page() -> Iterator[str]:
    yield "# Glossary\n\nIn the app it is F1's fourth tab. Or type a word after `:`, or ask Hermes.\n"
    for title, terms in SECTIONS.items():
        yield f"## {title}\n"
        yield _table(("Term", "Means"), ((term.name, term.meaning) for term in terms))


def generated() -> dict[Path, str]:
    pages = {
        "verbs": verbs_page,
        "settings": settings_page,
        "screens": screens_page,
        "glossary": glossary_page,
    }
    return {FOLDER / f"{name}.md": "\n".join([NOTICE, *page()]) for name, page in pages.items()}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
