import pytest

from fuzz import seeds
from fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_holds_for_its_seeds_whole_and_cut_short(name):
    """So that the harnesses still run when atheris next does. The targets hold the assertions."""
    inputs = getattr(seeds, name)()
    assert inputs
    for seed in inputs:
        TARGETS[name](seed)
        TARGETS[name](seed[: len(seed) // 2])
