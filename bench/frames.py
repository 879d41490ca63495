"""What a viewer costs: real SSH clients on HEARTH Overview, against the real service and simulator.

    python -m bench.frames [--seconds N] [--runs N] [TRIAL...]

The server has one core and a process of its own. Its processor time is all of it: links, recording and SSH
as well as frames. Bytes are those that reach the terminal. Run it on a quiet machine with two cores or more.
"""

import argparse
from collections import defaultdict

import uvloop

from bench.viewing import report
from bench.viewing.report import Figures
from bench.viewing.setup import open_setup
from bench.viewing.trial import Trial

# Each trial, and the measurements taken on it: their names, and how many viewers type.
TRIALS = {
    "baseline": (Trial(plain=True), {"baseline": 0}),
    "one": (Trial(), {"one": 0}),
    "25": (Trial(viewers=25), {"25": 0, "25 typing": 25}),
    "busy": (Trial(viewers=25, speed=10), {"25, 10x speed": 0}),
    "100": (Trial(viewers=100), {"100, 10 typing": 10}),
    "reduced": (Trial(reduced_motion=True), {"reduced": 0}),
    "terminal": (Trial(scenario="dying"), {"terminal": 0}),
    "240x80": (Trial(size=(240, 80)), {"240x80": 0}),
}


async def run(names: list[str], seconds: float, runs: int, profile: str | None) -> None:
    found = defaultdict[str, list[Figures]](list)
    print(report.HEADING)
    for trial, measurements in (TRIALS[name] for name in names * runs):
        async with open_setup(trial) as setup:
            for name, typists in measurements.items():
                result = await setup.measure(seconds, typists, profile and f"{profile}{len(found)}.prof")
                found[name].append(Figures.of(result))
                print(report.row(name, found[name][-1]), "; ".join(result.load.phases), sep="  ", flush=True)
    medians = {name: Figures.median(figures) for name, figures in found.items()}
    print("", "Medians:", *(report.row(*one) for one in medians.items()), sep="\n")
    print("", *report.verdicts(medians), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"{', '.join(TRIALS)}; all unless given")
    parser.add_argument("--seconds", type=float, default=30, help="of each measurement; a Golem ticks in 30")
    parser.add_argument("--runs", type=int, default=3, help="of all the trials; each figure is their median")
    parser.add_argument(
        "--profile", metavar="PREFIX", help="write a cProfile file for each; slows the server"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.trials) - set(TRIALS):
        parser.error(f"there is no trial {unknown.pop()}; choose from {', '.join(TRIALS)}")
    uvloop.run(run(arguments.trials or list(TRIALS), arguments.seconds, arguments.runs, arguments.profile))


if __name__ == "__main__":
    main()
