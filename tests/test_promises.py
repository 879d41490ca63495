"""Whatever a Golem does, and whatever befalls the service, three things hold.

`halted` is shown only when it is. Every liquidation, broken halt and long silence is paged. Every trade is
stored once, or lies in a marked gap.

    BARDO_TEST_MINUTES=10 .venv/bin/pytest tests/test_promises.py -s    # new seeds, for that long
    BARDO_TEST_SEED=17 .venv/bin/pytest tests/test_promises.py          # one again; with both, from that one
"""

import os
import random
import time
from collections import Counter
from itertools import count

import pytest

from tests.support import virtual_time
from tests.support.trial import Trial

# Between them the usual seeds meet every kind of check. The others meet rare turns: a halt forgotten while
# the state route fails, a halt just after a resume, unknown events after a hole, replayed entries that have
# an impossible stamp or follow a halt that was never stored, an old halt's evidence stamped anew, and a life
# that ends between two replays.
SEEDS, RARE_SEEDS = (1, 1008, 2009), (5109, 6020, 6030, 6088, 6155, 7036, 8164)
MINUTES, SEED = os.environ.get("BARDO_TEST_MINUTES"), os.environ.get("BARDO_TEST_SEED")


def run_trial(seed, home):
    home.mkdir(exist_ok=True)
    trial, earlier = Trial(seed, home), random.getstate()
    random.seed(seed)  # the service's own jitter
    try:
        virtual_time.run(trial.run, began_at=1_800_000_000 + seed * 3571 % 86_400)
    finally:
        random.setstate(earlier)
    return trial


if MINUTES:

    @pytest.mark.timeout(float(MINUTES) * 60 + 180)
    def test_the_promises_hold_for_new_seeds(tmp_path):
        first, deadline = int(SEED or time.time()), time.monotonic() + float(MINUTES) * 60
        checked, failed = Counter(), []
        for seed in count(first):
            trial = run_trial(seed, tmp_path / str(seed))
            checked.update(trial.checked, trials=1)
            failed += [f"seed {seed}: {fault}" for fault in trial.faults]
            if trial.faults:
                (tmp_path / f"{seed}.txt").write_text(trial.report())
            if time.monotonic() > deadline:
                break
        print(
            f"\nSeeds {first} to {seed}:", ", ".join(f"{number} {name}" for name, number in checked.items())
        )
        assert not failed, "\n".join([*failed, f"Each one's story is in {tmp_path}."])

else:

    def test_the_promises_hold(tmp_path):
        checked = Counter()
        for seed in [int(SEED)] if SEED else SEEDS:
            trial = run_trial(seed, tmp_path / str(seed))
            assert not trial.faults, trial.report()
            checked.update(trial.checked)

        assert SEED or all(checked.values()), f"The seeds no longer meet every check: {checked}"

    @pytest.mark.slow
    @pytest.mark.parametrize("seed", RARE_SEEDS)
    def test_the_promises_hold_through_a_rare_turn(tmp_path, seed):
        trial = run_trial(seed, tmp_path)
        assert not trial.faults, trial.report()
