"""Any screen of any scenario as a PNG, drawn by the real app from a simulated Golem.

python -m scripts.picture hearth.overview soma.trades,enter,enter --scenario crash --size 80x24
"""

import argparse
import asyncio
from pathlib import Path

from app.canvas.cells import Glyphs
from golem.view import LinkStatus
from scripts.simulated_harness import harness_with_scenarios
from service.base.logs import configure_logging


def _size(text: str) -> tuple[int, int]:
    width, _, height = text.partition("x")
    return int(width), int(height)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m scripts.picture", description=__doc__)
    add = parser.add_argument
    add("shots", nargs="+", metavar="SCREEN[,KEY...]", help="a screen, and the keys to press on it")
    add("--scenario", default="thriving", metavar="NAME[,NAME...]", help="a Golem each; the first is shown")
    add("--size", type=_size, action="append", metavar="WxH", help="may be repeated (default 120x40)")
    add("--plain", action="store_true", help="a Golem without the extension")
    add("--offline", action="store_true", help="stop the Golem first")
    add("--glyphs", choices=[tier.name.lower() for tier in Glyphs], default="braille")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a viewer's setting")
    add("--seconds", type=float, default=1.5, help="how long the motion runs before the picture")
    add("--text", action="store_true", help="print the text instead")
    add("--out", type=Path, default=Path(), metavar="DIR")
    return parser


async def _shoot(options: argparse.Namespace) -> None:
    settings = dict(pair.split("=", 1) for pair in options.set)
    glyphs = Glyphs[options.glyphs.upper()]
    async with harness_with_scenarios(options.scenario.split(","), plain=options.plain) as (harness, server):
        if options.offline:
            await server.stop()
            while harness.view().link.status is LinkStatus.LIVE:
                await asyncio.sleep(0.01)
        for shot in options.shots:
            screen, *keys = shot.split(",")
            for size in options.size or [(120, 40)]:
                visit = await harness.visit(screen, size, settings=settings, glyphs=glyphs)
                await visit.press(*keys)
                if options.text:
                    print(visit.text)
                    continue
                path = options.out / f"{'-'.join([screen, *keys])}-{size[0]}x{size[1]}.png"
                path.parent.mkdir(parents=True, exist_ok=True)
                visit.image(options.seconds).save(path)
                print(path)


if __name__ == "__main__":
    configure_logging("error")
    asyncio.run(_shoot(_parser().parse_args()))
