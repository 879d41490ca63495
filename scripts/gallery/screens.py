"""docs/screens.md: every screen of the registry, with its help and its picture."""

from collections.abc import Iterator
from pathlib import Path

from app.panes.specs import Window
from app.screens import registry
from app.shell.help import key_name
from scripts.gallery import keep
from scripts.simulated_harness import harness_with_scenarios

PREFACE = """# Screens

Open one with `ssh -t HOST open GOLEM NAME`, or in the app with its shortcut. The Golem in the pictures is
simulated. `python -m scripts.gallery screens fleet` makes this page. An agent that only trades has
[fewer screens, of its own](agents.md).
"""


def page() -> Iterator[str]:
    yield PREFACE
    for window, tabs in registry.TABS.items():
        yield f"## {window.upper()}\n"
        for spec in tabs:
            jump = f" or `{key_name(spec.jump)}`" if spec.jump else ""
            yield f"### {spec.title}\n\n`{spec.name}`, `:{window.letter}{spec.number}`{jump}. {spec.help}\n"
            yield f"![{window.upper()} {spec.title}](pictures/{spec.name}.png)\n"


async def shoot(out: Path) -> None:
    async with harness_with_scenarios(["thriving", "dreaming", "declining"]) as (harness, _):
        for name in (name for name, spec in registry.SCREENS.items() if spec.window is not Window.FLEET):
            visit = await harness.visit(name)
            keep(visit.image(2), out / f"{name}.png")
    (out.parent / "screens.md").write_text("\n".join(page()))
