import pytest

from golem.dreaming import Distances
from golem.queries import Status
from service.base import embeddings
from service.base.embeddings import Embedder, Embeddings, model_files
from tests.support.harness import simulated_harness
from tests.support.waiting import until

REAL = ("Sold ETH on Uniswap", "Deposited USDC into a lending vault")


@pytest.fixture(scope="module")
def folder():
    pytest.importorskip("onnxruntime", reason="the dreams extra is not installed")
    try:
        return model_files(None)[0].parent
    except Exception as error:
        pytest.skip(f"could not download the model: {type(error).__name__}")


def test_the_real_model_puts_stranger_things_further_away(folder):
    embedder = Embedder(folder)
    imagined = (REAL[1], "What if I had sold half the ETH?", "The moon sings lullabies to an orchard " * 200)
    same, near, far = embedder.distances(Distances(imagined, REAL))
    assert embedder.embed("ETH").shape == (384,)
    assert same == 0 and 0.1 < near < 0.6 and far > 0.7


async def test_a_plain_golems_branches_are_measured_by_the_model(folder):
    async with simulated_harness(plain=True, past_ticks=90) as (harness, sim):
        sim.force_dream("Rem")
        await harness.catch_up()
        visit = await harness.visit(settings={"reduced-motion": "on"})
        await visit.press("f4")
        assert "improbable (distance 0." in await visit.wait_for("measured by Bardo")


async def test_without_the_files_the_distance_stays_unknown(tmp_path):
    asked, lacking = Distances(("a",), REAL), Embeddings(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"lacks tokenizer\.json"):
        model_files(tmp_path)

    async def final_answer():
        answer = await lacking.answer(asked)
        return "still loading" not in (answer.error or "") and answer

    assert (await until(final_answer)).value is None


async def test_without_the_extra_distances_are_unsupported(monkeypatch):
    monkeypatch.setattr(embeddings, "find_spec", lambda name: None)
    assert (await Embeddings(None).answer(Distances(("a",), REAL))).status is Status.UNSUPPORTED
