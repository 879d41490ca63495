"""The README's animation: three Golems, one after another, then a walk into a mind."""

from pathlib import Path

from PIL import Image

from scripts.simulated_harness import harness_with_scenarios

FRAMES_PER_SECOND = 8
CELL_WIDTH = 8
# A key, and the seconds that follow it.
SCRIPT = [
    ("", 3),
    ("ctrl+down", 2.5),
    ("ctrl+down", 2.5),
    ("ctrl+down", 1),
    ("f4", 3),
    ("right", 1),
    ("g", 3),
]


async def shoot(out: Path) -> None:
    async with harness_with_scenarios(["thriving", "crash", "declining"]) as (harness, _):
        visit = await harness.visit()
        recorder, frames = visit.recorder(), list[Image.Image]()
        recorder.run(1)
        for key, seconds in SCRIPT:
            visit.skip(recorder.now - visit.now)
            await visit.press(*filter(None, [key]))
            for _frame in range(round(seconds * FRAMES_PER_SECOND)):
                visit.skip(recorder.now - visit.now)
                await visit.settle()
                recorder.run(1 / FRAMES_PER_SECOND, 3 * FRAMES_PER_SECOND)
                frames.append(recorder.image(CELL_WIDTH))
    first, *rest = frames
    first.save(
        out / "bardo.webp",
        save_all=True,
        append_images=rest,
        duration=1000 // FRAMES_PER_SECOND,
        loop=0,
        quality=80,
        method=4,
    )
