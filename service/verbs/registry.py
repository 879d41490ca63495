"""Every verb. A module is imported only when its verb runs, which keeps `bardo` quick to start.

A verb is `async def name(call: Call, positional, /, *, flag=default) -> int | None`. Its docstring is its
help, with a numpydoc Parameters section for all but the common parameters, which `grammar.py` describes.
A last positional called `text` takes the raw rest of the line. A first one of the type `tuple[str, ...]`
takes the Golems that are named before the others.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Verb:
    name: str
    target: str  # MODULE:FUNCTION, under service.verbs unless the module has its full name
    summary: str
    example: str  # what follows the name
    # None keeps the verb local. Otherwise it is served over SSH too, with these flags and --json only.
    remote: tuple[str, ...] | None = None
    local: bool = True  # False where the server's own command line has another verb of this name
    # Opens no database and has no caller: it takes a `Console`, and may be a plain `def` with its own loop.
    standalone: bool = False
    is_plugin: bool = False  # to a monitor exit code 2 means critical, so wrong usage ends in 3

    def is_offered(self, *, remote: bool) -> bool:
        return self.remote is not None if remote else self.local

    def load(self) -> Any:
        module, _, function = self.target.partition(":")
        return getattr(import_module(module if "." in module else f"service.verbs.{module}"), function)


# fmt: off
_STARTING = (
    Verb("demo", "service.server.demo.command:demo", "Try it, with simulated Golems", "", standalone=True),
    Verb("open", "service.doors.viewer.open:open_app", "Open the app at a Golem and screen (ssh -t)",
         "quill command.steer", ("--set",), local=False),
    Verb("open", "service.doors.local.open:open_here", "Open the app in this terminal, with no server",
         "https://quill.example --token-file quill.token", standalone=True),
    Verb("serve", "service.server.serve:serve", "Run the service", "--listen 0.0.0.0:2222", standalone=True),
    Verb("doctor", "service.server.doctor.command:doctor", "Check the server's set-up, and give the fixes",
         "", standalone=True),
)
_WATCHING = (
    Verb("status", "status:status", "Show how your Golems stand", "quill --json", ("--tag", "--at")),
    Verb("events", "events:events", "Show or follow their events", "quill --follow",
         ("--follow", "--last", "--since", "--until", "--type")),
    Verb("timeline", "timeline:timeline", "Show what happened, in order", "quill --since 03:00 --until 04:00",
         ("--all", "--tag", "--since", "--until", "--type", "--last")),
    Verb("positions", "positions:positions", "List positions, and sum them by asset", "--tag prod",
         ("--all", "--tag", "--csv", "--at")),
    Verb("trades", "trades:trades", "List or export their trades", "--since 7d --csv > trades.csv",
         ("--csv", "--tag", "--since", "--until", "--last")),
    Verb("report", "report:report", "Show their books, or export them", "--by month --since 2030-01",
         ("--all", "--tag", "--by", "--since", "--until", "--zone", "--csv")),
    Verb("payment add", "payments:add", "Tell the books of money paid in or out",
         "walker in 500 --at 09:30", ("--at", "--note")),
    Verb("payment list", "payments:show", "List money paid in and out", "walker", ("--since",)),
    Verb("payment remove", "payments:remove", "Take back a payment that you added", "walker p-3f9a01c2", ()),
    Verb("ask", "ask:ask", "Ask Hermes, in English", "who runs out of credit first", ()),
    Verb("oracle", "oracle:oracle", "Check how well a Golem predicts", "quill --json", ()),
)
_ACTING = (
    Verb("steer", "orders:steer", "Tell a Golem something now",
         "quill how are you doing --wait 30", ("--urgent", "--wait", "--request-id")),
    Verb("followup", "orders:followup", "Leave guidance for its next decision",
         "quill keep gas under 3 dollars", ("--wait", "--request-id")),
    Verb("halt", "orders:halt", "Stop Golems from trading, with evidence",
         "--all --wake", ("--all", "--tag", "--wake", "--force", "--note", "--wait", "--request-id")),
    Verb("resume", "orders:resume", "Let halted Golems trade again",
         "quill", ("--all", "--tag", "--note", "--wait", "--request-id")),
    Verb("wake", "orders:wake", "Wake a dreaming Golem", "quill --wait 60", ("--wait", "--request-id")),
    Verb("cancel", "orders:cancel", "Cancel a permit", "quill permit-12", ("--wait", "--request-id")),
    Verb("exit", "orders:exit_position", "Close one position, with a receipt",
         "walker p-1", ("--wait", "--request-id")),
    Verb("spawn", "orders:spawn", "Give a Golem a successor",
         "quill quill-2 --funding 500", ("--funding", "--url", "--request-id")),
    Verb("receipt", "receipts:show", "Show what became of a command", "r-81", ("--wait",)),
)
_ALERTS = (
    Verb("check", "check:check", "Report as a monitoring plugin", "quill", (), is_plugin=True),
    Verb("alert list", "alerts:show", "List open alerts", "quill --all", ("--all",)),
    Verb("alert ack", "alerts:acknowledge", "Acknowledge alerts, for everybody", "a-12", ("--all", "--note")),
    Verb("alert snooze", "alerts:snooze", "Quiet an alert for a while", "a-12 2h", ()),
    Verb("alert set", "thresholds:add", "Set a threshold, for the team or for yourself",
         "quill nav below 950 --critical", ("--all", "--tag", "--position", "--critical", "--private")),
    Verb("alert unset", "thresholds:remove", "Remove a threshold", "t-3", ()),
    Verb("alert thresholds", "thresholds:show", "List the thresholds", "", ()),
    Verb("alert escalate", "oncall:escalate", "Page a named person when nobody answers",
         "--tag prod --to lead --after 10m", ("--all", "--tag", "--to", "--after", "--off")),
    Verb("maintenance", "oncall:maintenance", "Keep silence from paging, now or later",
         "quill 2h --at 22:00 --note upgrade", ("--all", "--tag", "--at", "--note", "--end")),
    Verb("alert channels", "channels:show", "List where your alerts go", "", ()),
    Verb("alert connect", "channels:connect", "Add a channel", "phone ntfy < topic.txt", ("--events",)),
    Verb("alert events", "channels:events", "Choose a channel's events",
         "phone --on trade --off clade,summary", ("--on", "--off")),
    Verb("alert test", "channels:test", "Send a test message", "phone", ()),
    Verb("alert disconnect", "channels:disconnect", "Remove a channel", "phone", ()),
    Verb("breaker add", "breakers:add", "Halt Golems when a limit is passed",
         "quill loss 500", ("--all", "--tag", "--together", "--unit", "--zone", "--dry-run")),
    Verb("breaker list", "breakers:show", "List breakers, and how near each is", "", ()),
    Verb("breaker reset", "breakers:reset", "Arm a tripped breaker again", "b-1", ()),
    Verb("breaker remove", "breakers:remove", "Remove a breaker", "b-1", ()),
)
_SPENDING = (
    Verb("model add", "models:add", "Add a provider of a language model",
         "fast openrouter --model openai/gpt-4o-mini --key-file - < key.txt",
         ("--model", "--url", "--key-file", "--price", "--shared")),
    Verb("model list", "models:show", "List the providers, in order", "", ("--shared",)),
    Verb("model order", "models:order", "Say which to try first", "local fast", ("--only", "--shared")),
    Verb("model test", "models:test", "Ask a provider a short question", "fast", ("--shared",)),
    Verb("model remove", "models:remove", "Remove a provider and its key", "fast", ("--shared",)),
    Verb("model usage", "spending:usage", "Show what models cost", "--days 30", ("--days", "--shared")),
    Verb("model budget", "spending:budget", "Show or set the daily budget", "2.50", ("--shared", "--user")),
    Verb("wallet show", "wallets:show", "Show custody, grants and balances, from the chain", "quill", ()),
    Verb("wallet custody", "wallets:choose", "Choose how a Golem holds funds",
         "quill delegation", ("--address",)),
    Verb("wallet connect", "wallets:connect", "Verify your wallet, in the browser", "", ()),
    Verb("wallet grant", "wallets:grant", "Let a Golem spend from your wallet",
         "quill 250 --until 30d", ("--until", "--permit2")),
    Verb("wallet revoke", "wallets:revoke", "End a Golem's spending", "quill", ()),
    Verb("wallet sweep", "wallets:sweep", "Move a dead Golem's funds to your wallet", "quill", ()),
    Verb("wallet lock", "wallets:lock", "Watch a vesting contract of a Golem's",
         "quill 0x5Fb...", ("--forget",)),
)
_GOLEMS = (
    Verb("golem add", "golems:add", "Register a Golem",
         "quill https://quill.example --token-file - < quill.token",
         ("--token-file", "--simulated", "--host-key")),
    Verb("golem list", "golems:show", "List your Golems", "", ("--all",)),
    Verb("golem set", "golems:change", "Change a Golem's address or token",
         "quill --token-file - < quill.token", ("--url", "--token-file")),
    Verb("golem token", "golems:rotate", "Replace its token, from standard input", "quill < quill.token", ()),
    Verb("golem rename", "golems:rename", "Rename a Golem", "quill quill-eu", ()),
    Verb("golem tag", "tags:tag", "Tag Golems", "quill ember prod base", ("--all", "--tag", "--tags")),
    Verb("golem untag", "tags:untag", "Take tags off Golems", "quill prod", ("--all", "--tag", "--tags")),
    Verb("golem signin", "signin:sign_in", "Sign in to a Golem, or add one that way",
         "quill --way device", ("--url", "--way", "--simulated")),
    Verb("golem confirm", "golems:confirm", "Accept a Golem's changed id", "quill", ()),
    Verb("golem remove", "golems:remove", "Forget a Golem and its history", "quill", ("--force",)),
    Verb("route add", "routes:add", "Give a Golem another route",
         "quill styx+https://styx.example/g-7f3a --token-file - < styx.token",
         ("--token-file", "--host-key")),
    Verb("route list", "routes:show", "Try a Golem's routes, and list them", "quill", ()),
    Verb("route remove", "routes:remove", "Forget a route", "quill 2", ()),
    Verb("route fleet", "routes:fleet", "List your Golems at a Styx relay",
         "https://styx.example did:privy:c7 --token-file - < styx.token", ("--token-file",)),
    Verb("probe", "probe:probe", "Say what a Golem speaks, and which screens that feeds",
         "https://quill.example --token-file quill.token", standalone=True),
    Verb("bridge freqtrade", "bridge:freqtrade", "Serve freqtrade bots as Golems",
         "config.json --listen 127.0.0.1:8090", standalone=True),
    Verb("sim", "sim:sim", "Serve simulated Golems", "--listen 127.0.0.1:8080 --golems 3", standalone=True),
)
_ACCESS = (
    Verb("grant add", "grants:add", "Share Golems",
         "quill oncall responder --until 3d", ("--all", "--tag", "--until")),
    Verb("grant list", "grants:show", "List who reaches your Golems", "quill", ()),
    Verb("grant remove", "grants:remove", "Stop sharing a Golem", "quill oncall", ()),
    Verb("handover", "grants:handover", "Share several Golems until a date",
         "oncall responder --tag prod --until 3d", ("--until", "--all", "--tag")),
    Verb("key add", "keys:add", "Add public keys", "--role viewer < cron.pub", ("--role", "--user")),
    Verb("key list", "keys:show", "List your keys", "", ("--user",)),
    Verb("key remove", "keys:remove", "Remove a key and end its sessions", "SHA256:uN1kq...", ("--user",)),
    Verb("audit", "audit:show", "Show or export who did what", "--since 30d --csv > audit.csv",
         ("--by", "--on", "--action", "--since", "--until", "--limit", "--before", "--all", "--csv")),
    Verb("session list", "sessions:show", "List who is connected", "", ("--user",)),
    Verb("session kick", "sessions:kick", "End a session, or all of a user's", "s-1f0c22ab left open", ()),
    Verb("web", "web:link", "Print a one-time link for a browser", "", ()),
    Verb("web approve", "web:approve", "Let in the browser that shows a code",
         "BCDF-GHJK", ("--confirm", "--role", "--user")),
    Verb("web list", "web:show", "List your signed-in browsers", "", ("--user",)),
    Verb("web revoke", "web:revoke", "Sign browsers out", "--all", ("--all", "--user")),
    Verb("web allow", "web:allow", "Let a single sign-on account in",
         "ops@example.com", ("--role", "--user")),
)
_ADMINS = (
    Verb("session broadcast", "sessions:broadcast", "Tell everyone who is connected (admins)",
         "restarting at 14:00 UTC", ("--user",)),
    Verb("user add", "users:add", "Add a user (admins)",
         "oncall --key - < oncall.pub", ("--key", "--no-key", "--admin")),
    Verb("user list", "users:show", "List the users (admins)", "", ()),
    Verb("user remove", "users:remove", "Remove a user and end their sessions (admins)",
         "oncall --golems-to ops", ("--golems-to", "--with-golems", "--force")),
    Verb("user promote", "users:promote", "Make a user an admin (admins)", "oncall", ()),
    Verb("user demote", "users:demote", "Make an admin an ordinary user (admins)", "oncall", ()),
    Verb("key import", "importing:import_", "Add many people's keys (admins)",
         "--dry-run < team.keys", ("--dry-run", "--by-comment")),
    Verb("invite add", "invitations:add", "Invite a newcomer (admins)",
         "oncall --until 8h", ("--until", "--admin", "--new-key")),
    Verb("invite list", "invitations:show", "List open invitations (admins)", "", ()),
    Verb("invite remove", "invitations:remove", "Withdraw an invitation (admins)", "oncall", ()),
    Verb("ca add", "authorities:add", "Trust an SSH certificate authority (admins)", "< ca.pub", ("--role",)),
    Verb("ca list", "authorities:show", "List trusted authorities (admins)", "", ()),
    Verb("ca remove", "authorities:remove", "Stop trusting an authority (admins)", "SHA256:uN1kq...", ()),
    Verb("ca revoke", "authorities:revoke", "Refuse one key's certificates (admins)",
         "SHA256:uN1kq...", ("--undo",)),
)
_SERVER = (
    Verb("settings", "settings:show", "Show the settings, and where each came from", "", standalone=True),
    Verb("backup", "backups:backup", "Save the database in a file, live", "bardo.zip", standalone=True),
    Verb("restore", "backups:restore", "Put a backup in place", "bardo.zip --replace", standalone=True),
    Verb("database move", "backups:move", "Move this home to PostgreSQL",
         "postgresql://bardo@db.example/bardo", standalone=True),
    Verb("rotate host-key", "rotate:host_key", "Replace the SSH host key", "--finish", standalone=True),
    Verb("rotate sealing-key", "rotate:sealing_key", "Replace the sealing key", "", standalone=True),
    Verb("completion", "completion:completion", "Print a shell's script for the Tab key",
         "bash >> ~/.bashrc", standalone=True),
)
# fmt: on

SECTIONS = {
    "Start here": _STARTING,
    "Watch": _WATCHING,
    "Act": _ACTING,
    "Alerts and breakers": _ALERTS,
    "Connect Golems": _GOLEMS,
    "Sharing and signing in": _ACCESS,
    "Models and wallets": _SPENDING,
    "For admins": _ADMINS,
    "The server": _SERVER,
}
VERBS = tuple(verb for section in SECTIONS.values() for verb in section)
