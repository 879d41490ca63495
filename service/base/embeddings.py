"""How far apart two texts are in meaning, by all-MiniLM-L6-v2. It needs the optional `dreams` extra."""

import asyncio
import threading
import time
from concurrent.futures import Future
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Final

import numpy as np
import structlog
from numpy.typing import NDArray

from golem.dreaming import MAX_DISTANCE_TEXTS, Distances
from golem.queries import Answer, Status

HUB_MODEL: Final = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES: Final = ("tokenizer.json", "onnx/model_quantized.onnx")
MAX_TOKENS: Final = 128
RETRY_SECONDS: Final = 600.0
_LIBRARIES: Final = ("huggingface_hub", "onnxruntime", "tokenizers")

log = structlog.get_logger()


def model_files(folder: Path | None) -> list[Path]:
    """Return the model's files from the folder, or else from the hub's cache, which the first call fills."""
    if folder is not None:
        if missing := [name for name in MODEL_FILES if not (folder / name).is_file()]:
            raise FileNotFoundError(f"{folder} lacks {' and '.join(missing)}; copy them from {HUB_MODEL}")
        return [folder / name for name in MODEL_FILES]
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = {name: try_to_load_from_cache(HUB_MODEL, name) for name in MODEL_FILES}
    return [
        Path(at if isinstance(at, str) else hf_hub_download(HUB_MODEL, name)) for name, at in cached.items()
    ]


class Embedder:
    """Turns texts into vectors. Every method blocks."""

    def __init__(self, folder: Path | None) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        vocabulary, weights = model_files(folder)
        self._tokenizer = Tokenizer.from_file(str(vocabulary)).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are for viewers
        self._session = onnxruntime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )
        self.embed = lru_cache(maxsize=1024)(self._embed)

    def _embed(self, text: str) -> NDArray[np.float32]:
        """Embed one text. In a batch, a quantised model's result would depend on the other texts."""
        ids = np.array([self._tokenizer.encode(text, padding=None).ids[:MAX_TOKENS]], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, feed)[0][0].mean(axis=0)
        vector: NDArray[np.float32] = mean / np.linalg.norm(mean)
        return vector

    def distances(self, asked: Distances) -> tuple[float, ...]:
        real = np.array([self.embed(text) for text in asked.real[:MAX_DISTANCE_TEXTS]])
        nearest = (float((real @ self.embed(text)).max()) for text in asked.imagined[:MAX_DISTANCE_TEXTS])
        return tuple(round(max(1 - likeness, 0.0), 3) for likeness in nearest)


class Embeddings:
    """Loads the model when it is first wanted, and answers "unknown" until then."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._loading: Future[Embedder | None] | None = None
        self._tried_at = 0.0
        self._lock = asyncio.Lock()

    async def answer(self, asked: Distances) -> Answer[Any]:
        if not asked.real or not all(map(find_spec, _LIBRARIES)):
            return Answer(Status.UNSUPPORTED)
        loading = self._load()
        if not loading.done():
            return Answer(Status.FAILED, error="the model is still loading")
        if (embedder := loading.result()) is None:
            return Answer(Status.FAILED, error="the model could not be loaded; the server's log says why")
        async with self._lock:
            return Answer(Status.READY, await asyncio.to_thread(embedder.distances, asked), time.time())

    def loaded(self) -> Embedder | None:
        """Return the model, or None without the extra or before it has loaded. The first call starts that."""
        if not all(map(find_spec, _LIBRARIES)):
            return None
        loading = self._load()
        return loading.result() if loading.done() else None

    def _load(self) -> Future[Embedder | None]:
        loading = self._loading
        failed = loading is not None and loading.done() and loading.result() is None
        if loading is None or (failed and time.monotonic() - self._tried_at > RETRY_SECONDS):
            loading = self._loading = Future()
            self._tried_at = time.monotonic()
            # A daemon, so that a download that hangs can't keep the server from stopping.
            threading.Thread(target=self._fill, args=[loading], daemon=True).start()
        return loading

    def _fill(self, loading: Future[Embedder | None]) -> None:
        try:
            loading.set_result(Embedder(self._folder))
        except Exception as error:
            fix = "set dream_model to a folder that holds it"
            log.warning("the dream model could not be loaded", reason=str(error), fix=fix)
            loading.set_result(None)
