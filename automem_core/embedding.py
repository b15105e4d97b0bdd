"""Text to unit vectors, by a local ONNX model or an OpenAI-compatible endpoint."""

import os
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from automem_core.errors import Misconfigured, ModelUnavailable
from automem_core.graph import Graph
from automem_core.records import SYSTEM, Projection
from automem_core.settings import Settings, revealed

Vector = NDArray[np.float32]

# Sentences with nothing in common. Their mean cosine is what an embedder calls unrelated: near 0 for some, 0.7 for
# others.
_UNRELATED = (
    "The invoice is payable within thirty days.",
    "She planted tomatoes along the south wall.",
    "The compiler rejects unused imports.",
    "A glacier carved this valley long ago.",
    "He hums show tunes in the shower.",
    "Penicillin gives the patient a rash.",
    "The referee stopped the match at half time.",
    "Trains to the airport leave from platform nine.",
)


class Embedder(Protocol):
    name: str

    def embed_all(self, texts: Sequence[str]) -> list[Vector]: ...

    def embed(self, text: str) -> Vector:
        return self.embed_all([text])[0]

    def load(self) -> None:
        """Do now whatever would slow the first call."""
        return


class LocalEmbedder(Embedder):
    """A mean-pooled sentence model, from the Hugging Face hub or a folder. It is loaded when first used."""

    WORTH_THREADS = 16

    def __init__(self, model: str, file: str, models_dir: Path) -> None:
        self.name = f"{model}/{file}"
        self._source = (model, file, models_dir)

    def load(self) -> None:
        _onnx_model(*self._source)

    def embed_all(self, texts: Sequence[str]) -> list[Vector]:
        if not texts:
            return []
        model = _onnx_model(*self._source)

        def alone(text: str) -> Vector:
            # A quantised model's vectors depend on what else is in the batch.
            return unit(next(iter(model.embed([text]))))

        if len(texts) < self.WORTH_THREADS:
            return [alone(text) for text in texts]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(alone, texts))


@cache
def _onnx_model(model: str, file: str, models_dir: Path) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    folder = Path(model).expanduser()
    # fastembed refuses a name that it has already. It only describes a model by `dim`, and never checks it.
    alias = f"{model} {uuid.uuid4().hex}"
    TextEmbedding.add_custom_model(alias, PoolingType.MEAN, True, ModelSource(hf=model), dim=0, model_file=file)
    try:
        return TextEmbedding(
            alias, str(models_dir), threads=1, specific_model_path=str(folder) if folder.is_dir() else None
        )
    except Exception as error:  # The hub and onnxruntime share no narrower class.
        raise Misconfigured(
            f"Cannot load {file} of {model} (AUTOMEM_EMBEDDING_FILE, AUTOMEM_EMBEDDING_MODEL). "
            f"The first start needs huggingface.co. {error}"
        ) from error


class RemoteEmbedder(Embedder):
    BATCH = 128
    TIMEOUT_SECONDS = 10

    def __init__(self, model: str, url: str, api_key: str) -> None:
        import openai

        self.name = model
        self._client = openai.OpenAI(base_url=url, api_key=api_key, timeout=self.TIMEOUT_SECONDS, max_retries=1)

    def embed_all(self, texts: Sequence[str]) -> list[Vector]:
        import openai

        vectors = []
        for start in range(0, len(texts), self.BATCH):
            batch = list(texts[start : start + self.BATCH])
            try:
                reply = self._client.embeddings.create(model=self.name, input=batch, encoding_format="float")
            except openai.APIError as error:
                # An endpoint's own message can quote the text or the key.
                raise ModelUnavailable(f"The embedding endpoint failed: {type(error).__name__}") from None
            if not getattr(reply, "data", None):
                raise Misconfigured("The embedding endpoint did not answer with vectors. Check AUTOMEM_EMBEDDING_URL.")
            vectors += [unit(item.embedding) for item in sorted(reply.data, key=lambda item: item.index)]
        return vectors


def open_embedder(settings: Settings) -> Embedder:
    if settings.embedding_url:
        key = revealed(settings.embedding_api_key) or "unused"
        return RemoteEmbedder(settings.embedding_model, settings.embedding_url, key)
    return LocalEmbedder(settings.embedding_model, settings.embedding_file, settings.models_dir)


def projection_for(embedder: Embedder) -> Projection:
    probes = np.stack(embedder.embed_all(_UNRELATED))
    baseline = float((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean())
    return Projection(
        space=SYSTEM,
        id="current",
        embedder=embedder.name,
        dimension=probes.shape[1],
        baseline=round(baseline, 2),
        epoch=uuid.uuid4().hex[:12],
    )


def checked_projection(graph: Graph, embedder: Embedder) -> Projection:
    """The store's projection, begun if it has none. Vectors of two embedders cannot be compared, so never mix."""
    with graph.read(SYSTEM) as tx:
        found = tx.find(Projection)
    if not found:
        first = projection_for(embedder)
        with graph.write(SYSTEM) as tx:
            found = tx.find(Projection) or [first]
            tx.put(found)
    if found[0].embedder != embedder.name:
        raise Misconfigured(
            f"The store was embedded with {found[0].embedder}, but the settings name {embedder.name}. "
            "Set it back, or run `automem reindex` to embed everything again."
        )
    return found[0]


def unit(values: ArrayLike) -> Vector:
    vector = np.asarray(values, dtype=np.float64)
    return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)


def matrix(vectors: Sequence[bytes]) -> Vector:
    """Stored vectors, one a row. There must be at least one."""
    return np.frombuffer(b"".join(vectors), dtype=np.float32).reshape(len(vectors), -1)


def likeness(cosines: Vector, baseline: float) -> Vector:
    """Cosines on a scale that means the same for every embedder: 0 is unrelated, and 1 the same."""
    return (cosines - np.float32(baseline)) / np.float32(1 - baseline)
