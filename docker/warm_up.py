"""Run when the image is built: fetches the embedder, and has numba compile and cache what it can of UMAP."""

import numpy as np

from automem_core.embedding import open_embedder
from automem_core.settings import load_settings
from automem_dagster.stages.grouping import FEWEST_FOR_UMAP, dense_regions

embedder = open_embedder(load_settings())
dense_regions(np.stack(embedder.embed_all([f"Note number {n}." for n in range(FEWEST_FOR_UMAP)])))
