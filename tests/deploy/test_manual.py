"""The manual says nothing that the product would refuse, and points at nothing that is not there."""

import re

import pytest

from app.screens.registry import find_screen
from scripts.reference import generated
from service.base.errors import UsageError
from service.verbs.grammar import grammar_of
from service.verbs.invocation import parse_invocation
from service.verbs.registry import VERBS
from service.verbs.words import CommandLine
from tests.support import manual
from tests.support.manual import PAGES, ROOT, Command


def fault_in_example(command):
    """A line to be typed as it stands."""
    line = (
        CommandLine.from_ssh(" ".join(command.words))
        if command.remote
        else CommandLine.from_argv(command.words)
    )
    try:
        if command.words != ["--version"]:
            parse_invocation(line, remote=command.remote)
    except UsageError as error:
        return str(error)
    return fault_in_synopsis(command)


def fault_in_synopsis(command):
    """A line that may hold placeholders and choices, or stop short."""
    words = command.words[1:] if command.words[:1] == ["help"] else command.words
    if not words or not re.fullmatch(r"[a-z|]+", words[0]):
        return None
    first, second = (word.split("|") for word in [*words, ""][:2])
    verbs = {verb.name: verb for verb in sorted(VERBS, key=lambda one: one.is_offered(remote=command.remote))}
    for name in first:
        group = [verb for verb in VERBS if verb.name.split()[0] == name]
        named = [verbs.get(f"{name} {word}") or verbs.get(name) for word in second]
        if not group or (None in named and second[0].isalpha() and second[0].islower()):
            return f"there is no verb {' '.join(words[:2])}"
        for verb in filter(None, named):
            if not verb.is_offered(remote=command.remote):
                return f"{verb.name} is not served over SSH"
            offered = grammar_of(verb).offered(remote=command.remote)
            if wrong := set(re.findall(r"(?<![\w-])--[a-z][\w-]*", " ".join(words))) - offered.keys():
                return f"{verb.name} has no {', '.join(sorted(wrong))}"
    if words[0] == "open" and "--freqtrade" not in words:
        try:
            for screen in filter(re.compile(r"[a-z]+\.[a-z-]+").fullmatch, words[1:3]):
                find_screen(screen)
        except LookupError as error:
            return str(error)
    return None


def synopses(line):
    """`ssh HOST alert channels | alert test` is two. A verb may also be named bare, with its flags."""
    head, *others = re.split(r"\s{3,}", line)[0].split(" | ")
    if command := manual.command_in(head, str.split):
        yield command
        yield from (Command(one.split(), command.remote) for one in others if is_verb(one))
    elif is_verb(line) and re.search(r"[ \[]--", line):
        yield Command(line.split(), remote=line.startswith("open "))


def is_verb(text):
    return any(f"{text} ".startswith(f"{verb.name} ") for verb in VERBS)


def test_every_command_is_a_real_verb_with_real_flags():
    checked = {}
    for page in PAGES:
        for line in (line for block in manual.blocks(page, "sh") for line in block):
            if command := manual.command_in(line):
                checked[page.name, line] = fault_in_example(command)
        for line in [*manual.spans(page), *(line for b in manual.blocks(page, "text", "") for line in b)]:
            for command in synopses(line) if "─" not in line else ():
                checked[page.name, " ".join(command.words), command.remote] = fault_in_synopsis(command)

    assert {where: fault for where, fault in checked.items() if fault} == {}
    assert len(checked) > 80


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("bardo golem ad NAME", "no verb"),
        ("sudo bardo stats", "no verb"),
        ("ssh -p 2222 HOST halt GOLEM...|--every", "has no --every"),
        ("ssh HOST alert channels | alert test --loud", "has no --loud"),
        ("ssh HOST doctor", "not served over SSH"),
        ("ssh HOST status --home DIR", "has no --home"),
        ("ssh -t HOST open quill soma.trade", "no screen"),
        ("user add NAME [--root]", "has no --root"),
    ],
)
def test_a_wrong_line_would_be_noticed(line, fault):
    assert any(fault in (fault_in_synopsis(command) or "") for command in synopses(line))


def test_every_link_anchor_picture_and_named_file_exists():
    broken, count = [], 0
    for page in PAGES:
        for link in manual.links(page):
            count += 1
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in manual.anchors(target)):
                broken.append((page.name, link))
        ours = r"(?<![\w/.-])(?:app|bench|deploy|golem|scripts|service|simulator|tests)/[\w/.-]*[\w/]"
        typed = [*manual.spans(page), *(line for block in manual.blocks(page, "sh") for line in block)]
        named = [re.sub(r"/[A-Z]+(/.*|$)", "", path) for path in re.findall(ours, " ".join(typed))]
        broken += [(page.name, path) for path in named if not (ROOT / path).exists()]

    assert not broken, "\n".join(map(str, broken))
    assert count > 100


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.parent / link.partition("#")[0] for link in manual.links(index) if link[0] != "#"}

    assert set(index.parent.rglob("*.md")) - listed == {index}


def test_the_generated_pages_are_fresh():
    stale = [path.name for path, text in generated().items() if path.read_text(encoding="utf-8") != text]

    assert not stale, "run: python -m scripts.reference"
