"""The manual's pages, and the commands and links in them."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "keys/README.md"]
PAGES += sorted((ROOT / "docs").rglob("*.md"))

_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
_SSH_VALUE_OPTIONS = ("-p", "-o", "-i", "-L", "-J", "-l", "-F")
_OUR_HOST = re.compile(r"(\w+@)?(HOST|localhost|bardo\.example)")
# What may stand before `bardo`: sudo, variables, or the way into a container.
_LEAD = re.compile(
    r"^(sudo )?([A-Z_]+=\S+ )*(docker compose exec (-T )?\S+ |kubectl .* exec .* -- )?(?=bardo( |$))"
)


@dataclass(frozen=True)
class Command:
    words: list[str]  # those after `bardo`, or after ssh's host
    remote: bool


def blocks(page, *languages):
    """Each as its lines, with continued ones joined and comments dropped."""
    for language, body in _FENCE.findall(page.read_text()):
        if language in languages:
            lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in body.replace("\\\n", "").splitlines())
            yield [line for line in lines if line]


def prose(page):
    return _FENCE.sub("", page.read_text())


def spans(page):
    return [" ".join(span.replace("\\|", "|").split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def command_in(line, split=shlex.split):
    """None for a line that gives Bardo nothing to parse."""
    line = re.sub(r"\$\(.*?\)", "substituted", line)
    line = re.split(r" (?:[<>]|\| |&|;)", _LEAD.sub("", line))[0]
    if not re.match(r"(bardo|ssh) ", line):
        return None
    program, *words = split(line)
    if program == "bardo":
        return Command(words, remote=False)
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in _SSH_VALUE_OPTIONS else words[1:]
    if words and _OUR_HOST.fullmatch(words[0]) and not words[0].startswith("join@"):
        return Command(words[1:], remote=True)
    return None


def links(page):
    text = re.sub(r"`[^`]*`", "``", prose(page))
    found = re.findall(r"\]\(([^)\s]+)", text) + re.findall(r'(?:src|href)="([^"]+)"', text)
    return [link for link in found if not re.match(r"[a-z]+:", link)]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    slugs = [re.sub(r"[^\w\- ]", "", re.sub(r"\]\(.*?\)", "", h).lower()).replace(" ", "-") for h in headings]
    return {slug + (f"-{n}" if (n := slugs[:at].count(slug)) else "") for at, slug in enumerate(slugs)}
